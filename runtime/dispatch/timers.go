package dispatch

import (
	"context"
	"time"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

// A time-out that fails is retried after firstRetry, and then after twice as long each time, up to lastRetry.
const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = time.Minute
)

// timer is one time-out of one machine, as the schedule sees it.
type timer struct {
	owner *member `sim:"-"`
	// event is the name of the time-out's event. It changes only while the timer is stopped.
	event string

	// Only the runner uses action and backOff, which is the pause before the latest retry.
	action  timerAction
	backOff time.Duration

	// The schedule's lock guards the remaining fields.
	state timerState
	due   deadline `sim:"-"`
	// heapKey orders the timer in the heap. It is never later than due.
	heapKey deadline
	// index is the timer's place in the heap, or -1.
	index int
}

type timerState uint8

const (
	timerStopped timerState = iota
	// timerWaiting has started and is not yet due.
	timerWaiting
	// timerQueued is due. Its time-out is in the queue, or has been fired.
	timerQueued
)

// timerAction is what a timer does when it is due.
type timerAction interface {
	run(ctx context.Context) error
	// panicTookEffect reports, after run has panicked, whether the event had taken effect.
	panicTookEffect() bool
	// timerName tells the timer from its machine's others, for a Driver.
	timerName() string
}

// machineTimer is a timer with the event that it fires. A stopped one is reused for the
// machine's next time-out, so a machine has only as many as it has ever run at once.
// Only the runner uses its own fields.
type machineTimer[E Event] struct {
	// name identifies the time-out in its machine.
	name string
	// inUse is set from the machine's call of Start until its call of Stop.
	inUse bool
	// next links the timers of one machine.
	next *machineTimer[E]
	timer
	ref *Ref[E]
	ev  E
}

// run fires the time-out's event.
func (t *machineTimer[E]) run(ctx context.Context) error {
	d := t.ref.d
	d.runner.progress.timeouts.Add(1)
	if d.reporter.monitored() {
		d.reporter.handling(t.ref, t.ev, true)
	}
	return t.ref.machine.Fire(ctx, t.ev)
}

func (t *machineTimer[E]) panicTookEffect() bool { return t.ref.machine.PanicTookEffect() }

func (t *machineTimer[E]) timerName() string { return t.name }

// durationRetry is a timer's action while its duration hook has yet to return a duration.
type durationRetry[E Event] struct {
	timer *machineTimer[E]
	ask   func(context.Context) time.Duration
	// visitStart is when the machine entered the state that has the time-out.
	visitStart time.Duration
}

// run calls the hook again, and starts the time-out as if the hook had returned the first time.
func (r *durationRetry[E]) run(ctx context.Context) error {
	after := r.ask(ctx)
	t := r.timer
	t.action = t
	t.backOff = 0
	t.ref.d.schedule.startTimer(&t.timer, r.visitStart, after)
	return nil
}

func (*durationRetry[E]) panicTookEffect() bool { return false }

func (r *durationRetry[E]) timerName() string { return r.timer.name }

// machineTimers is the view of a Ref that its machine gets, to start and stop time-outs.
type machineTimers[E Event] Ref[E]

var _ contract.DurationRetrier[Event] = (*machineTimers[Event])(nil)

// Start implements [contract.Timers].
func (m *machineTimers[E]) Start(name string, after time.Duration, ev E) {
	t := m.find(name)
	if t == nil {
		t = m.unusedTimer()
	} else {
		m.d.schedule.stopTimer(&t.timer)
	}
	t.name = name
	t.inUse = true
	t.ev = ev
	t.event = ev.String()
	t.action = t
	t.backOff = 0
	s := &m.d.schedule
	s.startTimer(&t.timer, s.startTime(), after)
}

// Stop implements [contract.Timers].
func (m *machineTimers[E]) Stop(name string) {
	t := m.find(name)
	if t != nil {
		m.d.schedule.stopTimer(&t.timer)
		t.inUse = false
	}
}

