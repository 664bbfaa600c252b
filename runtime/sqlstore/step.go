package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"
)

// step is work that takes effect whole or not at all, with what its hooks have asked for.
type step struct {
	transaction *transaction
	// parent is the step that this one is part of, or whose hook has begun it.
	parent *step
	// row and key are set when the step runs a machine.
	row rowID
	key any
	// reporting is held while an error handler runs for the sweep that the step belongs to. It is nil outside a sweep.
	reporting *sync.Mutex
	over      atomic.Bool
	// abandoned says that the step was given up while its hooks still ran.
	abandoned atomic.Bool

	// mu guards what hooks set, since they may start goroutines, and may outlast the step limit.
	mu      sync.Mutex
	queued  []func(context.Context)
	failure error
	guarded *guardedTx
	// nesting is a semaphore that admits one nested call at a time. It is made on first use.
	nesting chan struct{}
	// hooksReturned is set once the step accepts no more nested calls.
	hooksReturned bool
}

// rowID tells a row from all others.
type rowID struct {
	pool  *sql.DB
	table *Table
	id    string
}

// isStepping reports whether this step, or one around it, runs a row's machine. st may be nil.
func (st *step) isStepping(row rowID) bool {
	for ; st != nil; st = st.parent {
		if st.row.pool == row.pool && st.row.id == row.id && *st.row.table == *row.table {
			return true
		}
	}
	return false
}

// runHooks gives hooks a context that leads back to the step. Its error is theirs, or else what they have passed to Fail.
func (st *step) runHooks(ctx context.Context, hooks func(context.Context) error) (err error) {
	defer func() {
		if failure := st.endHooks(); failure != nil {
			err = errors.Join(err, failure)
		}
	}()
	return hooks(context.WithValue(ctx, stepKey{}, st))
}

// endHooks takes the transaction back from the hooks, and returns why the step cannot be saved, if it cannot.
func (st *step) endHooks() error {
	st.stopNesting()

	st.mu.Lock()
	failure := st.failure
	guarded := st.guarded
	st.guarded = nil
	st.mu.Unlock()

	if guarded != nil {
		failure = errors.Join(failure, guarded.close())
	}
	// Hooks can reach a caller's transaction without asking for it.
	if guarded != nil || !st.transaction.owned {
		failure = errors.Join(failure, st.transaction.checkOpen())
	}
	return failure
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
func (st *step) usesTx(tx *sql.Tx) bool {
	for ; st != nil; st = st.parent {
		st.mu.Lock()
		isWrapper := st.guarded != nil && st.guarded.tx == tx
		st.mu.Unlock()
		if isWrapper || st.transaction.tx == tx {
			return true
		}
	}
	return false
}

// abandon gives up the step and its whole transaction while its hooks still run.
func (st *step) abandon() {
	st.abandoned.Store(true)
	st.transaction.abandon()
}

// lend returns the transaction for a hook to use.
func (st *step) lend() *sql.Tx {
	st.transaction.beforeHookUse()
	if st.transaction.db.dialect != SQLite {
		return st.transaction.tx
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.guarded == nil {
		st.guarded = newGuardedTx(st.transaction)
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

func (st *step) takeQueued() []func(context.Context) {
	st.mu.Lock()
	defer st.mu.Unlock()
	queued := st.queued
	st.queued = nil
	return queued
}

// runQueued runs each even if one before it panics. The step has happened, so the end of ctx does not stop them.
func (st *step) runQueued(ctx context.Context) {
	queued := st.takeQueued()
	for i := len(queued) - 1; i >= 0; i-- {
		defer queued[i](context.WithoutCancel(ctx))
	}
}

// nest runs work as a part of this step. atomically is the transaction's savepoint or try.
func (st *step) nest(atomically func(func() error) error, work func(*step) error) error {
	inner := &step{transaction: st.transaction, parent: st, reporting: st.reporting}
	defer inner.over.Store(true)
	if err := atomically(func() error { return work(inner) }); err != nil {
		return err
	}
	st.queue(inner.takeQueued()...)
	return nil
}
