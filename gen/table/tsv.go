package table

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// TSV returns five columns for tools, under comment lines that describe the machine.
// A machine that has guards or reasons gets a column for each of those too.
func TSV(m *machine.Machine) []byte {
	header := []string{"state", "event", "kind", "targets", "hook", "guard", "reason"}
	if !slices.ContainsFunc(m.Rules(), func(rule *machine.Rule) bool { return rule.If != nil || rule.Reason != "" }) {
		header = header[:5]
	}
	var out, rows bytes.Buffer
	writeSummary(&out, m)
	for _, source := range m.Sources {
		var defaulted []string
		for _, r := range rowsOf(m, source) {
			if r.rule != nil && r.rule.Otherwise {
				defaulted = append(defaulted, r.event.Name)
			}
			fmt.Fprintln(&rows, strings.Join(r.cells()[:len(header)], "\t"))
		}
		if defaulted != nil {
			fmt.Fprintf(&out, "# otherwise in %s: %s\n", source.Name, strings.Join(defaulted, " "))
		}
	}
	fmt.Fprintln(&out, strings.Join(header, "\t"))
	return append(out.Bytes(), rows.Bytes()...)
}

func writeSummary(out *bytes.Buffer, m *machine.Machine) {
	fmt.Fprintf(out, "# machine: %s\n# initial: %s\n# states: %s\n# events: %s\n", m.Name, strings.Join(machine.Names(m.InitialEntry().Leaves()), " "),
		strings.Join(machine.Names(m.Leaves), " "), strings.Join(machine.Names(m.Events), " "))
	internal := slices.DeleteFunc(slices.Clone(m.Events), func(e *machine.Event) bool { return !e.Internal })
	if len(internal) > 0 {
		fmt.Fprintf(out, "# internal: %s\n", strings.Join(machine.Names(internal), " "))
	}
	for _, source := range m.Sources {
		if source.Parallel {
			fmt.Fprintf(out, "# regions of %s: %s\n", source.Name, strings.Join(machine.Names(source.Children), " "))
		}
	}
}

// cells returns all seven columns of a row, with "-" for those that are empty.
func (r row) cells() []string {
	var event, targets, hook, guard, reason string
	kind := "none"
	if r.event != nil {
		event = r.event.Name
	}
	if rule := r.rule; rule != nil {
		kind = rule.Kind.String()
		targets = r.targets()
		guard = rule.If.String()
		if rule.Hook != nil {
			hook = rule.Hook.Name
		}
		if rule.Reason != "" {
			reason = strconv.Quote(rule.Reason)
		}
	}
	cells := []string{r.source.Name, event, kind, targets, hook, guard, reason}
	for i, cell := range cells {
		cells[i] = cmp.Or(cell, "-")
	}
	return cells
}

// targets lists each place that the rule can end in once, and "reject" for an outcome that refuses the event.
func (r row) targets() string {
	if r.rule.Kind == machine.Ignore {
		return r.source.Name
	}
	var names []string
	seen := map[string]bool{}
	for _, arc := range r.rule.Arcs(r.source) {
		name := arc.TargetName()
		if arc.To != nil && (arc.Keeps() || name == "reenter") {
			name = arc.To.Name
		}
		if !seen[name] {
			names = append(names, name)
		}
		seen[name] = true
	}
	return strings.Join(names, ",")
}
