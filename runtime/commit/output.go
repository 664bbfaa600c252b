package commit

import (
	"context"
	"errors"
	"sync"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// Committer publishes one output, all of it or none.
type Committer interface {
	// Setup prepares a place that readers do not see.
	Setup(ctx context.Context) error
	// Commit publishes what was written there.
	Commit(ctx context.Context) error
	// Abort clears up. It may follow any of the others, failed or not, or come first.
	Abort(ctx context.Context) error
}

// Results of an Output's operations that did not reach its Committer.
var (
	ErrAborted  = errors.New("commit: the output is aborted")
	ErrNotSetUp = errors.New("commit: the output is not set up")
)

// Output runs a Committer's operations as jobs, one at a time and in the order asked,
// so an abort never overlaps a commit. Each call sends the machine exactly one
// event, as Submit does. An operation that has succeeded is not run again: asking
// for it once more just succeeds. Its methods never wait, and are safe on any goroutine.
type Output[E dispatch.Event] struct {
	executor  Executor
	ref       *dispatch.Ref[E]
	committer Committer

	mu sync.Mutex
	// line holds the operations not yet delivered. The first is with the executor.
	line     []*Job
	aborting bool

	// Only the operation that is running touches these.
	setUp, committed, aborted bool
}

// NewOutput returns an output whose results go to ref.
func NewOutput[E dispatch.Event](executor Executor, ref *dispatch.Ref[E], committer Committer) *Output[E] {
	return &Output[E]{executor: executor, ref: ref, committer: committer}
}

// Setup sets the output up. After Abort, its result is ErrAborted.
func (o *Output[E]) Setup(ctx context.Context, result func(error) E) error {
	return o.submit(ctx, &o.setUp, o.committer.Setup, result)
}

// Commit publishes the output. Its result is ErrNotSetUp unless a Setup has
// succeeded before it, and ErrAborted after Abort.
func (o *Output[E]) Commit(ctx context.Context, result func(error) E) error {
	return o.submit(ctx, &o.committed, o.committer.Commit, result)
}

// Abort cancels the set-ups and commits before it, and runs when they have returned.
// A commit that was already running may still succeed: its own result says so. The
// end of ctx does not stop the clearing up.
func (o *Output[E]) Abort(ctx context.Context, result func(error) E) error {
	return o.submit(context.WithoutCancel(ctx), &o.aborted, o.committer.Abort, result)
}

// submit lines up an operation. done records its success, and so also says which it is.
func (o *Output[E]) submit(ctx context.Context, done *bool, operation func(context.Context) error, result func(error) E) error {
	job, err := newJob(ctx, o.executor, o.ref, func(ctx context.Context) (struct{}, error) {
		err := operation(ctx)
		*done = err == nil
		return struct{}{}, err
	}, func(_ struct{}, err error) E { return result(err) })
	if err != nil {
		return err
	}
	job.then = o.startNext
	o.mu.Lock()
	defer o.mu.Unlock()
	isAbort := done == &o.aborted
	tooLate := o.aborting && !isAbort
	job.moot = func() (bool, error) {
		switch {
		case tooLate:
			return true, ErrAborted
		case done == &o.committed && !o.setUp:
			return true, ErrNotSetUp
		}
		return *done, nil
	}
	if isAbort && !o.aborting {
		o.aborting = true
		for _, earlier := range o.line {
			earlier.Cancel()
		}
	}
	if o.line = append(o.line, job); len(o.line) == 1 {
		o.executor.Execute(job)
	}
	return nil
}

func (o *Output[E]) startNext() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.line = o.line[1:]; len(o.line) > 0 {
		o.executor.Execute(o.line[0])
	}
}
