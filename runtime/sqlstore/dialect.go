package sqlstore

import (
	"strconv"
	"strings"
	"time"

	sqldriver "database/sql/driver"
)

// Dialect is a kind of database.
type Dialect uint8

// These are the supported dialects.
const (
	PostgreSQL Dialect = iota + 1
	SQLite
	// MySQL is also the dialect of MariaDB.
	MySQL
)

func (d Dialect) quote(name string) string {
	mark := "`" // SQLite would take a misspelt name in double quotes for a string.
	if d == PostgreSQL {
		mark = `"`
	}
	return mark + strings.ReplaceAll(name, mark, mark+mark) + mark
}

// asText converts a column of any type to text. In PostgreSQL that drops the padding of a char(n).
func (d Dialect) asText(column string) string {
	if d == MySQL {
		return "CAST(" + column + " AS char)"
	}
	return "CAST(" + column + " AS text)"
}

// asExactText is asText for a key, or for text that is compared. In MySQL it yields
// bytes, since text would ignore case, and could not tell apart two binary keys.
func (d Dialect) asExactText(column string) string {
	if d == MySQL {
		return "CAST(" + column + " AS binary)"
	}
	return d.asText(column)
}

// byteLength is the length in bytes of a column's text.
func (d Dialect) byteLength(column string) string {
	if d == SQLite {
		return "length(CAST(" + column + " AS blob))"
	}
	return "octet_length(" + d.asText(column) + ")"
}

// lockClause makes a SELECT lock its rows. SQLite has only the lock on the whole database.
func (d Dialect) lockClause() string {
	switch d {
	case PostgreSQL:
		// Unlike FOR UPDATE, this lets other transactions insert rows that refer to the locked one.
		return " FOR NO KEY UPDATE"
	case MySQL:
		return " FOR UPDATE"
	}
	return ""
}

// tryLockClause is like lockClause, but leaves out the rows that are already locked.
func (d Dialect) tryLockClause() string {
	if d == SQLite {
		return ""
	}
	return d.lockClause() + " SKIP LOCKED"
}

// serverTime is a query for the server's clock. SQLite has no server.
func (d Dialect) serverTime() string {
	if d == MySQL {
		return "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))"
	}
	return "SELECT clock_timestamp()"
}

// rollsBackSilently reports whether the database can roll a transaction back
// by itself, and then commit each of its later statements on its own.
func (d Dialect) rollsBackSilently() bool { return d != PostgreSQL }

// timeValue returns the argument that stands for a time in one of the store's columns.
func (d Dialect) timeValue(at instant) sqldriver.Value {
	switch {
	case at == never:
		return nil
	case d == PostgreSQL:
		return at.time()
	}
	return int64(at)
}

// serverReading scans the result of serverTime.
type serverReading struct{ time.Time }

func (r *serverReading) Scan(column any) error {
	if reading, ok := column.(time.Time); ok {
		r.Time = reading
		return nil
	}
	microseconds, err := convert[int64](column)
	r.Time = time.UnixMicro(microseconds)
	return err
}

// parameters spells the parameters of one statement, in the order of their arguments.
type parameters struct {
	dialect Dialect
	count   int
}

func (d Dialect) parameters() *parameters { return &parameters{dialect: d} }

func (p *parameters) next() string {
	p.count++
	if p.dialect == PostgreSQL {
		return "$" + strconv.Itoa(p.count)
	}
	return "?"
}

// list returns "$1, $2".
func (p *parameters) list(count int) string {
	all := make([]string, count)
	for i := range all {
		all[i] = p.next()
	}
	return strings.Join(all, ", ")
}

// assign returns "a = $1, b = $2".
func (p *parameters) assign(columns ...string) string { return p.pairs(columns, ", ") }

// match returns "a = $1 AND b = $2".
func (p *parameters) match(columns ...string) string { return p.pairs(columns, " AND ") }

func (p *parameters) pairs(columns []string, separator string) string {
	all := make([]string, len(columns))
	for i, column := range columns {
		all[i] = column + " = " + p.next()
	}
	return strings.Join(all, separator)
}

// matchAny is the condition that columns hold one of count sets of values.
func (p *parameters) matchAny(columns []string, count int) string {
	if len(columns) == 1 {
		return columns[0] + " IN (" + p.list(count) + ")"
	}
	all := make([]string, count)
	for i := range all {
		all[i] = p.match(columns...)
	}
	return "(" + strings.Join(all, " OR ") + ")"
}

// after is the condition that columns, taken in order, come after some values. afterArgs gives its arguments.
func (p *parameters) after(columns []string) string {
	if p.dialect != MySQL {
		return "(" + strings.Join(columns, ", ") + ") > (" + p.list(len(columns)) + ")"
	}
	// MySQL would read the whole index for a comparison of rows.
	cases := make([]string, len(columns))
	for i, column := range columns {
		cases[i] = column + " > ?"
		if i > 0 {
			cases[i] = p.match(columns[:i]...) + " AND " + cases[i]
		}
	}
	return "(" + strings.Join(cases, " OR ") + ")"
}

func (d Dialect) afterArgs(values []any) []any {
	if d != MySQL {
		return values
	}
	var args []any
	for i := range values {
		args = append(args, values[:i+1]...)
	}
	return args
}

// insert returns a statement that adds one row.
func (p *parameters) insert(table string, columns ...string) string {
	return "INSERT INTO " + table + " (" + strings.Join(columns, ", ") + ") VALUES (" + p.list(len(columns)) + ")"
}
