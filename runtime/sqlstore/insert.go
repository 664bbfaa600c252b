package sqlstore

// This file has the calls for new rows, and for transactions of the caller's.

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/contract"
	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// Insert adds a row and starts its machine, in one transaction. So the initial state's hooks and
// always rules run, and its time-outs and jobs start. It returns the row's key and its state after all that.
//
// insert must add the row through [Tx], in the state that it is given, and return the key. If the row
// may exist already, let that statement fail. Insert joins the transaction of ctx as [Store.Fire] does.
func (s *Store[K, S, E]) Insert(ctx context.Context, insert func(ctx context.Context, initial S) (K, error)) (K, S, error) {
	var key, noKey K
	var state, noState S
	keyText := "(new)"
	initial := any(noState).(contract.InitialStater[S]).InitialState()
	err := hookScope(ctx, s.table.db).runAlone(ctx, func(st *step) error {
		if err := st.transaction.takeWriteLock(ctx, s.table.queries.writeLock); err != nil {
			return err
		}
		st.clock = s.table.localClock()
		// A step runs hooks once, so insert gets an inner one. It needs no savepoint, since its failure ends the outer step.
		err := st.nest(withoutSavepoint, func(inner *step) error {
			return inner.runHooks(ctx, func(ctx context.Context) (err error) {
				key, err = insert(ctx, initial)
				return err
			})
		})
		if err != nil {
			return err
		}
		keyText = fmt.Sprint(key)
		state, err = s.startRow(ctx, st, key, initial)
		return err
	})
	if err != nil {
		return noKey, noState, s.table.rowError(keyText, err)
	}
	return key, state, nil
}

func withoutSavepoint(work func() error) error { return work() }

func (s *Store[K, S, E]) startRow(ctx context.Context, st *step, key K, initial S) (state S, err error) {
	stored, err := s.locker(ctx, key)(st)
	if err != nil {
		return state, err
	}
	r, err := s.build(st, stored)
	if err != nil {
		return state, err
	}
	if r.storedState != initial {
		return state, fmt.Errorf("%w: its state is %v, not %v", ErrRowExists, r.storedState, initial)
	}
	if stored.timeouts.String != "" || stored.memory.String != "" {
		return state, ErrRowExists
	}
	if err := r.start(ctx); err != nil {
		return state, err
	}
	return r.machine.State(), r.save(ctx)
}

// StartTimeouts starts the time-outs and jobs of a row that tx has inserted, or whose state tx has set.
// Without this call, they start at a later sweep or event. Unlike [Store.Insert], it enters no state.
// With a ctx from [Store.Join] or a hook, tx may be nil.
func (s *Store[K, S, E]) StartTimeouts(ctx context.Context, tx *sql.Tx, key K) error {
	scope := hookScope(ctx, s.table.db)
	if tx != nil {
		scope = callersScope(ctx, s.table.db, stdTx{tx})
	}
	err := scope.runAlone(ctx, func(st *step) error {
		stored, err := s.locker(ctx, key)(st)
		if err != nil {
			return err
		}
		r, err := s.restore(st, stored)
		if err != nil || r.timeouts == nil {
			return err
		}
		if err := r.startAllTimeouts(ctx); err != nil {
			return err
		}
		return r.save(ctx)
	})
	return s.table.rowError(key, err)
}

// Join returns a context under which calls run in the caller's transaction, as [Store.FireIn] does.
// That goes for every Store on the same pool, and for all the methods that lock one row.
//
// Once tx has committed, call afterCommit. It runs what hooks have passed to [AfterCommit], and wakes the workers for any new jobs.
func (s *Store[K, S, E]) Join(ctx context.Context, tx *sql.Tx) (joined context.Context, afterCommit func(context.Context)) {
	return s.JoinDriver(ctx, stdTx{tx})
}

// JoinDriver is [Store.Join] for a package that implements a driver.
func (s *Store[K, S, E]) JoinDriver(ctx context.Context, tx driver.Tx) (joined context.Context, afterCommit func(context.Context)) {
	scope := callersScope(ctx, s.table.db, tx)
	if scope.host != nil {
		return ctx, func(context.Context) {} // The context is in that transaction already, and its owner runs the queued work.
	}
	st := scope.joined
	st.clock = s.table.localClock()
	return context.WithValue(ctx, stepKey{}, st), func(ctx context.Context) {
		st.over.Store(true)
		st.runQueued(ctx)
	}
}
