package sqlstore

import (
	"context"
	"database/sql"
	"errors"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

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
