package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// row is a locked row and its machine.
type row[K comparable, S Name, E interface{ String() string }] struct {
	store    *Store[K, S, E]
	step     *step
	key      K
	machine  Machine[S, E]
	timeouts timeouts[E]
	// state is the one that it was read in.
	state S
}

// columns is what a row holds.
type columns struct {
	keyText         string
	state, timeouts sql.NullString
}

func (s *Store[K, S, E]) load(ctx context.Context, st *step, key K) (*row[K, S, E], error) {
	stored, err := s.read(ctx, st, key, s.queries.lock)
	if err != nil {
		return nil, err
	}
	return s.restore(ctx, st, key, stored)
}

func (s *Store[K, S, E]) restore(ctx context.Context, st *step, key K, stored columns) (r *row[K, S, E], err error) {
	r = &row[K, S, E]{store: s, step: st, key: key}
	st.row = rowID{&s.table, key, stored.keyText}
	for outer := st.parent; outer != nil; outer = outer.parent {
		if outer.db == s.db && outer.row.table != nil && *outer.row.table == s.table && outer.row.text == stored.keyText {
			return nil, errors.New("a hook has fired at a row that is in the middle of a step; use the machine's Raise")
		}
	}
	if !stored.state.Valid {
		return nil, fmt.Errorf("%w: NULL", ErrUnknownState)
	}
	if r.state, err = s.parseState(stored.state.String); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnknownState, err)
	}
	if r.machine, err = s.build(r.state); err != nil {
		return nil, err
	} else if r.machine.State() != r.state {
		return nil, fmt.Errorf("the machine was built in state %v, not %v; build it with Restore", r.machine.State(), r.state)
	}
	if s.table.timed() {
		err = r.restoreTimeouts(ctx, stored.timeouts)
	}
	return r, err
}

var errSeveralRows = errors.New("several rows have this key")

func (s *Store[K, S, E]) read(ctx context.Context, st *step, key K, lock string) (stored columns, err error) {
	if reserve := s.queries.reserve; reserve != "" && !st.reserved {
		if _, err := st.tx.ExecContext(ctx, reserve); err != nil {
			return stored, err
		}
		st.reserved = true
	}
	rows, err := st.tx.QueryContext(ctx, lock, key)
	if err != nil {
		return stored, err
	}
	defer func() { _ = rows.Close() }()
	found := 0
	for ; found < 2 && err == nil && rows.Next(); found++ {
		if s.table.timed() {
			err = rows.Scan(&stored.keyText, &stored.state, &stored.timeouts)
		} else {
			err = rows.Scan(&stored.keyText, &stored.state)
		}
	}
	switch err = errors.Join(err, rows.Err()); {
	case err == nil && found == 0:
		err = ErrNoRow
	case err == nil && found > 1:
		err = fmt.Errorf("%w: make column %q unique", errSeveralRows, s.table.Key)
	}
	return stored, err
}

func (r *row[K, S, E]) hookContext(ctx context.Context) context.Context {
	return context.WithValue(ctx, stepKey{}, r.step)
}

func (r *row[K, S, E]) fire(ctx context.Context, ev E) error {
	r.timeouts.now = r.store.now()
	if err := errors.Join(undone(r.machine.Fire(r.hookContext(ctx), ev)), r.step.failure); err != nil {
		return err
	}
	if st := r.step; r.store.table.Dialect == SQLite && (st.lent || st.parent != nil) {
		// SQLite rolls all back when a write is interrupted, and would then commit the save by itself. BEGIN works only then.
		if _, err := st.tx.ExecContext(ctx, "BEGIN"); err == nil {
			return errors.New("a statement of a hook has ended the transaction")
		}
	}
	return r.save(ctx)
}

// save writes nothing if nothing has changed.
func (r *row[K, S, E]) save(ctx context.Context) error {
	s, state := r.store, r.machine.State()
	var err error
	if s.table.timed() && (state != r.state || r.timeouts.changed) {
		_, err = r.step.tx.ExecContext(ctx, s.queries.save, state.String(), s.table.deadlineValue(r.timeouts.next()), r.timeouts.encode(state.String()), r.key)
	} else if state != r.state {
		_, err = r.step.tx.ExecContext(ctx, s.queries.save, state.String(), r.key)
	}
	return err
}
