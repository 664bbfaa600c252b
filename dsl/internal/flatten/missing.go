package flatten

import (
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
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

	sent := f.sentDuring(source)
	d.Rejectable = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return sent[name] != "" })
	if len(d.Rejectable) == 0 {
		d.Suggest("add `on %s -> State` or `ignore %[1]s`; an event that a %s fires here cannot be rejected", names[0], sent[names[0]])
		return
	}

	d.Suggest("add `on %s -> State`, `ignore %[1]s` (harmless here) or `reject %[1]s` (an error here)", d.Rejectable[0])
	if len(names) > 1 {
		d.Fix = "for each, " + d.Fix
	}
	switch region := source.Region(); {
	case source.Final && parentDecidesAny(source, missing):
		d.Fix += "; a final state inherits no rules"
	case source.Parallel:
		d.Fix += "; a parallel state decides the events that none of its regions names"
	case region.Parent != nil:
		d.Fix += "; each leaf of region " + region.Name + " decides the events that the region names"
	}
	d.Fix += "; `fsmgen fix` writes the `reject` lines for you"
}

// sentDuring maps the name of each event that the machine can send itself while it is in the source to "time-out" or "job".
func (f *flattener) sentDuring(source *machine.State) map[string]string {
	owners := source.InheritsFrom()
	if f.m.HasRegions() {
		owners = f.m.Scopes()
	}
	sent := map[string]string{}
	for _, s := range owners {
		if len(s.Timeouts)+len(s.Jobs) == 0 || !s.RunsDuring(source) {
			continue
		}
		for _, t := range s.Timeouts {
			sent[t.Event.Name] = "time-out"
		}
		for _, job := range s.Jobs {
			sent[job.Event.Name] = "job"
		}
	}
	return sent
}

// parentDecidesAny reports whether a state around the leaf has a rule for one of the events.
func parentDecidesAny(leaf *machine.State, events []*machine.Event) bool {
	wanted := make([]bool, len(leaf.Rules))
	for _, e := range events {
		wanted[e.Index] = true
	}
	for s := leaf.Parent; s != nil; s = s.Parent {
		for _, rule := range s.OwnRules {
			if slices.ContainsFunc(rule.Events, func(e *machine.Event) bool { return wanted[e.Index] }) {
				return true
			}
		}
	}
	return false
}
