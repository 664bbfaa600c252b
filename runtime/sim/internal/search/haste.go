package search

import (
	"slices"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// deadlines tells two kinds of hasty time-out apart. One is a deadline: the work that is waiting would stop
// it, as an answer stops the wait for it. Beating that work is a fault, or no request with a time-out could be said
// to succeed. The other is a pause, such as a back-off. Nothing would stop it, so it may fall due at any moment.
type deadlines struct {
	search *Search
	known  map[runningTimer]bool
}

type runningTimer struct {
	state uint32
	timer order.Action
}

// isDeadline reports whether moves that are due could stop or restart a timer, before any time-out falls due.
// If the search has not got far enough to tell, it says yes.
func (d *deadlines) isDeadline(state uint32, timer order.Action) bool {
	if answer, isKnown := d.known[runningTimer{state, timer}]; isKnown {
		return answer
	}
	// This is a depth-first search. Each state on the path that finds a stop has the same answer.
	type frame struct {
		state uint32
		next  []uint32
	}
	path := []frame{{next: []uint32{state}}}
	visited := map[uint32]bool{}
	for len(path) > 0 {
		top := &path[len(path)-1]
		if len(top.next) == 0 {
			path = path[:len(path)-1]
			continue
		}
		at := top.next[0]
		top.next = top.next[1:]
		stops, isKnown := d.known[runningTimer{at, timer}]
		if visited[at] || isKnown && !stops {
			continue
		}
		visited[at] = true
		var next []uint32
		if !stops {
			next, stops = d.follow(at, timer)
		}
		path = append(path, frame{at, next})
		if stops {
			for _, f := range path[1:] {
				d.known[runningTimer{f.state, timer}] = true
			}
			return true
		}
	}
	for at := range visited {
		d.known[runningTimer{at, timer}] = false
	}
	return false
}

// follow returns where the moves that are due lead, apart from time-outs, and whether one of them stops a timer.
func (d *deadlines) follow(state uint32, timer order.Action) (next []uint32, stops bool) {
	if state >= d.search.expanded {
		return nil, true
	}
	for _, e := range d.search.edgesOf(state) {
		if e.role != order.Due || e.outcome == nil {
			continue
		}
		if touches(e.outcome.Effects, timer) {
			return nil, true
		}
		next = append(next, e.to)
	}
	return next, false
}

// touches reports whether effects stop or restart a timer.
func touches(effects []order.Effect, timer order.Action) bool {
	return slices.ContainsFunc(effects, func(e order.Effect) bool { return e.Action == timer })
}

// removeBeatenDeadlines removes the hasty arcs that are faults.
func (d *deadlines) removeBeatenDeadlines(g graph) {
	for _, n := range g {
		n.arcs = slices.DeleteFunc(n.arcs, func(a arc) bool { return a.Move.Role == order.Hasty && d.isDeadline(n.state, a.Move.Action) })
	}
}

// withoutHaste returns a copy of the graph in which time-outs fall due only when nothing else can happen.
func (g graph) withoutHaste() graph {
	calm := g.where(func(*node) bool { return true })
	for _, n := range calm {
		n.arcs = slices.DeleteFunc(n.arcs, func(a arc) bool { return a.Move.Role == order.Hasty })
	}
	return calm
}
