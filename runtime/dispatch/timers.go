package dispatch

import (
	"context"
	"errors"
	"time"
)

// A time-out that fails is fired again after firstRetry, then twice as long each time, up to lastRetry.
const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = time.Minute
)

// timer is one time-out of one machine.
type timer struct {
	owner *member
	// typed is the timerOf that this is part of.
	typed interface{ fire(context.Context) error }
	// event changes only while the timer is stopped.
	event string
	// backOff is for the runner alone.
	backOff time.Duration

	// Guarded by d.timing.
	state timerState
	due   moment
	// filed is the timer's key in the heap, which is never later than due. index is its place there, or -1.
	filed moment
	index int
}

type timerState uint8

const (
	stopped timerState = iota
	waiting
	// queued is due, and waits for its turn or is being fired.
	queued
	// queuedLate fell due after Close was called.
	queuedLate
)

// timerOf serves another time-out once it is stopped, so a machine has only as many as have run at once.
type timerOf[E Event] struct {
	// These are the runner's, and change only while the timer is stopped. next links those of one machine.
	name  string
	inUse bool
	next  *timerOf[E]
	timer
	ref *Ref[E]
	ev  E
}

func (t *timerOf[E]) fire(ctx context.Context) error {
	if d := t.ref.d; d.monitors != nil {
		d.announce(t.ref, t.ev, true)
	}
	return t.ref.machine.Fire(ctx, t.ev)
}

// timersOf is a Ref as its machine sees it.
type timersOf[E Event] Ref[E]

func (r *timersOf[E]) Start(name string, after time.Duration, ev E) {
	r.Stop(name)
	t := r.timers
	for t != nil && t.inUse {
		t = t.next
	}
	if t == nil {
		t = &timerOf[E]{next: r.timers, ref: (*Ref[E])(r)}
		t.timer, r.timers = timer{owner: &r.member, typed: t, index: -1}, t
	}
	t.name, t.ev, t.event, t.inUse, t.backOff = name, ev, ev.String(), true, 0
	r.d.start(&t.timer, after)
}

func (r *timersOf[E]) Stop(name string) {
	for t := r.timers; t != nil; t = t.next {
		if t.inUse && t.name == name {
			r.d.timing.Lock()
			r.d.setState(&t.timer, stopped)
			r.d.timing.Unlock()
			t.inUse = false
			return
		}
	}
}

// forgetTimers takes a machine's stopped timers out of the heap, which would keep it in memory.
func (r *Ref[E]) forgetTimers() {
	for ; r.timers != nil; r.timers = r.timers.next {
		r.d.timing.Lock()
		r.d.unfile(&r.timers.timer)
		r.d.timing.Unlock()
	}
}

// stateOf returns stopped if the machine has stopped or restarted t since that start.
func (d *Dispatcher) stateOf(t *timer, start uint64) timerState {
	d.timing.Lock()
	defer d.timing.Unlock()
	if t.due.sequence != start {
		return stopped
	}
	return t.state
}

// expire fires a time-out in its turn, unless an earlier event has ended its visit.
func (d *Dispatcher) expire(ctx context.Context, t *timer, start uint64) {
	switch state := d.stateOf(t, start); {
	case state == stopped:
		return
	case state == queuedLate && !t.owner.awaitsJob():
		// It may be what ends a job that Close waits for. Otherwise it could only keep the dispatcher going.
		d.start(t, firstRetry)
		return
	}
	d.counts.timeouts.Add(1)
	var err error
	// The step may give the timer to another time-out.
	event, returned := t.event, false
	defer func() {
		if !returned {
			value := recover()
			if err = Recovered(value); value == nil {
				d.retry(t, start) // The runner reports a Goexit.
				return
			}
		}
		if err != nil {
			var outermost interface{ TookEffect() bool }
			tookEffect := errors.As(err, &outermost) && outermost.TookEffect()
			d.report(&Failure{Machine: t.owner.Name(), Event: event, Retry: !tookEffect && d.retry(t, start), Err: err})
		}
	}()
	err = t.typed.fire(ctx)
	returned = true
}

// retry reports whether the visit goes on, and so the time-out is started again.
func (d *Dispatcher) retry(t *timer, start uint64) bool {
	if d.stateOf(t, start) == stopped {
		return false
	}
	t.backOff = min(max(2*t.backOff, firstRetry), lastRetry)
	d.start(t, t.backOff)
	return true
}
