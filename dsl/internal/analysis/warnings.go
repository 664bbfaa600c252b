package analysis

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// unreachableStates finds the leaves that no path of arcs leads to.
func unreachableStates(p *pass) {
	for _, list := range p.usage.forward.groupByCause(p.m.Leaves, p.usage.reachable) {
		p.found.Add(diag.UnreachableState, list[0].Span, "state %s cannot be reached from %s%s", list[0].Name, p.m.Initial().Name, neitherCan(list[1:])).
			Suggest("add an arc that leads to %s, or remove it", list[0].Name)
	}
}

// deadEnds finds the reachable leaves from which no final state can be reached.
// A machine that never reaches a final state is meant to run for ever, and has none.
func deadEnds(p *pass) {
	reachable := p.usage.reachable
	if !slices.ContainsFunc(p.m.Leaves, func(s *machine.State) bool { return s.Final && reachable[s.Index] }) {
		return
	}
	skip := make([]bool, len(p.m.Leaves))
	for _, leaf := range p.m.Leaves {
		if leaf.Final {
			p.usage.backward.visit(leaf, skip, nil)
		}
	}
	for i := range skip {
		skip[i] = skip[i] || !reachable[i]
	}
	for _, list := range p.usage.backward.groupByCause(p.m.Leaves, skip) {
		p.found.Add(diag.DeadEnd, list[0].Span, "state %s can reach no final state%s", list[0].Name, neitherCan(list[1:])).
			Suggest("add an arc out of %s, or declare it `final state %[1]s`", list[0].Name)
	}
}

// neitherCan ends a message with the other states that have the same cause.
func neitherCan(others []*machine.State) string {
	if len(others) == 0 {
		return ""
	}
	return ", and so neither can " + diag.Join(machine.Names(others), "or")
}

// unusedImports finds the packages that no parameter takes a type from.
func unusedImports(p *pass) {
	used := map[*machine.Import]bool{}
	for _, e := range p.m.Events {
		for _, param := range e.Params {
			for _, part := range param.Type.Parts {
				used[part.Import] = true
			}
		}
	}
	for _, imp := range p.m.Imports {
		if !used[imp] {
			p.found.Add(diag.UnusedImport, imp.Span, "no parameter has a type from %q", imp.Path).Suggest("remove the import")
		}
	}
}

// unusedEvents finds the events that every leaf ignores or rejects.
func unusedEvents(p *pass) {
	// An event that has an arc which never applies is left to unusedRules.
	overridden := map[*machine.Event]bool{}
	for _, s := range p.m.Scopes() {
		for _, rule := range s.OwnRules {
			if len(rule.Targets) == 0 || p.usage.rules[rule] {
				continue
			}
			for _, e := range rule.Events {
				overridden[e] = true
			}
		}
	}
	for _, e := range p.m.Events {
		if !p.usage.events[e.Index] && !overridden[e] {
			p.found.Add(diag.UnusedEvent, e.Span, "event %s never takes effect: every state ignores or rejects it", e.Name).
				Suggest("handle it somewhere with `on %s ...`, or remove it", e.Name)
		}
	}
}

// unusedRules finds the rules that decide no pair. Strict checking reports every `otherwise` by itself.
func unusedRules(p *pass) {
	for _, s := range p.m.Scopes() {
		for _, rule := range s.OwnRules {
			if p.usage.rules[rule] {
				continue
			}
			if !rule.Otherwise {
				p.found.Add(diag.UnusedRule, rule.Span, "this rule never applies: every state in %s overrides it or is final", s.Describe()).
					Suggest("remove it; the innermost rule wins, and a final state inherits none")
			} else if !p.strict {
				p.found.Add(diag.UnusedRule, rule.Span, "`otherwise` has nothing left to decide in state %s", s.Name).Suggest("remove it")
			}
		}
	}
}

// unusedExitHooks finds the exit hooks of reachable states that no arc leaves.
func unusedExitHooks(p *pass) {
	for _, s := range p.m.Scopes() {
		if len(s.Exit) == 0 || p.usage.left[s] || !p.usage.canBeActive(s) {
			continue
		}
		for _, use := range s.Exit {
			p.found.Add(diag.UnusedHook, use.Span, "exit hook %s never runs: no arc leaves %s", use.Hook.Name, s.Name).
				Suggest("remove it, or make it an enter hook")
		}
	}
}

// unusedTimeouts finds the time-outs of reachable states whose event is ignored wherever
// they can fire. An event that has no arc at all is left to unusedEvents.
func unusedTimeouts(p *pass) {
	for _, s := range p.m.Scopes() {
		if len(s.Timeouts) == 0 || !p.usage.canBeActive(s) {
			continue
		}
		leaves := timedLeaves(s)
		for _, t := range s.Timeouts {
			handles := func(leaf *machine.State) bool { return leaf.Rules[t.Event.Index].Kind != machine.Ignore }
			if p.usage.events[t.Event.Index] && !slices.ContainsFunc(leaves, handles) {
				p.found.Add(diag.UnusedRule, t.Span, "this time-out never takes effect: wherever it can fire, %s is ignored", t.Event.Name).
					Suggest("handle it with `on %s ...`, or remove the time-out; a final state inherits none", t.Event.Name)
			}
		}
	}
}
