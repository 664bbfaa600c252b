package sqlstore

import (
	"database/sql/driver"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// queries builds the SQL for one table. Each statement takes its arguments in the order in which its text uses them.
type queries struct {
	dialect Dialect
	// These are the quoted names of the table and its columns.
	table, key, state, deadline, timeouts string
	// record is the list of columns that record.columns scans.
	record string

	// writeLock takes SQLite's write lock. It is empty for PostgreSQL.
	writeLock string
	// lock locks a row and reads its record. In PostgreSQL it also reads the server's clock, if the table has time-outs.
	lock string
	// lockForTimeout is like lock, but in PostgreSQL it also sets a time limit for the transaction's statements.
	lockForTimeout string
	// tryLockForTimeout is like lockForTimeout, but in PostgreSQL it finds nothing if the row is already locked.
	tryLockForTimeout string
	// save writes the state and any time-outs. In PostgreSQL it also returns the content that was stored.
	save string
	// saveDeadline writes only the Deadline column.
	saveDeadline string
}

func newQueries(t Table, stepLimit time.Duration) *queries {
	q := &queries{dialect: t.Dialect}
	q.table = q.quote(t.Name)
	if t.Schema != "" {
		q.table = q.quote(t.Schema) + "." + q.table
	}
	q.key = q.quote(t.Key)
	q.state = q.quote(t.State)
	q.deadline = q.quote(t.Deadline)
	q.timeouts = q.quote(t.Timeouts)

	stateText := q.state
	if t.Dialect == PostgreSQL {
		stateText = "CAST(" + q.state + " AS text)" // The cast drops the padding of a char(n).
	}
	content := stateText
	q.record = fmt.Sprintf("CAST(%s AS text), %s", q.key, stateText)
	q.save = q.update(q.state)
	if t.timed() {
		content += ", " + q.timeouts
		q.record += ", " + q.timeouts + ", " + q.deadline
		q.save = q.update(q.state, q.deadline, q.timeouts)
		q.saveDeadline = q.update(q.deadline)
	}

	read := fmt.Sprintf("SELECT %s FROM %s WHERE %s = %s", q.record, q.table, q.key, q.parameter(1))
	if t.Dialect == SQLite {
		// A transaction that has read cannot wait for the write lock, so the lock must come first.
		// This statement takes it without changing a row or firing a trigger.
		q.writeLock = fmt.Sprintf("UPDATE %s SET %s = NULL WHERE 0", q.table, q.state)
		q.lock = read
		q.lockForTimeout = read
		q.tryLockForTimeout = read
		return q
	}
	q.save += " RETURNING " + content
	// Unlike FOR UPDATE, this lock lets other transactions insert rows that refer to the locked one.
	lock := read + " FOR NO KEY UPDATE"
	q.lock = lock
	if t.timed() {
		q.lock = withServerTime(lock)
		q.lockForTimeout = withServerTime(lock) + limitStatements(stepLimit)
		q.tryLockForTimeout = withServerTime(lock+" SKIP LOCKED") + limitStatements(stepLimit)
	}
	return q
}

const serverTime = "SELECT clock_timestamp()"

// withServerTime adds the server's time to a query's columns. An outer query reads it, so that it is the time after any wait for the lock.
func withServerTime(lock string) string { return serverTime + ", * FROM (" + lock + ") AS locked" }

// limitStatements returns a WHERE clause that is always true. As a side effect, it gives the rest of
// the transaction a statement_timeout if it has none. Nothing else can end a statement that a hook
// runs without its context, and the transaction cannot be rolled back until that statement ends.
func limitStatements(stepLimit time.Duration) string {
	milliseconds := min(stepLimit.Milliseconds()+time.Second.Milliseconds(), math.MaxInt32)
	return fmt.Sprintf(" WHERE CASE WHEN current_setting('statement_timeout') = '0' THEN set_config('statement_timeout', '%d', true) <> '' ELSE true END", milliseconds)
}

// update sets some columns of one row. The key is the last parameter.
func (q *queries) update(columns ...string) string {
	assignments := make([]string, len(columns))
	for i, column := range columns {
		assignments[i] = column + " = " + q.parameter(i+1)
	}
	return fmt.Sprintf("UPDATE %s SET %s WHERE %s = %s", q.table, strings.Join(assignments, ", "), q.key, q.parameter(len(columns)+1))
}

// list selects the key and record of each row that meets a condition, which may end in ORDER BY.
func (q *queries) list(condition string, limit int) string {
	return fmt.Sprintf("SELECT %s, %s FROM %s WHERE %s LIMIT %d", q.key, q.record, q.table, condition, limit)
}

// orderByKey qualifies the key with its table, because PostgreSQL gives the record's id column the same name.
func (q *queries) orderByKey() string { return " ORDER BY " + q.table + "." + q.key }

func (q *queries) listDue(limit int) string {
	return q.list(fmt.Sprintf("%s <= %s ORDER BY %[1]s", q.deadline, q.parameter(1)), limit)
}

// isNew is the condition for a row that no store has saved yet.
func (q *queries) isNew() string {
	return fmt.Sprintf("%s IS NULL AND %s IS NULL", q.timeouts, q.deadline)
}

func (q *queries) countAll() string { return "SELECT count(*) FROM " + q.table }
func (q *queries) countNew() string { return q.countAll() + " WHERE " + q.isNew() }

func (q *queries) listNewIn(states, limit int) string {
	return q.list(q.isNew()+" AND "+q.stateIn(1, states), limit)
}

func (q *queries) listNewNotIn(states, limit int) string {
	if states == 0 {
		return q.list(q.isNew(), limit)
	}
	return q.list(fmt.Sprintf("%s AND (%s IS NULL OR NOT %s)", q.isNew(), q.state, q.stateIn(1, states)), limit)
}

// newAmong is the condition for a new row that has one of the given keys and one of the given states.
// The CASE stops the database from using the index of new rows, which may cover the whole table.
func (q *queries) newAmong(keys, states int) string {
	return fmt.Sprintf("%s IN (%s) AND CASE WHEN %s AND %s THEN 1 END = 1", q.key, q.parameters(1, keys), q.isNew(), q.stateIn(keys+1, states))
}

func (q *queries) listNewAmong(keys, states int) string {
	return q.list(q.newAmong(keys, states), keys)
}

// markNewAmong records that rows have no time-outs. It skips the rows that are locked.
func (q *queries) markNewAmong(keys, states int) string {
	condition := q.newAmong(keys, states)
	if q.dialect == PostgreSQL {
		condition = fmt.Sprintf("%s = ANY (ARRAY(SELECT %[1]s FROM %s WHERE %s FOR NO KEY UPDATE SKIP LOCKED))", q.key, q.table, condition)
	}
	return fmt.Sprintf("UPDATE %s SET %s = '%s' WHERE %s", q.table, q.timeouts, noTimeouts, condition)
}

// countMissedByKey counts the rows that have a listed key, but that the key does not find after
// its conversion to the store's type. The converted key is the last parameter.
func (q *queries) countMissedByKey(spellings int) string {
	return fmt.Sprintf("%s WHERE %s IN (%s) AND %[2]s <> %[4]s", q.countAll(), q.key, q.parameters(1, spellings), q.parameter(spellings+1))
}

func (q *queries) listNullKeys(limit int) string { return q.list(q.key+" IS NULL", limit) }

func (q *queries) listFirstKeys(limit int) string {
	return q.list(q.key+" IS NOT NULL"+q.orderByKey(), limit)
}

func (q *queries) listKeysAfter(limit int) string {
	return q.list(q.key+" > "+q.parameter(1)+q.orderByKey(), limit)
}

func (q *queries) stateIn(first, count int) string {
	return fmt.Sprintf("CAST(%s AS text) IN (%s)", q.state, q.parameters(first, count))
}

func (q *queries) parameters(first, count int) string {
	all := make([]string, count)
	for i := range all {
		all[i] = q.parameter(first + i)
	}
	return strings.Join(all, ", ")
}

func (q *queries) parameter(number int) string {
	if q.dialect == SQLite {
		return "?"
	}
	return "$" + strconv.Itoa(number)
}

func (q *queries) quote(name string) string {
	mark := `"`
	if q.dialect == SQLite {
		mark = "`" // SQLite would take a misspelt name in double quotes for a string.
	}
	return mark + strings.ReplaceAll(name, mark, mark+mark) + mark
}

// deadlineValue returns the argument that stands for a time in the Deadline column.
func (q *queries) deadlineValue(at instant) driver.Value {
	switch {
	case at == never:
		return nil
	case q.dialect == SQLite:
		return int64(at)
	}
	return time.UnixMilli(int64(at)).UTC()
}
