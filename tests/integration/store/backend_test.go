package store

import (
	"crypto/rand"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

var backends = []backend{sqlite, postgres, nativePgx, mysql}

// backend is a database, together with the library through which the store reaches it.
type backend struct {
	name    string
	dialect sqlstore.Dialect
	// driver is the name of this database's driver for database/sql.
	driver string
	// fresh returns the address of a new, empty database, which is removed when the test ends.
	fresh func(t *testing.T) (source string)
	// openPool opens a pool of at most limit connections. A limit of 0 stands for plenty.
	openPool func(t *testing.T, driver, source string, limit int) pool
	// adapt, if set, rewrites each of the tests' statements, which have $1 parameters, for this database.
	adapt func(query string, args []any) (string, []any)

	// tables creates the tables tickets and log.
	tables []string
	// timeType is the type of a deadline column, and timeAt spells a value for one.
	timeType string
	timeAt   func(unixMilli int64) string
	// currentSchema is a query for the name of the schema that holds the tables.
	currentSchema string
	// addTrigger returns the statements that make body run before each update of a ticket that meets the condition when.
	addTrigger  func(name, when, body string) []string
	dropTrigger func(name string) string
	// raise returns the body of a trigger that fails its statement with a message.
	raise func(message string) string
}

// spell adapts one of the tests' statements to the back end.
func (b backend) spell(query string, args []any) (string, []any) {
	if b.adapt == nil {
		return query, args
	}
	return b.adapt(query, args)
}

func backendNamed(name string) backend {
	return backends[slices.IndexFunc(backends, func(b backend) bool { return b.name == name })]
}

// backendsOf returns the back ends that speak one of some dialects.
func backendsOf(dialects ...sqlstore.Dialect) []backend {
	return slices.DeleteFunc(slices.Clone(backends), func(b backend) bool { return !slices.Contains(dialects, b.dialect) })
}

// servers returns the back ends that lock single rows, so that steps can overlap.
func servers() []backend {
	return slices.DeleteFunc(slices.Clone(backends), func(b backend) bool { return b.dialect == sqlstore.SQLite })
}

func onEach(t *testing.T, test func(*testing.T, *database)) { on(t, backends, test) }

func onServers(t *testing.T, test func(*testing.T, *database)) { on(t, servers(), test) }

func onSQLite(t *testing.T, test func(*testing.T, *database)) {
	on(t, backendsOf(sqlstore.SQLite), test)
}

func onPostgreSQL(t *testing.T, test func(*testing.T, *database)) {
	on(t, backendsOf(sqlstore.PostgreSQL), test)
}

// on runs a test on some back ends in parallel. They start once the calling test
// function has returned, so that function must use t.Cleanup in place of defer.
func on(t *testing.T, chosen []backend, test func(*testing.T, *database)) {
	for _, b := range chosen {
		t.Run(b.name, func(t *testing.T) {
			t.Parallel()
			test(t, create(t, b, b.fresh(t)))
		})
	}
}

// inTurnOn is on for a test that needs the whole process or server. It takes one back end at a time.
func inTurnOn(t *testing.T, chosen []backend, test func(*testing.T, *database)) {
	for _, b := range chosen {
		t.Run(b.name, func(t *testing.T) { test(t, create(t, b, b.fresh(t))) })
	}
}

// serverAt returns the address in an environment variable, and skips the test if there is none.
func serverAt(t *testing.T, variable string) string {
	address := os.Getenv(variable)
	if address == "" {
		t.Skip("set " + variable + " to a server's address, as the scripts in .ci do")
	}
	return address
}

// uniqueName returns a name for a test's schema or database.
func uniqueName() string { return "test_" + strings.ToLower(rand.Text()) }
