package dispatch

import (
	"math"
	"sync/atomic"
)

// runner takes batches from the queue and runs their steps. Only the dispatcher's
// goroutine changes its fields. Its place in the batch is kept here, and not in local
// variables, so that it can go on from the same place after a panic or a runtime.Goexit.
type runner struct {
	queue    *queue
	schedule *schedule
	watchdog *watchdog
	reporter *reporter

	// current is the entry of the latest step, and arg is that step's argument.
	current *entry
	arg     uint64
	// rest is the batch's entries after the current one.
	rest []entry
	// stepsLeft counts the batch's steps that have not started.
	stepsLeft uint64
	finished  bool

	progress progress
	members  memberList
}

// progress counts the steps that have started. The runner writes it, and any goroutine may read it.
type progress struct {
	// events counts machines' events, and controls counts every other step.
	events, controls atomic.Uint64
	// timeouts counts the time-outs that were fired. They are also among the controls.
	timeouts atomic.Uint64
}

// started counts all the steps that have left the queue.
func (p *progress) started() uint64 { return p.events.Load() + p.controls.Load() }

func (r *runner) init(q *queue, s *schedule, w *watchdog, rep *reporter) {
	r.queue = q
	r.schedule = s
	r.watchdog = w
	r.reporter = rep
}

// start starts the dispatcher's goroutine, which sleeps until there is work.
func (r *runner) start() {
	go func() {
		<-r.queue.wake
		r.loop()
	}()
}

// loop runs batches until the dispatcher has closed.
func (r *runner) loop() {
	r.watchdog.noteRunnerGoroutine()
	defer func() {
		if !r.finished {
			// A hook has called runtime.Goexit, so another goroutine takes over.
			go r.loop()
		}
	}()
	for {
		for r.stepsLeft > 0 {
			r.runSteps(math.MaxUint64)
		}
		r.takeBatch()
		switch {
		case r.finished:
			return
		case r.stepsLeft == 0:
			<-r.queue.wake
		default:
			r.watchdog.arm()
		}
	}
}

// stepOnce runs the next step, and reports whether there was one.
func (r *runner) stepOnce() bool {
	if r.stepsLeft == 0 {
		r.takeBatch()
	}
	if r.stepsLeft == 0 {
		return false
	}
	r.runSteps(1)
	return true
}

// takeBatch takes all pending work from the queue. If the dispatcher has closed and there
// is none, it stops the other parts.
func (r *runner) takeBatch() {
	r.stepsLeft, r.finished = r.queue.take(&r.members)
	r.rest = r.queue.taken.entries
	r.current = nil
	if r.finished {
		r.watchdog.stop()
		r.schedule.stop()
		close(r.queue.stopped)
	}
}

// runSteps runs the batch's next steps, up to a limit. It returns early if one of them panics.
func (r *runner) runSteps(limit uint64) {
	returned := false
	defer func() {
		if !returned {
			r.stepPanicked(Recovered(recover()))
		}
	}()
	for range min(limit, r.stepsLeft) {
		e := r.advance()
		if e.call != nil {
			r.runCall(e)
			continue
		}
		r.countStep(e.isEvent)
		if err := e.work.run(plainHookContext, r.arg); err != nil {
			r.stepFailed(err)
		}
	}
	returned = true
}

// advance moves to the next step, and returns its entry.
func (r *runner) advance() *entry {
	r.stepsLeft--
	e := r.current
	if e != nil && r.arg-e.arg < uint64(e.extra) {
		r.arg++
		return e
	}
	e = &r.rest[0]
	r.rest = r.rest[1:]
	r.current = e
	r.arg = e.arg
	return e
}

// countStep records that a step has left the queue, which may let a blocked sender in.
func (r *runner) countStep(isEvent bool) {
	if isEvent {
		r.progress.events.Add(1)
	} else {
		r.progress.controls.Add(1)
	}
	if r.queue.capacity.contended.Load() {
		r.queue.admitWaiters()
	}
}

// runCall runs a step that has a caller, and gives the caller the result.
func (r *runner) runCall(e *entry) {
	withdrawn := !e.call.start()
	r.countStep(e.isEvent && !withdrawn)
	if withdrawn {
		return
	}
	err := e.work.run(e.call.ctx, r.arg)
	delivered := e.call.answer(err)
	if err != nil && !delivered {
		r.stepFailed(err)
	}
}

// stepPanicked sends the current step's panic both to its caller and to the error handler.
func (r *runner) stepPanicked(panicked *PanicError) {
	e := r.current
	panicked.tookEffect = e.work.panicTookEffect(r.arg)
	if e.call != nil {
		e.call.answer(panicked)
	}
	r.stepFailed(panicked)
}

// stepFailed reports the current step's failure. If the step is a time-out, it first arranges a retry.
func (r *runner) stepFailed(err error) {
	failure := &Failure{Err: err}
	failure.Machine, failure.Event = r.current.work.names(r.arg)
	if timeouts, ok := r.current.work.(*timeoutBuffer); ok && !tookEffect(err) {
		failure.Retry = timeouts.retry(r.arg)
	}
	r.reporter.report(failure)
}
