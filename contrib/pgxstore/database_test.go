package pgxstore

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// The tests in this package cover what is special to pgx. The store's own suite, in tests/integration, runs on this driver too.

// database is a new schema with one table, items, which holds the number 1.
type database struct {
	t *testing.T
	// pool has one connection, so a test hangs or fails if that is not given back in good order.
	pool *pgxpool.Pool
	// other sees only what has been committed.
	other *pgxpool.Pool
}

func newDatabase(t *testing.T, settings string) *database {
	server := os.Getenv("FSMGEN_POSTGRES")
	if server == "" {
		t.Skip("run the tests under .ci/with-postgres, or set FSMGEN_POSTGRES")
	}
	schema := "test_" + strings.ToLower(rand.Text())
	source := server + "&synchronous_commit=off&search_path=" + schema
	db := &database{t: t, other: openPool(t, source)}
	db.exec("CREATE SCHEMA " + schema)
	t.Cleanup(func() { db.exec("DROP SCHEMA " + schema + " CASCADE") })
	db.exec("CREATE TABLE items (n int PRIMARY KEY, twin int UNIQUE DEFERRABLE INITIALLY DEFERRED); INSERT INTO items VALUES (1, 1)")
	db.pool = openPool(t, source+"&pool_max_conns=1"+settings)
	return db
}

func openPool(t *testing.T, source string) *pgxpool.Pool {
	pool, err := pgxpool.New(context.Background(), source)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func (db *database) exec(sql string) {
	db.t.Helper()
	_, err := db.other.Exec(context.Background(), sql)
	require.NoError(db.t, err)
}

func (db *database) items() []int {
	db.t.Helper()
	rows, _ := db.other.Query(db.t.Context(), "SELECT n FROM items ORDER BY n")
	items, err := pgx.CollectRows(rows, pgx.RowTo[int])
	require.NoError(db.t, err)
	return items
}

// begin begins a transaction as the store does, which lasts until lifetime ends.
func (db *database) begin(lifetime context.Context) *ownTx {
	db.t.Helper()
	ctx, cancel := context.WithTimeout(db.t.Context(), 20*time.Second)
	defer cancel()
	tx, err := driverPool{db.pool}.Begin(ctx, lifetime)
	require.NoError(db.t, err)
	db.t.Cleanup(func() { _ = tx.Rollback() })
	return tx.(*ownTx)
}

// requireRolledBack checks that item 1 is free and alone, and that the pool still works.
func (db *database) requireRolledBack() {
	db.t.Helper()
	db.exec("SET lock_timeout = '20s'; SELECT FROM items FOR UPDATE")
	tx := db.begin(db.t.Context())
	require.NoError(db.t, tx.CommitAfter(lockItem))
	assert.Equal(db.t, []int{1}, db.items())
}

// onEachKind runs a test on a transaction of the store's and on one of a caller's. Commit and Rollback end either.
func onEachKind(t *testing.T, test func(*testing.T, *database, stepTx)) {
	t.Run("own", func(t *testing.T) {
		db := newDatabase(t, "")
		test(t, db, db.begin(t.Context()))
	})
	t.Run("caller's", func(t *testing.T) {
		db := newDatabase(t, "")
		tx, err := db.pool.Begin(t.Context())
		require.NoError(t, err)
		t.Cleanup(func() { _ = tx.Rollback(context.Background()) })
		test(t, db, newCallersTx(tx))
	})
}

var lockItem = driver.Statement{SQL: "SELECT FROM items WHERE n = 1 FOR UPDATE"}

func insert(n any) driver.Statement {
	return driver.Statement{SQL: "INSERT INTO items VALUES ($1)", Args: []any{n}}
}
