package check

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// usage is what the flattened table makes use of.
type usage struct {
	rules         map[*machine.Rule]bool
	events        []bool
	left, entered map[*machine.State]bool
	forward, back graph
}

func (c *checker) measureUsage() *usage {
	u := &usage{
		rules: make(map[*machine.Rule]bool, len(c.rules)), events: make([]bool, len(c.m.Events)),
		left: map[*machine.State]bool{}, entered: map[*machine.State]bool{},
		forward: make(graph, len(c.m.Leaves)), back: make(graph, len(c.m.Leaves)),
	}
	for _, leaf := range c.m.Leaves {
		for _, d := range c.m.Decisions(leaf) {
			u.rules[d.Rule] = true
			for _, e := range d.Events {
				u.events[e.Index] = u.events[e.Index] || len(d.Rule.Targets) > 0
			}
			for _, arc := range d.Rule.Arcs(leaf) {
				u.addArc(arc)
			}
		}
	}
	return u
}

func (u *usage) addArc(arc machine.Arc) {
	if arc.Keeps() {
		return
	}
	u.forward.link(arc.From, arc.To)
	u.back.link(arc.To, arc.From)
	for s := arc.From; s != arc.Within; s = s.Parent {
		u.left[s] = true
	}
	for s := arc.To; s != arc.Within; s = s.Parent {
		u.entered[s] = true
	}
}

// warn reports what is legal but can never take effect.
func (c *checker) warn(strict bool) {
	u := c.measureUsage()
	reached := c.warnOfPaths(u)
	for _, imp := range c.m.Imports {
		if known := c.imports[imp.Name]; !known.used {
			c.found.Add(diag.UnusedImport, known.span, "no parameter has a type from %q", imp.Path).Suggest("remove the import")
		}
	}
	c.warnOfEvents(u)
	for _, rule := range c.rules {
		switch {
		case u.rules[rule]:
		case !rule.Otherwise:
			c.found.Add(diag.UnusedRule, rule.Span, "this rule never applies: every state in %s overrides it or is final", describe(rule.Holder)).
				Suggest("remove it; the innermost rule wins, and a final state inherits none")
		case !strict:
			c.found.Add(diag.UnusedRule, rule.Span, "`otherwise` has nothing left to decide in state %s", rule.Holder.Name).Suggest("remove it")
		}
	}
	for _, l := range c.levels {
		if len(l.state.Enter)+len(l.state.Exit)+len(l.state.Timeouts) > 0 &&
			slices.ContainsFunc(l.state.Leaves(), func(leaf *machine.State) bool { return reached[leaf.Index] }) {
			c.warnOfStateHooks(l.state, u)
			c.warnOfTimeouts(l.state, u)
		}
	}
}

func (c *checker) warnOfEvents(u *usage) {
	// An event whose only arcs never apply is reported through those.
	overridden := map[*machine.Event]bool{}
	for _, l := range c.levels {
		for e, d := range l.decided {
			if len(d.rule.Targets) > 0 && !u.rules[d.rule] {
				overridden[e] = true
			}
		}
	}
	for _, e := range c.m.Events {
		if !u.events[e.Index] && !overridden[e] {
			c.found.Add(diag.UnusedEvent, e.Span, "event %s never takes effect: every state ignores or rejects it", e.Name).
				Suggest("handle it somewhere with `on %s ...`, or remove it", e.Name)
		}
	}
}

func (c *checker) warnOfStateHooks(s *machine.State, u *usage) {
	for _, use := range s.Enter {
		if s.Contains(c.m.Initial()) {
			d := c.found.Add(diag.InitialEnter, use.Span, "%s does not run when the machine starts in %s: New runs no hook", use.Hook.Name, s.Name).
				Suggest("start in a state of its own, with an event that leads to %s", s.Name)
			if !u.entered[s] {
				d.Fix += ", or call the hook yourself and remove this line"
			}
		}
	}
	for _, use := range s.Exit {
		if !u.left[s] {
			c.found.Add(diag.UnusedHook, use.Span, "exit hook %s never runs: no arc leaves %s", use.Hook.Name, s.Name).
				Suggest("remove it, or make it an enter hook")
		}
	}
}

func (c *checker) warnOfTimeouts(s *machine.State, u *usage) {
	leaves := timedLeaves(s)
	for _, t := range s.Timeouts {
		handles := func(leaf *machine.State) bool { return leaf.Rules[t.Event.Index].Kind != machine.Ignore }
		if u.events[t.Event.Index] && !slices.ContainsFunc(leaves, handles) {
			c.found.Add(diag.UnusedRule, t.Span, "this time-out never takes effect: wherever it can fire, %s is ignored", t.Event.Name).
				Suggest("handle it with `on %s ...`, or remove the time-out; a final state inherits none", t.Event.Name)
		}
	}
}
