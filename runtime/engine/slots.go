package engine

import (
	"cmp"
	"container/heap"

	"github.com/fsmgen/fsmgen/generated/attempt"
)

// slotPool hands out slots, to vertices nearer a root first.
//
// Consumers cannot starve producers: one that waits for input lends its slot out. Each vertex has
// its own limit on attempts under way, so those that wait are few, and never in a producer's way.
type slotPool struct {
	free   int
	closed bool
	// lanes holds those that may have an attempt that can go.
	lanes lanes
}

// lane is the attempts of one vertex that want a slot.
type lane struct {
	vertex *vertexRun
	// What no longer waits is left in these, and passed over.
	resuming        []*request
	retries, fresh  []*attemptRun
	underWay, limit int
	listed          bool
}

// seat is what an attempt holds of the pool.
type seat struct{ hasSlot, underWay bool }

func (p *slotPool) request(a *attemptRun, retry bool) {
	l := &a.task.vertex.lane
	if retry {
		l.retries = append(l.retries, a)
	} else {
		l.fresh = append(l.fresh, a)
	}
	p.fill(l)
}

func (p *slotPool) resume(q *request) {
	if q.attempt.hasSlot {
		q.answer(nil) // It works on another goroutine too.
		return
	}
	l := &q.attempt.task.vertex.lane
	l.resuming = append(l.resuming, q)
	p.fill(l)
}

func (p *slotPool) seize(a *attemptRun) {
	if !a.hasSlot {
		a.hasSlot = true
		p.free--
	}
}

func (p *slotPool) lend(a *attemptRun) {
	if a.hasSlot {
		a.hasSlot = false
		p.free++
	}
	p.fill(&a.task.vertex.lane)
}

func (p *slotPool) leave(a *attemptRun) {
	if a.underWay {
		a.underWay = false
		a.task.vertex.lane.underWay--
	}
	p.lend(a)
}

// fill hands out the free slots, after a change in a lane.
func (p *slotPool) fill(changed *lane) {
	if !changed.listed {
		changed.listed = true
		heap.Push(&p.lanes, changed)
	}
	for p.free > 0 && len(p.lanes) > 0 && !p.closed {
		l := p.lanes[0]
		if q := take(&l.resuming, func(q *request) bool { return q.state == resuming }); q != nil {
			q.answer(nil)
		} else if a := l.next(); a != nil {
			p.seize(a)
			a.underWay = true
			l.underWay++
			a.send(attempt.EventTaSubmitted())
		} else {
			l.listed = false
			heap.Pop(&p.lanes)
		}
	}
}

func (l *lane) next() *attemptRun {
	if l.underWay >= l.limit {
		return nil
	}
	if a := take(&l.retries, (*attemptRun).awaitsLaunch); a != nil {
		return a
	}
	return take(&l.fresh, (*attemptRun).awaitsLaunch)
}

func (a *attemptRun) awaitsLaunch() bool { return !a.exited && !a.dismissed }

// take removes and returns the first that still waits.
func take[T any](queue *[]*T, waits func(*T) bool) *T {
	for len(*queue) > 0 {
		a := (*queue)[0]
		if *queue = (*queue)[1:]; waits(a) {
			return a
		}
	}
	return nil
}

// lanes is a heap. A vertex's distance is final before it has any attempt.
type lanes []*lane

func (h lanes) Len() int      { return len(h) }
func (h lanes) Swap(i, j int) { h[i], h[j] = h[j], h[i] }

func (h lanes) Less(i, j int) bool {
	a, b := h[i].vertex, h[j].vertex
	return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.id, b.id)) < 0
}

func (h *lanes) Push(x any) {
	l, _ := x.(*lane)
	*h = append(*h, l)
}

func (h *lanes) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
