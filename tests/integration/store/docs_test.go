package store

import (
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/cart/timed"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

func readStorePage(t *testing.T) string {
	page, err := os.ReadFile("../../../docs/sqlstore.md")
	require.NoError(t, err)
	return string(page)
}

func TestTableInTheDocsWorksInEachDialect(t *testing.T) {
	t.Parallel()
	page := readStorePage(t)
	onEach(t, func(t *testing.T, db *database) {
		block := regexp.MustCompile("(?s)```sql\\s+-- " + db.pick(byDialect{sqlstore.SQLite: "SQLite", sqlstore.PostgreSQL: "PostgreSQL"}) + "(.*?)```").FindStringSubmatch(page)
		require.NotNil(t, block)
		db.exec(block[1])
		db.exec("INSERT INTO orders (id, state) VALUES (1, 'Reviewing')")
		table := db.table()
		table.Name = "orders"
		table.Deadline = "deadline"
		store, err := storeOn[int64](db, table, func(s timed.CartState) (*timed.CartMachine, error) { return timed.RestoreCartMachine(nil, s) }, db.options()...)
		require.NoError(t, err)
		assert.Zero(t, db.sweepWith(store, 0))
		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepWith(store, 30*time.Minute))
	})
}

func TestPgBouncerInTransactionModeWorksWithTheSettingInTheDocs(t *testing.T) {
	t.Parallel()
	setting := regexp.MustCompile(`default_query_exec_mode=\w+`).FindString(readStorePage(t))
	require.NotEmpty(t, setting)
	for _, b := range backendsOf(sqlstore.PostgreSQL) {
		t.Run(b.name, func(t *testing.T) { workBehindPgBouncer(t, b, setting) })
	}
}

func workBehindPgBouncer(t *testing.T, b backend, setting string) {
	// PgBouncer refuses a search_path from its clients, so the test has a database of its own.
	pooler := serverAt(t, "FSMGEN_PGBOUNCER")
	name := uniqueName()
	createInPostgreSQL(t, "CREATE DATABASE "+name, "DROP DATABASE "+name+" WITH (FORCE)")
	db := create(t, b, pooler+"&dbname="+name+"&"+setting)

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
