package search

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// graph is some states in ascending order, with the moves from them that are not faults.
type graph []*node

type node struct {
	state uint32
	// mayRest is set if every machine may stay as it is, and rests if the system is also idle.
	mayRest, rests bool
	owed           uint32
	waiting        []order.Party
	arcs           []arc
	// hasExit is set once an arc has been removed because it leaves a component.
	hasExit bool
}

// arc is one outcome of a move. The arcs of a node that have the same move differ in what World.Choose returns.
type arc struct {
	Step
	to   uint32
	move int
}

// jobParty stands for the job at one place among those of a machine, whatever it has to do next.
func jobParty(job order.Action) order.Party {
	job.Kind = order.RunJob
	return order.Party{Action: job}
}

// serves reports whether the arc gives a party its turn.
func (a *arc) serves(p order.Party) bool {
	m := &a.Move
	switch {
	case p.Channel != 0:
		return p == order.Party{Channel: m.Channel, Action: m.Action}
	case p.Action.Kind == order.RunJob:
		// The end of an earlier job moves this one up, so it is not the same job that waits at this place for ever.
		movesUp := m.Action.Kind == order.DeliverJob && m.Action.Machine == p.Action.Machine && m.Action.ID < p.Action.ID
		return m.Kind == order.Job && (movesUp || jobParty(m.Action) == p)
	case p.Action.Kind == order.Timeout:
		return touches(a.effects(), p.Action) || m.Kind == order.Expire && m.Action == p.Action
	}
	return m.Kind == order.Step
}

func (a *arc) effects() []order.Effect {
	if a.Outcome == nil {
		return nil
	}
	return a.Outcome.Effects
}

// repeated returns the lasting messages that the arc sends.
func (a *arc) repeated() (messages []order.Party) {
	for _, e := range a.effects() {
		if message, lasts := e.Repeats(); lasts {
			messages = append(messages, message)
		}
	}
	return messages
}

// delivered returns the lasting message that the arc delivers, if it delivers one.
func (a *arc) delivered() (order.Party, bool) {
	return order.Party{Channel: a.Move.Channel, Action: a.Move.Action}, a.Move.Role == order.Repeat
}

func (g graph) index(state uint32) (int, bool) {
	return slices.BinarySearchFunc(g, state, func(n *node, state uint32) int { return cmp.Compare(n.state, state) })
}

// where returns a copy of some of the nodes, whose arcs can be removed without changing g.
func (g graph) where(keep func(*node) bool) (part graph) {
	for _, n := range g {
		if keep(n) {
			c := *n
			c.arcs = slices.Clone(n.arcs)
			part = append(part, &c)
		}
	}
	return part
}

// fairComponents returns the parts of the graph in which a fair run can stay for ever. It removes the arcs that no such run takes.
func (g graph) fairComponents() (fair []graph) {
	targets := make([][]uint32, len(g))
	for i, n := range g {
		for _, a := range n.arcs {
			if to, ok := g.index(a.to); ok {
				targets[i] = append(targets[i], uint32(to))
			}
		}
	}
	for _, members := range strongComponents(len(g), func(i uint32) []uint32 { return targets[i] }) {
		component := make(graph, len(members))
		for i, member := range members {
			component[i] = g[member]
		}
		if component.removeUnfairArcs() || component.removeExitsIfJittered() {
			fair = append(fair, component.fairComponents()...)
		} else if component.givesAllTurns() {
			fair = append(fair, component)
		}
	}
	return fair
}

// removeUnfairArcs removes the arcs that a fair run cannot take again and again while it stays in
// a component. It reports whether any of them lay inside, since the component may then have fallen apart.
func (g graph) removeUnfairArcs() (removed bool) {
	sent := map[order.Party]bool{}
	delivered := map[order.Party]bool{}
	for _, n := range g {
		// A move that is made again and again has each of its outcomes in the end.
		var leaving []int
		for _, a := range n.arcs {
			if _, inside := g.index(a.to); !inside {
				leaving = append(leaving, a.move)
			}
		}
		n.hasExit = n.hasExit || len(leaving) > 0
		before := len(n.arcs)
		n.arcs = slices.DeleteFunc(n.arcs, func(a arc) bool { return slices.Contains(leaving, a.move) })
		removed = removed || before-len(n.arcs) > len(leaving)

		for _, a := range n.arcs {
			for _, message := range a.repeated() {
				sent[message] = true
			}
			if message, ok := a.delivered(); ok {
				delivered[message] = true
			}
		}
	}
	// A lasting message comes again and again exactly if it is sent again and again.
	for _, n := range g {
		before := len(n.arcs)
		n.arcs = slices.DeleteFunc(n.arcs, func(a arc) bool {
			message, delivers := a.delivered()
			return delivers && !sent[message] || slices.ContainsFunc(a.repeated(), func(m order.Party) bool { return !delivered[m] })
		})
		removed = removed || len(n.arcs) < before
	}
	return removed
}

