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
	// at once, or only when that is so. If it returns false, the wait ends as if it were cancelled.
	Pause(job *Job, over func() bool) bool
}

// Job is submitted work.
type Job struct {
	executor Executor
	item     workItem
	ctx      jobContext
	// operation is set for a job of an Output.
	operation operation
	// err is the job's result, once it has run.
	err error
	// leftPool is set when the job gives up its worker in a Pool, at its first Wait or else at its end.
	leftPool atomic.Bool
}

// workItem is the part of a job that depends on the types of its result and event.
type workItem interface {
	owner() dispatch.Member
	// do calls the work, and keeps the value that it returns.
	do(context.Context) error
	// deliver sends the result event.
	deliver(error)
}

// operation lets an Output take part in running one of its jobs.
type operation interface {
	// knownResult reports whether the result is known without doing the work, and if so what it is.
	knownResult() (known bool, err error)
	// delivered is called after the result event has been sent.
	delivered()
}

// typedJob is a Job together with its workItem and its promise, so that they take one allocation.
type typedJob[T any, E dispatch.Event] struct {
	job     Job
	ref     *dispatch.Ref[E]
	promise dispatch.Promise[E]
	work    func(context.Context) (T, error) `sim:"-"`
	result  func(T, error) E                 `sim:"-"`
	value   T
}

func (t *typedJob[T, E]) owner() dispatch.Member { return t.ref }

func (t *typedJob[T, E]) do(ctx context.Context) (err error) {
	t.value, err = t.work(ctx)
	return err
}

func (t *typedJob[T, E]) deliver(err error) {
	result := t.result
	value := t.value
	// Hooks tend to keep the Job, and it should not keep the work's data in memory.
	var zero T
	t.work = nil
	t.result = nil
	t.value = zero
	// If result panics there is no event. Breaking the promise tells the
	// error handler, and keeps Close from waiting for ever.
	catchPanic(func() { t.promise.Keep(result(value, err)) }, t.promise.Break)
}

// Submit runs work on the executor, and sends the machine exactly one event, which result
// makes from what work returned. If work panics, the error is a *dispatch.PanicError. If the
// job is cancelled before it starts, work is not called and the error is the context's.
//
// Submit never waits, so hooks can call it. The work's context is derived from ctx. Submit
// fails, and nothing runs, only once the dispatcher has stopped or released the machine.
func Submit[T any, E dispatch.Event](
	ctx context.Context, executor Executor, ref *dispatch.Ref[E], work func(context.Context) (T, error), result func(T, error) E,
) (*Job, error) {
	job, err := newJob(ctx, executor, ref, work, result)
	if err != nil {
		return nil, err
	}
	executor.Execute(job)
	return job, nil
}

// newJob reserves the result event, and returns a job that is ready for its executor.
func newJob[T any, E dispatch.Event](
	ctx context.Context, executor Executor, ref *dispatch.Ref[E], work func(context.Context) (T, error), result func(T, error) E,
) (*Job, error) {
	if ctx == nil {
		// The context is first used on a worker, where a panic would end the program and not show the caller.
		panic("commit: nil context")
	}
	t := &typedJob[T, E]{ref: ref, work: work, result: result}
	if err := t.promise.Init(ref); err != nil {
		return nil, err
	}
	job := &t.job
	job.executor = executor
	job.item = t
	job.ctx.parent = t.promise.Context(ctx)
	job.ctx.job = job
	return job, nil
}

// catchPanic calls f. If f panics or ends its goroutine, it calls failed with a *dispatch.PanicError.
func catchPanic(f func(), failed func(error)) {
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
		j.ctx.cancel()
	}
}

// Context returns the job's context, which ends when the job is cancelled or delivered.
func (j *Job) Context() context.Context { return &j.ctx }

// Owner returns the machine that gets the result.
func (j *Job) Owner() dispatch.Member { return j.item.owner() }

// Name returns the name of a job from [Adopt], and "" for any other.
func (j *Job) Name() string {
	if adopted, ok := j.item.(adoptedWork); ok {
		return adopted.job.Name()
	}
	return ""
}

// Run is for executors. It does the work, unless the job has been cancelled or its
// result is already known, and returns the job's error.
func (j *Job) Run() error { return j.run(j.item.do) }

// Fail is for executors. It is Run with work that only returns err.
func (j *Job) Fail(err error) error { return j.run(func(context.Context) error { return err }) }

func (j *Job) run(work func(context.Context) error) error {
	if j.operation != nil {
		if known, err := j.operation.knownResult(); known {
			j.err = err
			return err
		}
	}
	j.err = j.ctx.Err()
	if j.err == nil {
		catchPanic(func() { j.err = work(&j.ctx) }, func(err error) { j.err = err })
	}
	return j.err
}

// Deliver is for executors. It sends the result event.
func (j *Job) Deliver() {
	if j.operation != nil {
		defer j.operation.delivered()
	}
	j.ctx.cancel()
	j.item.deliver(j.err)
}

// Finish is for executors. It is Run and then Deliver, even if the work ends its goroutine.
func (j *Job) Finish() {
	defer j.Deliver()
	_ = j.Run() // Deliver passes the error on.
}

// Wait is how a job waits for another job or for a hook. It returns nil when ready is closed,
// or the context's error if ctx ends first. From its first wait on, the job holds no worker,
// so it cannot keep what it waits for from running. The simulator goes on with other things
// meanwhile. Outside a job, Wait only waits.
func Wait(ctx context.Context, ready <-chan struct{}) error {
	if job, ok := ctx.Value(jobKey{}).(*Job); ok {
		resumed := job.executor.Pause(job, func() bool { return isClosed(ready) || ctx.Err() != nil })
		if !resumed {
			return context.Canceled
		}
	}
	select {
	case <-ready:
	case <-ctx.Done():
	}
	if isClosed(ready) {
		return nil
	}
	return ctx.Err()
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
