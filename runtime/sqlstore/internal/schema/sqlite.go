package schema

import (
	"context"
	"fmt"
	"strings"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// SQLite is the dialect of SQLite 3.37 and later.
type SQLite struct{}

var sqliteSyntax = syntax{
	quoteMark: "`", // SQLite would take a misspelt name in double quotes for a string.
	types: [roles]string{
		roleTime:     "INTEGER",
		roleCount:    "INTEGER",
		roleSequence: "INTEGER PRIMARY KEY AUTOINCREMENT",
		roleJobKey:   "TEXT",
		roleMachine:  "TEXT",
		roleEventID:  "TEXT",
		roleText:     "TEXT",
		roleDocument: "TEXT",
	},
	keyTypes: [keyKinds]string{
		keyText:       "TEXT",
		keyShortText:  "TEXT",
		keyInteger:    "INTEGER",
		keyUnsigned:   "INTEGER",
		keyTextUUID:   "TEXT",
		keyBinaryUUID: "BLOB",
		keyBytes:      "BLOB",
		keyTime:       "DATETIME",
	},
	timeClass:     classInteger,
	emptyText:     "''",
	schemaOnIndex: true,
}

func (SQLite) syntax() *syntax { return &sqliteSyntax }

func (SQLite) sweepIndexes(deadline, timeouts string) []index {
	return dueAndNewIndexes(deadline, timeouts)
}

func (SQLite) alterColumn(definition) string { return "" }

const (
	// sqliteTable looks through the schemas in the order in which a statement would.
	sqliteTable = `
SELECT t.schema, t.type <> 'table', NOT t.wr FROM pragma_table_list(?) t JOIN pragma_database_list d ON d.name = t.schema
WHERE ? COLLATE NOCASE IN ('', t.schema) ORDER BY t.schema <> 'temp', d.seq LIMIT 1`

	// The next two queries take the table's name and its schema, and have a place for the quoted schema.
	sqliteColumns = `
SELECT c.name, c.type, c."notnull", c.dflt_value IS NOT NULL OR c.hidden > 0, c.pk > 0, m.sql LIKE '%%AUTOINCREMENT%%'
FROM pragma_table_xinfo(?, ?) c LEFT JOIN %s.sqlite_master m ON m.name = c.arg COLLATE NOCASE AND m.type = 'table' ORDER BY c.cid`

	sqliteIndexes = `
SELECT i.name, i."unique", i.origin = 'pk', CASE WHEN i.partial THEN m.sql ELSE '' END, COALESCE(c.name, ''), upper(c.coll)
FROM pragma_index_list(?, ?) i JOIN pragma_index_xinfo(i.name, i.schema) c LEFT JOIN %s.sqlite_master m ON m.name = i.name AND m.type = 'index'
WHERE c.key ORDER BY i.name, c.seqno`
)

func (SQLite) readTable(ctx context.Context, run Runner, schema, name string) (*liveTable, error) {
	var r *sqliteReader
	err := run.query(ctx, sqliteTable, []any{name, schema}, func(row driver.Row) error {
		r = &sqliteReader{table: liveTable{fold: strings.ToLower}}
		return row.Scan(&r.schema, flag{&r.table.isView}, flag{&r.hasRowID})
	})
	if err != nil || r == nil {
		return nil, err
	}
	args := []any{name, r.schema}
	quoted := sqliteSyntax.quote(r.schema)
	if err := run.query(ctx, fmt.Sprintf(sqliteColumns, quoted), args, r.scanColumn); err != nil {
		return nil, err
	}
	if err := run.query(ctx, fmt.Sprintf(sqliteIndexes, quoted), args, r.scanIndexColumn); err != nil {
		return nil, err
	}
	if r.hasRowID && !r.table.isView {
		r.addRowID()
	}
	return &r.table, nil
}

// sqliteReader gathers a table's definition from the rows of the queries.
type sqliteReader struct {
	table  liveTable
	schema string
	// primaryKey is a column of the primary key. If that has no index of its own, the column is another name for the rowid.
	primaryKey         string
	primaryKeyHasIndex bool
	hasRowID           bool
}

func (r *sqliteReader) scanColumn(row driver.Row) error {
	c := newLiveColumn()
	var inPrimaryKey, autoIncrement bool
	if err := row.Scan(&c.name, &c.sqlType, flag{&c.notNull}, flag{&c.hasDefault}, flag{&inPrimaryKey}, flag{&autoIncrement}); err != nil {
		return err
	}
	if inPrimaryKey {
		r.primaryKey = c.name
		c.isSequence = autoIncrement
	}
	c.baseType = strings.ToUpper(c.sqlType)
	c.loosenessUnknown = true
	classifySQLiteColumn(&c)
	r.table.columns = append(r.table.columns, c)
	return nil
}

// classifySQLiteColumn follows SQLite's rules for a column's affinity. SQLite enforces no lengths.
func classifySQLiteColumn(c *liveColumn) {
	has := func(word string) bool { return strings.Contains(c.baseType, word) }
	switch {
	case has("INT"):
		c.setInteger(64, false)
	case has("CHAR") || has("CLOB") || has("TEXT"):
		c.class = classText
	case has("REAL") || has("FLOA") || has("DOUB") || has("DATE") || has("TIME"):
		// SQLite turns integers into floats in the first three, and drivers turn values into times in the last two.
		c.class = classOther
	default:
		c.class = classAny
	}
}

func (r *sqliteReader) scanIndexColumn(row driver.Row) error {
	ix := liveIndex{usable: true}
	var isPrimaryKey bool
	var column, collation string
	if err := row.Scan(&ix.name, flag{&ix.unique}, flag{&isPrimaryKey}, &ix.condition, &column, &collation); err != nil {
		return err
	}
	r.primaryKeyHasIndex = r.primaryKeyHasIndex || isPrimaryKey
	r.table.addIndexColumn(ix, column)

	// The catalogue shows a column's collation only through an index that is part of the table's definition.
	c := r.table.column(column)
	if c == nil || !c.loosenessUnknown || !strings.HasPrefix(ix.name, "sqlite_autoindex_") {
		return nil
	}
	c.loosenessUnknown = false
	if collation != "BINARY" {
		c.looseness = collation
		c.sqlType += " COLLATE " + sqliteSyntax.quote(collation)
	}
	return nil
}

// addRowID adds the rowid under each of its names. It is unique, although the catalogue lists no index for it.
func (r *sqliteReader) addRowID() {
	var names []string
	if r.primaryKey != "" && !r.primaryKeyHasIndex {
		names = append(names, r.primaryKey)
		r.table.column(r.primaryKey).hasDefault = true
	}
	for _, name := range []string{"rowid", "oid", "_rowid_"} {
		if r.table.column(name) == nil {
			c := liveColumn{name: name, sqlType: "INTEGER"}
			c.setInteger(64, false)
			r.table.columns = append(r.table.columns, c)
			names = append(names, name)
		}
	}
	for _, name := range names {
		r.table.indexes = append(r.table.indexes, liveIndex{columns: []string{name}, unique: true, usable: true})
	}
}
