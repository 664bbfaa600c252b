package sqlstore

// This file finds out whether a transaction has ended in the middle of its step.

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

var (
	errTransactionLost = errors.New("the transaction was rolled back in the middle of the step")
	errEndedElsewhere  = errors.New("the transaction has ended before its step; in MySQL, a deadlock rolls it back, and a statement such as CREATE or TRUNCATE commits it")
)

// checkOpen returns an error if the database has rolled the transaction back by itself. SQLite does that
// when a write is interrupted or a trigger says RAISE(ROLLBACK), and MySQL after a deadlock. Both would then
// commit each later statement on its own. PostgreSQL needs no check, because it refuses those statements.
func (t *transaction) checkOpen() error {
	if !t.db.dialect.rollsBackSilently() {
		return nil
	}
	if t.ended.Load() {
		return t.lostError(nil)
	}
	open, err := t.probe()
	if open {
		t.hookFailure.Store(nil)
		return nil
	}
	t.rollBack()
	if t.db.dialect == MySQL && err == nil && t.hookFailure.Load() == nil {
		return errEndedElsewhere
	}
	return t.lostError(err)
}

// noticeEndByHook sets endedByHook if a hook has called Commit or Rollback on a transaction that has no guard.
// PostgreSQL's has none, because a guardedTx cannot run the statements that were prepared on the pool.
func (t *transaction) noticeEndByHook() {
	tx := t.unguarded.Load()
	if tx == nil || t.ended.Load() {
		return
	}
	// Stmt sends nothing for a statement of no database. It fails with ErrTxDone if the transaction has ended, and otherwise with another error.
	err := tx.Stmt(new(sql.Stmt)).Close()
	if errors.Is(err, sql.ErrTxDone) && t.lifetime.Err() == nil {
		t.endedByHook.Store(true)
		t.rollBack()
	}
}

// checkOpenForHook is checkOpen before one of a hook's statements. MySQL rolls
// back only when a statement fails, so until one has, this saves the round trip.
func (t *transaction) checkOpenForHook() error {
	if t.db.dialect == MySQL && t.hookFailure.Load() == nil && !t.ended.Load() {
		return nil
	}
	return t.checkOpen()
}

// noteHookResult must be given the error, if any, of each of a hook's statements. It returns err.
func (t *transaction) noteHookResult(err error) error {
	if err != nil {
		t.hookFailure.Store(&err)
	}
	return err
}

// lostError names the likely cause of a rollback, so that a deadlock is known as one even if the hook has dropped its error.
func (t *transaction) lostError(probeErr error) error {
	cause := probeErr
	if failure := t.hookFailure.Load(); failure != nil {
		cause = *failure
	}
	if cause == nil {
		return errTransactionLost
	}
	return fmt.Errorf("%w: %s", errTransactionLost, cause.Error())
}

// probe asks the database whether the transaction is open.
func (t *transaction) probe() (open bool, err error) {
	if t.db.dialect == MySQL {
		// This fails with error 1568 only if a transaction is open. Otherwise the rollback that follows undoes it.
		err = t.exec("SET TRANSACTION READ WRITE")
		return err != nil && strings.Contains(err.Error(), "Error 1568"), err
	}
	// BEGIN fails in this way only if a transaction is open.
	err = t.exec("BEGIN")
	return err != nil && strings.Contains(err.Error(), "within a transaction"), err
}
