package plan

import (
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Case is the test row for one arc and outcome.
type Case struct {
	// Key says which arc the row is for.
	Key ArcKey
	// From and Event are expressions. Event is "" for an always rule.
	From, Event string
	// NamesSource is set if the row must give Key.Source.
	NamesSource bool
	// OneStep is set if always rules could follow the arc.
	OneStep bool
	// Want and WantErr are expressions. A row has neither if its end depends on more than its own arc.
	Want, WantErr string
	// Skip says why the row cannot pass with the stubs, or is "".
	Skip string
}

// ArcKey tells one arc from all others, with the values that the generated Arc has.
type ArcKey struct {
	// Kind is a constant, or 0 for an always rule. The other fields are text.
	Source, Kind, Guard, Outcome string
}

// rowBuilder plans a row for each arc. A row of a statechart checks one step, so that
// planning it takes no knowledge of what the machine does next.
type rowBuilder struct {
	m      *machine.Machine
	names  *namer
	finder *startFinder
	// events has the expressions of those events that some row has. Spelling any other would import its packages for nothing.
	events    map[*machine.Event]string
	hasAlways bool
	rows      []Case
}

func testRows(m *machine.Machine, n *namer) []Case {
	b := &rowBuilder{m: m, names: n, finder: newStartFinder(m), events: map[*machine.Event]string{}, hasAlways: m.Features().Always}
	eventsAndAlways := append(slices.Clone(m.Events), nil)
	for _, source := range m.Sources {
		usual := m.ConfigurationWith(source)
		for _, e := range eventsAndAlways {
			for _, rule := range source.Chain(e) {
				if len(rule.Targets) > 0 {
					b.addRows(b.finder.find(goal{machine.Answer{Source: source, Rule: rule}, e}, usual))
				}
			}
		}
	}
	return b.rows
}

// addRows adds a row for each outcome of one rule.
func (b *rowBuilder) addRows(t trial) {
	common := Case{
		Key:   ArcKey{Source: t.Source.As, Kind: "0", Guard: t.Rule.If.String()},
		From:  b.state(t.from, t.Source),
		Event: b.event(t.event),
	}
	if t.event != nil {
		common.Key.Kind = b.names.qualify(b.names.Kind(t.event))
	}
	for i, arc := range t.Rule.Arcs(t.Source) {
		row := common
		row.Key.Outcome = arc.Outcome
		row.Skip = b.skip(t, i)
		end := t.end(arc)
		switch {
		case arc.To == nil:
			row.WantErr = b.names.fixed("ErrRejected")
		case end == nil:
			row.OneStep = b.hasAlways
		default:
			row.Want = b.state(end, arc.To)
			row.OneStep = slices.ContainsFunc(end, func(s *machine.State) bool { return len(s.Always) > 0 })
		}
		row.NamesSource = t.Source.Parallel || t.Source.Region() != b.m.Root || row.Want == "" && row.WantErr == ""
		b.rows = append(b.rows, row)
	}
}

func (b *rowBuilder) event(e *machine.Event) string {
	if e != nil && b.events[e] == "" {
		b.events[e] = blankEvent(e, b.names)
	}
	return b.events[e]
}

// state spells a configuration. With regions, it names the first leaf in subject, and any that is not where it starts.
func (b *rowBuilder) state(c machine.Configuration, subject *machine.State) string {
	leaves := c.Leaves()
	if leaves[0].Region() == b.m.Root {
		return b.names.qualify(b.names.State(leaves[0]))
	}
	first := leaves[slices.IndexFunc(leaves, subject.Contains)]
	args := []string{b.names.qualify(b.names.Leaf(first))}
	spelled := b.finder.initial.With(first)
	for _, leaf := range leaves {
		if !spelled.Has(leaf) {
			spelled = spelled.With(leaf)
			args = append(args, b.names.qualify(b.names.Leaf(leaf)))
		}
	}
	return b.names.fixed("StateWith") + "(" + strings.Join(args, ", ") + ")"
}

// skip says what the user must do before the row for one outcome can run, or returns "" if the stubs will do.
func (b *rowBuilder) skip(t trial, outcome int) string {
	var steps []string
	for _, condition := range t.Rule.If {
		if condition.Hook != nil && !condition.Not {
			steps = append(steps, b.guardAdvice(condition.Hook))
		}
	}
	if hook := t.Rule.Hook; outcome > 0 {
		steps = append(steps, "make "+b.names.Hook(hook)+" return "+b.names.Outcome(hook, hook.Outcomes[outcome]))
	}
	if len(t.obstacles) > 0 {
		if advice := b.advice(t.obstacles[0]); !slices.Contains(steps, advice) {
			steps = append(steps, advice+", or keep this Skip if the arc cannot be taken")
		}
	}
	return strings.Join(steps, ", and ")
}

func (b *rowBuilder) guardAdvice(guard *machine.Hook) string {
	return "make " + b.names.Hook(guard) + " return true"
}

// advice tells the user how to get past an obstacle.
func (b *rowBuilder) advice(o obstacle) string {
	switch {
	case o.unmet.In != nil:
		return "choose a From where `" + o.unmet.String() + "` holds"
	case o.earlier != nil:
		// A rule that applies with the stubs has `not` before each of its guards.
		for _, condition := range o.earlier.If {
			if condition.Hook != nil {
				return b.guardAdvice(condition.Hook)
			}
		}
		return "choose a From where the earlier rule `if " + o.earlier.If.String() + "` does not apply"
	}
	return "choose a From or Hooks that keep " + o.rival.Name + " from " + hindering[o.hindrance]
}

var hindering = map[machine.Hindrance]string{
	machine.Overrides: "overriding this rule",
	machine.Vetoes:    "rejecting the event",
	machine.Conflicts: "taking a conflicting arc",
}
