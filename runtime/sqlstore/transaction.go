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

// transaction is one of the store's own, or a caller's.
type transaction struct {
	db *database
	tx *sql.Tx
	// lifetime ends when one of the store's own is given up. For a caller's it never does,
	// since a statement that is cancelled midway can cost the whole transaction.
	lifetime context.Context
	owned    bool
	// reserved says that it has SQLite's write lock.
	reserved bool
	// ended says that it has been rolled back, or is about to be.
	ended atomic.Bool
	// abandoned says that the rollback is going on in the background.
	abandoned atomic.Bool
	// trial is set while try runs.
	trial atomic.Pointer[trial]
	// afterEnd holds the calls that must wait until an owned transaction is committed or rolled back.
	afterEnd deferredCalls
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

func callersTransaction(db *database, tx *sql.Tx) *transaction {
	return &transaction{db: db, tx: tx, lifetime: context.Background()}
}

func (t *transaction) exec(statement string) error {
	_, err := t.tx.ExecContext(t.quick(t.lifetime), statement)
	return err
}

// quick returns the context for a statement that does little work. In SQLite such a statement has
// nothing to wait for, and drivers would start a goroutine to watch its context.
func (t *transaction) quick(ctx context.Context) context.Context {
	if t.db.dialect == SQLite {
		return context.Background()
	}
	return ctx
}

// update returns how many rows the statement has affected.
func (t *transaction) update(ctx context.Context, statement string, args ...any) (int64, error) {
	t.beforeWrite()
	result, err := t.tx.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// reserve waits for SQLite's write lock. For PostgreSQL the statement is empty.
func (t *transaction) reserve(ctx context.Context, statement string) error {
	if statement == "" || t.reserved {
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
	t.reserved = true
	return nil
}

func (t *transaction) rollBack() {
	t.ended.Store(true)
	if !t.abandoned.Load() {
		_ = t.tx.Rollback() // The error to tell is the one that led to this.
	}
}

// abandon rolls back while a hook still runs. A rollback waits for any statement that the hook is in the middle of,
// so the store's own goes on in the background. A caller's must be over before the caller can commit.
func (t *transaction) abandon() {
	if t.owned {
		t.abandoned.Store(true)
		go func() { _ = t.tx.Rollback() }()
	}
	t.rollBack()
}

var errTransactionLost = errors.New("the transaction was rolled back in the middle of the step")

// checkOpen finds out whether SQLite has rolled back by itself, as it does when a write is interrupted or a trigger
// says RAISE(ROLLBACK). It would then commit each later statement at once. PostgreSQL refuses such statements.
func (t *transaction) checkOpen() error {
	if t.db.dialect != SQLite {
		return nil
	}
	if t.ended.Load() {
		return errTransactionLost
	}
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
