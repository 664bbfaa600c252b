package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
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
}

func callersTransaction(db *database, tx *sql.Tx) *transaction {
	return &transaction{db: db, tx: tx, lifetime: context.Background()}
}

func (t *transaction) exec(statement string) error {
	_, err := t.tx.ExecContext(t.lifetime, statement)
	return err
}

// update returns how many rows the statement has affected.
func (t *transaction) update(ctx context.Context, statement string, args ...any) (int64, error) {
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
	switch {
	case t.owned:
	case t.db.waitsByItself(t):
		limit = 0
	default:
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
	if !t.ended.Swap(true) {
		_ = t.tx.Rollback() // The error to tell is the one that led to this.
	}
}

// abandon rolls back without waiting, since a hook that still runs may be in the middle of a statement.
func (t *transaction) abandon() {
	if !t.ended.Swap(true) {
		go func() { _ = t.tx.Rollback() }()
	}
}

var errTransactionLost = errors.New("a statement has ended the transaction")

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

// savepoint runs work so that an error or a panic undoes it, and leaves the transaction usable.
// Both databases take a repeated name to mean the latest savepoint.
func (t *transaction) savepoint(work func() error) (err error) {
	if err := t.exec("SAVEPOINT fsmgen"); err != nil {
		return err
	}
	released := false
	defer func() {
		if released {
			return
		}
		if undoErr := t.undo(); undoErr != nil {
			err = errors.Join(err, undoErr)
		}
	}()
	if err := work(); err != nil {
		return err
	}
	// In PostgreSQL this fails if a hook has kept quiet about a failed statement.
	err = t.exec(releaseSavepoint)
	released = err == nil
	return err
}

const releaseSavepoint = "RELEASE SAVEPOINT fsmgen"

// undo goes back to the latest savepoint. If it cannot, it rolls all back, so that a caller who goes on cannot commit half a step.
func (t *transaction) undo() error {
	if t.ended.Load() {
		return nil
	}
	err := t.exec("ROLLBACK TO SAVEPOINT fsmgen")
	if err == nil {
		err = t.exec(releaseSavepoint)
	}
	if err != nil {
		t.rollBack()
		return fmt.Errorf("the whole transaction is rolled back: %w", err)
	}
	return nil
}
