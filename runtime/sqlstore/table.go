package sqlstore

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Table says where states are kept. The store quotes each name, so spell it exactly as the database does.
// [Store.SQL] gives the statements that add the columns and tables which are named here.
type Table struct {
	Dialect Dialect
	// Schema and Name identify the table. Schema is optional.
	Schema, Name string
	// Key names a unique column, and State a text column.
	Key, State string
	// Keys replaces Key if several columns are unique together. The store's key
	// type is then a struct with an exported field for each, in the same order.
	Keys []string
	// Deadline and Timeouts name two nullable columns, which only a machine with time-outs or jobs needs.
	// Deadline holds the time at which a sweep must next look at the row. It is a timestamptz in
	// PostgreSQL, and elsewhere an integer of Unix milliseconds. Timeouts is text that only the store writes.
	Deadline, Timeouts string
	// Memory names a nullable text column, which only a machine with history, deferred events or jobs needs.
	Memory string

	// Jobs names the table of unfinished jobs, which only a machine with jobs needs.
	// Like the two tables below, it is in the same Schema.
	Jobs string
	// Log names the table of the transition log. Without it, no log is kept.
	Log string
	// EventIDs names the table in which [Store.FireOnce] keeps the ids that it has seen.
	EventIDs string
}

// timed reports whether the table has the columns for time-outs.
func (t Table) timed() bool { return t.Deadline != "" }

// hasSideTables reports whether any other table refers to the rows.
func (t Table) hasSideTables() bool { return t.Jobs != "" || t.Log != "" || t.EventIDs != "" }

// machineName tells this Table's machine from those of other tables, and from others in the same row.
func (t Table) machineName() string { return t.Name + "." + t.State }

// keyColumns returns the names in Key or Keys.
func (t Table) keyColumns() []string {
	if t.Key != "" {
		return []string{t.Key}
	}
	return t.Keys
}

// quoteTable returns the quoted name of a table in the schema.
func (t Table) quoteTable(name string) string {
	if t.Schema == "" {
		return t.Dialect.quote(name)
	}
	return t.Dialect.quote(t.Schema) + "." + t.Dialect.quote(name)
}

// quoteKeys returns the quoted names of the key's columns, each with a prefix.
func (t Table) quoteKeys(prefix string) []string {
	var quoted []string
	for _, column := range t.keyColumns() {
		quoted = append(quoted, t.Dialect.quote(prefix+column))
	}
	return quoted
}

func (t Table) check() error {
	columns := given(slices.Concat(t.keyColumns(), []string{t.State, t.Deadline, t.Timeouts, t.Memory}))
	tables := given([]string{t.Name, t.Jobs, t.Log, t.EventIDs})
	switch {
	case t.Dialect != PostgreSQL && t.Dialect != SQLite && t.Dialect != MySQL:
		return errors.New("its Dialect must be PostgreSQL, SQLite or MySQL")
	case t.Name == "" || len(t.keyColumns()) == 0 || t.State == "":
		return errors.New("it needs a Name, a Key and a State")
	case t.Key != "" && len(t.Keys) > 0:
		return errors.New("it needs Key or Keys, and not both")
	case slices.Contains(t.Keys, ""):
		return errors.New("one of its Keys is empty")
	case t.timed() != (t.Timeouts != ""):
		return errors.New("it needs both Deadline and Timeouts, or neither")
	case t.Jobs != "" && (t.Memory == "" || !t.timed()):
		return errors.New("with Jobs, it needs Memory, Deadline and Timeouts too")
	case repeats(columns):
		return errors.New("one column is given two jobs")
	case repeats(tables):
		return errors.New("its Name, Jobs, Log and EventIDs must be different tables")
	case strings.Contains(strings.Join(slices.Concat(columns, tables), "")+t.Schema, "\x00"):
		return errors.New("a name holds a NUL")
	}
	return nil
}

// given returns the names that are not empty.
func given(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func repeats(names []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names)
}

// rowError wraps err in a *RowError, unless err is nil.
func (t Table) rowError(key any, err error) error {
	if err == nil {
		return nil
	}
	return &RowError{Table: t.Name, Key: fmt.Sprint(key), Err: err}
}

// failure names the table in an error that concerns no single row. It returns nil for nil.
func (t Table) failure(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("sqlstore: %s of table %q: %w", action, t.Name, err)
}
