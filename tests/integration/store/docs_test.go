package store

import (
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/cart/timed"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func readDatabasesPage(t *testing.T) string { return readFile(t, "../../../docs/databases.md") }

func TestSamplesOnThePgxPageAreTheTestedCode(t *testing.T) {
	t.Parallel()
	samples := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(readFile(t, "../../../docs/pgx.md"), -1)
	require.NotEmpty(t, samples)
	for _, sample := range samples {
		assert.Contains(t, readFile(t, "../shop/shop.go"), sample[1])
	}
}

func TestTableInTheDocsWorksInEachDialect(t *testing.T) {
	t.Parallel()
	page := readDatabasesPage(t)
	onEach(t, func(t *testing.T, db *database) {
		block := regexp.MustCompile("(?s)```sql\\s+-- " + db.pick(byDialect{sqlstore.SQLite: "SQLite", sqlstore.PostgreSQL: "PostgreSQL", sqlstore.MySQL: "MySQL"}) + "(.*?)```").FindStringSubmatch(page)
		require.NotNil(t, block)
		db.exec(block[1])
		db.exec("INSERT INTO orders (id, state) VALUES (1, 'Reviewing')")
		table := db.table()
		table.Name = "orders"
		table.Deadline = "deadline"
		store, err := storeOn[int64](db, table, func(s timed.CartState) (*timed.CartMachine, error) { return timed.RestoreCartMachine(nil, s) }, db.options()...)
		require.NoError(t, err)
		assert.NoError(t, store.Check(t.Context()))
		assert.Zero(t, db.sweepWith(store, 0))
		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepWith(store, 30*time.Minute))
	})
}

func TestPgBouncerInTransactionModeWorksWithTheSettingInTheDocs(t *testing.T) {
	t.Parallel()
	behindPgBouncer(t, backendsOf(sqlstore.PostgreSQL), shareConnections)
}

// behindPgBouncer is on for connections through PgBouncer, with the setting that the docs give.
func behindPgBouncer(t *testing.T, chosen []backend, test func(*testing.T, *database)) {
	setting := regexp.MustCompile(`default_query_exec_mode=\w+`).FindString(readDatabasesPage(t))
	require.NotEmpty(t, setting)
	require.Contains(t, readFile(t, "../../../docs/pgx.md"), setting)
	pooled := slices.Clone(chosen)
	for i := range pooled {
		// PgBouncer refuses a search_path from its clients, so each test has a database of its own.
		pooled[i].fresh = func(t *testing.T) string {
			pooler := serverAt(t, "FSMGEN_PGBOUNCER")
			name := uniqueName()
			createInPostgreSQL(t, "CREATE DATABASE "+name, "DROP DATABASE "+name+" WITH (FORCE)")
			return pooler + "&dbname=" + name + "&" + setting
		}
	}
	on(t, pooled, test)
}

func shareConnections(t *testing.T, db *database) {
	db.add(1, "Left")
	db.addRange(2, 1200, "Closed")
	db.race(20)
	assert.Zero(t, db.count("timeouts IS NULL"))
	assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepAfter(time.Minute))

	serverTimed, err := storeOn[int64](db, db.table(), db.restoreTicket)
	require.NoError(t, err)
	db.addRange(0, 0, "Left")
	db.sweepWith(serverTimed, 0)
	assert.Equal(t, 1, db.count("id = 0 AND due - now() BETWEEN '50s' AND '61s'"))
	assert.Equal(t, ticket.StateRight, db.fire(ticket.EventToRight()))
	assert.Equal(t, []string{"0"}, db.column("SHOW statement_timeout"), "the store leaves no setting on a shared connection")
}
