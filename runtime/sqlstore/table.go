package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Dialect is a kind of database.
type Dialect uint8

// These are the supported dialects.
const (
	PostgreSQL Dialect = iota + 1
	SQLite
)

// Table says where states are kept. The store quotes each name, so spell it exactly as the database does.
type Table struct {
	Dialect Dialect
	// Schema and Name identify the table. Schema is optional.
	Schema, Name string
	// Key names a unique column, and State a text column.
	Key, State string
	// Deadline and Timeouts name two nullable columns, which only a machine with time-outs needs.
	// Deadline holds the time at which a sweep must next look at the row. It is a timestamptz in
	// PostgreSQL, and an INTEGER of Unix milliseconds in SQLite. Timeouts is text that only the store writes.
	Deadline, Timeouts string
}

// timed reports whether the table has the columns for time-outs.
func (t Table) timed() bool { return t.Deadline != "" }

func (t Table) check() error {
	columns := []string{t.Key, t.State, t.Deadline, t.Timeouts}
	columns = slices.DeleteFunc(columns, func(name string) bool { return name == "" })
	distinct := slices.Compact(slices.Sorted(slices.Values(columns)))
	switch {
	case t.Dialect != PostgreSQL && t.Dialect != SQLite:
		return errors.New("its Dialect must be PostgreSQL or SQLite")
	case t.Name == "" || t.Key == "" || t.State == "":
		return errors.New("it needs a Name, a Key and a State")
	case t.timed() != (t.Timeouts != ""):
		return errors.New("it needs both Deadline and Timeouts, or neither")
	case len(distinct) < len(columns):
		return errors.New("one column is given two jobs")
	case strings.Contains(strings.Join(columns, "")+t.Schema+t.Name, "\x00"):
		return errors.New("a name holds a NUL")
	}
	return nil
}

// content is the columns that decide what a row's machine does next.
type content struct{ state, timeouts sql.NullString }

// equal compares the time-outs by their meaning, and not by their spelling.
func (c content) equal(other content) bool {
	if c.state != other.state || c.timeouts.Valid != other.timeouts.Valid {
		return false
	}
	return c.timeouts == other.timeouts || sameTimeouts(c.timeouts.String, other.timeouts.String)
}

func notNull(s string) sql.NullString { return sql.NullString{String: s, Valid: true} }

// record is the columns that the store reads from a row.
type record struct {
	// id is the key as the database spells it. Rows are compared by id, since several Go values can find the same row.
	id sql.NullString
	content
	deadline instant
}

// isNew reports whether no store has saved the row yet.
func (r record) isNew() bool { return !r.timeouts.Valid && r.deadline == never }

// columns returns the destinations for scanning the columns in queries.record.
func (r *record) columns(timed bool) []any {
	if timed {
		return []any{&r.id, &r.state, &r.timeouts, &r.deadline}
	}
	return []any{&r.id, &r.state}
}

// rowTable reads and writes the rows of one table.
type rowTable[K comparable] struct {
	Table
	db      *database
	queries *queries
	// clock is nil if the database server's clock is used.
	clock clock
}

// lockedRow is a row that a transaction has locked.
type lockedRow[K comparable] struct {
	record
	key   K
	clock clock
	// dueBy is the time up to which the row's time-outs count as due. At first it is the time when the lock was taken.
	dueBy instant
}

var errOwnRow = errors.New("a hook has fired at a row that is in the middle of a step; use the machine's Raise")