// removeExitsIfJittered is for a component whose time-outs all have random lengths. Those shake up the order of
// events, so a run that could leave the component does so in the end. It reports whether it has removed any arc.
func (g graph) removeExitsIfJittered() (removed bool) {
	expiring := map[int32]bool{}
	jittered := map[int32]bool{}
	for _, n := range g {
		for i, a := range n.arcs {
			if a.Move.Kind == order.Expire {
				expiring[a.Move.Action.Machine] = true
			}
			if i > 0 && n.arcs[i-1].move == a.move && differInLengths(n.arcs[i-1].effects(), a.effects()) {
				jittered[a.Move.Action.Machine] = true
			}
		}
	}
	if len(jittered) == 0 || !maps.Equal(expiring, jittered) {
		return false
	}
	for _, n := range g {
		if n.hasExit {
			n.arcs = nil
			removed = true
		}
	}
	return removed
}

// differInLengths reports whether two outcomes start the same timer with different lengths.
func differInLengths(first, second []order.Effect) bool {
	return slices.ContainsFunc(first, func(a order.Effect) bool {
		return a.Kind == order.StartTimer && slices.ContainsFunc(second, func(b order.Effect) bool {
			return b.Kind == order.StartTimer && a.Action == b.Action && a.Length != b.Length
		})
	})
}

// givesAllTurns reports whether something in a component is due, and no party waits throughout it without a turn.
func (g graph) givesAllTurns() bool {
	starved := slices.Clone(g[0].waiting)
	hasDue := false
	for _, n := range g {
		starved = slices.DeleteFunc(starved, func(p order.Party) bool { return !slices.Contains(n.waiting, p) })
		for _, a := range n.arcs {
			hasDue = hasDue || a.Move.Role != order.Repeat
			starved = slices.DeleteFunc(starved, a.serves)
		}
	}
	return hasDue && len(starved) == 0
}

// need is something that a cycle must have. It reports whether an arc has it.
type need func(from *node, a *arc) bool

// fairCycle returns a short fair cycle through a node of a fair component.
func (g graph) fairCycle(start *node) (cycle []Step) {
	needs := []need{func(_ *node, a *arc) bool { return a.Move.Role != order.Repeat }}
	for _, p := range start.waiting {
		needs = append(needs, func(from *node, a *arc) bool { return a.serves(p) || !slices.Contains(from.waiting, p) })
	}
	paired := map[order.Party]bool{}
	pair := func(message order.Party) {
		if !paired[message] {
			paired[message] = true
			needs = append(needs,
				func(_ *node, a *arc) bool { return a.serves(message) },
				func(_ *node, a *arc) bool { return slices.Contains(a.repeated(), message) })
		}
	}

	for at := start; len(needs) > 0 || at != start; {
		wanted := func(from *node, a *arc) bool {
			if len(needs) == 0 {
				return a.to == start.state
			}
			return slices.ContainsFunc(needs, func(n need) bool { return n(from, a) })
		}
		for _, a := range g.pathThrough(at, wanted) {
			if message, ok := a.delivered(); ok {
				pair(message)
			}
			for _, message := range a.repeated() {
				pair(message)
			}
			needs = slices.DeleteFunc(needs, func(n need) bool { return n(at, a) })
			cycle = append(cycle, a.Step)
			next, _ := g.index(a.to)
			at = g[next]
		}
	}
	return cycle
}

// pathThrough returns a shortest path in a component whose last arc is a wanted one. There must be such an arc.
func (g graph) pathThrough(start *node, wanted need) []*arc {
	type visit struct {
		node   *node
		by     *arc
		before int
	}
	visits := []visit{{node: start}}
	seen := map[uint32]bool{start.state: true}
	for i := 0; ; i++ {
		from := visits[i].node
		for j := range from.arcs {
			a := &from.arcs[j]
			if wanted(from, a) {
				path := []*arc{a}
				for v := visits[i]; v.by != nil; v = visits[v.before] {
					path = append(path, v.by)
				}
				slices.Reverse(path)
				return path
			}
			if !seen[a.to] {
				seen[a.to] = true
				to, _ := g.index(a.to)
				visits = append(visits, visit{g[to], a, i})
			}
		}
	}
}
