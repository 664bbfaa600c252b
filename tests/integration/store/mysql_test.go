package store

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	mysqldriver "github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

// mysql is MySQL or MariaDB, with the driver's and the server's default settings.
var mysql = backend{
	name:    "MySQL",
	dialect: sqlstore.MySQL,
	driver:  "mysql",
	fresh: func(t *testing.T) string {
		server := serverAt(t, "FSMGEN_MYSQL")
		config, err := mysqldriver.ParseDSN(server)
		require.NoError(t, err)
		config.DBName = uniqueName()
		admin := open(t, "mysql", server)
		admin.SetMaxIdleConns(0)
		_, err = admin.Exec("CREATE DATABASE " + config.DBName)
		require.NoError(t, err)
		t.Cleanup(func() {
			_, err := admin.Exec("DROP DATABASE " + config.DBName)
			require.NoError(t, err)
		})
		return config.FormatDSN()
	},
	openPool: openSQLPool,
	adapt:    adaptToMySQL,

	tables: []string{
		"CREATE TABLE tickets (id BIGINT PRIMARY KEY, state TEXT, steps INTEGER NOT NULL DEFAULT 0, due BIGINT, timeouts TEXT)",
		"CREATE TABLE log (ticket BIGINT, step INTEGER, hook TEXT)",
		"CREATE INDEX by_due ON tickets (due, timeouts(1))",
	},
	timeType:      "BIGINT",
	timeAt:        func(unixMilli int64) string { return strconv.FormatInt(unixMilli, 10) },
	currentSchema: "SELECT DATABASE()",
	addTrigger: func(name, when, body string) []string {
		return []string{"CREATE TRIGGER " + name + " BEFORE UPDATE ON tickets FOR EACH ROW IF " + when + " THEN " + body + "; END IF"}
	},
	dropTrigger: func(name string) string { return "DROP TRIGGER " + name },
	raise:       func(message string) string { return "SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = '" + message + "'" },
}

var (
	// standardToken matches a string, a quoted name or a parameter.
	standardToken = regexp.MustCompile("'(?:[^']|'')*'|`(?:[^`]|``)*`" + `|"(?:[^"]|"")*"|\$\d+`)
	// mySQLWords replaces standard words that MySQL lacks. It cannot index a whole TEXT.
	mySQLWords = strings.NewReplacer(
		// MySQL would end this recursion by itself. Its BENCHMARK takes no notice of a closed connection.
		endless, "SELECT BENCHMARK(1e10, MD5(RAND()))",
		"AS bigint)", "AS signed)",
		"TEXT PRIMARY KEY", "varchar(100) COLLATE utf8mb4_bin PRIMARY KEY",
		"TEXT UNIQUE", "varchar(100) COLLATE utf8mb4_bin UNIQUE",
	)
)

// adaptToMySQL rewrites a statement in place of setting ANSI_QUOTES, so that the store is tested in the default SQL mode.
func adaptToMySQL(query string, args []any) (string, []any) {
	var ordered []any
	query = standardToken.ReplaceAllStringFunc(query, func(token string) string {
		switch token[0] {
		case '"':
			name := strings.ReplaceAll(token[1:len(token)-1], `""`, `"`)
			return "`" + strings.ReplaceAll(name, "`", "``") + "`"
		case '$':
			number, _ := strconv.Atoi(token[1:])
			ordered = append(ordered, args[number-1])
			return "?"
		}
		return token
	})
	return mySQLWords.Replace(query), ordered
}

func onMySQL(t *testing.T, test func(*testing.T, *database)) {
	on(t, backendsOf(sqlstore.MySQL), test)
}

func (db *database) skipOnMySQL(reason string) {
	if db.dialect == sqlstore.MySQL {
		db.t.Skip("not on MySQL: " + reason)
	}
}
