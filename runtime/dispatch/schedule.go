package dispatch

import (
	"container/heap"
	"math"
	"sync"
	"time"
)

// schedule holds the waiting timers of all machines, under one alarm of the clock.
// Each joins the queue as it falls due, however busy the runner is.
//
// Most timers are stopped or put off long before they are due, so that leaves the
// heap alone and costs the same however many there are. The heap catches up with
// each as it comes to the top.
type schedule struct {
	// Times are kept as durations since epoch.
	epoch time.Time
	// While a machine's first timers start, they are backdated to when it was attached. These are the runner's.
	backdated  bool
	attachedAt time.Duration

	// timing guards the rest. It is taken before d.mu, and never held while calling Clock.At.
	timing   sync.Mutex
	heap     timerHeap
	waiting  int
	sequence uint64
	// alarm is nil when none is set.
	alarm *setAlarm
}

type setAlarm struct {
	at   time.Duration
	stop func()
}

// moment is when a timer is due. Those due together go in the order that they started.
type moment struct {
	at       time.Duration
	sequence uint64
}

func (m moment) before(other moment) bool {
	return m.at < other.at || m.at == other.at && m.sequence < other.sequence
}

// Now returns the time on the clock of time-outs.
func (d *Dispatcher) Now() time.Time { return d.clock.Now() }

// Uptime returns how long ago New was called, on the clock of time-outs.
func (d *Dispatcher) Uptime() time.Duration {
	if _, isSystem := d.clock.(systemClock); isSystem {
		return time.Since(d.epoch) // Half the cost of time.Now.
	}
	return d.clock.Now().Sub(d.epoch)
}

// startTime returns the time from which a timer counts if it starts now.
func (d *Dispatcher) startTime() time.Duration {
	if d.backdated {
		return d.attachedAt
	}
	return d.Uptime()
}

// start makes t due when after has passed since from.
func (d *Dispatcher) start(t *timer, from, after time.Duration) {
	d.timing.Lock()
	d.setState(t, waiting)
	d.sequence++
	t.due = moment{from + max(after, 0), d.sequence}
	if t.due.at < from {
		t.due.at = math.MaxInt64
	}
	if t.index >= 0 && t.filed.before(t.due) {
		d.timing.Unlock()
		return
	}
	d.unfile(t)
	t.filed = t.due
	heap.Push(&d.heap, t)
	if d.backdated {
		d.timing.Unlock()
		return
	}
	d.armAndUnlock()
}

func (d *Dispatcher) setState(t *timer, state timerState) {
	if t.state == waiting {
		d.waiting--
	}
	t.state = state
	if state == waiting {
		d.waiting++
	}
}

func (d *Dispatcher) unfile(t *timer) {
	if t.index >= 0 {
		heap.Remove(&d.heap, t.index)
	}
}

// earliest returns the waiting timer that is due first, or nil.
func (d *Dispatcher) earliest() *timer {
	for len(d.heap) > 0 {
		switch t := d.heap[0]; {
		case t.state != waiting:
			d.unfile(t)
		case t.filed != t.due:
			t.filed = t.due
			heap.Fix(&d.heap, 0)
		default:
			return t
		}
	}
	return nil
}

// armAndUnlock leaves an earlier alarm set: ringing once for nothing is cheaper than moving it for every event.
func (d *Dispatcher) armAndUnlock() {
	t := d.earliest()
	if t == nil || d.alarm != nil && d.alarm.at <= t.due.at {
		d.timing.Unlock()
		return
	}
	a := &setAlarm{at: t.due.at}
	d.replaceAlarmAndUnlock(a)
	stop := d.clock.At(d.epoch.Add(a.at), func() { d.ring(a) })
	d.timing.Lock()
	a.stop = stop
	replaced := d.alarm != a
	d.timing.Unlock()
	if replaced {
		stop()
	}
}

func (d *Dispatcher) replaceAlarmAndUnlock(a *setAlarm) {
	var stop func()
	if d.alarm != nil {
		stop = d.alarm.stop
	}
	d.alarm = a
	d.timing.Unlock()
	if stop != nil {
		stop()
	}
}

// ring queues what is due. It runs on the clock's goroutine.
func (d *Dispatcher) ring(a *setAlarm) {
	now := d.Uptime()
	d.timing.Lock()
	if d.alarm == a {
		d.alarm = nil
	}
	for t := d.earliest(); t != nil && t.due.at <= now; t = d.earliest() {
		d.mu.Lock()
		d.setState(t, queued)
		if d.phase != open {
			t.state = queuedLate
		}
		if d.phase != closed {
			d.chores.push(chore{owner: t.owner.self, name: t.event, timer: t, start: t.due.sequence}, nil)
		}
		d.mu.Unlock()
	}
	d.armAndUnlock()
}
