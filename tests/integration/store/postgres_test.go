package store

import (
	"fmt"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

// postgres is PostgreSQL through database/sql.
var postgres = backend{
	name:    "PostgreSQL",
	dialect: sqlstore.PostgreSQL,
	driver:  "pgx",
	fresh: func(t *testing.T) string {
		schema := uniqueName()
		createInPostgreSQL(t, "CREATE SCHEMA "+schema, "DROP SCHEMA "+schema+" CASCADE")
		return serverAt(t, "FSMGEN_POSTGRES") + "&synchronous_commit=off&search_path=" + schema
	},
	openPool: openSQLPool,

	tables:        standardTables("timestamptz"),
	timeType:      "timestamptz",
	timeAt:        func(unixMilli int64) string { return fmt.Sprintf("to_timestamp(%d / 1000.0)", unixMilli) },
	currentSchema: "SELECT current_schema()",
	addTrigger: func(name, when, body string) []string {
		return []string{
			"CREATE FUNCTION " + name + "() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " + body + "; RETURN NEW; END $$",
			"CREATE TRIGGER " + name + " BEFORE UPDATE ON tickets FOR EACH ROW WHEN (" + when + ") EXECUTE FUNCTION " + name + "()",
		}
	},
	dropTrigger: func(name string) string { return "DROP TRIGGER " + name + " ON tickets" },
	raise:       func(message string) string { return "RAISE '" + message + "'" },
}

// createInPostgreSQL runs one statement now, and the other when the test ends.
func createInPostgreSQL(t *testing.T, create, drop string) {
	admin := open(t, "pgx", serverAt(t, "FSMGEN_POSTGRES"))
	_, err := admin.Exec(create)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := admin.Exec(drop)
		require.NoError(t, err)
	})
}
