package store

import (
	"net/url"
	"path/filepath"
	"strconv"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

var sqlite = backend{
	name:    "SQLite",
	dialect: sqlstore.SQLite,
	driver:  "sqlite",
	fresh: func(t *testing.T) string {
		return sqliteFile(t) + "?_pragma=busy_timeout(120000)&_pragma=journal_mode(wal)&_pragma=foreign_keys(1)&_pragma=synchronous(normal)"
	},
	openPool: openSQLPool,

	tables:        standardTables("INTEGER"),
	timeType:      "INTEGER",
	timeAt:        func(unixMilli int64) string { return strconv.FormatInt(unixMilli, 10) },
	currentSchema: "SELECT 'main'",
	addTrigger: func(name, when, body string) []string {
		return []string{"CREATE TRIGGER " + name + " BEFORE UPDATE ON tickets WHEN " + when + " BEGIN " + body + "; END"}
	},
	dropTrigger: func(name string) string { return "DROP TRIGGER " + name },
	raise:       func(message string) string { return "SELECT RAISE(ABORT, '" + message + "')" },
}

// sqliteFile is escaped, since the folder of a subtest can have a # in its name.
func sqliteFile(t *testing.T) string {
	return "file:" + url.PathEscape(filepath.Join(t.TempDir(), "db"))
}