// AskAgain implements [contract.DurationRetrier].
func (m *machineTimers[E]) AskAgain(name string, ev E, ask func(context.Context) time.Duration) {
	m.Start(name, firstRetry, ev)
	t := m.find(name)
	t.backOff = firstRetry
	t.action = &durationRetry[E]{timer: t, ask: ask, visitStart: m.d.schedule.startTime()}
}

// find returns the timer of a time-out that has started and not been stopped, or nil.
func (m *machineTimers[E]) find(name string) *machineTimer[E] {
	for t := m.timers; t != nil; t = t.next {
		if t.inUse && t.name == name {
			return t
		}
	}
	return nil
}

// unusedTimer returns one of the machine's stopped timers, or a new one.
func (m *machineTimers[E]) unusedTimer() *machineTimer[E] {
	for t := m.timers; t != nil; t = t.next {
		if !t.inUse {
			return t
		}
	}
	t := &machineTimer[E]{next: m.timers, ref: (*Ref[E])(m)}
	t.timer = timer{owner: &m.member, index: -1}
	m.timers = t
	return t
}

// dropTimers discards the timers of a machine that has stopped them all.
func (r *Ref[E]) dropTimers() {
	for t := r.timers; t != nil; t = t.next {
		r.d.schedule.dropTimer(&t.timer)
	}
	r.timers = nil
}

// dueTimeout is a time-out in the queue. It has its own copy of what it needs from the timer,
// because any step, even its own, may reuse the timer for another time-out.
type dueTimeout struct {
	timer *timer
	// start is the number of the timer's start that fell due.
	start uint64
	event string
	// late is set if it fell due after Close was called.
	late bool
	// action is set when the step begins.
	action timerAction
}

// timeoutBuffer holds the time-outs that have fallen due, and is the work that fires them.
type timeoutBuffer struct {
	doubleBuffer[dueTimeout]
	queue    *queue
	schedule *schedule
}

// push queues the time-out of a timer that has fallen due. The schedule's lock must be held.
func (b *timeoutBuffer) push(t *timer) {
	q := b.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.phase == closed {
		return
	}
	index := b.grow(q)
	b.pending[index] = dueTimeout{timer: t, start: t.due.start, event: t.event, late: q.phase == closing}
	e := q.push(b)
	e.arg = index
}

// run runs a timer's action, unless an earlier event has stopped or restarted the timer.
func (b *timeoutBuffer) run(ctx context.Context, index uint64) error {
	due := &b.taken[index]
	t := due.timer
	due.action = t.action
	if !b.schedule.isCurrent(t, due.start) {
		return nil
	}
	if due.late && !t.owner.hasPromises() {
		// A closing dispatcher fires only time-outs that may end a job, since others could keep
		// it running for ever. The machine may yet start a job, so this one is looked at again.
		b.schedule.startTimer(t, b.schedule.uptime(), firstRetry)
		return nil
	}
	return due.action.run(ctx)
}

func (b *timeoutBuffer) names(index uint64) (machine, event string) {
	due := &b.taken[index]
	return due.timer.owner.Name(), due.event
}

func (b *timeoutBuffer) panicTookEffect(index uint64) bool {
	return b.taken[index].action.panicTookEffect()
}

// retry restarts the timer of a time-out that has failed, with a longer pause than the
// last. It returns false if the machine has stopped or restarted the timer itself.
func (b *timeoutBuffer) retry(index uint64) bool {
	due := &b.taken[index]
	t := due.timer
	if !b.schedule.isCurrent(t, due.start) {
		return false
	}
	t.backOff = min(max(2*t.backOff, firstRetry), lastRetry)
	b.schedule.startTimer(t, b.schedule.uptime(), t.backOff)
	return true
}

// attempts returns how often a job's result has been fired, if that is what the timer holds, and otherwise 0.
func (b *timeoutBuffer) attempts(index uint64) int {
	if retry, ok := b.taken[index].action.(interface{ attemptCount() int }); ok {
		return retry.attemptCount()
	}
	return 0
}
