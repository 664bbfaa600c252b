// Package slots decides which attempts work when there are more than the run has slots for.
//
// Each vertex has a Queue, and each attempt a Ticket. Slots go to vertices nearer a root first.
// Consumers cannot starve producers: an attempt that waits for input lends its slot out until the
// input has come. Each vertex also has its own limit on attempts under way, so those that wait are few.
package slots

import (
	"cmp"
	"container/heap"

	"github.com/fsmgen/fsmgen/runtime/model"
)

// Pool hands out the slots of a run.
type Pool struct {
	size, free int
	isClosed   bool
	// These hold the queues that may have an attempt that can go. Only those in sharing must respect reservations.
	plain, sharing queueHeap
	reserved       reservations
}

// NewPool returns a pool of so many slots.
func NewPool(size int) *Pool { return &Pool{size: size, free: size} }

// InUse counts the slots that attempts hold.
func (p *Pool) InUse() int { return p.size - p.free }

// Close stops the handing out of slots.
func (p *Pool) Close() { p.isClosed = true }

// IsClosed reports whether Close has been called.
func (p *Pool) IsClosed() bool { return p.isClosed }

// IgnoreReservations is for a run in which nothing else can move, as when the awaited source's manager
// waits for a message from one of its readers. It reports whether it has let an attempt go.
func (p *Pool) IgnoreReservations() bool {
	for len(p.sharing) > 0 && p.free > 0 {
		hasServed := p.sharing.serve()
		if hasServed {
			return true
		}
	}
	return false
}

// handOut gives away the free slots, after a change in a queue.
func (p *Pool) handOut(changed *Queue) {
	if !changed.isInHeap && changed.mayServe() {
		changed.isInHeap = true
		if changed.sharesInput {
			heap.Push(&p.sharing, changed)
		} else {
			heap.Push(&p.plain, changed)
		}
	}
	if p.isClosed {
		return
	}
	for {
		loan := p.reserved.takeRecalled(p.free)
		if loan == nil {
			break
		}
		loan.repay()
	}
	for first := p.firstInLine(); first != nil; first = p.firstInLine() {
		first.serve()
	}
}

// firstInLine returns the heap whose top queue is the next to get a slot, or nil if none can.
func (p *Pool) firstInLine() *queueHeap {
	plainCanGo := len(p.plain) > 0 && p.free > 0
	sharingCanGo := len(p.sharing) > 0 && p.free > p.reserved.closedTo(p.sharing[0].distance)
	switch {
	case sharingCanGo && (!plainCanGo || p.sharing[0].goesBefore(p.plain[0])):
		return &p.sharing
	case plainCanGo:
		return &p.plain
	}
	return nil
}

// Queue holds the attempts of one vertex that want a slot.
type Queue struct {
	pool     *Pool
	vertex   model.VertexID
	distance int32
	// sharesInput says that the vertex has an edge on which several tasks may read the same records.
	sharesInput bool
	isInHeap    bool
	// underWay counts the attempts that are launched, whether or not they have lent their slots out.
	underWay, limit int
	// These are served in this order. What no longer waits is left in them, and passed over.
	recalled       []*Loan
	retries, fresh []*Ticket
}

// NewQueue returns the queue of a vertex that may have so many attempts under way. 0 leaves that to the pool's size.
func (p *Pool) NewQueue(vertex model.VertexID, limit int, sharesInput bool) *Queue {
	return &Queue{pool: p, vertex: vertex, limit: min(cmp.Or(limit, p.size), p.size), sharesInput: sharesInput}
}

// SetDistance gives the vertex's distance from a root. It must be final before the vertex has an attempt.
func (q *Queue) SetDistance(distance int32) { q.distance = distance }

// Limit returns how many of the vertex's attempts may be under way.
func (q *Queue) Limit() int { return q.limit }

// Capacity returns how many more of them may be launched now.
func (q *Queue) Capacity() int { return q.limit - q.underWay }

func (q *Queue) goesBefore(other *Queue) bool {
	return cmp.Or(cmp.Compare(q.distance, other.distance), cmp.Compare(q.vertex, other.vertex)) < 0
}

// mayServe reports whether the queue may have an attempt that can use a slot.
func (q *Queue) mayServe() bool {
	return len(q.recalled) > 0 || q.underWay < q.limit && len(q.retries)+len(q.fresh) > 0
}

// serve gives a slot to the next attempt in line, and reports whether there was one.
func (q *Queue) serve() bool {
	loan := takeFirst(&q.recalled, (*Loan).isRecalled)
	if loan != nil {
		loan.repay()
		return true
	}
	if q.underWay >= q.limit {
		return false
	}
	ticket := takeFirst(&q.retries, (*Ticket).isWaiting)
	if ticket == nil {
		ticket = takeFirst(&q.fresh, (*Ticket).isWaiting)
	}
	if ticket == nil {
		return false
	}
	ticket.admit()
	return true
}

// takeFirst removes and returns the first item that still waits, and drops those before it.
func takeFirst[T any](list *[]*T, waits func(*T) bool) *T {
	for len(*list) > 0 {
		item := (*list)[0]
		*list = (*list)[1:]
		if waits(item) {
			return item
		}
	}
	return nil
}

// queueHeap has the queue that goes first at its top.
type queueHeap []*Queue

// serve serves the top queue. If none of its attempts can go, it takes the queue off the heap and reports false.
func (h *queueHeap) serve() bool {
	top := (*h)[0]
	hasServed := top.serve()
	if !hasServed {
		top.isInHeap = false
		heap.Pop(h)
	}
	return hasServed
}

func (h queueHeap) Len() int           { return len(h) }
func (h queueHeap) Less(i, j int) bool { return h[i].goesBefore(h[j]) }
func (h queueHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }

func (h *queueHeap) Push(x any) {
	queue, _ := x.(*Queue)
	*h = append(*h, queue)
}

func (h *queueHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
