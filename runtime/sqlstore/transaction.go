package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
)

// transaction wraps a *sql.Tx that the store or its caller has begun.
type transaction struct {
	db *database
	tx *sql.Tx
	// owned is true if the store began the transaction, and so will commit it.
	owned bool
	// lifetime ends when an owned transaction is given up. For a caller's transaction it never
	// ends, because cancelling a statement midway can abort the whole transaction.
	lifetime context.Context
	// hasWriteLock is set once the transaction holds SQLite's write lock.
	hasWriteLock bool
	// ended is set once the transaction has been rolled back, or is about to be.
	ended atomic.Bool
	// lostTo holds the failure of a step that could not be undone alone, and so cost the whole transaction.
	// When a hook calls FireIn, the wrapper for that call shares it with the one of the hook's step.
	lostTo *atomic.Pointer[error]
	// abandoned is set if the rollback runs in the background.
	abandoned atomic.Bool
	// lazy is set while withLazySavepoint runs.
	lazy atomic.Pointer[lazySavepoint]
	// afterEnd holds the calls that must wait until an owned transaction is committed or rolled back.
	afterEnd deferredCalls
}

func callersTransaction(db *database, tx *sql.Tx) *transaction {
	return &transaction{db: db, tx: tx, lifetime: context.Background(), lostTo: new(atomic.Pointer[error])}
}

// exec runs a statement that controls the transaction, such as SAVEPOINT.
func (t *transaction) exec(statement string) error {
	_, err := t.tx.ExecContext(t.shortContext(t.lifetime), statement)
	return err
}

// shortContext returns the context for a statement that does little work. In SQLite such a
// statement never waits, so it gets a context that the driver need not start a goroutine to watch.
func (t *transaction) shortContext(ctx context.Context) context.Context {
	if t.db.dialect == SQLite {
		return context.Background()
	}
	return ctx
}

// update runs a statement, and returns how many rows it affected.
func (t *transaction) update(ctx context.Context, statement string, args ...any) (int64, error) {
	t.beforeWrite()
	result, err := t.tx.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// takeWriteLock waits for SQLite's write lock. For PostgreSQL the statement is empty, and nothing happens.
func (t *transaction) takeWriteLock(ctx context.Context, statement string) error {
	if statement == "" || t.hasWriteLock {
		return nil
	}
	limit := busyLimit
	if !t.owned {
		limit = callersBusyLimit
	}
	err := retryWhileBusy(ctx, limit, func() error {
		_, err := t.tx.ExecContext(ctx, statement)
		return err
	})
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
	if t.owned {
		t.abandoned.Store(true)
		go func() { _ = t.tx.Rollback() }()
	}
	t.rollBack()
}

var errTransactionLost = errors.New("the transaction was rolled back in the middle of the step")

// checkOpen returns an error if SQLite has rolled the transaction back by itself, as it does when
// a write is interrupted or a trigger says RAISE(ROLLBACK). SQLite would then commit each later
// statement on its own. PostgreSQL needs no check, because it refuses those statements.
func (t *transaction) checkOpen() error {
	if t.db.dialect != SQLite {
		return nil
	}
	if t.ended.Load() {
		return errTransactionLost
	}
	// BEGIN fails in this way only if a transaction is open.
	_, err := t.tx.ExecContext(context.Background(), "BEGIN")
	if err != nil && strings.Contains(err.Error(), "within a transaction") {
		return nil
	}
	t.rollBack()
	if err != nil {
		return fmt.Errorf("%w: %w", errTransactionLost, err)
	}
	return errTransactionLost
}

// All savepoints can share a name, because both databases take it to mean the latest one.
const (
	setSavepoint      = "SAVEPOINT fsmgen"
	releaseSavepoint  = "RELEASE SAVEPOINT fsmgen"
	rollBackSavepoint = "ROLLBACK TO SAVEPOINT fsmgen"
)

// withSavepoint runs work so that an error or a panic undoes it, and leaves the transaction usable.
func (t *transaction) withSavepoint(work func() error) (err error) {
	if err := t.exec(setSavepoint); err != nil {
		return err
	}
	released := false
	defer func() {
		if released {
			return
		}
		if undoErr := t.undo(); undoErr != nil {
			err = errors.Join(err, undoErr)
			cause := err
			t.lostTo.CompareAndSwap(nil, &cause)
		}
	}()
	if err := work(); err != nil {
		return err
	}
	// In PostgreSQL the release fails if a hook has ignored a failed statement.
	err = t.exec(releaseSavepoint)
	released = err == nil
	return err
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

// undo rolls back to the latest savepoint. If that fails, it rolls back the whole
// transaction, so that a caller who ignores the error cannot commit half a step.
func (t *transaction) undo() error {
	if t.ended.Load() {
		return nil
	}
	err := t.exec(rollBackSavepoint)
	if err == nil {
		err = t.exec(releaseSavepoint)
	}
	if err != nil {
		t.rollBack()
		return fmt.Errorf("the whole transaction is rolled back: %w", err)
	}
	return nil
}

// lazySavepoint records what has happened so far during withLazySavepoint.
type lazySavepoint struct {
	once  sync.Once
	isSet atomic.Bool
	// wrote is set once the store itself has changed a row.
	wrote atomic.Bool
}

// withLazySavepoint is a cheaper withSavepoint, for work that cannot panic and that is the last
// before the commit. The savepoint is set only if a hook uses the transaction, and the commit
// releases it. If work fails after a write that no savepoint covers, the whole transaction is rolled back.
func (t *transaction) withLazySavepoint(work func() error) error {
	lazy := new(lazySavepoint)
	t.lazy.Store(lazy)
	err := work()
	t.lazy.Store(nil)
	if err == nil {
		return nil
	}
	if lazy.isSet.Load() {
		return errors.Join(err, t.undo())
	}
	if lazy.wrote.Load() {
		t.rollBack()
	}
	return err
}

// beforeWrite must be called before the store changes a row.
func (t *transaction) beforeWrite() {
	lazy := t.lazy.Load()
	if lazy != nil {
		lazy.wrote.Store(true)
	}
}

// beforeHookUse must be called before a hook uses the transaction. It sets the lazy savepoint, if one is waiting.
func (t *transaction) beforeHookUse() {
	lazy := t.lazy.Load()
	if lazy == nil {
		return
	}
	lazy.once.Do(func() {
		if err := t.exec(setSavepoint); err != nil {
			t.rollBack() // This makes the hook's statements fail.
			return
		}
		lazy.isSet.Store(true)
	})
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