// lock locks and reads a row for a step. query is one of the locking queries in t.queries.
func (t *rowTable[K]) lock(ctx context.Context, st *step, query string, key K) (lockedRow[K], error) {
	if err := ctx.Err(); err != nil {
		return lockedRow[K]{}, err
	}
	if err := st.transaction.takeWriteLock(ctx, t.queries.writeLock); err != nil {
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

// read runs a locking query, which must find exactly one row.
func (t *rowTable[K]) read(ctx context.Context, tr *transaction, query string, key K) (lockedRow[K], error) {
	row := lockedRow[K]{key: key, clock: t.clock}
	columns := row.columns(t.timed())
	var serverNow time.Time
	if t.timed() && t.Dialect == PostgreSQL {
		columns = append([]any{&serverNow}, columns...)
	}
	found := 0
	err := eachRow(tr.shortContext(ctx), tr.tx, query, []any{key}, func(rows *sql.Rows) error {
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

// save writes a row's state, and its time-outs if the table has columns for them.
// It returns ErrNotSaved if the database has not stored those values.
func (t *rowTable[K]) save(ctx context.Context, tr *transaction, key K, state string, timeouts *schedule) error {
	values := []any{state, key}
	want := content{state: notNull(state)}
	if t.timed() {
		want.timeouts = notNull(timeouts.encode(state))
		values = []any{state, t.queries.deadlineValue(timeouts.deadline()), want.timeouts.String, key}
	}
	confirmed, err := t.write(ctx, tr, values, want)
	if err != nil || confirmed {
		return err
	}

	// Read the row again, since a view's trigger can save a row without counting it, and a hook may have deleted the row.
	row, err := t.read(ctx, tr, t.queries.lock, key)
	switch {
	case errors.Is(err, ErrNoRow):
		return nil
	case err != nil:
		return err
	case !row.equal(want):
		return ErrNotSaved
	case t.timed() && timeouts.isWrongDeadline(row.deadline):
		return ErrNotSaved
	}
	return nil
}

// write runs queries.save, and reports whether the database's answer shows that the row holds want.
func (t *rowTable[K]) write(ctx context.Context, tr *transaction, values []any, want content) (confirmed bool, err error) {
	if t.Dialect == SQLite {
		updated, err := tr.update(ctx, t.queries.save, values...)
		return updated > 0, err
	}
	// A count of rows is not enough in PostgreSQL, which also counts a row whose trigger has put the old values back.
	var stored content
	columns := []any{&stored.state}
	if t.timed() {
		columns = append(columns, &stored.timeouts)
	}
	tr.beforeWrite()
	err = eachRow(ctx, tr.tx, t.queries.save, values, func(rows *sql.Rows) error { return rows.Scan(columns...) })
	return stored.equal(want), err
}

// saveDeadline writes only the Deadline column.
func (t *rowTable[K]) saveDeadline(ctx context.Context, tr *transaction, key K, deadline instant) error {
	_, err := tr.update(ctx, t.queries.saveDeadline, t.queries.deadlineValue(deadline), key)
	return err
}

// readClock returns the clock by which a sweep decides which rows are due.
func (t *rowTable[K]) readClock(ctx context.Context) (clock, error) {
	if t.clock != nil {
		return t.clock, nil
	}
	var now time.Time
	err := t.db.pool.QueryRowContext(ctx, serverTime).Scan(&now)
	return serverClock(now), err
}

// listedRow is a row that a sweep has read without locking it.
type listedRow[K comparable] struct {
	record
	key K
	// rawKey is the key as the driver returned it.
	rawKey driver.Value
	// keyErr is set if rawKey cannot be converted to a K.
	keyErr error
}

// list runs a query that was made by queries.list.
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

// scanListedRow records a bad key in the row instead of returning an error, so that the rest of the listing is still read.
func scanListedRow[K comparable](rows *sql.Rows) (listedRow[K], error) {
	var row listedRow[K]
	columns := append([]any{(*any)(&row.rawKey)}, row.columns(true)...)
	if err := rows.Scan(columns...); err != nil {
		return row, err
	}
	if row.rawKey == nil {
		row.keyErr = errors.New("the key is NULL")
		return row, nil
	}
	var key sql.Null[K]
	if err := key.Scan(row.rawKey); err != nil {
		row.keyErr = fmt.Errorf("the key is no %T: %w", row.key, err)
		return row, nil
	}
	row.key = key.V
	// A char(n) column pads the key with spaces. The id has no padding, so use that.
	value := reflect.ValueOf(&row.key).Elem()
	if value.Kind() == reflect.String && strings.TrimRight(value.String(), " ") == row.id.String {
		value.SetString(row.id.String)
	}
	return row, nil
}

// keyIsExact reports whether the key converts back to the value that the driver returned, and
// so is sure to find the row. A time never counts, since SQLite may hold it as text in any layout.
func (r listedRow[K]) keyIsExact() bool {
	if _, ok := r.rawKey.(time.Time); ok {
		return false
	}
	value, err := driver.DefaultParameterConverter.ConvertValue(r.key)
	return err == nil && reflect.DeepEqual(value, r.rawKey)
}

// name returns the row's key as text, for an error.
func (r listedRow[K]) name() string {
	switch {
	case r.keyErr == nil && r.keyIsExact():
		return fmt.Sprint(r.key)
	case r.id.Valid:
		return r.id.String
	}
	return "NULL"
}

// checkKey returns an error if a listed row cannot be found by its key.
// Without this check, a sweep would take the row to be deleted, and skip it silently.
func (t *rowTable[K]) checkKey(ctx context.Context, row listedRow[K]) error {
	if row.keyErr != nil {
		return row.keyErr
	}
	if row.keyIsExact() {
		return nil
	}
	spellings := []any{row.rawKey}
	if t.Dialect == SQLite {
		spellings = append(spellings, row.id) // The driver may have parsed the stored text as a time.
	}
	// If this query fails, the attempt to lock the row meets the same error and deals with it.
	missed, _ := t.count(ctx, t.queries.countMissedByKey(len(spellings)), append(spellings, row.key)...)
	if missed > 0 {
		return fmt.Errorf("the key does not find its row once it is converted to %T", row.key)
	}
	return nil
}

// count runs a query whose result is one number.
func (t *rowTable[K]) count(ctx context.Context, query string, args ...any) (int, error) {
	var count int
	err := t.db.read(ctx, func(from querier) error {
		return eachRow(ctx, from, query, args, func(rows *sql.Rows) error { return rows.Scan(&count) })
	})
	return count, err
}

// markUntimed records in one statement that new rows have no time-outs, provided that they are
// still in one of the given states. It returns the rows that it may have missed, such as locked ones.
func (t *rowTable[K]) markUntimed(ctx context.Context, rows []listedRow[K], states []any) ([]listedRow[K], error) {
	// Repeat the last key up to a power of two, so that the driver has few distinct statements to prepare and cache.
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
		err := tr.takeWriteLock(ctx, t.queries.writeLock)
		if err != nil {
			return err
		}
		marked, err = tr.update(ctx, t.queries.markNewAmong(keys, len(states)), args...)
		return err
	})
	if err != nil || marked == int64(len(rows)) {
		return nil, err
	}
	if slices.ContainsFunc(rows, func(row listedRow[K]) bool { return !row.keyIsExact() }) {
		return rows, nil // A key that missed its row in the update would miss it in the query below too.
	}
	return t.list(ctx, t.queries.listNewAmong(keys, len(states)), args...)
}
