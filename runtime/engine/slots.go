package engine

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/fsmgen/fsmgen/generated/attempt"
)

// slotPool hands out slots, to vertices nearer a root first.
//
// Consumers cannot starve producers: one that waits for input lends its slot out. Each vertex has
// its own limit on attempts under way, so those that wait are few, and never in a producer's way.
//
// An attempt that waits for a broadcast may hold a lock, such as a sync.Once, that other readers of
// that broadcast need. If those took every slot, it could never go on. So its slot is reserved: it is
// lent only to vertices that are no further from a root than the source is, and none of these can be such a reader.
type slotPool struct {
	free   int
	closed bool
	// lanes holds those that may have an attempt that can go.
	lanes lanes
	// reserved lists the requests of the attempts whose slots are reserved.
	reserved []*request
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

// reserve comes before the request's attempt lends its slot.
func (p *slotPool) reserve(q *request) { p.reserved = append(p.reserved, q) }

func (p *slotPool) unreserve(q *request) {
	p.reserved = slices.DeleteFunc(p.reserved, func(other *request) bool { return other == q })
}

// freeAt returns how many of the free slots can go to work at a distance from the roots.
func (p *slotPool) freeAt(distance int32) int {
	free := p.free
	for _, q := range p.reserved {
		if q.sharedSource.distance < distance {
			free--
		}
	}
	return free
}

// resumeReserved gives reserved slots back to the attempts that have their answers.
func (p *slotPool) resumeReserved() {
	for i := 0; i < len(p.reserved); {
		q := p.reserved[i]
		if q.state == resuming && p.freeAt(q.sharedSource.distance) > 0 {
			q.answer(nil) // That takes it off the list.
		} else {
			i++
		}
	}
}

// breakReservation is for a run in which nothing else can move, as when the awaited source's manager waits
// for a message from a vertex further on. It reports whether there was a reservation to give up.
func (p *slotPool) breakReservation() bool {
	if len(p.reserved) == 0 || len(p.lanes) == 0 {
		return false
	}
	p.unreserve(p.reserved[0])
	p.fill(p.lanes[0])
	return true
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
	if p.closed {
		return
	}
	p.resumeReserved()
	for len(p.lanes) > 0 && p.freeAt(p.lanes[0].vertex.distance) > 0 {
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
