package sqlstore

import (
	"errors"
	"slices"
	"strings"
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
