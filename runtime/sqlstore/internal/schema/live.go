package schema

import (
	"context"
	"database/sql"
	"math"
	"unicode"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// liveTable is a table as the database has it.
type liveTable struct {
	// isView is set for anything whose indexes and engine the catalogue does not show.
	isView bool
	// engineWithoutTransactions names the table's storage engine in MySQL, if that cannot roll back.
	engineWithoutTransactions string
	columns                   []liveColumn
	indexes                   []liveIndex
	// fold maps two spellings that the database takes for the same name to the same text.
	fold func(name string) string
}

// class is a family of column types whose values behave alike.
type class uint8

const (
	classOther class = iota
	classAny         // A column of SQLite's that stores each value as it is given.
	classText
	classJSON
	classEnum
	classInteger
	classTimestamp      // PostgreSQL's, with a time zone.
	classLocalTimestamp // PostgreSQL's, without one.
)

// unlimited is the width of a text column without a limit.
const unlimited = math.MaxInt64

// liveColumn is a column as the database has it.
type liveColumn struct {
	name string
	// sqlType declares another column of the same type and collation. baseType is the bare name of the type.
	sqlType, baseType string
	class             class
	notNull           bool
	// hasDefault is set if an insert may leave the column out, and isSequence if it then gets a number that was never used.
	hasDefault, isSequence bool

	// width is the length of the longest text that fits. It counts bytes if widthInBytes is set, and characters otherwise.
	width        int64
	widthInBytes bool
	highestRune  rune
	// looseness names the column's collation or type if that lets different texts be equal. It is empty if they compare exactly.
	looseness string
	// onlyPads is set if the only loose thing about the collation is that it ignores spaces at the end.
	onlyPads bool
	// loosenessUnknown is set if the catalogue does not show the column's collation.
	loosenessUnknown bool
	// labels lists the values of an enum.
	labels []string
	// lowest and highest bound the values of an integer.
	lowest  int64
	highest uint64
}

func newLiveColumn() liveColumn { return liveColumn{width: unlimited, highestRune: unicode.MaxRune} }

// setInteger makes c an integer of the given size.
func (c *liveColumn) setInteger(bits int, unsigned bool) {
	c.class = classInteger
	c.highest = math.MaxUint64 >> (64 - bits)
	if !unsigned {
		c.highest >>= 1
		c.lowest = -int64(c.highest) - 1
	}
}

// liveIndex is an index as the database has it.
type liveIndex struct {
	name string
	// columns has "" in the place of an expression.
	columns []string
	unique  bool
	// usable is clear for an index that is invalid or hidden, or that keeps no order.
	usable bool
	// hasPrefix is set if the index holds only the start of a column's values.
	hasPrefix bool
	// condition is text that ends with the WHERE clause of a partial index. It is empty for any other.
	condition string
}

// column returns nil if the table has no such column.
func (t *liveTable) column(name string) *liveColumn {
	for i := range t.columns {
		if t.fold(t.columns[i].name) == t.fold(name) {
			return &t.columns[i]
		}
	}
	return nil
}

// addIndexColumn takes one row of a listing of indexes, which has a row for each column of each index, in order.
func (t *liveTable) addIndexColumn(ix liveIndex, column string) {
	if len(t.indexes) == 0 || t.indexes[len(t.indexes)-1].name != ix.name {
		t.indexes = append(t.indexes, ix)
	}
	last := &t.indexes[len(t.indexes)-1]
	last.columns = append(last.columns, column)
	last.hasPrefix = last.hasPrefix || ix.hasPrefix
}

// query calls scan for each row of a result.
func (run Runner) query(ctx context.Context, text string, args []any, scan func(driver.Row) error) error {
	return run(ctx, driver.Statement{SQL: text, Args: args, Scan: scan})
}

// flag scans a truth value, which some databases send as a number. NULL is false.
type flag struct{ to *bool }

func (f flag) Scan(value any) error {
	var b sql.NullBool
	err := b.Scan(value)
	*f.to = b.Bool
	return err
}
