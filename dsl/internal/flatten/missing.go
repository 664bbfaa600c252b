package flatten

import (
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/bitset"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// reportMissing reports the events that a source leaves undecided, if there are any.
func (f *flattener) reportMissing(source *machine.State, missing []*machine.Event) {
	if len(missing) == 0 {
		return
	}
	names := machine.Names(missing)
	d := f.found.Add(diag.MissingPair, source.Span, "%s does not decide %s", source.Describe(), strings.Join(names, ", "))
	d.State = source.Name
	d.Events = names
	if source.Guarded != nil && !slices.ContainsFunc(missing, func(e *machine.Event) bool { return source.Guarded[e.Index] == nil }) {
		d.Message += " when no guard holds"
	}

	timed, results := f.sentDuring(source)
	for _, e := range missing {
		if !timed.Has(e.Index) && !results.Has(e.Index) {
			d.Rejectable = append(d.Rejectable, e.Name)
		}
	}
	if len(d.Rejectable) == 0 {
		sender := "job"
		if timed.Has(missing[0].Index) {
			sender = "time-out"
		}
		d.Suggest("add `on %s -> State` or `ignore %[1]s`; an event that a %s fires here cannot be rejected", names[0], sender)
		return
	}

	d.Suggest("add `on %s -> State`, `ignore %[1]s` (harmless here) or `reject %[1]s` (an error here)", d.Rejectable[0])
	if len(names) > 1 {
		d.Fix = "for each, " + d.Fix
	}
	switch region := source.Region(); {
	case source.Final && f.parentDecidesAny(source, missing):
		d.Fix += "; a final state inherits no rules"
	case source.Parallel:
		d.Fix += "; a parallel state decides the events that none of its regions names"
	case region.Parent != nil:
		d.Fix += "; each leaf of region " + region.Name + " decides the events that the region names"
	}
	d.Fix += "; `fsmgen fix` writes the `reject` lines for you"
}

// stateEvents has the events, by Event.Index, that the statements of one state name.
type stateEvents struct{ ofRules, ofTimeouts, ofJobs bitset.Set }

func (f *flattener) eventsOf(s *machine.State) *stateEvents {
	if f.events == nil {
		for _, scope := range f.m.Scopes() {
			f.events = append(f.events, collectEvents(scope))
		}
	}
	return &f.events[s.Order]
}

func collectEvents(s *machine.State) (events stateEvents) {
	for _, rule := range s.OwnRules {
		for _, e := range rule.Events {
			events.ofRules.Add(e.Index)
		}
	}
	for _, t := range s.Timeouts {
		events.ofTimeouts.Add(t.Event.Index)
	}
	for _, job := range s.Jobs {
		events.ofJobs.Add(job.Event.Index)
	}
	return events
}

// sentDuring returns the events that time-outs and jobs can fire while the machine is in the source.
func (f *flattener) sentDuring(source *machine.State) (timed, results bitset.Set) {
	owners := source.InheritsFrom()
	if f.m.HasRegions() {
		owners = f.m.Scopes()
	}
	for _, s := range owners {
		if len(s.Timeouts)+len(s.Jobs) > 0 && s.RunsDuring(source) {
			timed.AddAll(f.eventsOf(s).ofTimeouts)
			results.AddAll(f.eventsOf(s).ofJobs)
		}
	}
	return timed, results
}

// parentDecidesAny reports whether a state around the leaf has a rule for one of the events.
func (f *flattener) parentDecidesAny(leaf *machine.State, events []*machine.Event) bool {
	for s := leaf.Parent; s != nil; s = s.Parent {
		named := f.eventsOf(s).ofRules
		if slices.ContainsFunc(events, func(e *machine.Event) bool { return named.Has(e.Index) }) {
			return true
		}
	}
	return false
}
