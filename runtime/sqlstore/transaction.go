package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
)

// step is a transaction, or a savepoint in one, and what hooks have asked of it.
type step struct {
	db     *sql.DB
	tx     *sql.Tx
	parent *step
	// row is the one whose machine it steps, once that is locked.
	row rowID
	// reserved says that the transaction has SQLite's write lock.
	reserved bool
	// lent says that a hook has asked for tx.
	lent    bool
	queued  []func(context.Context)
	failure error
	over    atomic.Bool
}

type rowID struct {
	table *Table
	key   any
	// text is the key as the database spells it, since several values can find one row.
	text string
}

// transactor runs work so that all of it takes effect or none.
type transactor func(ctx context.Context, work func(*step) error) error

func (s *Store[K, S, E]) joinOrBegin(ctx context.Context) transactor {
	for outer := runningStep(ctx); outer != nil; outer = outer.parent {
		if outer.db == s.db {
			return outer.nest
		}
	}
	return s.begin
}

func (s *Store[K, S, E]) begin(ctx context.Context, work func(*step) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	st := &step{db: s.db, tx: tx, parent: runningStep(ctx)}
	defer func() {
		st.over.Store(true)
		_ = tx.Rollback() // After a commit it does nothing, and after an error that is the one to tell.
	}()
	if err := work(st); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("%w: %w", ErrCommit, err)
	}
	st.over.Store(true)
	st.runQueued(ctx)
	return nil
}

// nest runs work under a savepoint. Both databases take a repeated name to mean the latest.
func (st *step) nest(ctx context.Context, work func(*step) error) (err error) {
	// A statement that is cancelled midway can cost the whole transaction, which is the caller's.
	lasting := context.WithoutCancel(ctx)
	if _, err := st.tx.ExecContext(lasting, "SAVEPOINT fsmgen"); err != nil {
		return err
	}
	inner, done := &step{db: st.db, tx: st.tx, parent: st, reserved: st.reserved}, false
	defer func() {
		if inner.over.Store(true); done {
			st.queued = append(st.queued, inner.queued...)
			return
		}
		_, undoErr := st.tx.ExecContext(lasting, "ROLLBACK TO SAVEPOINT fsmgen")
		if undoErr == nil {
			_, undoErr = st.tx.ExecContext(lasting, release)
		}
		if undoErr != nil {
			// Half a step must not be committed by a caller who goes on.
			_ = st.tx.Rollback()
			err = errors.Join(err, fmt.Errorf("the whole transaction is rolled back: %w", undoErr))
		}
	}()
	if err = work(inner); err == nil {
		// In PostgreSQL this fails if a hook has kept quiet about a failed statement.
		_, err = st.tx.ExecContext(lasting, release)
	}
	done = err == nil
	return err
}

const release = "RELEASE SAVEPOINT fsmgen"

// runQueued runs each even if one before it panics. The step has happened, so the end of ctx does not stop them.
func (st *step) runQueued(ctx context.Context) {
	queued := st.queued
	if st.queued = nil; queued != nil {
		ctx = context.WithoutCancel(ctx)
	}
	for i := len(queued) - 1; i >= 0; i-- {
		defer queued[i](ctx)
	}
}
