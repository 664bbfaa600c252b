package gocode

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dave/jennifer/jen"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// table is the flattened machine as Fire reads it: a cell for each pair, which
// names an action and a target, or for a multiple arc, a run of branches.
type table struct {
	*file
	payload *payload
	// kinds has each event's constant, and ignore, move and cross are the actions that have no hook.
	kinds               []string
	ignore, move, cross string

	actions   []*action
	actionsOf map[*machine.Hook][]*action
	byCall    map[call]*action

	exits, enters *hookRuns
	timeouts      *timeouts
	reentries     *reentries

	rows      strings.Builder
	cellCount int
	// plainCount counts the cells that only ignore or move.
	plainCount  int
	branches    []jen.Code
	branchCount int
	// branchRuns finds an equal run of branches, for pairs to share.
	branchRuns map[string]int
}

func newTable(f *file, p *payload) *table {
	t := &table{
		file: f, payload: p,
		actionsOf: map[*machine.Hook][]*action{}, byCall: map[call]*action{}, branchRuns: map[string]int{},
		exits: newHookRuns(f.names, true), enters: newHookRuns(f.names, false), timeouts: newTimeouts(f), reentries: newReentries(f.m),
		ignore: f.names.Fixed("ignore"), move: f.names.Fixed("move"), cross: f.names.Fixed("cross"),
	}
	for _, e := range f.m.Events {
		t.kinds = append(t.kinds, f.names.Kind(e))
	}
	for _, leaf := range f.m.Leaves {
		t.addRow(leaf)
	}
	// An outcome's String reads its hook's action, even if no pair uses the hook.
	for _, h := range f.m.Hooks {
		if h.Kind == machine.ChoiceHook && t.actionsOf[h] == nil {
			t.action(call{h, unusedCall})
		}
	}
	return t
}

func (t *table) addRow(leaf *machine.State) {
	cells, width := make([]string, len(t.kinds)), 0
	for _, d := range t.m.Decisions(leaf) {
		if d.Rule.Kind == machine.Reject {
			continue
		}
		t.reentries.add(leaf, d)
		target, crosses := t.target(leaf, d.Rule)
		for _, e := range d.Events {
			do := t.actionName(d.Rule, e, crosses)
			cells[e.Index], width = "{do: "+do+", "+target+"},\n", max(width, utf8.RuneCountInString(t.kinds[e.Index]))
			if t.cellCount++; do == t.ignore || do == t.move {
				t.plainCount++
			}
		}
	}
	if width == 0 {
		return
	}
	t.rows.WriteString("\t" + t.names.State(leaf) + ": {\n")
	for i, cell := range cells {
		if cell != "" {
			t.rows.WriteString("\t\t" + t.kinds[i] + ": " + strings.Repeat(" ", width-utf8.RuneCountInString(t.kinds[i])) + cell)
		}
	}
	t.rows.WriteString("\t},\n")
}

func (t *table) allRows() jen.Code {
	// After a longer key, gofmt may not line the values up.
	const longestAlignedKey = 40
	return t.manyRows(t.rows.String(), !slices.ContainsFunc(t.kinds, func(kind string) bool { return len(kind) > longestAlignedKey }))
}

// mostlyPlain reports whether Fire gains from a way out before its switch. It saves
// the plain pairs some work, but where they are not the rule, it is one more
// branch for the processor to mispredict.
func (t *table) mostlyPlain() bool { return t.plainCount*2 > t.cellCount }

// target spells the fields of a cell that say where it leads.
func (t *table) target(leaf *machine.State, rule *machine.Rule) (fields string, crosses bool) {
	arcs := rule.Arcs(leaf)
	switch rule.Kind {
	case machine.Ignore:
		return "to: " + t.names.State(leaf), false
	case machine.Single:
		return t.end(arcs[0])
	default:
		return "branches: " + strconv.Itoa(t.branchRun(rule.Hook, arcs)), false
	}
}

// end also reports whether the arc runs an enter or exit hook, or stops or starts a timer.
func (t *table) end(arc machine.Arc) (fields string, crosses bool) {
	if arc.To == nil {
		return "", false
	}
	fields = "to: " + t.names.State(arc.To)
	add := func(name string, number int) {
		if number > 0 {
			fields, crosses = fields+", "+name+": "+strconv.Itoa(number), true
		}
	}
	add("exit", t.exits.number(t.exits.between(arc.From, arc.Within)))
	add("enter", t.enters.number(t.enters.between(arc.To, arc.Within)))
	if kept, changes := arc.Timeouts(); changes && kept > 0 {
		add("timers", t.timeouts.innermost[arc.Within]+1)
	} else if changes {
		add("timers", 1)
	}
	return fields, crosses
}

func (t *table) branchRun(h *machine.Hook, arcs []machine.Arc) int {
	var run strings.Builder
	for _, arc := range arcs {
		fields, _ := t.end(arc)
		run.WriteString("\n{" + fields + "}, // " + arc.Outcome)
	}
	key := h.Name + run.String()
	if _, ok := t.branchRuns[key]; !ok {
		t.branchRuns[key] = t.branchCount
		t.branches = append(t.branches, jen.Id("// "+strconv.Itoa(t.branchCount)+": "+key))
		t.branchCount += len(arcs)
	}
	return t.branchRuns[key]
}

func (t *table) slots() slots {
	var names, hooks []jen.Code
	for _, a := range t.actions {
		info := []jen.Code{keyed("hook", jen.Lit(a.hook.Name))}
		if a.hook.Kind == machine.ChoiceHook {
			var outcomes []jen.Code
			for _, outcome := range a.hook.Outcomes {
				outcomes = append(outcomes, jen.Lit(outcome.Name))
			}
			info = append(info, keyed("outcomes", jen.Index().String().Values(outcomes...)))
		}
		names, hooks = append(names, jen.Id(a.name)), append(hooks, keyed(a.name, jen.Values(info...)))
	}
	exits, exitPairs := t.exits.code()
	enters, enterPairs := t.enters.code()
	const hooklessActions = 4
	return slots{
		"actionWidth": uintFor(hooklessActions + len(t.actions)),
		"branchWidth": uintFor(t.branchCount),
		"actionNames": lines(names),
		"actionRows":  rows(append([]jen.Code{keyed(t.cross, jen.Values())}, hooks...)),
		"rows":        t.allRows(),
		"exitWidth":   uintFor(t.exits.count()),
		"enterWidth":  uintFor(t.enters.count()),
		"exits":       exits,
		"exitPairs":   exitPairs,
		"enters":      enters,
		"enterPairs":  enterPairs,
		"branchRows":  lines(t.branches),
	}
}
