package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// stepKey is the context key under which a hook finds its step.
type stepKey struct{}

// runningStep returns the step of a hook's context, or nil if there is none or it is over. An
// abandoned step counts as running, so that its hook's later calls fail instead of committing on their own.
func runningStep(ctx context.Context) *step {
	st, _ := ctx.Value(stepKey{}).(*step)
	if st == nil {
		return nil
	}
	if st.over.Load() && !st.abandoned.Load() {
		return nil
	}
	return st
}

// step is a unit of work that takes effect whole or not at all: a transaction, or a savepoint in
// one. It also collects what its hooks ask for.
type step struct {
	transaction *transaction
	// parent is the step that contains this one, or whose hook began it. It may be nil.
	parent *step
	// row and key are set if the step runs a machine. The key has the type of its Store's
	// keys, which a hook's context cannot know.
	row rowID
	key any
	// clock is the one that Now reads.
	clock clock
	// reporting is held while the error handler runs for the step's sweep. It is nil outside a sweep.
	reporting *sync.Mutex
	// over is set when the step's work has returned.
	over atomic.Bool
	// abandoned is set if the step was given up while its hooks were still running.
	abandoned atomic.Bool

	// mu guards the fields below, since hooks may start goroutines and may outlast the step limit.
	mu sync.Mutex
	// queued holds the work given to AfterCommit, and failure the first error given to Fail.
	queued  []func(context.Context)
	failure error
	// guarded is the wrapper that hooks get from Tx on SQLite and MySQL. It is made on first use.
	guarded *guardedTx
	// nesting is a semaphore that admits one nested call at a time. It is made on first use.
	nesting chan struct{}
	// hooksReturned is set once the step accepts no more nested calls.
	hooksReturned bool
}

// rowID identifies a row among those of all stores.
type rowID struct {
	pool driver.Pool
	// One row can hold several machines, each with its own state column.
	table, column string
	id            string
}

// isStepping reports whether this step, or one around it, is running a row's machine. st may be nil.
func (st *step) isStepping(row rowID) bool {
	for ; st != nil; st = st.parent {
		if st.row == row {
			return true
		}
	}
	return false
}

// runHooks calls hooks with a context that carries the step. Its error includes any that was given to Fail.
func (st *step) runHooks(ctx context.Context, hooks func(context.Context) error) (err error) {
	defer func() {
		if failure := st.endHooks(err); failure != nil {
			err = errors.Join(err, failure)
		}
	}()
	return hooks(context.WithValue(ctx, stepKey{}, st))
}

// endHooks takes the transaction back from the hooks. It returns an error if the step must not be saved.
// returned is the hooks' own error, which it does not repeat.
func (st *step) endHooks(returned error) error {
	st.stopNesting()

	st.mu.Lock()
	failure := st.failure
	guarded := st.guarded
	st.guarded = nil
	st.mu.Unlock()

	st.transaction.noticeEndByHook()
	endedByHook := st.transaction.endedByHook.Load()
	if guarded != nil {
		endedByHook = guarded.close() != nil
	}
	if endedByHook && !errors.Is(returned, errHookEndedTx) && !errors.Is(failure, errHookEndedTx) {
		failure = errors.Join(failure, errHookEndedTx)
	}
	// A caller's transaction is always checked, since hooks can reach it without calling Tx.
	if guarded != nil || !st.transaction.owned {
		failure = errors.Join(failure, st.transaction.checkOpen())
	}
	return failure
}

// abandon gives up the step and its whole transaction while its hooks are still running.
func (st *step) abandon() {
	st.abandoned.Store(true)
	st.transaction.abandon()
}

// hookTx returns the transaction in the form that a hook may use.
func (st *step) hookTx(tx stdTx) *sql.Tx {
	if !st.transaction.db.dialect.rollsBackSilently() {
		st.transaction.unguarded.Store(tx.Tx)
		return tx.Tx
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.guarded == nil {
		st.guarded = newGuardedTx(st.transaction, tx.Tx)
	}
	return st.guarded.tx
}

func (st *step) fail(err error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.failure == nil {
		st.failure = err
	}
}

func (st *step) queue(work ...func(context.Context)) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.queued = append(st.queued, work...)
}

// queueFirst queues work of the store's own, which must not wait for the hooks' work.
func (st *step) queueFirst(work func(context.Context)) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.queued = slices.Insert(st.queued, 0, work)
}

func (st *step) hasQueued() bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	return len(st.queued) > 0
}

func (st *step) takeQueued() []func(context.Context) {
	st.mu.Lock()
	defer st.mu.Unlock()
	queued := st.queued
	st.queued = nil
	return queued
}

// undoable runs work for a hook, so that an error undoes what work has written and queued, and leaves the step usable.
func (st *step) undoable(work func() error) error {
	st.mu.Lock()
	queued := len(st.queued)
	st.mu.Unlock()

	err := st.transaction.withLazySavepoint(work)
	if err == nil {
		return nil
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	st.queued = st.queued[:min(queued, len(st.queued))]
	return err
}

// runQueued runs the queued work in order. The calls are deferred, so that each runs even if an
// earlier one panics. The end of ctx does not stop them, since the step has already happened.
func (st *step) runQueued(ctx context.Context) {
	queued := st.takeQueued()
	for i := len(queued) - 1; i >= 0; i-- {
		defer queued[i](context.WithoutCancel(ctx))
	}
}

// nest runs work as a step inside this one. If work succeeds, this step takes over its queued work.
// atomically is one of the transaction's methods that set a savepoint.
func (st *step) nest(atomically func(func() error) error, work func(*step) error) error {
	inner := &step{transaction: st.transaction, parent: st, clock: st.clock, reporting: st.reporting}
	defer inner.over.Store(true)
	if err := atomically(func() error { return work(inner) }); err != nil {
		return err
	}
	st.queue(inner.takeQueued()...)
	return nil
}

var errHooksReturned = errors.New("the hook that made this call has returned; wait for the call in the hook, or use AfterCommit")

// lockNesting waits until no other call is running steps inside this one. Savepoints form a
// stack, so if two such calls overlapped, one could release or roll back the other's savepoint.
// Each step has its own lock, so the hooks of a nested step can nest further.
func (st *step) lockNesting(ctx context.Context) (unlock func(), err error) {
	st.mu.Lock()
	if st.nesting == nil {
		st.nesting = make(chan struct{}, 1)
	}
	nesting := st.nesting
	st.mu.Unlock()

	select {
	case nesting <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	unlock = func() { <-nesting }

	st.mu.Lock()
	tooLate := st.hooksReturned
	st.mu.Unlock()
	if tooLate {
		unlock()
		return nil, errHooksReturned
	}
	return unlock, nil
}

// stopNesting refuses further nested calls, and waits for one that a hook has left running
// on another goroutine. Otherwise the row would be saved under that call's savepoint.
func (st *step) stopNesting() {
	st.mu.Lock()
	st.hooksReturned = true
	nesting := st.nesting
	st.mu.Unlock()

	if nesting != nil {
		nesting <- struct{}{}
		<-nesting
	}
}

// usesTx reports whether tx is the transaction of this step or of one around it,
// or the wrapper that their hooks were given for it. st may be nil.
func (st *step) usesTx(tx driver.Tx) bool {
	for ; st != nil; st = st.parent {
		st.mu.Lock()
		isWrapper := st.guarded != nil && tx == stdTx{st.guarded.tx}
		st.mu.Unlock()
		st.transaction.loan.recall()
		if isWrapper || unwrapTx(st.transaction.tx) == unwrapTx(tx) {
			return true
		}
	}
	return false
}
