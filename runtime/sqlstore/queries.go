package sqlstore

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"
)

// queries builds the SQL for the user's table. Each statement takes its arguments in the order in which its text uses them.
type queries struct {
	dialect Dialect
	// These are the quoted names of the table and its columns.
	table, state, deadline, timeouts string
	keys                             []string
	// saved has the columns that a step writes.
	saved []string
	// record is the list of columns that rowTable.scan reads. listed is the same, but abbreviates a large Memory column.
	record, listed string

	// writeLock takes SQLite's write lock. It is empty for the other databases.
	writeLock string
	// read reads a row's record without locking it.
	read string
	// lock locks a row and reads its record. If lockReadsClock is set, the server's time is its first column.
	lock           string
	lockReadsClock bool
	// lockForTimeout is like lock, but in PostgreSQL it also sets a time limit for the transaction's statements.
	lockForTimeout string
	// tryLockForTimeout is like lockForTimeout, but it finds nothing if the row is already locked.
	tryLockForTimeout string
	// save writes a row's content, and then its deadline.
	save string
	// saveReturning is save for PostgreSQL, and returns the content that was stored.
	saveReturning string
	// readSaved is for MySQL, which has no RETURNING. It reads a row's content, and then its deadline.
	readSaved string
	// failUnlessSaved is for PostgreSQL. It fails, with notSavedMark in the message, if a row does not have the given content.
	failUnlessSaved string
	// saveDeadline writes only the Deadline column.
	saveDeadline string
	// saveManyBySize caches the results of saveMany.
	saveManyBySize sync.Map
}

const notSavedMark = "fsmgen: the row was not saved"

func newQueries(t Table, stepLimit time.Duration) *queries {
	d := t.Dialect
	q := &queries{
		dialect:  d,
		table:    t.quoteTable(t.Name),
		state:    d.quote(t.State),
		deadline: d.quote(t.Deadline),
		timeouts: d.quote(t.Timeouts),
		keys:     t.quoteKeys(""),
	}
	var content []string
	for _, column := range given([]string{t.State, t.Timeouts, t.Memory}) {
		content = append(content, d.quote(column))
	}
	contentText := slices.Clone(content)
	if d != SQLite {
		contentText[0] = d.asText(q.state)
	}
	var deadline []string
	if t.timed() {
		deadline = []string{q.deadline}
		q.saveDeadline = q.update(q.deadline)
	}
	var keyText []string
	for _, key := range q.keys {
		keyText = append(keyText, d.asExactText(key))
	}
	q.record = strings.Join(slices.Concat(q.keys, keyText, contentText, deadline), ", ")
	q.listed = q.record
	if t.Memory != "" {
		memory := d.quote(t.Memory)
		abbreviated := fmt.Sprintf("CASE WHEN %s > %d THEN '%s' ELSE %s END", d.byteLength(memory), maxListedMemory, largeMemory, memory)
		q.listed = strings.Join(slices.Concat(q.keys, keyText, contentText[:len(contentText)-1], []string{abbreviated}, deadline), ", ")
	}
	q.saved = slices.Concat(content, deadline)
	q.save = q.update(q.saved...)
	q.read = fmt.Sprintf("SELECT %s FROM %s WHERE %s", q.record, q.table, d.parameters().match(q.keys...))
	q.lock = q.read + d.lockClause()
	q.lockForTimeout = q.lock
	q.tryLockForTimeout = q.read + d.tryLockClause()

	if d == SQLite {
		// A transaction that has read cannot wait for the write lock, so the lock must come first.
		// This statement takes it without changing a row or firing a trigger.
		q.writeLock = fmt.Sprintf("UPDATE %s SET %s = NULL WHERE 0", q.table, q.state)
	}
	if d == MySQL {
		q.readSaved = fmt.Sprintf("SELECT %s FROM %s WHERE %s%s", strings.Join(slices.Concat(contentText, deadline), ", "), q.table, d.parameters().match(q.keys...), d.lockClause())
	}
	if d != PostgreSQL {
		return q
	}
	q.saveReturning = q.save + " RETURNING " + strings.Join(contentText, ", ")
	q.failUnlessSaved = q.failUnlessHolds(content)
	q.lockReadsClock = t.timed() || t.hasSideTables()
	if q.lockReadsClock {
		q.lock = withServerTime(q.lock)
		q.lockForTimeout = q.lock + limitStatements(stepLimit)
		q.tryLockForTimeout = withServerTime(q.tryLockForTimeout) + limitStatements(stepLimit)
	}
	return q
}

// withServerTime adds the server's time to a query's columns. An outer query reads it, so that it is the time after any wait for the lock.
func withServerTime(lock string) string {
	return PostgreSQL.serverTime() + ", * FROM (" + lock + ") AS locked"
}

// limitStatements returns a WHERE clause that is always true. As a side effect, it gives the rest of
// the transaction a statement_timeout if it has none. Nothing else can end a statement that a hook
// runs without its context, and the transaction cannot be rolled back until that statement ends.
func limitStatements(stepLimit time.Duration) string {
	milliseconds := min(stepLimit.Milliseconds()+time.Second.Milliseconds(), math.MaxInt32)
	return fmt.Sprintf(" WHERE CASE WHEN current_setting('statement_timeout') = '0' THEN set_config('statement_timeout', '%d', true) <> '' ELSE true END", milliseconds)
}

