package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// rowTable reads and writes the rows of the user's table.
type rowTable[K comparable] struct {
	Table
	db      *database
	queries *queries
	keys    keyCodec[K]
	// clock is nil if the database server's clock is used.
	clock clock
}

// scan reads the columns of queries.record, after any others that come first.
func (t *rowTable[K]) scan(row driver.Row, first ...any) (record, rawKey, error) {
	var r record
	key := make(rawKey, t.keys.columns)
	targets := append(make([]any, 0, len(first)+2*len(key)+4), first...)
	targets = append(targets, key.valueTargets()...)
	for i := range key {
		targets = append(targets, &key[i].text)
	}
	targets = r.appendTargets(targets, &t.Table)
	if t.timed() {
		targets = append(targets, &r.deadline)
	}
	err := row.Scan(targets...)
	r.id = key.id()
	return r, key, err
}

// lockedRow is a row that a transaction has locked.
type lockedRow[K comparable] struct {
	record
	// key is the key by which the row was found. ownKey is the one that the row holds, which may
	// differ in case or padding. The side tables use ownKey, and it is only set if there are any.
	key, ownKey K
	clock       clock
	// dueBy is the time up to which the row's time-outs count as due. At first it is the time when the lock was taken.
	dueBy instant
	// isHeld is set if a step that has left a batch is about to lock the row again.
	isHeld bool
}

var errOwnRow = errors.New("a hook has fired at a row that is in the middle of a step; use the machine's Raise")

// lock locks and reads a row for a step. query is one of the locking queries in t.queries.
// The statements in then run once the row is locked, in the same round trip if the driver can do that.
func (t *rowTable[K]) lock(ctx context.Context, st *step, query string, key K, then ...driver.Statement) (lockedRow[K], error) {
	if err := ctx.Err(); err != nil {
		return lockedRow[K]{}, err
	}
	if err := st.transaction.takeWriteLock(ctx, t.queries.writeLock); err != nil {
		return lockedRow[K]{}, err
	}
	row, err := t.read(ctx, st.transaction, query, key, then...)
	if err != nil {
		return row, err
	}
	if st.parent.isStepping(t.rowID(row.record)) {
		return row, errOwnRow
	}
	if row.isHeld {
		return row, errHeld
	}
	return row, nil
}

// lockForCaller is lock for a key that may have come from outside the program.
func (t *rowTable[K]) lockForCaller(ctx context.Context, st *step, key K, then ...driver.Statement) (lockedRow[K], error) {
	row, err := t.lock(ctx, st, t.queries.lock, key, then...)
	// PostgreSQL refuses text that is not UTF-8, or that does not spell a value of the column's type.
	if err != nil && hasSQLState(err, "22021", "22P02") {
		return row, fmt.Errorf("%w: %w", ErrNoRow, err)
	}
	return row, err
}

func (t *rowTable[K]) rowID(r record) rowID {
	return rowID{pool: t.db.pool, table: t.queries.table, column: t.State, id: r.id.String}
}

// read runs a locking query, which must find exactly one row.
func (t *rowTable[K]) read(ctx context.Context, tr *transaction, query string, key K, then ...driver.Statement) (lockedRow[K], error) {
	row := lockedRow[K]{key: key}
	var reading serverReading
	var first []any
	if t.queries.lockReadsClock {
		first = []any{&reading}
	}
	var raw rawKey
	statements := []driver.Statement{{SQL: query, Args: t.keys.args(key), Scan: func(result driver.Row) (err error) {
		if raw != nil {
			return t.notUnique()
		}
		row.record, raw, err = t.scan(result, first...)
		return err
	}}}
	if t.Dialect == MySQL && t.clock == nil && (t.timed() || t.hasSideTables()) {
		// A statement sees the time at which it began, so it takes another to learn the time after the wait for the lock.
		statements = append(statements, scanInto(t.Dialect.serverTime(), nil, &reading))
	}
	if err := tr.tx.Run(tr.shortContext(ctx), append(statements, then...)...); err != nil {
		return row, err
	}
	if raw == nil || t.Dialect == MySQL && t.keys.isMisread(key, raw) {
		return row, ErrNoRow
	}

	row.clock = t.localClock()
	if t.clock == nil && !reading.IsZero() {
		row.clock = serverClock(reading.Time)
	}
	if t.timed() || row.memory.Valid {
		row.dueBy = row.clock.now()
		row.isHeld = isHeld(row.timeouts.String, reading.Time)
	}
	if !t.hasSideTables() {
		return row, nil
	}
	var err error
	row.ownKey, err = t.keys.decode(raw)
	return row, err
}

func (t *rowTable[K]) notUnique() error {
	return fmt.Errorf("several rows have this key: make column %q unique", strings.Join(t.keyColumns(), ", "))
}

// scanInto returns a query whose result is one row, or none.
func scanInto(query string, args []any, targets ...any) driver.Statement {
	return driver.Statement{SQL: query, Args: args, Scan: func(row driver.Row) error { return row.Scan(targets...) }}
}

// readClock returns the clock by which rows and jobs are due.
func (t *rowTable[K]) readClock(ctx context.Context) (clock, error) {
	if t.clock != nil {
		return t.clock, nil
	}
	var reading serverReading
	err := t.db.pool.Run(ctx, scanInto(t.Dialect.serverTime(), nil, &reading))
	return serverClock(reading.Time), err
}

// localClock stands in for the server's clock where that has not been read.
func (t *rowTable[K]) localClock() clock {
	if t.clock != nil {
		return t.clock
	}
	return time.Now
}
