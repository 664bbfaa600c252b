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
