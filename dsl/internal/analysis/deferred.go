package analysis

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/bitset"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// deferral is one of the events that a defer rule names.
type deferral struct {
	rule  *machine.Rule
	event *machine.Event
}

// deferredForever finds the events that are held where no arc can take them later.
func deferredForever(p *pass) {
	if p.usage.deferredAnywhere == nil {
		return
	}
	takenDuring := unionDuring(p.m, p.usage.taken)
	// reported has the events that need no second warning, since their cause is not in one rule.
	reported := deferredResults(p, takenDuring)
	canBeTaken := findDeferrals(p, p.usage.future.gather(p.m.Leaves, takenDuring))
	for _, rule := range p.m.Rules() {
		var lost []*machine.Event
		for _, e := range rule.Events {
			taken, applies := canBeTaken[deferral{rule, e}]
			if !applies || taken || reported.Has(e.Index) {
				continue
			}
			lost = append(lost, e)
			if !p.usage.takenAnywhere.Has(e.Index) {
				reported.Add(e.Index)
			}
		}
		if len(lost) > 0 {
			p.found.Add(diag.DeferredForever, rule.Span, "this defers %s, but no state that can be reached from %s has an arc for %s",
				diag.Join(machine.Names(lost), "and"), rule.Holder.Name, pronoun(len(lost))).
				Suggest("add `on %s ...` to a state that comes later, or write `ignore` or `reject` in place of `defer`", lost[0].Name)
		}
	}
}

func pronoun(count int) string {
	if count == 1 {
		return "it"
	}
	return "them"
}

// findDeferrals has a key for each deferral that applies in a reachable source. The value says whether an
// arc can take the event after any of those sources. takenLater has such events for each leaf, by State.Order.
func findDeferrals(p *pass, takenLater []bitset.Set) map[deferral]bool {
	canBeTaken := map[deferral]bool{}
	for _, source := range p.m.Sources {
		if p.usage.deferred[source.Order] == nil || !p.usage.reachable[source.Order] {
			continue
		}
		var later bitset.Set
		for _, leaf := range source.Leaves() {
			later.AddAll(takenLater[leaf.Order])
		}
		for _, e := range p.m.Events {
			if !p.usage.deferred[source.Order].Has(e.Index) {
				continue
			}
			for _, rule := range source.Chain(e) {
				if rule.Kind == machine.Defer && p.usage.rules[rule] {
					key := deferral{rule, e}
					canBeTaken[key] = canBeTaken[key] || later.Has(e.Index)
				}
			}
		}
	}
	return canBeTaken
}

// deferredResults reports the jobs whose result is held until the visit ends, which discards it. It returns their events.
func deferredResults(p *pass, takenDuring []bitset.Set) (reported bitset.Set) {
	if !slices.ContainsFunc(p.m.Scopes(), func(s *machine.State) bool { return len(s.Jobs) > 0 }) {
		return nil
	}
	deferredDuring := unionDuring(p.m, p.usage.deferred)
	for _, s := range p.m.Scopes() {
		for _, job := range s.Jobs {
			e := job.Event
			if p.usage.reachable[s.Order] && deferredDuring[s.Order].Has(e.Index) && !takenDuring[s.Order].Has(e.Index) {
				reported.Add(e.Index)
				p.found.Add(diag.DeferredForever, job.Span, "this job's result is never taken: %s is deferred, and leaving %s discards it", e.Name, s.Name).
					Suggest("handle it in %s with `on %s ...`, or move the job to a parent that also holds the state which handles it", s.Name, e.Name)
			}
		}
	}
	return reported
}
