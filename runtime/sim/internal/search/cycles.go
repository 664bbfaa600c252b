package search

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// Cycles yields runs that can go on for ever, although every party gets its turn and no more faults happen. In each, either
// a goal is never met, or the system never gets to where it may rest. It also yields runs that end in a cycle of
// time-outs, in which the checks for the end of a run fail. It looks only at the states that Run has expanded.
func (s *Search) Cycles() iter.Seq2[*Witness, error] {
	return func(yield func(*Witness, error) bool) {
		if !s.MayCycle() {
			return
		}
		components, err := s.components()
		if err != nil {
			yield(nil, err)
			return
		}
		d := &deadlines{search: s, known: map[runningTimer]bool{}}
		for _, states := range components {
			g, err := s.describe(states)
			if err != nil {
				yield(nil, err)
				return
			}
			for witness, err := range s.faultsIn(g, d) {
				if !yield(witness, err) {
					return
				}
			}
		}
	}
}

// components returns the sets of states that lie on common cycles without faults, nearest first.
func (s *Search) components() ([][]uint32, error) {
	// bytesPerState is what the lists below and strongComponents take.
	const bytesPerState = 32
	spare := s.limits.Bytes - s.Progress().Bytes - bytesPerState*int(s.expanded)
	ends := make([]int, 1, s.expanded+1)
	var targets []uint32
	for state := range s.expanded {
		for _, e := range s.edgesOf(state) {
			if e.role != order.Fault && e.to < s.expanded {
				targets = append(targets, e.to)
			}
		}
		ends = append(ends, len(targets))
		if 4*cap(targets) > spare {
			return nil, ErrMemory
		}
		if state%tickEvery == 0 {
			s.limits.Tick(s.Progress())
		}
	}
	return strongComponents(int(s.expanded), func(state uint32) []uint32 { return targets[ends[state]:ends[state+1]] }), nil
}

// describe returns the graph of some states, with all that fairness depends on.
func (s *Search) describe(states []uint32) (graph, error) {
	c := s.cursor
	spare := s.limits.Bytes - s.Progress().Bytes
	g := make(graph, len(states))
	for i, state := range states {
		edges := s.edgesOf(state)
		n := &node{state: state, mayRest: c.judgement.MayRest, rests: c.isIdle && c.judgement.MayRest, owed: c.owed, waiting: c.waiting()}
		for _, e := range edges {
			if e.role == order.Fault {
				continue
			}
			// An arc that leaves the states is kept for now, since it shows that its move is a choice.
			n.arcs = append(n.arcs, arc{Step: c.step(e), to: e.to, move: e.move})
		}
		g[i] = n
		spare -= 150 + 16*len(n.waiting) + 80*len(n.arcs)
		if spare < 0 {
			return nil, ErrMemory
		}
	}
	return g, nil
}

// waiting lists the parties that are waiting for a turn in the present state.
func (c *cursor) waiting() []order.Party {
	parties := c.order.AppendWaiting(nil)
	for part := range c.known {
		for _, job := range c.local(part).jobs {
			if job.Kind != order.FailJob {
				parties = append(parties, jobParty(job))
			}
		}
	}
	for _, timer := range c.timers {
		parties = append(parties, order.Party{Action: timer})
	}
	return parties
}

// faultsIn yields the faults of one component.
func (s *Search) faultsIn(g graph, d *deadlines) iter.Seq2[*Witness, error] {
	return func(yield func(*Witness, error) bool) {
		var everOwed uint32
		for _, n := range g {
			everOwed |= n.owed
		}
		// That a system is never idle is no fault of its own while its time-outs are hasty.
		calm := g.withoutHaste()
		wrong := []graph{g.where(func(n *node) bool { return !n.mayRest })}
		for ; everOwed != 0; everOwed &= everOwed - 1 {
			goal := uint32(1) << bits.TrailingZeros32(everOwed)
			wrong = append(wrong, g.where(func(n *node) bool { return n.owed&goal != 0 }))
		}
		for _, part := range wrong {
			d.removeBeatenDeadlines(part)
		}
		wrong = slices.Insert(wrong, 0, calm.where(func(n *node) bool { return !n.rests }))
		for _, part := range wrong {
			for _, fair := range part.fairComponents() {
				if !yield(&Witness{Steps: s.pathTo(fair[0].state), Cycle: fair.fairCycle(fair[0])}, nil) {
					return
				}
			}
		}
		if !s.cursor.system.Start().SeesAll {
			return
		}
		for _, fair := range calm.fairComponents() {
			if witness, err := s.restIn(fair); (witness != nil || err != nil) && !yield(witness, err) {
				return
			}
		}
	}
}

// restIn runs the checks for the end of a run in each state of a fair component where the system rests.
func (s *Search) restIn(fair graph) (*Witness, error) {
	for _, n := range fair {
		if !n.rests {
			continue
		}
		s.cursor.goTo(n.state)
		fails, err := s.cursor.system.FailsAtRest(s.cursor.position())
		if err != nil {
			return nil, err
		}
		if fails {
			return &Witness{Steps: s.pathTo(n.state), Cycle: fair.fairCycle(n), Rests: true}, nil
		}
	}
	return nil, nil
}
