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
	// What the columns hold.
	keyText        string
	state          S
	storedTimeouts sql.NullString
}

func (s *Store[K, S, E]) load(ctx context.Context, st *step, key K) (*row[K, S, E], error) {
	r := &row[K, S, E]{store: s, step: st, key: key}
	stored, err := r.read(ctx, s.queries.lock)
	if err != nil {
		return nil, err
	}
	st.row = rowID{&s.table, key, r.keyText}
	for outer := st.parent; outer != nil; outer = outer.parent {
		if outer.db == s.db && outer.row.table != nil && *outer.row.table == s.table && outer.row.text == r.keyText {
			return nil, errors.New("a hook has fired at a row that is in the middle of a step; use the machine's Raise")
		}
	}
	if !stored.Valid {
		return nil, fmt.Errorf("%w: NULL", ErrUnknownState)
	}
	if r.state, err = s.parseState(stored.String); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnknownState, err)
	}
	if r.machine, err = s.build(r.state); err != nil {
		return nil, err
	} else if r.machine.State() != r.state {
		return nil, fmt.Errorf("the machine was built in state %v, not %v; build it with Restore", r.machine.State(), r.state)
	}
	if s.table.timed() {
		err = r.restoreTimeouts(ctx)
	}
	return r, err
}

var errSeveralRows = errors.New("several rows have this key")

func (r *row[K, S, E]) read(ctx context.Context, lock string) (state sql.NullString, err error) {
	if reserve := r.store.queries.reserve; reserve != "" && !r.step.reserved {
		if _, err := r.step.tx.ExecContext(ctx, reserve); err != nil {
			return state, err
		}
		r.step.reserved = true
	}
	rows, err := r.step.tx.QueryContext(ctx, lock, r.key)
	if err != nil {
		return state, err
	}
	defer func() { _ = rows.Close() }()
	found := 0
	for ; found < 2 && err == nil && rows.Next(); found++ {
		if r.store.table.timed() {
			err = rows.Scan(&r.keyText, &state, &r.storedTimeouts)
		} else {
			err = rows.Scan(&r.keyText, &state)
		}
	}
	switch err = errors.Join(err, rows.Err()); {
	case err == nil && found == 0:
		err = ErrNoRow
	case err == nil && found > 1:
		err = fmt.Errorf("%w: make column %q unique", errSeveralRows, r.store.table.Key)
	}
	return state, err
}

func (r *row[K, S, E]) hookContext(ctx context.Context) context.Context {
	return context.WithValue(ctx, stepKey{}, r.step)
}

func (r *row[K, S, E]) fire(ctx context.Context, ev E) error {
	r.timeouts.now = r.store.now()
	if err := errors.Join(r.machine.Fire(r.hookContext(ctx), ev), r.step.failure); err != nil {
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
