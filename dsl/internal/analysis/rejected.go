package analysis

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/limit"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// rejections finds where an event that the machine sends itself meets an unguarded reject.
type rejections struct {
	*pass
	// byEvent caches the sources whose row rejects an event, in the order of the file.
	byEvent map[*machine.Event][]*machine.State
}

// rejectedOwnEvents finds the time-outs and jobs whose event is rejected in a state where they can fire.
func rejectedOwnEvents(p *pass) {
	r := &rejections{pass: p, byEvent: map[*machine.Event][]*machine.State{}}
	for _, s := range p.m.Scopes() {
		if len(*p.found) >= limit.Findings {
			return
		}
		for _, t := range s.Timeouts {
			r.check(s, t.Event, diag.TimeoutRejected, t.Span, "time-out")
		}
		for _, job := range s.Jobs {
			r.check(s, job.Event, diag.JobRejected, job.Span, "job")
		}
	}
}

func (r *rejections) check(owner *machine.State, e *machine.Event, code diag.Code, at diag.Span, sender string) {
	rejecting := slices.DeleteFunc(r.candidates(owner, e), func(source *machine.State) bool { return !r.rejectsDuring(source, e, owner) })
	if len(rejecting) == 0 {
		return
	}
	where := "state " + diag.Join(machine.Names(rejecting), "and")
	if rejecting[0].Parent == nil {
		where = rejecting[0].Describe()
	}
	r.found.Add(code, at, "this %s fires %s, which is rejected in %s", sender, e.Name, where).
		See(rejecting[0].Rules[e.Index].Span, "rejected here").
		Suggest("handle it there with `on %s ...`, or `ignore %[1]s`", e.Name)
}

// candidates returns the sources that have a reject for the event, and lie inside, beside or around the owner.
func (r *rejections) candidates(owner *machine.State, e *machine.Event) (sources []*machine.State) {
	rejects := func(s *machine.State) bool {
		return s.Rules != nil && s.Rules[e.Index] != nil && s.Rules[e.Index].Kind == machine.Reject
	}
	all, ok := r.byEvent[e]
	if !ok {
		all = slices.DeleteFunc(slices.Clone(r.m.Sources), func(s *machine.State) bool { return !rejects(s) })
		r.byEvent[e] = all
	}
	for _, part := range append([]orderRange{rangeOf(owner)}, rangesBeside(owner, 0)...) {
		sources = append(sources, inRange(all, part, func(s *machine.State) *machine.State { return s })...)
	}
	for s := owner.Parent; s != nil; s = s.Parent {
		if rejects(s) {
			sources = append(sources, s)
		}
	}
	return sources
}

// rejectsDuring reports whether the event can get as far as the source's reject while the owner's time-outs and jobs run.
func (r *rejections) rejectsDuring(source *machine.State, e *machine.Event, owner *machine.State) bool {
	if !owner.RunsDuring(source) {
		return false
	}
	if source.Guarded != nil && r.facts.someApplies(source.Guarded[e.Index], source, owner) {
		return false
	}
	return !source.Parallel || !r.answers.overridesDuring(source, e, owner)
}