// failUnlessHolds builds failUnlessSaved. Plain SQL cannot raise an error, so it casts a text to an integer.
func (q *queries) failUnlessHolds(content []string) string {
	p := q.dialect.parameters()
	differences := make([]string, len(content))
	for i, column := range content {
		// The CASE gives the parameter the column's type, so that both are spelt alike even in a jsonb column.
		wanted := fmt.Sprintf("CASE WHEN false THEN %s ELSE %s END", column, p.next())
		differences[i] = q.dialect.asText(column) + " IS DISTINCT FROM " + q.dialect.asText(wanted)
	}
	return fmt.Sprintf("SELECT CAST(concat('%s: ', %s) AS integer) FROM %s WHERE (%s) AND %s",
		notSavedMark, q.state, q.table, strings.Join(differences, " OR "), p.match(q.keys...))
}

// update sets some columns of one row. The key comes last.
func (q *queries) update(columns ...string) string {
	p := q.dialect.parameters()
	return fmt.Sprintf("UPDATE %s SET %s WHERE %s", q.table, p.assign(columns...), p.match(q.keys...))
}

// list selects the record of each row that meets a condition, which may end in ORDER BY.
func (q *queries) list(condition string, limit int) string {
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s LIMIT %d", q.listed, q.table, condition, limit)
}

// orderByKey qualifies the key with its table, because PostgreSQL gives the key's text the same name.
func (q *queries) orderByKey() string {
	return " ORDER BY " + q.table + "." + strings.Join(q.keys, ", "+q.table+".")
}

func (q *queries) listDue(limit int) string {
	return q.list(fmt.Sprintf("%s <= %s ORDER BY %[1]s", q.deadline, q.dialect.parameters().next()), limit)
}

func (q *queries) firstDeadline() string {
	return fmt.Sprintf("SELECT %s FROM %s WHERE %[1]s IS NOT NULL ORDER BY %[1]s LIMIT 1", q.deadline, q.table)
}

// isNew is the condition for a row that no store has saved yet.
func (q *queries) isNew() string {
	return fmt.Sprintf("%s IS NULL AND %s IS NULL", q.timeouts, q.deadline)
}

func (q *queries) countAll() string { return "SELECT count(*) FROM " + q.table }
func (q *queries) countNew() string { return q.countAll() + " WHERE " + q.isNew() }

func (q *queries) listNewIn(states, limit int) string {
	return q.list(q.isNew()+" AND "+q.stateIn(q.dialect.parameters(), states), limit)
}

func (q *queries) listNewNotIn(states, limit int) string {
	if states == 0 {
		return q.list(q.isNew(), limit)
	}
	return q.list(fmt.Sprintf("%s AND (%s IS NULL OR NOT %s)", q.isNew(), q.state, q.stateIn(q.dialect.parameters(), states)), limit)
}

// newAmong is the condition for a new row that has one of the given keys and one of the given states.
// The CASE stops the database from using the index of new rows, which may cover the whole table.
func (q *queries) newAmong(keys, states int) string {
	p := q.dialect.parameters()
	return fmt.Sprintf("%s AND CASE WHEN %s AND %s THEN 1 END = 1", p.matchAny(q.keys, keys), q.isNew(), q.stateIn(p, states))
}

func (q *queries) listNewAmong(keys, states int) string {
	return q.list(q.newAmong(keys, states), keys)
}

// markNewAmong records that rows have no time-outs. It skips the rows that are locked.
func (q *queries) markNewAmong(keys, states int) string {
	condition := q.newAmong(keys, states)
	key := strings.Join(q.keys, ", ")
	if q.dialect == MySQL {
		// The LIMIT makes MySQL run the subquery on its own, and STRAIGHT_JOIN makes it run that first.
		var same []string
		for _, column := range q.keys {
			same = append(same, "marked."+column+" = unlocked."+column)
		}
		return fmt.Sprintf("UPDATE (SELECT %s FROM %s WHERE %s LIMIT %d%s) AS unlocked STRAIGHT_JOIN %[2]s AS marked ON %[6]s SET marked.%s = '%s'",
			key, q.table, condition, keys, MySQL.tryLockClause(), strings.Join(same, " AND "), q.timeouts, noTimeouts)
	}
	if q.dialect == PostgreSQL {
		unlocked := fmt.Sprintf("SELECT %s FROM %s WHERE %s%s", key, q.table, condition, q.dialect.tryLockClause())
		condition = fmt.Sprintf("(%s) IN (%s)", key, unlocked)
		if len(q.keys) == 1 {
			condition = fmt.Sprintf("%s = ANY (ARRAY(%s))", key, unlocked) // This form always uses the key's index.
		}
	}
	return fmt.Sprintf("UPDATE %s SET %s = '%s' WHERE %s", q.table, q.timeouts, noTimeouts, condition)
}

// countMissedByKey counts the rows that have a listed key, but that the key does not find after
// its conversion to the store's type. The converted key comes last.
func (q *queries) countMissedByKey(spellings int) string {
	p := q.dialect.parameters()
	return fmt.Sprintf("%s WHERE %s AND NOT (%s)", q.countAll(), p.matchAny(q.keys, spellings), p.match(q.keys...))
}

func (q *queries) listNullKeys(limit int) string {
	return q.list(strings.Join(q.keys, " IS NULL OR ")+" IS NULL", limit)
}

func (q *queries) hasKey() string { return strings.Join(q.keys, " IS NOT NULL AND ") + " IS NOT NULL" }

func (q *queries) listFirstKeys(limit int) string { return q.list(q.hasKey()+q.orderByKey(), limit) }

func (q *queries) listKeysAfter(limit int) string {
	return q.list(q.dialect.parameters().after(q.keys)+" AND "+q.hasKey()+q.orderByKey(), limit)
}

func (q *queries) stateIn(p *parameters, count int) string {
	state := q.dialect.asText(q.state)
	if q.dialect == MySQL {
		state = MySQL.asExactText(state) // The first cast has turned it into the connection's character set.
	}
	return fmt.Sprintf("%s IN (%s)", state, p.list(count))
}
