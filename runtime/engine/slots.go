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
	// These hold the lanes that may have an attempt that can go. Only those in sharing have to respect reservations.
	plain, sharing lanes
	reserved       reservations
}

// lane is the attempts of one vertex that want a slot.
type lane struct {
	vertex *vertexRun
	// What no longer waits is left in these, and passed over.
	resuming        []*request
	retries, fresh  []*attemptRun
	underWay, limit int
	listed          bool
	// shares says that the vertex has an edge on which several tasks may read the same records.
	shares bool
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
	p.reserved.noteAnswered(q)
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
		if changed.shares {
			heap.Push(&p.sharing, changed)
		} else {
			heap.Push(&p.plain, changed)
		}
	}
	if p.closed {
		return
	}
	for q := p.reserved.takeAnswered(p.free); q != nil; q = p.reserved.takeAnswered(p.free) {
		q.answer(nil)
	}
	for first := p.firstInLine(); first != nil; first = p.firstInLine() {
		p.serve(first)
	}
}

// firstInLine returns the heap whose top lane is the next to get a slot, or nil if none can.
func (p *slotPool) firstInLine() *lanes {
	plainCanGo := len(p.plain) > 0 && p.free > 0
	sharingCanGo := len(p.sharing) > 0 && p.free > p.reserved.closedTo(p.sharing[0].vertex.distance)
	switch {
	case sharingCanGo && (!plainCanGo || p.sharing[0].goesBefore(p.plain[0])):
		return &p.sharing
	case plainCanGo:
		return &p.plain
	}
	return nil
}

// serve gives a slot to an attempt of the top lane. If none can go, it takes the lane off the heap and reports false.
func (p *slotPool) serve(h *lanes) bool {
	l := (*h)[0]
	if q := take(&l.resuming, (*request).isResuming); q != nil {
		q.answer(nil)
		return true
	}
	a := l.next()
	if a == nil {
		l.listed = false
		heap.Pop(h)
		return false
	}
	p.seize(a)
	a.underWay = true
	l.underWay++
	a.send(attempt.EventTaSubmitted())
	return true
}

// ignoreReservations is for a run in which nothing else can move, as when the awaited source's manager
// waits for a message from one of its readers. It reports whether that has let an attempt go.
func (p *slotPool) ignoreReservations() bool {
	for len(p.sharing) > 0 && p.free > 0 {
		if p.serve(&p.sharing) {
			return true
		}
	}
	return false
}

func (l *lane) goesBefore(other *lane) bool {
	a, b := l.vertex, other.vertex
	return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.id, b.id)) < 0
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

func (h lanes) Less(i, j int) bool { return h[i].goesBefore(h[j]) }

func (h *lanes) Push(x any) {
	l, _ := x.(*lane)
	*h = append(*h, l)
}

func (h *lanes) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
