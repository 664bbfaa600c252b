package dispatch

import (
	"container/list"
	"reflect"
	"sync/atomic"
)

// queue is one first-in, first-out order for events of many types, without boxing
// them: each type has a lane, and order says whose turn it is. The runner takes all
// of it at once, so it and the senders share a lock but once for many events.
type queue struct {
	order []turn
	// filled lists the lanes that hold events.
	filled   []lane
	accepted uint64
	// roomUntil is a value of accepted up to which senders surely need not wait. It saves
	// reading the runner's count from another core. It is 0 while senders wait or are refused.
	roomUntil uint64
	// tail is the lane of the last turn, if more events may join that.
	tail *laneID
	// waiters are the senders who wait for room, and admitted those woken who have yet to use it.
	waiters  list.List
	admitted int
}

// turn is some events in a row from one lane. A call has a turn of its own.
type turn struct {
	lane lane
	// first is the value of accepted before the turn's events. count is set when the runner takes them.
	first uint64
	count int
	call  *call
}

// laneID has an address to compare, which is quicker than comparing two lanes.
type laneID struct{ _ byte }

type lane interface {
	// take hands the queued events to the runner.
	take()
	// handle fires up to n of those taken.
	handle(d *Dispatcher, n int, c *call)
	// panicTookEffect reports whether the last event started had taken effect before it panicked.
	panicTookEffect() bool
	// names returns the machine and event at an index of those taken. -1 is the last one started.
	names(index int) (machine, event string)
	// release lets go of the events taken.
	release()
}

type laneOf[E Event] struct {
	id     laneID
	queued []item[E]
	_      cacheLine
	taken  []item[E]
	next   int
	// warmed keeps the compiler from dropping the reads of warm.
	warmed int
	// started counts the lane's events as they leave the queue.
	started *atomic.Uint64
}

// laneFor returns the dispatcher's lane for a type of event. d.mu is held.
func laneFor[E Event](d *Dispatcher) *laneOf[E] {
	key := reflect.TypeFor[E]()
	l, ok := d.lanes[key].(*laneOf[E])
	if !ok {
		l = &laneOf[E]{started: &d.counts.events}
		d.lanes[key] = l
	}
	return l
}

type item[E Event] struct {
	ref *Ref[E]
	ev  E
}

// push accepts an event. d.mu is held.
func (r *Ref[E]) push(ev E, c *call) {
	d, l := r.d, r.lane
	if len(l.queued) == 0 {
		d.filled = append(d.filled, l)
	}
	l.queued = append(l.queued, item[E]{r, ev})
	if d.tail != &l.id || c != nil {
		d.order = append(d.order, turn{lane: l, first: d.accepted, call: c})
		d.tail = &l.id
		if c != nil {
			d.tail = nil
		}
		d.rouse()
	}
	d.accepted++
}

// takeOrder hands the turns to the runner, and keeps spare for the next.
func (q *queue) takeOrder(spare []turn) []turn {
	order, end := q.order, q.accepted
	for i := len(order) - 1; i >= 0; i-- {
		order[i].count, end = int(end-order[i].first), order[i].first
	}
	q.order, q.tail = spare, nil
	return order
}

func (l *laneOf[E]) take() { l.taken, l.queued, l.next = l.queued, l.taken, 0 }

func (l *laneOf[E]) handle(d *Dispatcher, n int, c *call) {
	ctx := plainHookContext
	if c != nil {
		started := c.start()
		if !started {
			l.skip(d)
			return
		}
		ctx = c.ctx
	}
	crowded := d.counts.machines.Load() > crowd && l.started == &d.counts.events
	for range n {
		if crowded && l.next%warmAhead == 0 {
			l.warm()
		}
		it := &l.taken[l.next]
		l.next++
		d.done++
		l.started.Add(1)
		if d.blocked.Load() > 0 {
			d.makeRoom()
		}
		if d.monitors != nil {
			d.announce(it.ref, it.ev, false)
		}
		err := it.ref.machine.Fire(ctx, it.ev)
		heard := c != nil && c.answer(err)
		if err != nil && !heard {
			machine, event := it.names()
			d.report(&Failure{Machine: machine, Event: event, Err: err})
		}
	}
}

// skip passes over a call that was withdrawn. It counts as a chore, since no event is fired.
func (l *laneOf[E]) skip(d *Dispatcher) {
	l.next++
	d.done++
	d.counts.chores.Add(1)
	d.makeRoom()
}

func (l *laneOf[E]) panicTookEffect() bool { return l.taken[l.next-1].ref.machine.PanicTookEffect() }

func (l *laneOf[E]) names(index int) (machine, event string) {
	if index < 0 {
		index = l.next - 1
	}
	return l.taken[index].names()
}

func (l *laneOf[E]) release() { l.taken = emptied(l.taken) }

// emptied keeps a buffer for use again, unless a burst has made it large.
func emptied[T any](buffer []T) []T {
	if cap(buffer) > 2*defaultLimit {
		return nil
	}
	clear(buffer)
	return buffer[:0]
}
