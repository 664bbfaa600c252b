package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// padded rounds a count of rows up to a power of two, so that the driver has few distinct statements to prepare and cache.
func padded(rows int) int { return 1 << bits.Len(uint(rows-1)) }

// paddedKeys returns the keys of some rows as arguments, with the last one repeated as padding.
func (t *rowTable[K]) paddedKeys(rows []listedRow[K]) []any {
	var args []any
	for i := range padded(len(rows)) {
		args = append(args, t.keys.args(rows[min(i, len(rows)-1)].key)...)
	}
	return args
}

// canBatch reports whether a row can be locked and saved together with others.
func (t *rowTable[K]) canBatch(row listedRow[K]) bool {
	return t.Dialect == PostgreSQL && row.keyErr == nil
}

// lockMany locks those of some rows that nobody else has locked or holds, in one statement.
// It returns them by id, with the server's clock. It is for PostgreSQL, like all of this file.
func (t *rowTable[K]) lockMany(ctx context.Context, tr *transaction, rows []listedRow[K]) (map[sql.NullString]record, clock, error) {
	q := t.queries
	query := fmt.Sprintf("SELECT %s FROM %s WHERE %s%s", q.record, q.table, t.Dialect.parameters().matchAny(q.keys, padded(len(rows))), t.Dialect.tryLockClause())
	locked := make(map[sql.NullString]record, len(rows))
	var reading serverReading
	lock := driver.Statement{SQL: query, Args: t.paddedKeys(rows), Scan: func(row driver.Row) error {
		stored, _, err := t.scan(row)
		if _, repeated := locked[stored.id]; repeated {
			return t.notUnique()
		}
		locked[stored.id] = stored
		return err
	}}
	err := tr.tx.Run(ctx, lock, scanInto(t.Dialect.serverTime(), nil, &reading))
	for id, stored := range locked {
		if isHeld(stored.timeouts.String, reading.Time) {
			delete(locked, id)
		}
	}
	return locked, serverClock(reading.Time), err
}

// saveMany makes the writes of several steps, with one UPDATE for all their rows.
// It returns ErrNotSaved unless the database's answer shows that each holds its new content.
func (t *rowTable[K]) saveMany(ctx context.Context, tr *transaction, all []writes[K]) error {
	var updates []rowUpdate[K]
	var others []driver.Statement
	for _, w := range all {
		if w.row != nil {
			updates = append(updates, *w.row)
		}
		others = append(others, w.others...)
	}
	if len(updates) == 0 {
		return tr.write(ctx, others...)
	}

	var args []any
	for _, u := range updates {
		args = append(args, t.saveArgs(u)...)
	}
	rows := padded(len(updates))
	perRow := len(args) / len(updates)
	args = append(args, make([]any, (rows-len(updates))*perRow)...) // A NULL key matches no row.
	confirmed := 0
	update := driver.Statement{SQL: t.queries.saveMany(rows), Args: args, Scan: func(row driver.Row) error {
		var index int
		var stored content
		err := row.Scan(stored.appendTargets([]any{&index}, &t.Table)...)
		if err == nil && stored.equal(updates[index].content) {
			confirmed++
		}
		return err
	}}
	if err := tr.write(ctx, append([]driver.Statement{update}, others...)...); err != nil {
		return err
	}
	if confirmed != len(updates) {
		return ErrNotSaved
	}
	return nil
}

// saveMany is saveReturning for several rows. Its result has each row's index before its content.
func (q *queries) saveMany(rows int) string {
	if known, ok := q.saveManyBySize.Load(rows); ok {
		return known.(string)
	}
	// PostgreSQL names the columns of VALUES column1, column2 and so on. The first holds the index.
	columns := slices.Concat(q.saved, q.keys)
	types := []string{"-1"}
	var assignments, matches, content []string
	for i, column := range columns {
		// A first row of NULLs gives each parameter the type of its column.
		types = append(types, fmt.Sprintf("(SELECT %s FROM %s WHERE false)", column, q.table))
		pair := fmt.Sprintf("%s = batch.column%d", column, i+2)
		if i < len(q.saved) {
			assignments = append(assignments, pair)
		} else {
			matches = append(matches, "saved."+pair)
		}
	}
	for _, column := range q.saved[:len(q.saved)-1] { // The last is the deadline.
		content = append(content, q.dialect.asText("saved."+column))
	}
	values := []string{strings.Join(types, ", ")}
	p := q.dialect.parameters()
	for i := range rows {
		values = append(values, fmt.Sprintf("%d, %s", i, p.list(len(columns))))
	}
	statement := fmt.Sprintf("UPDATE %s AS saved SET %s FROM (VALUES (%s)) AS batch WHERE %s RETURNING batch.column1, %s",
		q.table, strings.Join(assignments, ", "), strings.Join(values, "), ("), strings.Join(matches, " AND "), strings.Join(content, ", "))
	q.saveManyBySize.Store(rows, statement)
	return statement
}

// hold keeps other stores from a locked row until a time. It also makes the row due, in case this process dies.
func (t *rowTable[K]) hold(ctx context.Context, tr *transaction, stored lockedRow[K], until instant) error {
	args := []any{withHold(stored.timeouts, until), t.Dialect.timeValue(min(stored.deadline, stored.dueBy))}
	return tr.write(ctx, driver.Statement{SQL: t.queries.update(t.queries.timeouts, t.queries.deadline), Args: append(args, t.keys.args(stored.key)...)})
}
