package store

// This file tests what only contrib/pgxstore does.

import (
	"context"
	"net"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/contrib/pgxstore"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

// countingConn counts writes. pgx makes one for each round trip.
type countingConn struct {
	net.Conn
	writes *atomic.Int64
}

func (c countingConn) Write(data []byte) (int, error) {
	c.writes.Add(1)
	return c.Conn.Write(data)
}

// countRoundTrips replaces the pool with one of a single connection, and returns its count of round trips.
func (db *database) countRoundTrips(settings string) *atomic.Int64 {
	config, err := pgxpool.ParseConfig(db.source + "&pool_max_conns=1" + settings)
	require.NoError(db.t, err)
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	writes := new(atomic.Int64)
	dial := config.ConnConfig.DialFunc
	config.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		return countingConn{conn, writes}, err
	}
	db.pool = openPgxConfig(db.t, config)
	return writes
}

func TestStepOnPgxTakesTwoRoundTrips(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{"by default": "", "as behind PgBouncer": "&default_query_exec_mode=exec"} {
		t.Run(name, func(t *testing.T) {
			db := create(t, nativePgx, nativePgx.fresh(t))
			roundTrips := db.countRoundTrips(settings)
			table := db.table()
			table.Log = "history"
			table.EventIDs = "event_ids"
			store := newStore[int64](db, table)
			require.NoError(t, store.Migrate(t.Context()))
			db.add(2, "Left")
			_, err := store.FireOnce(t.Context(), 1, "the first prepares the statements", ticket.EventClose())
			require.NoError(t, err)

			roundTrips.Store(0)
			_, err = store.FireOnce(t.Context(), 2, "second", ticket.EventClose())
			require.NoError(t, err)
			assert.EqualValues(t, 2, roundTrips.Load())
			assert.Equal(t, []string{"Closed", "Closed"}, db.column("SELECT to_state FROM history"))
		})
	}
}

func TestNewOnPgxNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	db := connect(t, nativePgx, nativePgx.fresh(t))
	_, err := pgxstore.New[int64](nil, db.table(), db.restoreTicket)
	assert.EqualError(t, err, "pgxstore: New needs a pool")
	table := db.table()
	table.Dialect = sqlstore.SQLite
	_, err = storeOn[int64](db, table, db.restoreTicket)
	assert.ErrorContains(t, err, "Dialect must be PostgreSQL")
}

func TestHookThatAsksTheWrongPackageForItsTransactionIsTold(t *testing.T) {
	t.Parallel()
	onPostgreSQL(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		db.fire(ticket.EventRun(func(ctx context.Context) error {
			if db.name == nativePgx.name {
				assert.Contains(t, panicOf(func() { sqlstore.Tx(ctx) }), "pgxstore.Tx")
			} else {
				assert.Contains(t, panicOf(func() { pgxstore.Tx(ctx) }), "call sqlstore.Tx")
			}
			return nil
		}))
	})
}

func panicOf(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func TestRowsLeftOpenOnPgxFailTheStepWithTheCause(t *testing.T) {
	t.Parallel()
	db := create(t, nativePgx, nativePgx.fresh(t))
	db.limitConnections(1)
	db.add(1, "Left")
	_, err := db.store.Fire(t.Context(), 1, ticket.EventRun(func(ctx context.Context) error {
		_, err := pgxstore.Tx(ctx).Query(ctx, debit+" RETURNING hook")
		return err
	}))
	assert.ErrorContains(t, err, "still open")
	assert.NotErrorIs(t, err, sqlstore.ErrCommit)
	assert.Empty(t, db.log())
	assert.Equal(t, ticket.StateClosed, db.fire(ticket.EventClose()))
}

func TestHookMayJoinASavepointOfItsOwnOnPgx(t *testing.T) {
	t.Parallel()
	db := create(t, nativePgx, nativePgx.fresh(t))
	db.add(3, "Left")
	db.fire(ticket.EventRun(func(ctx context.Context) error {
		for key, outcome := range map[int64]error{2: errBoom, 3: nil} {
			err := pgx.BeginFunc(ctx, pgxstore.Tx(ctx), func(savepoint pgx.Tx) error {
				_, _, err := pgxTx{savepoint}.fireIn(ctx, db.store, key, ticket.EventClose())
				require.NoError(t, err)
				return outcome
			})
			assert.ErrorIs(t, err, outcome)
		}
		return nil
	}))
	assert.Equal(t, []string{"Left", "Left", "Closed"}, db.states())
}

func TestJoiningAPgxTransactionThatHasEndedChangesNothing(t *testing.T) {
	t.Parallel()
	db := create(t, nativePgx, nativePgx.fresh(t))
	db.add(1, "Left")
	tx := db.begin()
	joined, _ := tx.join(t.Context(), db.store)
	require.NoError(t, tx.commit())
	_, err := db.store.Fire(joined, 1, ticket.EventClose())
	assert.ErrorIs(t, err, pgx.ErrTxClosed)
	assert.Equal(t, []string{"Left"}, db.states())
}
