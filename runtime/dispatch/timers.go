package dispatch

import (
	"context"
	"time"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

// timer is one time-out of one machine.
type timer struct {
	owner *member
	// action is for the runner alone.
	action timerAction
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

// timerAction is what a timer does when it is due.
type timerAction interface {
	run(ctx context.Context) error
	// panicTookEffect reports, after run has panicked, whether it must not be tried again.
	panicTookEffect() bool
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

func (t *timerOf[E]) panicTookEffect() bool { return t.ref.machine.PanicTookEffect() }

// run fires the time-out's event.
func (t *timerOf[E]) run(ctx context.Context) error {
	d := t.ref.d
	d.counts.timeouts.Add(1)
	if d.monitors != nil {
		d.announce(t.ref, t.ev, true)
	}
	return t.ref.machine.Fire(ctx, t.ev)
}

// durationRetry is a timer's action until the duration hook of its time-out has given an answer.
type durationRetry[E Event] struct {
	timer      *timerOf[E]
	ask        func(context.Context) time.Duration
	visitStart time.Duration
}

func (*durationRetry[E]) panicTookEffect() bool { return false }

// run asks the hook, and starts the time-out as if it had answered the first time.
func (r *durationRetry[E]) run(ctx context.Context) error {
	after := r.ask(ctx)
	t := r.timer
	t.action = t
	t.backOff = 0
	t.ref.d.start(&t.timer, r.visitStart, after)
	return nil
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
		t.timer = timer{owner: &r.member, index: -1}
		r.timers = t
	}
	t.name = name
	t.ev = ev
	t.event = ev.String()
	t.inUse = true
	t.backOff = 0
	t.action = t
	r.d.start(&t.timer, r.d.startTime(), after)
}

var _ contract.DurationRetrier[Event] = (*timersOf[Event])(nil)

// AskAgain is called in place of Start when a time-out's duration hook has panicked.
func (r *timersOf[E]) AskAgain(name string, ev E, ask func(context.Context) time.Duration) {
	r.Start(name, firstRetry, ev)
	t := r.find(name)
	t.backOff = firstRetry
	t.action = &durationRetry[E]{timer: t, ask: ask, visitStart: r.d.startTime()}
}

func (r *timersOf[E]) Stop(name string) {
	t := r.find(name)
	if t == nil {
		return
	}
	r.d.timing.Lock()
	r.d.setState(&t.timer, stopped)
	r.d.timing.Unlock()
	t.inUse = false
}

// find returns the timer of a time-out that has started and not been stopped, or nil.
func (r *timersOf[E]) find(name string) *timerOf[E] {
	for t := r.timers; t != nil; t = t.next {
		if t.inUse && t.name == name {
			return t
		}
	}
	return nil
}

// forgetTimers takes a machine's stopped timers out of the heap, which would keep it in memory.
func (r *Ref[E]) forgetTimers() {
	for ; r.timers != nil; r.timers = r.timers.next {
		r.d.timing.Lock()
		r.d.unfile(&r.timers.timer)
		r.d.timing.Unlock()
	}
}
