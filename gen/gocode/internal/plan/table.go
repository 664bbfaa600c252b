package plan

import (
	"slices"
	"strconv"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Table is the flattened machine as Fire reads it. Each (state, event) pair that is
// not rejected, or is rejected with a reason, has a cell, which says what to run and where to go.
type Table struct {
	// Rows has the states that accept any event.
	Rows []Row
	// Actions has the actions that call hooks. The others are the same in every machine.
	Actions []*Action
	// ByEvent is set if Fire should switch on the event first, and then on the action.
	ByEvent []EventActions
	// ActionCount counts both sorts, and ActionType is an integer type that can number them.
	ActionCount int
	ActionType  string
	// Choices has the targets of the arcs with outcomes. They are printed as one array, which BranchType can index.
	Choices    []*Choice
	BranchType string
	// Reasons has the reasons of rejects, which are numbered from 1. ReasonType can number them.
	Reasons    []string
	ReasonType string
}

// Row has one state's cells, in the order of the events.
type Row struct {
	State string
	Cells []Cell
}

// Cell decides one pair. Cells share what they point to, since a table can have a million.
type Cell struct {
	// Event is an index of Machine.Events.
	Event  int
	Action *Action
	Target *Target
}

// Target says where an arc ends, and what is left to do once its action has run.
type Target struct {
	// State is "" for an outcome that rejects the event, and when Choice is set.
	State string
	// Exit and Enter are numbers from Machine.Exits and Machine.Enters, or 0.
	Exit, Enter int
	// Timers is 0 if no time-out stops or starts. Otherwise it is one more than the
	// number of the innermost time-out that keeps running.
	Timers int
	// Reason is the number of a reject's reason, or 0.
	Reason int
	// Choice is set if the target depends on the hook's outcome.
	Choice *Choice
}

// Choice has a target for each outcome of a hook. Arcs with the same hook and targets share one.
type Choice struct {
	// Hook is the hook's name in the .fsm file.
	Hook string
	// Start is the index of the first branch in the array of all branches.
	Start    int
	Branches []Branch
}

// Branch is where one outcome leads.
type Branch struct {
	Target
	// Outcome and TargetName are names from the .fsm file, for comments.
	Outcome, TargetName string
}

// has reports whether any cell's action has the given name.
func (t *Table) has(action string) bool {
	return slices.ContainsFunc(t.Rows, func(row Row) bool {
		return slices.ContainsFunc(row.Cells, func(cell Cell) bool { return cell.Action.Name == action })
	})
}

// mostlyPlain reports whether most cells do no more than set the state.
func (t *Table) mostlyPlain() bool {
	var cells, plain int
	for _, row := range t.Rows {
		cells += len(row.Cells)
		for _, cell := range row.Cells {
			if cell.Action.plain {
				plain++
			}
		}
	}
	return plain*2 > cells
}

// tableBuilder fills a Table, and collects the other tables that its cells refer to.
type tableBuilder struct {
	plan Table

	names    *namer
	payload  *payloadLayout
	timeouts *timeoutNumbers
	// leaves has a target that is only a state, for each leaf by index. Most cells share these.
	leaves []*Target

	actions       *actionSet
	exits, enters *sequenceSet
	reentries     *reentrySet
	choices       map[string]*Choice
	branchCount   int
	reasons       map[string]int
}

func buildTable(m *machine.Machine, n *namer, payload *payloadLayout, timeouts *timeoutNumbers) *tableBuilder {
	b := &tableBuilder{
		names:     n,
		payload:   payload,
		timeouts:  timeouts,
		actions:   newActionSet(n),
		exits:     newSequenceSet(n, exiting),
		enters:    newSequenceSet(n, entering),
		reentries: newReentrySet(m, n),
		choices:   map[string]*Choice{},
		reasons:   map[string]int{},
	}
	for _, leaf := range m.Leaves {
		b.leaves = append(b.leaves, &Target{State: n.State(leaf)})
	}
	for _, leaf := range m.Leaves {
		b.addRow(leaf, m.Decisions(leaf))
	}
	b.plan.Actions = b.actions.list
	b.plan.ActionCount = fixedActions + len(b.actions.list)
	b.plan.ActionType = uintFor(b.plan.ActionCount)
	b.plan.BranchType = uintFor(b.branchCount)
	b.plan.ReasonType = uintFor(len(b.plan.Reasons))
	b.plan.ByEvent = groupByEvent(m, n, &b.plan)
	return b
}

func (b *tableBuilder) addRow(leaf *machine.State, decisions []machine.Decision) {
	cells := make([]Cell, 0, len(decisions))
	for _, d := range decisions {
		switch d.Rule.Kind {
		case machine.Reject:
			cells = b.appendRejected(cells, d)
		case machine.Ignore:
			cells = b.appendIgnored(cells, leaf, d)
		case machine.Single:
			cells = b.appendSingle(cells, leaf, d)
		case machine.Multiple:
			cells = b.appendMultiple(cells, leaf, d)
		}
		b.reentries.add(leaf, d)
	}
	if len(cells) == 0 {
		return
	}
	slices.SortFunc(cells, func(a, b Cell) int { return a.Event - b.Event })
	b.plan.Rows = append(b.plan.Rows, Row{State: b.leaves[leaf.Index].State, Cells: cells})
}

func (b *tableBuilder) appendRejected(cells []Cell, d machine.Decision) []Cell {
	if d.Rule.Reason == "" {
		return cells
	}
	target := &Target{Reason: numberOf(b.reasons, d.Rule.Reason, &b.plan.Reasons, d.Rule.Reason)}
	for _, e := range d.Events {
		cells = append(cells, Cell{e.Index, b.actions.reject, target})
	}
	return cells
}

func (b *tableBuilder) appendIgnored(cells []Cell, leaf *machine.State, d machine.Decision) []Cell {
	target := b.leaves[leaf.Index]
	for _, e := range d.Events {
		cells = append(cells, Cell{e.Index, b.actions.ignore, target})
	}
	return cells
}

// appendSingle adds the cells of an arc without outcomes. Where it can, it gives the arc an
// action that runs its exit and enter hooks too, so that a step costs one jump and not three.
func (b *tableBuilder) appendSingle(cells []Cell, leaf *machine.State, d machine.Decision) []Cell {
	arc := d.Rule.Arcs(leaf)[0]
	exits := b.exits.between(arc.From, arc.Within)
	enters := b.enters.between(arc.To, arc.Within)
	_, changesTimers := arc.Timeouts()

	// Making the full target numbers its sequences, which gives them code, so that waits until a cell needs it.
	var full *Target
	for _, e := range d.Events {
		call := b.call(d.Rule, e)
		if !changesTimers {
			action := b.actions.inlined(call, exits, enters)
			if action != nil {
				cells = append(cells, Cell{e.Index, action, b.leaves[arc.To.Index]})
				continue
			}
		}
		if full == nil {
			full = new(b.target(arc))
		}
		cells = append(cells, Cell{e.Index, b.actions.beforeSequences(call), full})
	}
	return cells
}

func (b *tableBuilder) appendMultiple(cells []Cell, leaf *machine.State, d machine.Decision) []Cell {
	target := &Target{Choice: b.choice(d.Rule.Hook, d.Rule.Arcs(leaf))}
	for _, e := range d.Events {
		cells = append(cells, Cell{e.Index, b.actions.beforeSequences(b.call(d.Rule, e)), target})
	}
	return cells
}

func (b *tableBuilder) call(rule *machine.Rule, e *machine.Event) arcCall {
	if rule.Hook == nil {
		return arcCall{}
	}
	return newArcCall(rule.Hook, b.payload.passed(rule, e))
}

// target describes an arc whose exit and enter hooks run through sequences.
func (b *tableBuilder) target(arc machine.Arc) Target {
	if arc.To == nil {
		return Target{}
	}
	return Target{
		State:  b.leaves[arc.To.Index].State,
		Exit:   b.exits.number(b.exits.between(arc.From, arc.Within)),
		Enter:  b.enters.number(b.enters.between(arc.To, arc.Within)),
		Timers: b.timeouts.change(arc),
	}
}

// choice returns the Choice for a hook's arcs, and adds it to the table unless an equal one is there.
func (b *tableBuilder) choice(h *machine.Hook, arcs []machine.Arc) *Choice {
	branches := make([]Branch, len(arcs))
	key := h.Name
	for i, arc := range arcs {
		t := b.target(arc)
		branches[i] = Branch{Target: t, Outcome: arc.Outcome, TargetName: "reject"}
		if arc.To != nil {
			branches[i].TargetName = arc.To.Name
		}
		key += ";" + t.State + " " + strconv.Itoa(t.Exit) + " " + strconv.Itoa(t.Enter) + " " + strconv.Itoa(t.Timers)
	}
	if choice, ok := b.choices[key]; ok {
		return choice
	}
	choice := &Choice{Hook: h.Name, Start: b.branchCount, Branches: branches}
	b.choices[key] = choice
	b.plan.Choices = append(b.plan.Choices, choice)
	b.branchCount += len(branches)
	return choice
}
