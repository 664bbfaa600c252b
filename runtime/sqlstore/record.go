package sqlstore

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"
)

// content is the columns that say what a row's machine does next.
type content struct{ state, timeouts sql.NullString }

// equal compares the time-outs by what they say, not by how they are spelt.
func (c content) equal(other content) bool {
	if c.state != other.state || c.timeouts.Valid != other.timeouts.Valid {
		return false
	}
	return c.timeouts == other.timeouts || sameTimeouts(c.timeouts.String, other.timeouts.String)
}

func text(s string) sql.NullString { return sql.NullString{String: s, Valid: true} }

// record is what the store reads of a row.
type record struct {
	// id is the key as the database spells it, since several values can find one row.
	id sql.NullString
	content
	deadline instant
}

// isNew reports whether no store has saved the row.
func (r record) isNew() bool { return !r.timeouts.Valid && r.deadline == never }

// columns returns where to scan queries.record.
func (r *record) columns(timed bool) []any {
	if timed {
		return []any{&r.id, &r.state, &r.timeouts, &r.deadline}
	}
	return []any{&r.id, &r.state}
}

// Scan reads the Deadline column. A value that is no time counts as long past, so that it is replaced.
func (i *instant) Scan(column any) error {
	switch column := column.(type) {
	case nil:
		*i = never
	case int64:
		*i = instant(max(column, math.MinInt64/2))
	case time.Time:
		*i = instant(column.UnixMilli())
	default:
		*i = notATime
	}
	return nil
}

// notATime stands for such values as 'infinity' in the Deadline column.
const notATime instant = math.MinInt64/2 - 1

// listedRow is a row as a sweep has read it, without a lock.
type listedRow[K comparable] struct {
	record
	key K
	// rawKey is the key as the driver gave it.
	rawKey any
	// keyErr says why the key is no K.
	keyErr error
}

func scanListedRow[K comparable](rows *sql.Rows) (listedRow[K], error) {
	var row listedRow[K]
	columns := append([]any{&row.rawKey}, row.columns(true)...)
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
	// The key of a char(n) column comes padded, and its id does not.
	value := reflect.ValueOf(&row.key).Elem()
	if value.Kind() == reflect.String && strings.TrimRight(value.String(), " ") == row.id.String {
		value.SetString(row.id.String)
	}
	return row, nil
}

// keyIsExact reports whether the driver is given the same value for the key as it returned.
// If so, the key is sure to find the row. A time is never sure to, since SQLite stores it as text in any layout.
func (r listedRow[K]) keyIsExact() bool {
	if _, ok := r.rawKey.(time.Time); ok {
		return false
	}
	value, err := driver.DefaultParameterConverter.ConvertValue(r.key)
	return err == nil && reflect.DeepEqual(value, r.rawKey)
}

// name is how errors call the row.
func (r listedRow[K]) name() any {
	switch {
	case r.keyErr == nil && r.keyIsExact():
		return r.key
	case r.id.Valid:
		return r.id.String
	}
	return "NULL"
}
