package analysis

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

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

// unusedEvents finds the events that every state ignores or rejects.
func unusedEvents(p *pass) {
	// An event that is deferred is left to deferredForever, and one with an arc that never applies to unusedRules.
	used := slices.Clone(p.usage.takenAnywhere)
	used.AddAll(p.usage.deferredAnywhere)
	for _, s := range p.m.Scopes() {
		for _, rule := range s.OwnRules {
			if len(rule.Targets) == 0 || p.usage.rules[rule] {
				continue
			}
			for _, e := range rule.Events {
				used.Add(e.Index)
			}
		}
		// A job has to fire an event, even if only its effects matter.
		for _, job := range s.Jobs {
			used.Add(job.Event.Index)
		}
	}
	for _, e := range p.m.Events {
		if !used.Has(e.Index) {
			p.found.Add(diag.UnusedEvent, e.Span, "event %s never takes effect: every state ignores or rejects it", e.Name).
				Suggest("handle it somewhere with `on %s ...`, or remove it", e.Name)
		}
	}
}

// unusedHooks finds the hooks and jobs of reachable states that nothing sets off.
// An enter hook is never among them, since it also runs when the machine starts.
func unusedHooks(p *pass) {
	left := findLeft(p)
	hasArcInside := slices.Clone(p.usage.hasArc)
	for _, s := range slices.Backward(p.m.States) {
		hasArcInside[s.Parent.Order] = hasArcInside[s.Parent.Order] || hasArcInside[s.Order]
	}
	for _, s := range p.m.Scopes() {
		if !p.usage.reachable[s.Order] {
			continue
		}
		if !left[s.Order] {
			reportHooks(p, s.Exit, "exit hook", "no arc leaves "+s.Name, "remove it, or make it an enter hook")
			reportHooks(p, s.BeforeExit, "hook", "no arc leaves "+s.Name, "remove it, or write `before enter`")
		}
		if !hasArcInside[s.Order] {
			reportHooks(p, s.BeforeEach, "hook", "no arc starts in "+s.Name, "remove it, or move it to a state around the arcs that it should see")
		}
		if len(s.Jobs) == 0 || slices.ContainsFunc(s.Members(), s.RunsDuring) {
			continue
		}
		for _, job := range s.Jobs {
			p.found.Add(diag.UnusedHook, job.Span, "job %s never runs: every state in %s is final", job.Hook.Name, s.Name).
				Suggest("remove it, or move it into a final state, which inherits no jobs")
		}
	}
}

func reportHooks(p *pass, uses []*machine.HookUse, kind, reason, fix string) {
	for _, use := range uses {
		p.found.Add(diag.UnusedHook, use.Span, "%s %s never runs: %s", kind, use.Hook.Name, reason).Suggest("%s", fix)
	}
}

// findLeft says, by State.Order, which states some arc can leave.
func findLeft(p *pass) []bool {
	left := make([]bool, len(p.m.States)+1)
	if !slices.ContainsFunc(p.m.Scopes(), func(s *machine.State) bool { return len(s.Exit)+len(s.BeforeExit) > 0 }) {
		return left
	}
	// wholly marks the regions in which whatever is active can be left by an arc from elsewhere.
	wholly := make([]bool, len(left))
	for _, source := range p.m.Sources {
		moves := p.usage.moves[source.Order]
		if len(moves) == 0 {
			continue
		}
		outermost := source.Depth + 1
		for _, mv := range moves {
			outermost = min(outermost, mv.arc(source).OutermostLeft())
		}
		for _, region := range source.Children {
			wholly[region.Order] = true
		}
		for s := source; s != nil && s.Depth >= outermost; s = s.Parent {
			left[s.Order] = true
			for _, region := range s.OtherRegions() {
				wholly[region.Order] = true
			}
		}
	}
	for _, s := range p.m.States {
		wholly[s.Order] = wholly[s.Order] || wholly[s.Parent.Order]
		left[s.Order] = left[s.Order] || wholly[s.Order]
	}
	return left
}

// unusedTimeouts finds the time-outs of reachable states whose event is ignored wherever
// they can fire. An event that has no arc at all is left to unusedEvents.
func unusedTimeouts(p *pass) {
	if !slices.ContainsFunc(p.m.Scopes(), func(s *machine.State) bool { return len(s.Timeouts) > 0 }) {
		return
	}
	taken := unionDuring(p.m, p.usage.taken)
	deferred := unionDuring(p.m, p.usage.deferred)
	for _, s := range p.m.Scopes() {
		for _, t := range s.Timeouts {
			e := t.Event.Index
			if p.usage.reachable[s.Order] && p.usage.takenAnywhere.Has(e) && !taken[s.Order].Has(e) && !deferred[s.Order].Has(e) {
				p.found.Add(diag.UnusedRule, t.Span, "this time-out never takes effect: wherever it can fire, %s is ignored", t.Event.Name).
					Suggest("handle it with `on %s ...`, or remove the time-out; a final state inherits none", t.Event.Name)
			}
		}
	}
}
