package lower

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// undecidedPairs says what to write for the pairs that the source has no rule for.
type undecidedPairs struct {
	// count is the number of pairs that an `otherwise` decides.
	count int
	// ofLeaf has an entry for each leaf that has such pairs.
	ofLeaf map[*chart.State]leftOver
}

// leftOver says how one leaf decides the events that it has no rule for.
type leftOver struct {
	// ignored has the events that need an `ignore` line, because it would be wrong to reject them.
	ignored []*chart.Event
	// hasOtherwise is set if other events remain, and rejects says what becomes of those.
	hasOtherwise, rejects bool
}

// findUndecided reads the undecided pairs from a compiled draft of m, in which every leaf has `otherwise ignore`.
func findUndecided(m *chart.Machine, draft *machine.Machine) *undecidedPairs {
	pairs := &undecidedPairs{ofLeaf: map[*chart.State]leftOver{}}
	expected := newExpectations(draft)
	states := slices.Collect(m.Root.All())
	for _, leaf := range draft.Leaves {
		left := leftOver{rejects: !m.IgnoresUndecided}
		count := 0
		for _, event := range draft.Events {
			rule := leaf.Rules[event.Index]
			if rule == nil || !rule.Otherwise {
				continue
			}
			count++
			if left.rejects && expected.isExpected(leaf, event) {
				left.ignored = append(left.ignored, m.Events[event.Index])
				// An `ignore` line would hide a rule of a state around the leaf, which an `otherwise` does not.
				left.rejects = !hasOuterRule(leaf, event)
			}
		}
		if !left.rejects {
			left.ignored = nil
		}
		count -= len(left.ignored)
		left.hasOtherwise = count > 0
		pairs.count += count
		pairs.ofLeaf[states[leaf.Order]] = left
	}
	return pairs
}

// expectations knows which events a leaf must not reject.
type expectations struct {
	// firedBy lists the states whose time-outs and jobs fire each event.
	firedBy map[*machine.Event][]*machine.State
	// takesPart says whether a rule inside a region names an event, and regionCounts counts such regions for each parallel state.
	takesPart    map[regionAndEvent]bool
	regionCounts map[regionAndEvent]int
}

type regionAndEvent struct {
	state *machine.State
	event *machine.Event
}

func newExpectations(m *machine.Machine) expectations {
	x := expectations{map[*machine.Event][]*machine.State{}, map[regionAndEvent]bool{}, map[regionAndEvent]int{}}
	for _, s := range m.Scopes() {
		for _, timeout := range s.Timeouts {
			x.firedBy[timeout.Event] = append(x.firedBy[timeout.Event], s)
		}
		for _, job := range s.Jobs {
			x.firedBy[job.Event] = append(x.firedBy[job.Event], s)
		}
		for _, rule := range s.OwnRules {
			for _, event := range rule.Events {
				x.addRule(s, event)
			}
		}
	}
	return x
}

func (x expectations) addRule(holder *machine.State, event *machine.Event) {
	for region := holder.Region(); region.Parent != nil; region = region.Parent.Region() {
		if !x.takesPart[regionAndEvent{region, event}] {
			x.takesPart[regionAndEvent{region, event}] = true
			x.regionCounts[regionAndEvent{region.Parent, event}]++
		}
	}
}

// isExpected reports whether a time-out or job can fire the event in this leaf, or another region may want it.
// One region's `reject` would refuse the event for all.
func (x expectations) isExpected(leaf *machine.State, event *machine.Event) bool {
	for region := leaf.Region(); region.Parent != nil; region = region.Parent.Region() {
		others := x.regionCounts[regionAndEvent{region.Parent, event}]
		if x.takesPart[regionAndEvent{region, event}] {
			others--
		}
		if others > 0 {
			return true
		}
	}
	return slices.ContainsFunc(x.firedBy[event], func(s *machine.State) bool { return s.RunsDuring(leaf) })
}

func hasOuterRule(leaf *machine.State, event *machine.Event) bool {
	for s := leaf.Parent; s != nil; s = s.Parent {
		if s.Parallel && s.Chain(event) != nil {
			return true
		}
	}
	return slices.ContainsFunc(leaf.Chain(event), func(r *machine.Rule) bool { return r.Holder != leaf })
}
