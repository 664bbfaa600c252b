package table

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Text returns aligned columns, a block for each state.
func Text(m *machine.Machine) []byte {
	var out bytes.Buffer
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for i, leaf := range m.Leaves {
		if i > 0 {
			_, _ = fmt.Fprintln(w)
		}
		_, _ = fmt.Fprintln(w, heading(m, leaf))
		for _, e := range m.Events {
			rule := leaf.Rules[e.Index]
			line := decision(leaf, rule)
			if from := origin(leaf, rule); from != "" {
				line += "  (" + from + ")"
			}
			_, _ = fmt.Fprintf(w, "  %s\t%s\n", e.Name, line)
		}
	}
	_ = w.Flush() // A buffer cannot fail.
	return out.Bytes()
}

// Markdown returns one table with a row for each pair.
func Markdown(m *machine.Machine) []byte {
	var out bytes.Buffer
	out.WriteString("| State | Event | Decision | Origin |\n| --- | --- | --- | --- |\n")
	escape := strings.NewReplacer("_", `\_`).Replace
	for _, leaf := range m.Leaves {
		for _, e := range m.Events {
			rule := leaf.Rules[e.Index]
			fmt.Fprintf(&out, "| `%s` | `%s` | `%s` | %s |\n", leaf.Name, e.Name, decision(leaf, rule), escape(origin(leaf, rule)))
		}
	}
	return out.Bytes()
}

// TSV returns five columns for tools, under comment lines that describe the machine.
func TSV(m *machine.Machine) []byte {
	var out, rows bytes.Buffer
	fmt.Fprintf(&out, "# machine: %s\n# initial: %s\n# states: %s\n# events: %s\n", m.Name, m.Initial().Name,
		strings.Join(machine.Names(m.Leaves), " "), strings.Join(machine.Names(m.Events), " "))
	for _, leaf := range m.Leaves {
		var defaulted []string
		for _, e := range m.Events {
			rule := leaf.Rules[e.Index]
			hook := "-"
			if rule.Hook != nil {
				hook = rule.Hook.Name
			}
			if rule.Otherwise {
				defaulted = append(defaulted, e.Name)
			}
			fmt.Fprintf(&rows, "%s\t%s\t%s\t%s\t%s\n", leaf.Name, e.Name, rule.Kind, targets(leaf, rule), hook)
		}
		if defaulted != nil {
			fmt.Fprintf(&out, "# otherwise in %s: %s\n", leaf.Name, strings.Join(defaulted, " "))
		}
	}
	out.WriteString("state\tevent\tkind\ttargets\thook\n")
	return append(out.Bytes(), rows.Bytes()...)
}

// targets lists each state that a rule can end in once, and "reject" for a guard.
func targets(leaf *machine.State, rule *machine.Rule) string {
	if rule.Kind == machine.Ignore {
		return leaf.Name
	}
	var names []string
	seen := map[*machine.State]bool{}
	for _, arc := range rule.Arcs(leaf) {
		switch {
		case seen[arc.To]:
		case arc.To == nil:
			names = append(names, "reject")
		default:
			names = append(names, arc.To.Name)
		}
		seen[arc.To] = true
	}
	return cmp.Or(strings.Join(names, ","), "-")
}

// heading returns a state's name, followed by what is notable about it.
func heading(m *machine.Machine, leaf *machine.State) string {
	var marks []string
	if leaf == m.Initial() {
		marks = append(marks, "initial")
	}
	if leaf.Final {
		marks = append(marks, "final")
	}
	if leaf.Parent != m.Root {
		marks = append(marks, "in "+leaf.Parent.Name)
	}
	for _, t := range leaf.RunningTimeouts() {
		marks = append(marks, t.String())
	}
	if marks == nil {
		return leaf.Name
	}
	return leaf.Name + " (" + strings.Join(marks, ", ") + ")"
}

// decision describes a rule as it applies in a leaf, in the words of the .fsm language.
func decision(leaf *machine.State, rule *machine.Rule) string {
	switch {
	case len(rule.Targets) == 0:
		return rule.Kind.String()
	case rule.Hook == nil:
		return rule.Ends(leaf)
	}
	return "do " + rule.Hook.Name + " " + rule.Ends(leaf)
}

// origin says where a rule comes from. It returns "" if the leaf itself names the event.
func origin(leaf *machine.State, rule *machine.Rule) string {
	switch {
	case rule.Otherwise:
		return "otherwise"
	case rule.Holder != leaf:
		return "from " + rule.Holder.Name
	}
	return ""
}
