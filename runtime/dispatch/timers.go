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
	name string
	fire func(context.Context) error
	// failure starts a Failure for it.
	failure func() *Failure
	state   timerState
	backOff time.Duration

	// next links the timers of one machine.
	next *timer

	due moment
	// filed is the timer's key in the heap, which is never later than due. index is its place there, or -1.
	filed moment
	index int
}

type timerState uint8

const (
	stopped timerState = iota
	waiting
	firing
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
	t, ref := r.find(name), (*Ref[E])(r)
	if t == nil {
		t = ref.newTimer(name, ev)
		t.next, r.timers = r.timers, t
	}
	t.backOff = 0
	r.d.start(t, after)
}

func (r *timersOf[E]) Stop(name string) {
	if t := r.find(name); t != nil {
		r.d.stop(t)
	}
}

func (r *Ref[E]) newTimer(name string, ev E) *timer {
	return &timer{
		name: name, index: -1,
		fire: func(ctx context.Context) error {
			if r.d.monitors != nil {
				r.d.announce(r, ev, true)
			}
			return r.machine.Fire(ctx, ev)
		},
		failure: func() *Failure { return &Failure{Machine: r.Name(), Event: ev.String()} },
	}
}

// fire handles one time-out that is due.
func (d *Dispatcher) fire(ctx context.Context, t *timer) {
	t.state = firing
	d.counts.timeouts.Add(1)
	d.firing.Store(t)
	var err error
	returned := false
	defer func() {
		if d.firing.Store(nil); !returned {
			err = Recovered(recover())
		}
		d.fired(t, err)
	}()
	err = t.fire(ctx)
	returned = true
}

func (d *Dispatcher) fired(t *timer, err error) {
	// If the step left the state, the machine has stopped or restarted the timer.
	sameVisit := t.state == firing
	if sameVisit {
		t.state = stopped
	}
	if err == nil {
		return
	}
	var outermost interface{ TookEffect() bool }
	tookEffect := errors.As(err, &outermost) && outermost.TookEffect()
	f := t.failure()
	if f.Err, f.Retry = err, sameVisit && !tookEffect; f.Retry {
		t.backOff = min(max(2*t.backOff, firstRetry), lastRetry)
		d.start(t, t.backOff)
	}
	d.report(f)
}
