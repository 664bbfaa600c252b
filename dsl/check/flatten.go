package check

import (
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// flatten gives each leaf one rule for each event, and reports the pairs that have none.
func (c *checker) flatten() {
	for _, l := range c.levels[1:] {
		if l.state.IsLeaf() {
			c.flattenLeaf(l)
		}
	}
	c.limitArcs()
}

// maxArcs is needed besides the limit on pairs, since every leaf can inherit a rule of many outcomes.
const maxArcs = 1_000_000

func (c *checker) limitArcs() {
	arcs := 0
	for _, leaf := range c.m.Leaves {
		for _, rule := range leaf.Rules {
			if rule != nil {
				arcs += len(rule.Targets)
			}
		}
	}
	if arcs > maxArcs {
		c.found.Add(diag.Limit, c.m.Span, "its states, events and outcomes make %d arcs; the limit is 1,000,000 arcs", arcs).
			Suggest("split it into smaller machines, or give hooks fewer outcomes")
	}
}

func (c *checker) flattenLeaf(leaf *level) {
	s := leaf.state
	s.Rules = make([]*machine.Rule, len(c.m.Events))
	excused := map[*machine.Event]bool{}
	murky := c.splitStates[s.Name] || c.budget.exceeded
	for l := leaf; l != nil && (l == leaf || !s.Final); l = l.parent {
		for e, d := range l.decided {
			if s.Rules[e.Index] == nil {
				s.Rules[e.Index] = d.rule
			}
		}
		for e := range l.excused {
			excused[e] = true
		}
		murky = murky || l.murky
	}
	var missing []*machine.Event
	for _, e := range c.m.Events {
		switch {
		case s.Rules[e.Index] != nil, excused[e], murky:
		case leaf.otherwise != nil:
			s.Rules[e.Index] = leaf.otherwise
		default:
			missing = append(missing, e)
		}
	}
	if len(missing) > 0 {
		c.reportMissing(leaf, missing)
	}
}

func (c *checker) reportMissing(leaf *level, missing []*machine.Event) {
	s, names := leaf.state, machine.Names(missing)
	d := c.found.Add(diag.MissingPair, s.Span, "state %s does not decide %s", s.Name, strings.Join(names, ", "))
	d.State, d.Events = s.Name, names
	timed := map[string]bool{}
	for _, t := range s.RunningTimeouts() {
		timed[t.Event.Name] = true
	}
	if d.Rejectable = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return timed[name] }); len(d.Rejectable) == 0 {
		d.Suggest("add `on %s -> State` or `ignore %[1]s`; an event that a time-out fires here cannot be rejected", names[0])
		return
	}
	if len(names) == 1 {
		d.Suggest("add `on %s -> State`, `ignore %[1]s` (harmless here) or `reject %[1]s` (an error here)", d.Rejectable[0])
	} else {
		d.Suggest("for each, add `on %s -> State`, `ignore %[1]s` (harmless here) or `reject %[1]s` (an error here)", d.Rejectable[0])
	}
	for l := leaf.parent; s.Final && l != nil; l = l.parent {
		if slices.ContainsFunc(missing, func(e *machine.Event) bool { return l.decided[e].rule != nil }) {
			d.Fix += "; a final state inherits no rules"
			break
		}
	}
	d.Fix += "; `fsmgen fix` writes the `reject` lines for you"
}

func (c *checker) forbidOtherwise() {
	for _, l := range c.levels {
		if l.otherwise == nil {
			continue
		}
		var names []string
		for _, e := range c.m.Events {
			if l.state.Rules[e.Index] == l.otherwise {
				names = append(names, e.Name)
			}
		}
		d := c.found.Add(diag.StrictOtherwise, l.otherwise.Span, "--strict forbids `otherwise`, which would decide new events unseen")
		if len(names) == 0 {
			d.Suggest("remove it, and name any events that it decides")
		} else {
			d.Suggest("write `%s %s`", l.otherwise.Kind, strings.Join(names, ", "))
		}
	}
}
