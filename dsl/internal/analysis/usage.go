package analysis

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// usage says which parts of a machine its table of rules makes use of.
type usage struct {
	// rules has those that decide at least one pair.
	rules map[*machine.Rule]bool
	// events says, by Event.Index, whether the event has an arc in some leaf.
	events []bool
	// left has the states that some arc leaves.
	left map[*machine.State]bool
	// forward follows the arcs, and backward goes against them.
	forward, backward graph
	// reachable says, by State.Index, whether arcs lead to the leaf from the initial one.
	reachable []bool
}

func measureUsage(m *machine.Machine) *usage {
	rules := 0
	for _, s := range m.Scopes() {
		rules += len(s.OwnRules)
	}
	u := &usage{
		rules:     make(map[*machine.Rule]bool, rules),
		events:    make([]bool, len(m.Events)),
		left:      map[*machine.State]bool{},
		forward:   make(graph, len(m.Leaves)),
		backward:  make(graph, len(m.Leaves)),
		reachable: make([]bool, len(m.Leaves)),
	}
	for _, leaf := range m.Leaves {
		for _, d := range m.Decisions(leaf) {
			u.addDecision(leaf, d)
		}
	}
	u.forward.visit(m.Initial(), u.reachable, nil)
	return u
}

func (u *usage) addDecision(leaf *machine.State, d machine.Decision) {
	u.rules[d.Rule] = true
	if len(d.Rule.Targets) == 0 {
		return
	}
	for _, e := range d.Events {
		u.events[e.Index] = true
	}
	for _, arc := range d.Rule.Arcs(leaf) {
		if arc.Keeps() {
			continue
		}
		u.forward.link(arc.From, arc.To)
		u.backward.link(arc.To, arc.From)
		for s := arc.From; s != arc.Within; s = s.Parent {
			u.left[s] = true
		}
	}
}

// canBeActive reports whether the machine can ever be in s, or in a leaf inside it.
func (u *usage) canBeActive(s *machine.State) bool {
	if s.IsLeaf() {
		return u.reachable[s.Index]
	}
	return slices.ContainsFunc(s.Children, u.canBeActive)
}

// graph lists each leaf's neighbours, by State.Index.
type graph [][]*machine.State

func (g graph) link(from, to *machine.State) { g[from.Index] = append(g[from.Index], to) }

// visit is a depth-first search from s. It marks the leaves in seen, and appends them to order, s last.
func (g graph) visit(s *machine.State, seen []bool, order []*machine.State) []*machine.State {
	if seen[s.Index] {
		return order
	}
	seen[s.Index] = true
	for _, next := range g[s.Index] {
		order = g.visit(next, seen, order)
	}
	return append(order, s)
}

// groupByCause splits the leaves that are not marked in skip into lists. The first leaf
// of a list leads to the others, so that fixing that one fixes them all.
func (g graph) groupByCause(leaves []*machine.State, skip []bool) (lists [][]*machine.State) {
	var order []*machine.State
	seen := slices.Clone(skip)
	for _, leaf := range leaves {
		order = g.visit(leaf, seen, order)
	}
	seen = slices.Clone(skip)
	for _, leaf := range slices.Backward(order) {
		list := g.visit(leaf, seen, nil)
		if list != nil {
			slices.Reverse(list)
			lists = append(lists, list)
		}
	}
	return lists
}
