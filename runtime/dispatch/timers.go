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

// timer is one time-out of one machine. It is kept for the next visit to its state.
type timer struct {
	owner       *member
	name, event string
	fire        func(context.Context) error

	// For the runner alone. next links the timers of one machine.
	next    *timer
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

// timersOf is a Ref as its machine sees it.
type timersOf[E Event] Ref[E]

func (r *timersOf[E]) find(name string) *timer {
	t := r.timers
	for t != nil && t.name != name {
		t = t.next
	}
	return t
}

func (r *timersOf[E]) Start(name string, after time.Duration, ev E) {
	t := r.find(name)
	if t == nil {
		t = (*Ref[E])(r).addTimer(name, ev)
	}
	t.backOff = 0
	r.d.start(t, after)
}

func (r *timersOf[E]) Stop(name string) {
	if t := r.find(name); t != nil {
		r.d.timing.Lock()
		r.d.setState(t, stopped)
		r.d.timing.Unlock()
	}
}

func (r *Ref[E]) addTimer(name string, ev E) *timer {
	r.timers = &timer{owner: &r.member, name: name, event: ev.String(), next: r.timers, index: -1, fire: func(ctx context.Context) error {
		if r.d.monitors != nil {
			r.d.announce(r, ev, true)
		}
		return r.machine.Fire(ctx, ev)
	}}
	return r.timers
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
	returned := false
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
			d.report(&Failure{Machine: t.owner.Name(), Event: t.event, Retry: !tookEffect && d.retry(t, start), Err: err})
		}
	}()
	err = t.fire(ctx)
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
