// Package commit runs slow work off the dispatcher, and brings each result back
// as an event. On top of that, it sets up, commits and aborts outputs.
//
//	job, err := commit.Submit(ctx, pool, ref, fetchQuote, order.EventQuoted)
package commit

import (
	"context"
	"sync/atomic"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// Executor decides when jobs run. A Pool is one, and package sim has another.
type Executor interface {
	// Execute must not wait. Later, the executor calls Run or Fail once, and then Deliver.
	Execute(*Job)
	// Pause is called by a job that is about to Wait until over reports true. It may return
	// at once or only then. If it returns false, the wait ends as if it were cancelled.
	Pause(job *Job, over func() bool) bool
}

// Job is submitted work.
type Job struct {
	owner    dispatch.Member
	executor Executor
	values   jobContext
	ctx      context.Context
	cancel   context.CancelFunc
	// errand is nil once the job is delivered.
	errand errand
	// moot, if set, says whether the result is known without the work. then, if set, follows the delivery.
	moot func() (bool, error)
	then func()
	err  error
	// leftPool is set by whichever comes first, its end or its first wait, which then frees its worker.
	leftPool atomic.Bool
}

// errand is the part of a Job that has types.
type errand interface {
	do(context.Context) error
	// deliver sends the result event.
	deliver(error)
}

type errandOf[T any, E dispatch.Event] struct {
	work    func(context.Context) (T, error)
	result  func(T, error) E
	value   T
	promise *dispatch.Promise[E]
}

func (e *errandOf[T, E]) do(ctx context.Context) (err error) {
	e.value, err = e.work(ctx)
	return err
}

func (e *errandOf[T, E]) deliver(err error) {
	// Without an event to send, the error handler hears of it, and Close does not wait for ever.
	guard(func() { e.promise.Keep(e.result(e.value, err)) }, e.promise.Break)
}

// Submit runs work on the executor, and sends the machine exactly one event: result of
// what work returned. If work panics, the error is a *dispatch.PanicError. If the
// job is cancelled before it starts, work is not called and the error is the context's.
//
// Submit never waits, so hooks can call it. Work gets the values and the end of ctx.
// It fails, and nothing runs, only once the dispatcher has stopped or let go of the machine.
func Submit[T any, E dispatch.Event](
	ctx context.Context, executor Executor, ref *dispatch.Ref[E], work func(context.Context) (T, error), result func(T, error) E,
) (*Job, error) {
	job, err := newJob(ctx, executor, ref, work, result)
	if err == nil {
		executor.Execute(job)
	}
	return job, err
}

func newJob[T any, E dispatch.Event](
	ctx context.Context, executor Executor, ref *dispatch.Ref[E], work func(context.Context) (T, error), result func(T, error) E,
) (*Job, error) {
	promise, err := ref.Promise()
	if err != nil {
		return nil, err
	}
	job := &Job{owner: ref, executor: executor, errand: &errandOf[T, E]{work: work, result: result, promise: promise}}
	job.values = jobContext{promise.Context(ctx), job}
	job.ctx, job.cancel = context.WithCancel(&job.values)
	return job, nil
}

// guard calls failed if f panics or ends its goroutine.
func guard(f func(), failed func(error)) {
	returned := false
	defer func() {
		if !returned {
			failed(dispatch.Recovered(recover()))
		}
	}()
	f()
	returned = true
}

// Cancel ends the job's context. The result still comes: at once if the job is
// queued, and otherwise when its work returns, which may be with success.
// On a nil Job it does nothing.
func (j *Job) Cancel() {
	if j != nil {
		j.cancel()
	}
}

// Context ends when the job is cancelled or delivered.
func (j *Job) Context() context.Context { return j.ctx }

// Owner is the machine that gets the result.
func (j *Job) Owner() dispatch.Member { return j.owner }

// Run is for executors. It does the work, if there is still any to do, and returns the job's error.
func (j *Job) Run() error { return j.run(j.errand.do) }

// Fail is for executors. It is Run with work that only returns err.
func (j *Job) Fail(err error) error { return j.run(func(context.Context) error { return err }) }

func (j *Job) run(work func(context.Context) error) error {
	known := false
	if j.moot != nil {
		known, j.err = j.moot()
	}
	if !known {
		if j.err = j.ctx.Err(); j.err == nil {
			guard(func() { j.err = work(j.ctx) }, func(err error) { j.err = err })
		}
	}
	return j.err
}

// Finish is for executors. It is Run and then Deliver, even if the work ends its goroutine.
func (j *Job) Finish() {
	defer j.Deliver()
	_ = j.Run() // Deliver passes the error on.
}

// Deliver is for executors. It sends the result event.
func (j *Job) Deliver() {
	if j.then != nil {
		defer j.then()
	}
	errand := j.errand
	// Hooks tend to keep the Job, which should not keep the work's data.
	j.errand = nil
	j.cancel()
	errand.deliver(j.err)
}
