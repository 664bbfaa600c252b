package plan

import "github.com/fsmgen/fsmgen/dsl/machine"

// This file plans the data for StaysIn, which tells whether an arc leaves a given state. The two
// ends of an arc usually settle that, given each parent's leaves. Only reenter arcs need more.

// Leaves is a range of consecutive state constants, both ends included.
type Leaves struct{ First, Last string }

// Parent is a state with children, or the machine itself at depth 0.
type Parent struct {
	Leaves
	// Stored is its stored name.
	Stored string
	Depth  int
}

// Reentries lists the reenter arcs of one event.
type Reentries struct {
	Kind string
	Arcs []*Reentry
}

// Reentry is one outcome of a reenter rule. It covers a range of leaves, so that an inherited rule needs only one.
type Reentry struct {
	Leaves
	Outcome string
	// Depth is that of the outermost state that is left.
	Depth int

	// lastIndex is the index of the leaf Last.
	lastIndex int
}

// parents lists each parent before those inside it.
func parents(m *machine.Machine, n *namer) []Parent {
	var all []Parent
	for _, s := range m.Scopes() {
		if s.IsLeaf() {
			continue
		}
		leaves := s.Leaves()
		all = append(all, Parent{Leaves{n.State(leaves[0]), n.State(leaves[len(leaves)-1])}, s.As, s.Depth})
	}
	return all
}

// reentrySet collects a machine's reenter arcs.
type reentrySet struct {
	names   *namer
	byEvent []Reentries
	// latest has the range that the next leaf may extend.
	latest map[reentryKey]*Reentry
}

type reentryKey struct {
	rule   *machine.Rule
	event  *machine.Event
	target int
}

func newReentrySet(m *machine.Machine, n *namer) *reentrySet {
	s := &reentrySet{names: n, latest: map[reentryKey]*Reentry{}}
	for _, e := range m.Events {
		s.byEvent = append(s.byEvent, Reentries{Kind: n.Kind(e)})
	}
	return s
}

// add records the reenter arcs of one decision. Leaves must come in order.
func (s *reentrySet) add(leaf *machine.State, d machine.Decision) {
	for i, target := range d.Rule.Targets {
		if target.Kind != machine.Reenter {
			continue
		}
		state := s.names.State(leaf)
		taken := d.Rule.Arcs(leaf)[i]
		depth := 0
		if taken.Within != nil {
			depth = taken.Within.Depth + 1
		}
		for _, e := range d.Events {
			key := reentryKey{d.Rule, e, i}
			arc := s.latest[key]
			if arc == nil || arc.lastIndex != leaf.Index-1 {
				arc = &Reentry{Leaves: Leaves{First: state}, Outcome: taken.Outcome, Depth: depth}
				s.latest[key] = arc
				s.byEvent[e.Index].Arcs = append(s.byEvent[e.Index].Arcs, arc)
			}
			arc.Last = state
			arc.lastIndex = leaf.Index
		}
	}
}

// finish returns the events that have any reenter arc.
func (s *reentrySet) finish() []Reentries {
	var all []Reentries
	for _, event := range s.byEvent {
		if event.Arcs != nil {
			all = append(all, event)
		}
	}
	return all
}
