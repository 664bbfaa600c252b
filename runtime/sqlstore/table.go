package sqlstore

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Dialect is a kind of database.
type Dialect uint8

// The dialects.
const (
	PostgreSQL Dialect = iota + 1
	SQLite
)

// Table says where states are kept. Names are quoted, so spell them as the database has them.
type Table struct {
	Dialect Dialect
	// Schema is optional.
	Schema, Name string
	// Key is a unique column, and State one of text.
	Key, State string
	// A machine with time-outs needs both of these, which allow NULL. Deadline is when a sweep must next look at the row: a
	// timestamptz in PostgreSQL, and an INTEGER of Unix milliseconds in SQLite. Timeouts is text, and the store's own.
	Deadline, Timeouts string
}

func (t Table) timed() bool { return t.Deadline != "" }

// queries take their values in the order that their text names them.
type queries struct {
	// reserve, if set, must come before lock or tryLock.
	reserve       string
	lock, tryLock string
	save          string
	// due lists keys for a sweep, and unstarted those of rows that the store has yet to see. putOff moves only a deadline.
	due, unstarted, putOff string
}

// sweepBatch is how many keys a sweep asks for at once.
const sweepBatch = 1000

func (t Table) queries() (queries, error) {
	if err := t.check(); err != nil {
		return queries{}, fmt.Errorf("sqlstore: table %q: %w", t.Name, err)
	}
	table, key, state, deadline, timeouts := t.quote(t.Name), t.quote(t.Key), t.quote(t.State), t.quote(t.Deadline), t.quote(t.Timeouts)
	if t.Schema != "" {
		table = t.quote(t.Schema) + "." + table
	}
	value := func(n int) string {
		if t.Dialect == SQLite {
			return "?"
		}
		return fmt.Sprint("$", n)
	}
	q := queries{
		lock:      fmt.Sprintf("SELECT CAST(%[3]s AS text), %[1]s FROM %[2]s WHERE %[3]s = %[4]s", state, table, key, value(1)),
		save:      fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s = %s", table, state, value(1), key, value(2)),
		due:       fmt.Sprintf("SELECT %s FROM %s WHERE %s <= %s ORDER BY %[3]s LIMIT %[5]d", key, table, deadline, value(1), sweepBatch),
		unstarted: fmt.Sprintf("SELECT %s FROM %s WHERE %s IS NULL AND %s IS NULL LIMIT %d", key, table, timeouts, deadline, sweepBatch),
		putOff:    fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s = %s", table, deadline, value(1), key, value(2)),
	}
	if t.timed() {
		q.lock = fmt.Sprintf("SELECT CAST(%[4]s AS text), %[1]s, %[2]s FROM %[3]s WHERE %[4]s = %[5]s", state, timeouts, table, key, value(1))
		q.save = fmt.Sprintf("UPDATE %s SET %s = %s, %s = %s, %s = %s WHERE %s = %s", table, state, value(1), deadline, value(2), timeouts, value(3), key, value(4))
	}
	if t.Dialect == SQLite {
		// A transaction that reads first cannot wait to write, and fails at once. This takes the write lock, and fires no trigger.
		q.reserve, q.tryLock = fmt.Sprintf("UPDATE %s SET %s = NULL WHERE 0", table, state), q.lock
	} else {
		// This lets others add rows that refer to the row meanwhile.
		q.lock += " FOR NO KEY UPDATE"
		q.tryLock = q.lock + " SKIP LOCKED"
	}
	return q, nil
}

func (t Table) check() error {
	columns := slices.DeleteFunc([]string{t.Key, t.State, t.Deadline, t.Timeouts}, func(name string) bool { return name == "" })
	switch {
	case t.Dialect != PostgreSQL && t.Dialect != SQLite:
		return errors.New("its Dialect must be PostgreSQL or SQLite")
	case t.Name == "" || t.Key == "" || t.State == "":
		return errors.New("it needs a Name, a Key and a State")
	case t.timed() != (t.Timeouts != ""):
		return errors.New("it needs both Deadline and Timeouts, or neither")
	case len(slices.Compact(slices.Sorted(slices.Values(columns)))) < len(columns):
		return errors.New("one column is given two jobs")
	case strings.Contains(strings.Join(columns, "")+t.Schema+t.Name, "\x00"):
		return errors.New("a name holds a NUL")
	}
	return nil
}

func (t Table) quote(name string) string {
	mark := `"`
	if t.Dialect == SQLite {
		mark = "`" // SQLite would take a misspelt name in double quotes for a string.
	}
	return mark + strings.ReplaceAll(name, mark, mark+mark) + mark
}

// deadlineValue is for the Deadline column. The zero time is NULL.
func (t Table) deadlineValue(at time.Time) driver.Value {
	switch {
	case at.IsZero():
		return nil
	case t.Dialect == SQLite:
		return at.UnixMilli()
	}
	return at.UTC()
}
