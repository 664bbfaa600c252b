package analysis

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/route"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// search finds the states that the machine can enter. It follows each region by itself,
// and takes any two states in different regions to be active together at some time.
type search struct {
	// By State.Order, these say which states are entered, which are entered at their initial states, and which by shallow history.
	entered, atInitial, resumed []bool
	// queue has the entered states whose arcs have yet to be followed.
	queue    []*machine.State
	followed map[route.Key]bool
}

func findReachable(m *machine.Machine, moves [][]move) []bool {
	n := len(moves)
	s := &search{entered: make([]bool, n), atInitial: make([]bool, n), resumed: make([]bool, n), followed: map[route.Key]bool{}}
	s.follow(route.Into(m.Root))
	for i := 0; i < len(s.queue); i++ {
		source := s.queue[i]
		for _, mv := range moves[source.Order] {
			arc := mv.arc(source)
			// Without regions, an arc to a known leaf enters nothing new.
			if !m.HasRegions() && arc.To.IsLeaf() && s.entered[arc.To.Order] {
				continue
			}
			key := route.KeyOf(arc, &mv.rule.Targets[mv.target])
			if !s.followed[key] {
				s.followed[key] = true
				s.follow(route.Of(arc))
			}
		}
	}
	return s.entered
}

func (s *search) follow(r route.Route) {
	for _, state := range r.States {
		s.enter(state)
	}
	for _, parent := range r.Initials {
		s.enterInitial(parent)
	}
	for _, h := range r.Histories {
		s.follow(route.Fallback(h))
		// A deep history returns only to states that have been entered in some other way.
		if h.History == machine.Shallow {
			s.resume(h.State)
		}
	}
}

func (s *search) enter(state *machine.State) {
	if s.entered[state.Order] {
		return
	}
	s.entered[state.Order] = true
	s.queue = append(s.queue, state)
	if state.Parent != nil && s.resumed[state.Parent.Order] {
		s.enterInitial(state)
	}
}

func (s *search) enterInitial(parent *machine.State) {
	if !s.atInitial[parent.Order] {
		s.atInitial[parent.Order] = true
		s.follow(route.Initial(parent))
	}
}

// resume enters each child that can have been active at its initial state, as a shallow history does.
func (s *search) resume(parent *machine.State) {
	if s.resumed[parent.Order] {
		return
	}
	s.resumed[parent.Order] = true
	for _, child := range parent.Children {
		if s.entered[child.Order] {
			s.enterInitial(child)
		}
	}
}

// unreachableStates finds the leaves and parallel states that no path of arcs leads to.
func unreachableStates(p *pass) {
	if !slices.Contains(p.usage.reachable, false) {
		return
	}
	// This graph only sorts the states by cause. It counts a whole parallel state as one cause.
	leadsTo := make(graph, len(p.m.States)+1)
	for _, s := range p.m.States {
		for _, child := range s.Children {
			leadsTo.link(s.Order, child.Order)
		}
		if parallel := s.Region().Parent; parallel != nil {
			leadsTo.link(s.Order, parallel.Order)
		}
		for _, mv := range p.usage.moves[s.Order] {
			leadsTo.link(s.Order, mv.arc(s).To.Order)
		}
	}
	start := "the initial states"
	if leaves := p.m.InitialEntry().Leaves(); len(leaves) == 1 {
		start = leaves[0].Name
	}
	for _, list := range leadsTo.groupByCause(ordersOf(p.m.Sources), p.usage.reachable) {
		states := statesAt(p.m, list)
		first := states[0]
		p.found.Add(diag.UnreachableState, first.Span, "state %s cannot be reached from %s%s", first.Name, start, neitherCan(onlyLeaves(states[1:]))).
			Suggest("add an arc that leads to %s, or remove it", first.Name)
	}
}

// deadEnds finds the reachable leaves from which no final state can be reached.
// A machine that can never be final is meant to run for ever, and has none.
func deadEnds(p *pass) {
	if !canBeFinal(p.m.Root, p.usage.reachable) {
		return
	}
	backward := p.usage.future.graph.reversed()
	skip := make([]bool, len(backward))
	for _, leaf := range p.m.Leaves {
		if leaf.Final {
			backward.visit(leaf.Order, skip, nil)
		}
	}
	for i, reachable := range p.usage.reachable {
		skip[i] = skip[i] || !reachable
	}
	for _, list := range backward.groupByCause(ordersOf(p.m.Leaves), skip) {
		leaves := onlyLeaves(statesAt(p.m, list))
		first := leaves[0]
		p.found.Add(diag.DeadEnd, first.Span, "state %s can reach no final state%s", first.Name, neitherCan(leaves[1:])).
			Suggest("add an arc out of %s, or declare it `final state %[1]s`", first.Name)
	}
}

// canBeFinal reports whether all the active leaves in s can be final.
func canBeFinal(s *machine.State, reachable []bool) bool {
	switch {
	case s.IsLeaf():
		return s.Final && reachable[s.Order]
	case s.Parallel:
		return !slices.ContainsFunc(s.Children, func(region *machine.State) bool { return !canBeFinal(region, reachable) })
	}
	return slices.ContainsFunc(s.Children, func(child *machine.State) bool { return canBeFinal(child, reachable) })
}

// neitherCan ends a message with the other states that have the same cause.
func neitherCan(others []*machine.State) string {
	if len(others) == 0 {
		return ""
	}
	return ", and so neither can " + diag.Join(machine.Names(others), "or")
}
