package schema

import (
	"context"
	"strings"
)

// Dialect is a kind of database: [PostgreSQL], [SQLite] or [MySQL].
type Dialect interface {
	// syntax returns the words in which the dialect's statements differ from those of the others.
	syntax() *syntax
	// sweepIndexes returns the indexes with which a sweep finds due rows and new rows.
	sweepIndexes(deadline, timeouts string) []index
	// readTable reads a table's definition from the catalogue. It returns nil if there is no such table.
	readTable(ctx context.Context, run Runner, schema, name string) (*liveTable, error)
	// alterColumn returns the clauses of an ALTER TABLE that make a column match the definition, or "" if the dialect has none.
	alterColumn(c definition) string
}

// syntax holds a dialect's words.
type syntax struct {
	quoteMark string
	// types has the column type of each role that the store adds, and keyTypes that of each kind of key.
	types    [roles]string
	keyTypes [keyKinds]string
	// timeClass is the class of the type for roleTime.
	timeClass class
	// numbersMissTextIndex is set if the database compares a text column with a number by converting the text of every row.
	numbersMissTextIndex bool
	// emptyText is the default value of a text column.
	emptyText string
	// tableOptions follows the columns in CREATE TABLE.
	tableOptions string
	// schemaOnIndex is set if CREATE INDEX takes the schema with the index's name, and not with the table's.
	schemaOnIndex bool
	// inlineIndexes is set if CREATE TABLE can hold indexes, and CREATE INDEX has no IF NOT EXISTS.
	inlineIndexes bool
	// documentPrefix follows a roleDocument column in an index.
	documentPrefix string
}

func (s *syntax) quote(name string) string {
	return s.quoteMark + strings.ReplaceAll(name, s.quoteMark, s.quoteMark+s.quoteMark) + s.quoteMark
}

// qualify quotes a name, and puts its schema before it if there is one.
func (s *syntax) qualify(schema, name string) string {
	if schema == "" {
		return s.quote(name)
	}
	return s.quote(schema) + "." + s.quote(name)
}
