package sqlstore

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// Both databases take a repeated name to mean the latest savepoint.
const (
	setSavepoint      = "SAVEPOINT fsmgen"
	releaseSavepoint  = "RELEASE SAVEPOINT fsmgen"
	rollBackSavepoint = "ROLLBACK TO SAVEPOINT fsmgen"
)

// savepoint runs work so that an error or a panic undoes it, and leaves the transaction usable.
func (t *transaction) savepoint(work func() error) (err error) {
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

// undo goes back to the latest savepoint. If it cannot, it rolls all back, so that a caller who goes on cannot commit half a step.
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

// trial is what try knows of its work so far.
type trial struct {
	once                sync.Once
	hasSavepoint, wrote atomic.Bool
}

// try is savepoint for work that does not panic, and that the commit follows. It saves two statements:
// the savepoint is set only if a hook uses the transaction, and the commit releases it.
// If work fails after a write that no savepoint covers, all is rolled back.
func (t *transaction) try(work func() error) error {
	current := new(trial)
	t.trial.Store(current)
	err := work()
	t.trial.Store(nil)
	switch {
	case err == nil:
	case current.hasSavepoint.Load():
		return errors.Join(err, t.undo())
	case current.wrote.Load():
		t.rollBack()
	}
	return err
}

// beforeWrite must be called before the store changes a row.
func (t *transaction) beforeWrite() {
	if current := t.trial.Load(); current != nil {
		current.wrote.Store(true)
	}
}

// beforeHookUse must be called before a hook reaches the transaction.
func (t *transaction) beforeHookUse() {
	current := t.trial.Load()
	if current == nil {
		return
	}
	current.once.Do(func() {
		if err := t.exec(setSavepoint); err != nil {
			t.rollBack() // So the hook's statements fail.
			return
		}
		current.hasSavepoint.Store(true)
	})
}
