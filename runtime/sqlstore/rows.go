package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"
)

// rowTable reads and writes the rows of one table.
type rowTable[K comparable] struct {
	Table
	db      *database
	queries *queries
	// clock is nil if the server's is used.
	clock clock
}

// lockedRow is a row that a transaction has locked.
type lockedRow[K comparable] struct {
	record
	key   K
	clock clock
	// dueBy is the time up to which its time-outs count as due. At first that is when the lock was taken.
	dueBy instant
}

var errOwnRow = errors.New("a hook has fired at a row that is in the middle of a step; use the machine's Raise")

// lock locks and reads a row for a step. query is one of the locks in queries.
func (t *rowTable[K]) lock(ctx context.Context, st *step, query string, key K) (lockedRow[K], error) {
	if err := ctx.Err(); err != nil {
		return lockedRow[K]{}, err
	}
	if err := st.transaction.reserve(ctx, t.queries.reserve); err != nil {
		return lockedRow[K]{}, err
	}
	row, err := t.read(ctx, st.transaction, query, key)
	if err != nil {
		return row, err
	}
	if st.parent.isStepping(rowID{t.db.pool, &t.Table, row.id.String}) {
		return row, errOwnRow
	}
	return row, nil
}

func (t *rowTable[K]) read(ctx context.Context, tr *transaction, query string, key K) (lockedRow[K], error) {
	row := lockedRow[K]{key: key, clock: t.clock}
	columns := row.columns(t.timed())
	var serverNow time.Time
	if t.timed() && t.Dialect == PostgreSQL {
		columns = append([]any{&serverNow}, columns...)
	}
	found := 0
	err := eachRow(tr.quick(ctx), tr.tx, query, []any{key}, func(rows *sql.Rows) error {
		found++
		if found > 1 {
			return fmt.Errorf("several rows have this key: make column %q unique", t.Key)
		}
		return rows.Scan(columns...)
	})
	if err == nil && found == 0 {
		err = ErrNoRow
	}
	if row.clock == nil {
		row.clock = serverClock(serverNow)
	}
	if t.timed() {
		row.dueBy = row.clock.now()
	}
	return row, err
}

// save writes a row's state, and its time-outs if the table has them.
func (t *rowTable[K]) save(ctx context.Context, tr *transaction, key K, state string, timeouts *schedule) error {
	values := []any{state, key}
	want := content{state: text(state)}
	if t.timed() {
		want.timeouts = text(timeouts.encode(state))
		values = []any{state, t.queries.deadlineValue(timeouts.deadline()), want.timeouts.String, key}
	}
	confirmed, err := t.write(ctx, tr, values, want)
	if err != nil || confirmed {
		return err
	}

	// A view's trigger can save a row without counting it, and a hook may have deleted it.
	row, err := t.read(ctx, tr, t.queries.lock, key)
	switch {
	case errors.Is(err, ErrNoRow):
		return nil
	case err != nil:
		return err
	case !row.equal(want):
		return ErrNotSaved
	case t.timed() && timeouts.misplaces(row.deadline):
		return ErrNotSaved
	}
	return nil
}

// write runs queries.save, and reports whether the database's answer shows that the row now holds want.
func (t *rowTable[K]) write(ctx context.Context, tr *transaction, values []any, want content) (confirmed bool, err error) {
	if t.Dialect == SQLite {
		updated, err := tr.update(ctx, t.queries.save, values...)
		return updated > 0, err
	}
	// A count would not do: PostgreSQL also counts a row whose trigger has put the old values back.
	var stored record
	tr.beforeWrite()
	err = eachRow(ctx, tr.tx, t.queries.save, values, func(rows *sql.Rows) error {
		return rows.Scan(stored.columns(t.timed())...)
	})
	return stored.equal(want), err
}

// saveDeadline moves only the Deadline column.
func (t *rowTable[K]) saveDeadline(ctx context.Context, tr *transaction, key K, deadline instant) error {
	_, err := tr.update(ctx, t.queries.saveDeadline, t.queries.deadlineValue(deadline), key)
	return err
}

// readClock returns the clock for a sweep to judge rows by.
func (t *rowTable[K]) readClock(ctx context.Context) (clock, error) {
	if t.clock != nil {
		return t.clock, nil
	}
	var now time.Time
	err := t.db.pool.QueryRowContext(ctx, serverTime).Scan(&now)
	return serverClock(now), err
}

// list runs a query that queries.list has made.
func (t *rowTable[K]) list(ctx context.Context, query string, args ...any) ([]listedRow[K], error) {
	var listed []listedRow[K]
	err := t.db.read(ctx, func(from querier) error {
		listed = nil
		return eachRow(ctx, from, query, args, func(rows *sql.Rows) error {
			row, err := scanListedRow[K](rows)
			listed = append(listed, row)
			return err
		})
	})
	return listed, err
}

func (t *rowTable[K]) count(ctx context.Context, query string, args ...any) (int, error) {
	var count int
	err := t.db.read(ctx, func(from querier) error {
		return eachRow(ctx, from, query, args, func(rows *sql.Rows) error { return rows.Scan(&count) })
	})
	return count, err
}

// checkKey returns an error if a listed row cannot be found by its key. Without this check,
// a sweep would take the row for one that has been deleted, and skip it without a word.
func (t *rowTable[K]) checkKey(ctx context.Context, row listedRow[K]) error {
	if row.keyErr != nil {
		return row.keyErr
	}
	if row.keyIsExact() {
		return nil
	}
	spellings := []any{row.rawKey}
	if t.Dialect == SQLite {
		spellings = append(spellings, row.id) // The driver may have parsed the text as a time.
	}
	// If the query fails, the attempt to lock the row meets the same error and deals with it.
	missed, _ := t.count(ctx, t.queries.countMissedByKey(len(spellings)), append(spellings, row.key)...)
	if missed > 0 {
		return fmt.Errorf("the key does not find its row once it is read as a %T", row.key)
	}
	return nil
}

// markUntimed records that new rows in some states have no time-outs, in one statement.
// It returns the rows that it has skipped, as it does those that are locked.
func (t *rowTable[K]) markUntimed(ctx context.Context, rows []listedRow[K], states []any) ([]listedRow[K], error) {
	// The last key is repeated up to a power of two, so that there are few statements for a driver to prepare and keep.
	keys := 1
	for keys < len(rows) {
		keys *= 2
	}
	args := make([]any, keys, keys+len(states))
	for i := range args {
		args[i] = rows[min(i, len(rows)-1)].key
	}
	args = append(args, states...)

	var marked int64
	err := t.db.transact(ctx, func(tr *transaction) error {
		err := tr.reserve(ctx, t.queries.reserve)
		if err == nil {
			marked, err = tr.update(ctx, t.queries.markNewAmong(keys, len(states)), args...)
		}
		return err
	})
	if err != nil || marked == int64(len(rows)) {
		return nil, err
	}
	if slices.ContainsFunc(rows, func(row listedRow[K]) bool { return !row.keyIsExact() }) {
		return rows, nil // A key that has missed its row would miss it in the listing too.
	}
	return t.list(ctx, t.queries.listNewAmong(keys, len(states)), args...)
}

// querier is a *sql.DB or a *sql.Tx.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func eachRow(ctx context.Context, from querier, query string, args []any, scan func(*sql.Rows) error) error {
	rows, err := from.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
