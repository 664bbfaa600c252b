// Package flatten decides which rules apply to each (state, event) pair.
//
// A state tries its guarded rules, then its unguarded one, and then does the same with its parents.
// A final state inherits no rules. The `otherwise` of a leaf takes the events that are left. Any
// pair whose search does not end in an unguarded rule is an error.
//
// Each region is flattened by itself. Its leaves must decide the events that a rule inside it
// names, unless a rule around it does. A parallel state must decide those that no region names.
package flatten

import (
	"maps"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/limit"
	"github.com/fsmgen/fsmgen/dsl/internal/resolve"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// flattener holds the state of one call of Rules.
type flattener struct {
	m     *machine.Machine
	gaps  *resolve.Gaps
	found *diag.List
	// guardedCount counts the guarded and always rules in all rows. overLimit is set once they have passed a limit.
	guardedCount int
	overLimit    bool
	// conditionIDs gives the same number to guarded rules that have the same conditions.
	conditionIDs map[*machine.Rule]int
	idsByText    map[string]int
	// chained has the conditions that are in the chains of the source that is being filled.
	chained map[chainedConditions]bool
	// events is worked out when the first undecided pair is reported.
	events []stateEvents
}

// duty says what the sources of one region have to decide. Its lists are indexed by Event.Index.
type duty struct {
	// takesPart has the events that the region must decide, unless they are covered.
	takesPart []bool
	// covered has the events that an unguarded rule outside the region decides.
	covered []bool
	// hasErrors is set if a reported mistake outside the region may hide such a rule.
	hasErrors bool
}

// Rules fills in the Rules, Guarded and Always of each source, and reports the pairs that are undecided.
func Rules(m *machine.Machine, gaps *resolve.Gaps, found *diag.List) {
	if len(m.Sources) == 0 {
		return
	}
	f := &flattener{m: m, gaps: gaps, found: found, conditionIDs: map[*machine.Rule]int{}, idsByText: map[string]int{}}
	f.fillRegion(m.Root, duty{takesPart: slices.Repeat([]bool{true}, len(m.Events)), covered: make([]bool, len(m.Events))})
	f.limitArcs()
}

func (f *flattener) fillRegion(region *machine.State, d duty) {
	for _, source := range region.Members() {
		f.inherit(source)
		if source.Parallel {
			f.finishParallel(source, d)
		} else {
			f.finishLeaf(source, d)
		}
	}
}

// inherit gives a source the rules that it has or inherits in its region.
func (f *flattener) inherit(source *machine.State) {
	source.Rules = make([]*machine.Rule, len(f.m.Events))
	f.chained = nil
	var lastAlways *machine.Rule
	for _, s := range source.InheritsFrom() {
		if f.overLimit {
			return
		}
		// A state's guarded rules come before its unguarded ones, wherever they are written.
		for _, rule := range s.OwnRules {
			if rule.If != nil {
				f.countGuarded(rule)
			}
			if rule.If != nil && (!rule.Always || lastAlways == nil) {
				f.addGuarded(source, rule)
			}
		}
		for _, rule := range s.OwnRules {
			if rule.If != nil {
				continue
			}
			if rule.Always && lastAlways == nil {
				lastAlways = rule
				source.Always = append(source.Always, rule)
			}
			for _, e := range rule.Events {
				if source.Rules[e.Index] == nil {
					source.Rules[e.Index] = rule
				}
			}
		}
	}
}

// finishLeaf applies a leaf's `otherwise`, and reports the events that are still undecided.
func (f *flattener) finishLeaf(leaf *machine.State, d duty) {
	hasErrors, misspelt := f.gapsIn(leaf.InheritsFrom())
	if hasErrors || d.hasErrors || f.overLimit || f.gaps.Exempt(leaf) {
		return
	}
	otherwise := otherwiseOf(leaf)
	var missing []*machine.Event
	for _, e := range f.m.Events {
		switch {
		case leaf.Rules[e.Index] != nil || !d.takesPart[e.Index] || d.covered[e.Index] || misspelt[e]:
		case otherwise != nil:
			leaf.Rules[e.Index] = otherwise
		default:
			missing = append(missing, e)
		}
	}
	f.reportMissing(leaf, missing)
}

// finishParallel reports the events that neither a parallel state nor its regions decide, and fills the regions.
func (f *flattener) finishParallel(parallel *machine.State, outer duty) {
	hasErrors, misspelt := f.gapsIn(parallel.InheritsFrom())
	inner := duty{covered: slices.Clone(outer.covered), hasErrors: hasErrors || outer.hasErrors}
	named := f.namedIn(parallel.Children...)
	// undecided has the events that are the parallel state's to decide, and that it has no rule for.
	var undecided []*machine.Event
	for _, e := range f.m.Events {
		if parallel.Rules[e.Index] != nil || misspelt[e] {
			inner.covered[e.Index] = true
		}
		if outer.takesPart[e.Index] && !named[e.Index] && !inner.covered[e.Index] {
			undecided = append(undecided, e)
		}
	}
	if slices.ContainsFunc(parallel.Leaves(), func(leaf *machine.State) bool { return otherwiseOf(leaf) == nil }) {
		errorsInside, misspeltInside := f.gapsIn(parallel.Subtree())
		if !inner.hasErrors && !errorsInside && !f.overLimit && !f.gaps.Exempt(parallel) {
			f.reportMissing(parallel, slices.DeleteFunc(undecided, func(e *machine.Event) bool { return misspeltInside[e] }))
		}
		undecided = nil
	}
	// If every leaf has an `otherwise`, those decide what is left.
	for _, region := range parallel.Children {
		inner.takesPart = f.namedIn(region)
		for _, e := range undecided {
			inner.takesPart[e.Index] = true
		}
		f.fillRegion(region, inner)
	}
}

// namedIn says, by Event.Index, which events some rule in the regions names.
func (f *flattener) namedIn(regions ...*machine.State) []bool {
	named := make([]bool, len(f.m.Events))
	for _, region := range regions {
		for _, s := range region.Subtree() {
			for _, rule := range s.OwnRules {
				for _, e := range rule.Events {
					named[e.Index] = true
				}
			}
		}
	}
	return named
}

// gapsIn reports whether a mistake in the states may hide a rule for any event, and for which events in particular.
func (f *flattener) gapsIn(states []*machine.State) (hasErrors bool, misspelt map[*machine.Event]bool) {
	misspelt = map[*machine.Event]bool{}
	for _, s := range states {
		hasErrors = hasErrors || f.gaps.HasErrors(s)
		maps.Copy(misspelt, f.gaps.Misspelt(s))
	}
	return hasErrors, misspelt
}

// otherwiseOf returns a leaf's `otherwise`, or nil.
func otherwiseOf(leaf *machine.State) *machine.Rule {
	for _, rule := range leaf.OwnRules {
		if rule.Otherwise {
			return rule
		}
	}
	return nil
}

func (f *flattener) limitArcs() {
	arcs := 0
	for _, source := range f.m.Sources {
		for _, rules := range append([][]*machine.Rule{source.Rules, source.Always}, source.Guarded...) {
			for _, rule := range rules {
				if rule != nil {
					arcs += len(rule.Targets)
				}
			}
		}
	}
	if arcs > limit.Arcs && !f.overLimit {
		f.found.Add(diag.Limit, f.m.Span, "its states, events and outcomes make %d arcs; the limit is 1,000,000 arcs", arcs).
			Suggest("split it into smaller machines, or give hooks fewer outcomes")
	}
}
