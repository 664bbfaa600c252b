package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// transaction wraps a transaction that the store or its caller has begun.
type transaction struct {
	db *database
	tx driver.Tx
	// owned is true if the store began the transaction, and so will commit it.
	owned bool
	// lifetime ends when an owned transaction is given up. For a caller's transaction it never
	// ends, because cancelling a statement midway can abort the whole transaction.
	lifetime context.Context
	// loan is set for a step that began in a batch. Its recall must come before any use of tx or lifetime.
	loan *loan
	// usedByHook is set once a hook has asked for the transaction.
	usedByHook atomic.Bool
	// unguarded is set once a hook has been given the *sql.Tx itself, as it is in PostgreSQL.
	unguarded atomic.Pointer[sql.Tx]
	// endedByHook is set once a hook is known to have committed that, or rolled it back.
	endedByHook atomic.Bool
	// hasWriteLock is set once the transaction holds SQLite's write lock.
	hasWriteLock bool
	// ended is set once the transaction has been rolled back, or is about to be.
	ended atomic.Bool
	// lostTo holds the failure of a step that could not be undone alone, and so cost the whole transaction.
	lostTo atomic.Pointer[error]
	// hookFailure holds the error of a hook's statement, until checkOpen has found the transaction open in spite of it.
	hookFailure atomic.Pointer[error]
	// abandoned is set if the rollback runs in the background.
	abandoned atomic.Bool
	// savepoints is how many savepoints are open, counting the lazy ones.
	savepoints atomic.Int32
	// lazy is the innermost lazy savepoint whose work is running, if any.
	lazy atomic.Pointer[lazySavepoint]
	// withCommit holds the statements that are to be sent together with the commit.
	withCommit []driver.Statement
	// afterEnd holds the calls that must wait until an owned transaction is committed or rolled back.
	afterEnd deferredCalls
}

func callersTransaction(db *database, tx driver.Tx) *transaction {
	if pool, ok := db.pool.(stdPool); ok {
		tx = pool.adopt(tx)
	}
	return &transaction{db: db, tx: tx, lifetime: context.Background()}
}

// exec runs a statement that controls the transaction, such as SAVEPOINT.
func (t *transaction) exec(statement string) error {
	return t.tx.Run(t.shortContext(t.lifetime), driver.Statement{SQL: statement})
}

// shortContext returns the context for a statement that does little work. In SQLite such a
// statement never waits, so it gets a context that the driver need not start a goroutine to watch.
func (t *transaction) shortContext(ctx context.Context) context.Context {
	if t.db.dialect == SQLite {
		return context.Background()
	}
	return ctx
}

// write runs statements of the store's that change rows.
func (t *transaction) write(ctx context.Context, statements ...driver.Statement) error {
	if len(statements) == 0 {
		return nil
	}
	t.beforeWrite()
	return explainNUL(t.tx.Run(ctx, statements...))
}

// update runs a statement, and returns how many rows it affected.
func (t *transaction) update(ctx context.Context, statement string, args ...any) (int64, error) {
	var affected int64
	err := t.write(ctx, driver.Statement{SQL: statement, Args: args, Affected: &affected})
	return affected, err
}

// writeLast is like write, for the last statements of a step. If it can, it holds them back to be sent with the commit.
func (t *transaction) writeLast(ctx context.Context, statements ...driver.Statement) error {
	if !t.canPipeline() {
		return t.write(ctx, statements...)
	}
	t.withCommit = append(t.withCommit, statements...)
	return nil
}

// canPipeline reports whether writeLast holds statements back. Under a savepoint it cannot, since more may follow.
func (t *transaction) canPipeline() bool {
	_, ok := t.tx.(driver.Pipeliner)
	return ok && t.owned && t.savepoints.Load() == 0
}

// takeWriteLock waits for SQLite's write lock. For the other databases the statement is empty, and nothing happens.
func (t *transaction) takeWriteLock(ctx context.Context, statement string) error {
	if statement == "" || t.hasWriteLock {
		return nil
	}
	limit := busyLimit
	if !t.owned {
		limit = callersBusyLimit
	}
	err := t.db.retryWhileBusy(ctx, limit, func() error { return t.tx.Run(ctx, driver.Statement{SQL: statement}) })
	if err != nil {
		return unavailableError{err}
	}
	t.hasWriteLock = true
	return nil
}

func (t *transaction) rollBack() {
	t.ended.Store(true)
	if !t.abandoned.Load() {
		_ = t.tx.Rollback() // The error that led to the rollback is the one to report.
	}
}

// abandon rolls back while a hook is still running. A rollback waits for any statement that the
// hook is running, so an owned transaction is rolled back in the background. A caller's
// transaction is rolled back before abandon returns, or the caller could still commit it.
func (t *transaction) abandon() {
	t.loan.recall()
	if t.owned {
		t.abandoned.Store(true)
		go func() { _ = t.tx.Rollback() }()
	}
	t.rollBack()
}

// explain adds to a step's error the failure that has cost its transaction, if a hook has dropped that.
// It adds only the text, so that errors.Is does not take another row's rejection for this one's.
func (t *transaction) explain(err error) error {
	cause := t.lostTo.Load()
	if cause == nil || errors.Is(err, *cause) {
		return err
	}
	return fmt.Errorf("%w; before that, a nested step failed: %s", err, (*cause).Error())
}

// deferredCalls holds calls back until release. It is safe for concurrent use.
type deferredCalls struct {
	mu       sync.Mutex
	calls    []func()
	released bool
}

// add queues a call, or makes it at once if release has already run.
func (d *deferredCalls) add(call func()) {
	d.mu.Lock()
	if d.released {
		d.mu.Unlock()
		call()
		return
	}
	d.calls = append(d.calls, call)
	d.mu.Unlock()
}

// release makes the queued calls, in order.
func (d *deferredCalls) release() {
	d.mu.Lock()
	d.released = true
	calls := d.calls
	d.mu.Unlock()
	for _, call := range calls {
		call()
	}
}
