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
	// Abort cleans up. It may follow any of the others, failed or not, or come first.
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
	// queue holds the jobs that have not been delivered. Only the first is with the executor.
	queue []*Job
	// aborting is set by the first call of Abort.
	aborting bool

	// succeeded records which operations have succeeded. Only the running job touches it.
	succeeded [operationKinds]bool
}

// operationKind is one of the methods of a Committer.
type operationKind uint8

const (
	setupOperation operationKind = iota
	commitOperation
	abortOperation
	operationKinds
)

// NewOutput returns an output whose results go to ref.
func NewOutput[E dispatch.Event](executor Executor, ref *dispatch.Ref[E], committer Committer) *Output[E] {
	return &Output[E]{executor: executor, ref: ref, committer: committer}
}

// Setup sets the output up. After Abort, its result is ErrAborted.
func (o *Output[E]) Setup(ctx context.Context, result func(error) E) error {
	return o.submit(ctx, setupOperation, o.committer.Setup, result)
}

// Commit publishes the output. Its result is ErrNotSetUp unless a Setup has
// succeeded before it, and ErrAborted after Abort.
func (o *Output[E]) Commit(ctx context.Context, result func(error) E) error {
	return o.submit(ctx, commitOperation, o.committer.Commit, result)
}

// Abort cancels the set-ups and commits before it, and runs when they have returned.
// A commit that was already running may still succeed: its own result says so. The
// end of ctx does not stop the clean-up.
func (o *Output[E]) Abort(ctx context.Context, result func(error) E) error {
	return o.submit(context.WithoutCancel(ctx), abortOperation, o.committer.Abort, result)
}

// submit queues a job that calls one of the committer's methods.
func (o *Output[E]) submit(ctx context.Context, kind operationKind, method func(context.Context) error, result func(error) E) error {
	work := func(ctx context.Context) (struct{}, error) {
		err := method(ctx)
		o.succeeded[kind] = err == nil
		return struct{}{}, err
	}
	job, err := newJob(ctx, o.executor, o.ref, work, func(_ struct{}, err error) E { return result(err) })
	if err != nil {
		return err
	}

	o.mu.Lock()
	defer o.mu.Unlock()
	job.operation = &outputOperation[E]{output: o, kind: kind, afterAbort: o.aborting}
	if kind == abortOperation && !o.aborting {
		o.aborting = true
		for _, earlier := range o.queue {
			earlier.Cancel()
		}
	}
	o.queue = append(o.queue, job)
	if len(o.queue) == 1 {
		o.executor.Execute(job)
	}
	return nil
}

// outputOperation is one call of Setup, Commit or Abort.
type outputOperation[E dispatch.Event] struct {
	output *Output[E]
	kind   operationKind
	// afterAbort is set if Abort was called before this call.
	afterAbort bool
}

func (op *outputOperation[E]) knownResult() (known bool, err error) {
	succeeded := &op.output.succeeded
	switch {
	case op.afterAbort && op.kind != abortOperation:
		return true, ErrAborted
	case op.kind == commitOperation && !succeeded[setupOperation]:
		return true, ErrNotSetUp
	}
	return succeeded[op.kind], nil
}

// delivered starts the output's next job.
func (op *outputOperation[E]) delivered() {
	o := op.output
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queue = o.queue[1:]
	if len(o.queue) > 0 {
		o.executor.Execute(o.queue[0])
	}
}
