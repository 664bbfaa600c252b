package analysis

import (
	"github.com/fsmgen/fsmgen/dsl/internal/bitset"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// future is a graph of what can come after each leaf. Whatever happens once a leaf has been
// active, one of the leaves that are active by then can be reached from it in this graph.
// So it can show that something is out of reach, without listing the combinations of regions.
//
// The node numbered State.Order leads to the ends of the arcs that can leave all that is active in the
// state. A parent has a second node, which stands for its being entered, and leads to each child.
type future struct {
	graph graph
	// states counts the states and the root.
	states int

	// linked has the edges that arcs from inside or above regions have added, since many of them add the same.
	linked bitset.Set
	// needs says, by State.Order, which child must be active for the arc at hand to apply.
	// For a parallel state, any of the regions will do.
	needs []*machine.State
}

func newFuture(m *machine.Machine, moves [][]move, reachable []bool) *future {
	n := len(moves)
	f := &future{graph: make(graph, 2*n), states: n, needs: make([]*machine.State, n)}
	for _, s := range m.States {
		if reachable[s.Order] {
			f.graph.link(s.Order, s.Parent.Order)
			f.graph.link(f.entering(s.Parent), f.entering(s))
		}
	}
	for _, source := range m.Sources {
		if !reachable[source.Order] {
			continue
		}
		for _, mv := range moves[source.Order] {
			arc := mv.arc(source)
			if source.IsLeaf() && source.Region().Depth < max(1, arc.OutermostLeft()) {
				f.graph.link(source.Order, f.entering(arc.To))
			} else {
				f.linkRegions(m, arc, mv.rule)
			}
		}
	}
	return f
}

func (f *future) entering(s *machine.State) int {
	if s.IsLeaf() {
		return s.Order
	}
	return f.states + s.Order
}

// linkRegions adds an arc that leaves a parallel state. It leads on from each region, but only from the
// states that its conditions allow. So `always if in Paid -> Ready` is no way out for the states beside Paid.
func (f *future) linkRegions(m *machine.Machine, arc machine.Arc, rule *machine.Rule) {
	active := []*machine.State{arc.From}
	for _, c := range rule.If {
		if c.In != nil && !c.Not {
			active = append(active, c.In)
		}
	}
	for _, s := range active {
		for ; s.Parent != nil; s = s.Parent {
			f.needs[s.Parent.Order] = s
		}
	}
	within := arc.Within
	if within == nil {
		within = m.Root
	}
	f.linkInside(within, f.entering(arc.To))
	for _, s := range active {
		for ; s != nil; s = s.Parent {
			f.needs[s.Order] = nil
		}
	}
}

func (f *future) linkInside(s *machine.State, end int) {
	switch child := f.needs[s.Order]; {
	case child == nil:
		edge := s.Order*len(f.graph) + end
		if !f.linked.Has(edge) {
			f.linked.Add(edge)
			f.graph.link(s.Order, end)
		}
	case s.Parallel:
		for _, region := range s.Children {
			f.linkInside(region, end)
		}
	default:
		f.linkInside(child, end)
	}
}

// gather takes a set for each leaf, by State.Order. It returns the union of those that can be reached from each node.
func (f *future) gather(leaves []*machine.State, own []bitset.Set) []bitset.Set {
	sets := make([]bitset.Set, len(f.graph))
	for _, leaf := range leaves {
		sets[leaf.Order] = own[leaf.Order]
	}
	for _, component := range f.graph.components() {
		var union bitset.Set
		for _, node := range component {
			union.AddAll(sets[node])
			for _, next := range f.graph[node] {
				union.AddAll(sets[next])
			}
		}
		for _, node := range component {
			sets[node] = union
		}
	}
	return sets
}
