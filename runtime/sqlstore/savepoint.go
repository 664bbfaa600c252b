package sqlstore

import (
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
)

// savepoint is the name of one. It has its depth in it, because MySQL replaces a savepoint of the same name.
type savepoint string

// nextSavepoint reserves a name until done is called.
func (t *transaction) nextSavepoint() (name savepoint, done func()) {
	depth := t.savepoints.Add(1)
	return savepoint("fsmgen_" + strconv.Itoa(int(depth))), func() { t.savepoints.Add(-1) }
}

func (t *transaction) set(name savepoint) error { return t.exec("SAVEPOINT " + string(name)) }

// release fails in PostgreSQL if a hook has ignored a failed statement.
func (t *transaction) release(name savepoint) error {
	return t.exec("RELEASE SAVEPOINT " + string(name))
}

// undo rolls back to a savepoint. If that fails, it rolls back the whole
// transaction, so that a caller who ignores the error cannot commit half a step.
func (t *transaction) undo(name savepoint) error {
	t.noticeEndByHook()
	if t.ended.Load() {
		return nil
	}
	err := t.exec("ROLLBACK TO SAVEPOINT " + string(name))
	if err == nil {
		err = t.release(name)
	}
	if err != nil {
		t.rollBack()
		return fmt.Errorf("the whole transaction is rolled back: %w", err)
	}
	return nil
}

// withSavepoint runs work so that an error or a panic undoes it, and leaves the transaction usable.
func (t *transaction) withSavepoint(work func() error) (err error) {
	name, done := t.nextSavepoint()
	defer done()
	if err := t.set(name); err != nil {
		return err
	}
	released := false
	defer func() {
		if released {
			return
		}
		if undoErr := t.undo(name); undoErr != nil {
			err = errors.Join(err, undoErr)
			cause := err
			t.lostTo.CompareAndSwap(nil, &cause)
		}
	}()
	if err := work(); err != nil {
		return err
	}
	err = t.release(name)
	released = err == nil
	return err
}

// lazySavepoint is a savepoint that is set only once a hook uses the transaction.
type lazySavepoint struct {
	name savepoint
	// outer is the lazy savepoint around this one, if any.
	outer *lazySavepoint
	once  sync.Once
	isSet atomic.Bool
	// wrote is set once the store itself has changed a row.
	wrote atomic.Bool
}

// withLazySavepoint is a cheaper withSavepoint, which does not undo a panic. If work fails after
// a write of the store's own that the savepoint does not cover, the whole transaction is rolled back.
func (t *transaction) withLazySavepoint(work func() error) error { return t.runLazily(work, t.release) }

// withLastSavepoint is withLazySavepoint for the last work before the commit, which releases the savepoint.
func (t *transaction) withLastSavepoint(work func() error) error {
	return t.runLazily(work, func(savepoint) error { return nil })
}

func (t *transaction) runLazily(work func() error, release func(savepoint) error) error {
	name, done := t.nextSavepoint()
	defer done()
	lazy := &lazySavepoint{name: name, outer: t.lazy.Load()}
	t.lazy.Store(lazy)
	defer t.lazy.Store(lazy.outer)

	err := work()
	if !lazy.isSet.Load() {
		if err != nil && lazy.wrote.Load() {
			t.rollBack()
		}
		return err
	}
	if err == nil {
		err = release(name)
	}
	if err == nil {
		return nil
	}
	if undoErr := t.undo(name); undoErr != nil {
		return errors.Join(err, undoErr)
	}
	return err
}

// beforeWrite must be called before the store changes a row.
func (t *transaction) beforeWrite() {
	t.loan.recall()
	for lazy := t.lazy.Load(); lazy != nil; lazy = lazy.outer {
		lazy.wrote.Store(true)
	}
}

// beforeHookUse must be called before a hook uses the transaction. It sets the lazy savepoints that are waiting.
func (t *transaction) beforeHookUse() {
	t.loan.recall()
	t.usedByHook.Store(true)
	t.setLazy(t.lazy.Load())
}

func (t *transaction) setLazy(lazy *lazySavepoint) {
	if lazy == nil {
		return
	}
	lazy.once.Do(func() {
		t.setLazy(lazy.outer)
		if err := t.set(lazy.name); err != nil {
			t.noticeEndByHook()
			t.rollBack() // This makes the hook's statements fail.
			return
		}
		lazy.isSet.Store(true)
	})
}
