package dispatch

import (
	"container/heap"
	"context"
	"math"
	"sync/atomic"
	"time"
)

// schedule holds the waiting timers of all machines, under one alarm of the clock.
// The alarm queues a chore, and that fires what is due. Since only the runner touches
// the timers, one that an earlier event stops cannot fire.
//
// Most timers are stopped or put off long before they are due, so that leaves the
// heap alone and costs the same however many there are. The heap catches up with
// each as it comes to the top.
type schedule struct {
	// Times are kept as durations since epoch.
	epoch    time.Time
	heap     timerHeap
	sequence uint64
	// backdated is when the machine whose first timers are starting was attached.
	backdated *time.Duration
	// stopAlarm is nil when no alarm is set.
	stopAlarm func()
	alarmAt   time.Duration
	// firing is for the watchdog.
	firing atomic.Pointer[timer]
}

// moment is when a timer is due. Those due together go in the order that they started.
type moment struct {
	at       time.Duration
	sequence uint64
}

func (m moment) before(other moment) bool {
	return m.at < other.at || m.at == other.at && m.sequence < other.sequence
}

func (d *Dispatcher) now() time.Duration {
	if _, isSystem := d.clock.(systemClock); isSystem {
		return time.Since(d.epoch) // Half the cost of time.Now.
	}
	return d.clock.Now().Sub(d.epoch)
}

func (d *Dispatcher) start(t *timer, after time.Duration) {
	d.stop(t)
	var from time.Duration
	if d.backdated != nil {
		from = *d.backdated
	} else {
		from = d.now()
	}
	d.sequence++
	if t.state, t.due = waiting, (moment{from + max(after, 0), d.sequence}); t.due.at < from {
		t.due.at = math.MaxInt64
	}
	d.counts.timers.Add(1)
	if t.index < 0 || t.due.before(t.filed) {
		d.forget(t)
		t.filed = t.due
		heap.Push(&d.heap, t)
		d.arm()
	}
}

func (d *Dispatcher) stop(t *timer) {
	if t.state == waiting {
		d.counts.timers.Add(-1)
	}
	t.state = stopped
}

func (d *Dispatcher) forget(t *timer) {
	if t.index >= 0 {
		heap.Remove(&d.heap, t.index)
	}
}

// earliest returns the waiting timer that is due first, or nil.
func (d *Dispatcher) earliest() *timer {
	for len(d.heap) > 0 {
		switch t := d.heap[0]; {
		case t.state != waiting:
			d.forget(t)
		case t.filed != t.due:
			t.filed = t.due
			heap.Fix(&d.heap, 0)
		default:
			return t
		}
	}
	return nil
}

// arm leaves an earlier alarm set: ringing once for nothing is cheaper than moving it for every event.
func (d *Dispatcher) arm() {
	if t := d.earliest(); t != nil && (d.stopAlarm == nil || t.due.at < d.alarmAt) {
		d.disarm()
		d.alarmAt = t.due.at
		d.stopAlarm = d.clock.At(d.epoch.Add(d.alarmAt), d.ring)
	}
}

func (d *Dispatcher) disarm() {
	if d.stopAlarm != nil {
		d.stopAlarm()
		d.stopAlarm = nil
	}
}

// ring runs on the clock's goroutine. Time-outs that fall due after this moment
// must not overtake the events that are queued before then.
func (d *Dispatcher) ring() {
	rang := d.now()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.phase == open {
		d.chores.push(func(ctx context.Context) error { return d.fireDue(ctx, rang) }, nil)
	}
}

func (d *Dispatcher) fireDue(ctx context.Context, rang time.Duration) error {
	// Holding on to the spent alarm keeps the hooks below from setting new ones.
	defer func() {
		d.disarm()
		d.arm()
	}()
	// Timers that these hooks start wait for the next alarm, so that they cannot starve the queue.
	last := moment{rang, d.sequence + 1}
	for t := d.earliest(); t != nil && t.due.before(last); t = d.earliest() {
		d.stop(t)
		d.fire(ctx, t)
	}
	return nil
}

type timerHeap []*timer

func (h *timerHeap) Len() int { return len(*h) }

func (h *timerHeap) Less(i, j int) bool { return (*h)[i].filed.before((*h)[j].filed) }

func (h *timerHeap) Swap(i, j int) {
	s := *h
	s[i], s[j] = s[j], s[i]
	s[i].index, s[j].index = i, j
}

func (h *timerHeap) Push(x any) {
	t, _ := x.(*timer)
	t.index, *h = len(*h), append(*h, t)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	t.index = -1
	if (*h)[last], *h = nil, (*h)[:last]; last == 0 {
		*h = emptied(*h)
	}
	return t
}
