package dispatch

import "sync/atomic"

// runner takes batches from the queue and runs their steps. Only the dispatcher's
// goroutine changes its fields. Its place in the batch is kept here, and not in local
// variables, so that it can go on from the same place after a panic or a runtime.Goexit.
type runner struct {
	queue    *queue
	schedule *schedule
	watchdog *watchdog
	reporter *reporter

	// manual is set if there is no goroutine, and steps are taken one at a time.
	manual bool

	// current is the entry of the latest step, and arg is that step's argument.
	current *entry
	arg     uint64
	// extra counts the current entry's steps that have not started.
	extra uint32
	// rest is the batch's entries after the current one.
	rest     []entry
	finished bool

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
		for r.hasSteps() {
			r.runSteps()
		}
		r.takeBatch()
		switch {
		case r.finished:
			r.stop()
			return
		case r.hasSteps():
			r.watchdog.arm()
		default:
			<-r.queue.wake
		}
	}
}

// stepOnce runs the next step of a manual runner, and reports whether there was one.
func (r *runner) stepOnce() bool {
	if !r.hasSteps() {
		r.takeBatch()
	}
	if !r.hasSteps() {
		return false
	}
	r.runSteps()
	return true
}

// hasSteps reports whether the batch has a step that has not started.
func (r *runner) hasSteps() bool { return r.extra > 0 || len(r.rest) > 0 }

// takeBatch takes all pending work from the queue.
func (r *runner) takeBatch() {
	r.current = nil // It would keep the old batch in memory.
	r.rest, r.finished = r.queue.take(&r.members)
}

// stop stops the other parts, when the dispatcher has closed and no work is left.
func (r *runner) stop() {
	r.watchdog.stop()
	r.schedule.stop()
	close(r.queue.stopped)
}

// runSteps runs the rest of the batch, or one step if the runner is manual.
// It returns early if a step panics.
func (r *runner) runSteps() {
	returned := false
	defer func() {
		if !returned {
			r.stepPanicked(Recovered(recover()))
		}
	}()
	for r.hasSteps() {
		e := r.advance()
		if e.call != nil {
			r.runCall(e)
		} else {
			r.countStep(e.isEvent)
			if err := e.work.run(plainHookContext, r.arg); err != nil {
				r.stepFailed(err)
			}
		}
		if r.manual {
			break
		}
	}
	returned = true
}

// advance moves to the next step, and returns its entry.
func (r *runner) advance() *entry {
	if r.extra > 0 {
		r.extra--
		r.arg++
		return r.current
	}
	e := &r.rest[0]
	r.rest = r.rest[1:]
	r.current = e
	r.arg = e.arg
	r.extra = e.extra
	return e
}

// mayContinue reports whether the current entry has another step that may start at once.
func (r *runner) mayContinue() bool { return r.extra > 0 && !r.manual }

// continueEntry starts that step. It lets an eventBuffer fire a run of
// events in a loop of its own, without returning to runSteps for each.
func (r *runner) continueEntry() {
	r.extra--
	r.arg++
	r.countStep(true)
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
	r.takeLeftoverSteps()
}

// retrier is work that has no sender to try it again. retry arranges that, or returns false if there is no need.
type retrier interface {
	retry(arg uint64) bool
}

// stepFailed reports the current step's failure. If the step is a time-out or a job's result, it first arranges a retry.
func (r *runner) stepFailed(err error) {
	failure := &Failure{Err: err}
	failure.Machine, failure.Event = r.current.work.names(r.arg)
	if work, ok := r.current.work.(retrier); ok && !tookEffect(err) {
		failure.Retry = work.retry(r.arg)
	}
	if timeouts, ok := r.current.work.(*timeoutBuffer); ok {
		failure.Attempts = timeouts.attempts(r.arg)
	}
	r.reporter.report(failure)
}
