package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// content is the columns that decide what a row's machine does next.
type content struct{ state, timeouts, memory sql.NullString }

// equal compares the JSON by its meaning, and not by its spelling.
func (c content) equal(other content) bool {
	if c.state != other.state || c.timeouts.Valid != other.timeouts.Valid || !sameMemory(c.memory, other.memory) {
		return false
	}
	return c.timeouts == other.timeouts || sameTimeouts(c.timeouts.String, other.timeouts.String)
}

// equalButForHold is like equal, but also allows for a hold in a new row, whose time-outs were NULL.
func (c content) equalButForHold(other content) bool {
	other.timeouts.Valid = c.timeouts.Valid
	return c.equal(other)
}

// fields returns those of the content's fields for which the table has columns.
func (c *content) fields(t *Table) []*sql.NullString {
	fields := append(make([]*sql.NullString, 0, 3), &c.state)
	if t.timed() {
		fields = append(fields, &c.timeouts)
	}
	if t.Memory != "" {
		fields = append(fields, &c.memory)
	}
	return fields
}

// appendTargets appends the destinations for scanning the content.
func (c *content) appendTargets(targets []any, t *Table) []any {
	for _, field := range c.fields(t) {
		targets = append(targets, field)
	}
	return targets
}

// args returns the content as the arguments of a statement.
func (c *content) args(t *Table) []any {
	var args []any
	for _, field := range c.fields(t) {
		value, _ := field.Value() // It cannot fail.
		args = append(args, value)
	}
	return args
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
	if t.timed() {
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

// rowUpdate is what a step writes to its row.
type rowUpdate[K comparable] struct {
	key K
	content
	// schedule is nil if the table has no columns for time-outs.
	schedule *schedule
}

func newRowUpdate[K comparable](key K, state string, timeouts *schedule, memory sql.NullString) rowUpdate[K] {
	u := rowUpdate[K]{key: key, content: content{state: notNull(state), memory: memory}, schedule: timeouts}
	if timeouts != nil {
		u.timeouts = notNull(timeouts.encode(state))
	}
	return u
}

// saveArgs returns the arguments of queries.save.
func (t *rowTable[K]) saveArgs(u rowUpdate[K]) []any {
	args := u.args(&t.Table)
	if t.timed() {
		args = append(args, t.Dialect.timeValue(u.schedule.deadline()))
	}
	return append(args, t.keys.args(u.key)...)
}

// saveAll makes all the writes of a step.
func (t *rowTable[K]) saveAll(ctx context.Context, tr *transaction, w writes[K]) error {
	if w.row != nil && tr.canPipeline() {
		return tr.writeLast(ctx, append(t.saveBlindly(*w.row), w.others...)...)
	}
	if w.row != nil {
		if err := t.save(ctx, tr, *w.row); err != nil {
			return err
		}
	}
	return tr.writeLast(ctx, w.others...)
}

// save writes a row. It returns ErrNotSaved if the database has not stored those values.
func (t *rowTable[K]) save(ctx context.Context, tr *transaction, u rowUpdate[K]) error {
	confirmed, err := t.write(ctx, tr, u)
	if err != nil || confirmed {
		return err
	}

	// Read the row again, since a view's trigger can save a row without counting it, and a hook may have deleted the row.
	row, err := t.read(ctx, tr, t.queries.lock, u.key)
	switch {
	case errors.Is(err, ErrNoRow):
		return nil
	case err != nil:
		return err
	case !row.equal(u.content):
		return ErrNotSaved
	case t.timed() && u.schedule.isWrongDeadline(row.deadline):
		return ErrNotSaved
	}
	return nil
}

// write runs the UPDATE, and reports whether the database's answer shows that the row holds the new content.
func (t *rowTable[K]) write(ctx context.Context, tr *transaction, u rowUpdate[K]) (confirmed bool, err error) {
	if t.Dialect == MySQL {
		return t.writeAndRead(ctx, tr, u)
	}
	if t.Dialect == SQLite {
		updated, err := tr.update(ctx, t.queries.save, t.saveArgs(u)...)
		return updated > 0, err
	}
	// A count of rows is not enough in PostgreSQL, which also counts a row whose trigger has put the old values back.
	var stored content
	err = tr.write(ctx, scanInto(t.queries.saveReturning, t.saveArgs(u), stored.appendTargets(nil, &t.Table)...))
	return stored.equal(u.content), err
}

// writeAndRead is write for MySQL, whose count of rows proves nothing. A trigger can
// store other values, and outside strict mode the server cuts short those that do not fit.
func (t *rowTable[K]) writeAndRead(ctx context.Context, tr *transaction, u rowUpdate[K]) (confirmed bool, err error) {
	var stored record
	targets := stored.appendTargets(nil, &t.Table)
	if t.timed() {
		targets = append(targets, &stored.deadline)
	}
	err = tr.write(ctx, driver.Statement{SQL: t.queries.save, Args: t.saveArgs(u)}, scanInto(t.queries.readSaved, t.keys.args(u.key), targets...))
	return stored.equal(u.content) && (!t.timed() || !u.schedule.isWrongDeadline(stored.deadline)), err
}

// saveBlindly returns statements that do the work of save when nobody waits for their results. They are for PostgreSQL.
func (t *rowTable[K]) saveBlindly(u rowUpdate[K]) []driver.Statement {
	return []driver.Statement{
		{SQL: t.queries.save, Args: t.saveArgs(u)},
		{SQL: t.queries.failUnlessSaved, Args: append(u.args(&t.Table), t.keys.args(u.key)...)},
	}
}

// saveDeadline writes only the Deadline column.
func (t *rowTable[K]) saveDeadline(ctx context.Context, tr *transaction, key K, deadline instant) error {
	args := append([]any{t.Dialect.timeValue(deadline)}, t.keys.args(key)...)
	return tr.write(ctx, driver.Statement{SQL: t.queries.saveDeadline, Args: args})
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
