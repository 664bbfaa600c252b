package schema

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

// longestName is the length in bytes beyond which PostgreSQL cuts a name short. MySQL allows one more.
const longestName = 63

// writer writes the statements that create and change the tables of one schema.
type writer struct {
	dialect Dialect
	schema  string
}

// definition is a column in a dialect's words.
type definition struct {
	// name is quoted.
	name, sqlType string
	nullable      bool
	// fallback is the default value, or "" if there is none.
	fallback string
}

func (d definition) String() string {
	text := d.name + " " + d.sqlType
	if !d.nullable {
		text += " NOT NULL"
	}
	if d.fallback != "" {
		text += " DEFAULT " + d.fallback
	}
	return text
}

func (w writer) define(c column) definition {
	words := w.dialect.syntax()
	d := definition{name: words.quote(c.name), sqlType: words.types[c.role], nullable: c.nullable}
	switch {
	case c.role == roleRowKey && c.original != nil:
		d.sqlType = c.original.sqlType
	case c.role == roleRowKey:
		d.sqlType = words.keyTypes[c.keyKind]
	case c.role == roleText && !c.nullable:
		d.fallback = words.emptyText
	case c.role == roleCount:
		d.fallback = "0"
	}
	return d
}

func (w writer) alterTable(t table, clauses string) string {
	return "ALTER TABLE " + w.dialect.syntax().qualify(w.schema, t.name) + " " + clauses
}

func (w writer) addColumn(t table, c column) string {
	return w.alterTable(t, "ADD COLUMN "+w.define(c).String())
}

// createTable returns statements that do nothing if the table exists, since several stores can share it.
func (w writer) createTable(t table) []string {
	words := w.dialect.syntax()
	var lines []string
	for _, c := range t.columns {
		lines = append(lines, w.define(c).String())
	}
	// The type of a sequence includes PRIMARY KEY, because SQLite allows AUTOINCREMENT only there.
	if t.columns[0].role != roleSequence {
		lines = append(lines, "PRIMARY KEY "+w.columnList(t, t.unique))
	}
	var indexes []string
	for _, ix := range t.indexes {
		if words.inlineIndexes {
			lines = append(lines, "INDEX "+words.quote(indexName(t, ix))+" "+w.columnList(t, ix.columns()))
		} else {
			indexes = append(indexes, w.createIndex(t, ix))
		}
	}
	create := fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (\n    %s\n)%s", words.qualify(w.schema, t.name), strings.Join(lines, ",\n    "), words.tableOptions)
	return append([]string{create}, indexes...)
}

func (w writer) createIndex(t table, ix index) string {
	words := w.dialect.syntax()
	statement := "CREATE INDEX "
	if t.own && !words.inlineIndexes {
		statement += "IF NOT EXISTS "
	}
	statement += w.indexOn(t, ix)
	if ix.whereNull != "" {
		statement += " WHERE " + words.quote(ix.whereNull) + " IS NULL"
	}
	return statement
}

func (w writer) createUniqueIndex(t table) string {
	last := len(t.unique) - 1
	return "CREATE UNIQUE INDEX " + w.indexOn(t, index{label: "key", equal: t.unique[:last], ordered: t.unique[last]})
}

// indexOn returns the part of CREATE INDEX that names the index, its table and its columns.
func (w writer) indexOn(t table, ix index) string {
	words := w.dialect.syntax()
	name := words.quote(indexName(t, ix))
	target := words.qualify(w.schema, t.name)
	if words.schemaOnIndex {
		name = words.qualify(w.schema, indexName(t, ix))
		target = words.quote(t.name)
	}
	return name + " ON " + target + " " + w.columnList(t, ix.columns())
}

func (w writer) columnList(t table, names []string) string {
	words := w.dialect.syntax()
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = words.quote(name)
		if slices.ContainsFunc(t.columns, func(c column) bool { return c.name == name && c.role == roleDocument }) {
			quoted[i] += words.documentPrefix
		}
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}

// indexName ends in a checksum of the index's definition. That keeps apart the names
// of two long tables that begin alike, and those of two machines in one table.
func indexName(t table, ix index) string {
	identity := strings.Join(append(ix.columns(), ix.whereNull, t.name), "\x00")
	suffix := fmt.Sprintf("_%s_%08x", ix.label, crc32.ChecksumIEEE([]byte(identity)))
	return truncate(t.name, longestName-len(suffix)) + suffix
}

// truncate cuts text to at most limit bytes, without splitting a character.
func truncate(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}
