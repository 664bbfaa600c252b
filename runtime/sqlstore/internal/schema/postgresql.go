package schema

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// PostgreSQL is the dialect of PostgreSQL 13 and later.
type PostgreSQL struct{}

var postgreSQLSyntax = syntax{
	quoteMark: `"`,
	types: [roles]string{
		roleTime:     "timestamptz",
		roleCount:    "integer",
		roleSequence: "bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
		roleJobKey:   "text",
		roleMachine:  "text",
		roleEventID:  "text",
		roleText:     "text",
		roleDocument: "text",
	},
	keyTypes: [keyKinds]string{
		keyText:       "text",
		keyShortText:  "text",
		keyInteger:    "bigint",
		keyUnsigned:   "bigint",
		keyTextUUID:   "uuid",
		keyBinaryUUID: "uuid",
		keyBytes:      "bytea",
		keyTime:       "timestamptz",
	},
	timeClass: classTimestamp,
	emptyText: "''",
}

func (PostgreSQL) syntax() *syntax { return &postgreSQLSyntax }

func (PostgreSQL) sweepIndexes(deadline, timeouts string) []index {
	return dueAndNewIndexes(deadline, timeouts)
}

func (PostgreSQL) alterColumn(c definition) string {
	clauses := fmt.Sprintf("ALTER COLUMN %s TYPE %s USING %[1]s::%[2]s", c.name, c.sqlType)
	if c.nullable {
		clauses += fmt.Sprintf(", ALTER COLUMN %s DROP NOT NULL", c.name)
	}
	return clauses
}

// Each query takes the table's quoted name, which to_regclass looks up on the search path as a statement would.
const (
	postgreSQLTable = `SELECT relkind NOT IN ('r', 'p') FROM pg_catalog.pg_class WHERE oid = to_regclass($1)`

	// The recursive part follows a domain down to its base type.
	postgreSQLColumns = `
SELECT a.attname::text,
	format_type(a.atttypid, a.atttypmod) || CASE WHEN a.attcollation <> t.typcollation THEN ' COLLATE ' || a.attcollation::regcollation::text ELSE '' END,
	base.typname::text, base.typcategory::text, base.modifier::bigint,
	a.attnotnull OR base.required,
	a.atthasdef OR a.attidentity <> '' OR t.typdefault IS NOT NULL,
	a.attidentity <> '' OR EXISTS (SELECT FROM pg_catalog.pg_attrdef d WHERE d.adrelid = a.attrelid AND d.adnum = a.attnum AND pg_get_expr(d.adbin, d.adrelid) LIKE 'nextval(%'),
	COALESCE((SELECT collname::text FROM pg_catalog.pg_collation WHERE oid = a.attcollation AND NOT collisdeterministic), ''),
	COALESCE((SELECT json_agg(enumlabel)::text FROM pg_catalog.pg_enum WHERE enumtypid = base.oid), '[]')
FROM pg_catalog.pg_attribute a
JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
CROSS JOIN LATERAL (
	WITH RECURSIVE chain(oid, modifier, required) AS (
		SELECT a.atttypid, a.atttypmod, false
		UNION ALL
		SELECT d.typbasetype, greatest(chain.modifier, d.typtypmod), chain.required OR d.typnotnull
		FROM chain JOIN pg_catalog.pg_type d ON d.oid = chain.oid AND d.typtype = 'd')
	SELECT chain.*, b.typname, b.typcategory FROM chain JOIN pg_catalog.pg_type b ON b.oid = chain.oid AND b.typtype <> 'd') base
WHERE a.attrelid = to_regclass($1) AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY a.attnum`

	postgreSQLIndexes = `
SELECT c.relname::text, i.indisunique, i.indisvalid AND m.amname = 'btree',
	COALESCE('WHERE ' || pg_get_expr(i.indpred, i.indrelid), ''), COALESCE(a.attname::text, '')
FROM pg_catalog.pg_index i
JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid
JOIN pg_catalog.pg_am m ON m.oid = c.relam
CROSS JOIN LATERAL generate_series(0, i.indnkeyatts - 1) AS place
LEFT JOIN pg_catalog.pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[place]
WHERE i.indrelid = to_regclass($1)
ORDER BY c.relname, place`
)

func (PostgreSQL) readTable(ctx context.Context, run Runner, schema, name string) (*liveTable, error) {
	args := []any{postgreSQLSyntax.qualify(schema, name)}
	var t *liveTable
	err := run.query(ctx, postgreSQLTable, args, func(row driver.Row) error {
		t = &liveTable{fold: func(name string) string { return truncate(name, longestName) }}
		return row.Scan(flag{&t.isView})
	})
	if err != nil || t == nil {
		return nil, err
	}
	err = run.query(ctx, postgreSQLColumns, args, func(row driver.Row) error {
		c, err := scanPostgreSQLColumn(row)
		t.columns = append(t.columns, c)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = run.query(ctx, postgreSQLIndexes, args, func(row driver.Row) error {
		var ix liveIndex
		var column string
		err := row.Scan(&ix.name, flag{&ix.unique}, flag{&ix.usable}, &ix.condition, &column)
		t.addIndexColumn(ix, column)
		return err
	})
	return t, err
}

func scanPostgreSQLColumn(row driver.Row) (liveColumn, error) {
	c := newLiveColumn()
	var category, labels string
	var modifier int64
	err := row.Scan(&c.name, &c.sqlType, &c.baseType, &category, &modifier,
		flag{&c.notNull}, flag{&c.hasDefault}, flag{&c.isSequence}, &c.looseness, &labels)
	if err != nil {
		return c, err
	}
	switch category {
	case "S":
		c.class = classText
	case "E":
		c.class = classEnum
	}
	switch c.baseType {
	case "varchar", "bpchar":
		const header = 4 // The modifier counts the bytes that hold a value's length.
		if modifier >= header {
			c.width = modifier - header
		}
	case "citext":
		c.looseness = c.baseType
	case "json", "jsonb":
		c.class = classJSON
	case "timestamptz":
		c.class = classTimestamp
	case "timestamp":
		c.class = classLocalTimestamp
	case "int2":
		c.setInteger(16, false)
	case "int4":
		c.setInteger(32, false)
	case "int8":
		c.setInteger(64, false)
	}
	return c, json.Unmarshal([]byte(labels), &c.labels)
}
