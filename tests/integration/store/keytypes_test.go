package store

import (
	"context"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

func TestKeysOfTheTypesThatPostgreSQLProgramsUse(t *testing.T) {
	t.Parallel()
	type number int32
	ids := [3]uuid.UUID{{1}, {2}, {3}}
	valid := func(id uuid.UUID) pgtype.UUID { return pgtype.UUID{Bytes: id, Valid: true} }
	for name, test := range map[string]func(*testing.T, *database){
		"int32":            withKeys("integer", [3]int32{1, 2, 3}),
		"named int32":      withKeys("integer", [3]number{1, 2, 3}),
		"string":           withKeys("text", [3]string{"a", "it's", "{é}"}),
		"string of a uuid": withKeys("uuid", [3]string{ids[0].String(), ids[1].String(), ids[2].String()}),
		"uuid.UUID":        withKeys("uuid", ids),
		"pgtype.UUID":      withKeys("uuid", [3]pgtype.UUID{valid(ids[0]), valid(ids[1]), valid(ids[2])}),
	} {
		t.Run(name, func(t *testing.T) { onPostgreSQL(t, test) })
		t.Run(name+" behind PgBouncer", func(t *testing.T) { behindPgBouncer(t, backendsOf(sqlstore.PostgreSQL), test) })
	}
}

// withKeys returns a test that takes keys through each place where the store writes or reads one.
func withKeys[K comparable](columnType string, keys [3]K) func(*testing.T, *database) {
	return func(t *testing.T, db *database) {
		db.remake("id " + columnType + " PRIMARY KEY, state text, due timestamptz")
		table := db.table()
		table.Log = "history"
		table.EventIDs = "event_ids"
		var nagged []K
		store, err := storeOn[K](db, table, func(s ticket.State) (*ticket.Machine, error) {
			return ticket.Restore(keyHooks[K]{keys: &nagged}, s)
		}, db.options()...)
		require.NoError(t, err)
		require.NoError(t, store.Migrate(t.Context()))

		const insert = "INSERT INTO tickets (id, state) VALUES ($1, $2)"
		_, _, err = store.Insert(t.Context(), func(ctx context.Context, initial ticket.State) (K, error) {
			return keys[0], db.hookTx(ctx).exec(ctx, insert, keys[0], initial)
		})
		require.NoError(t, err)
		db.exec(insert, keys[1], ticket.StateLeft)
		db.exec(insert, keys[2], ticket.StateClosed)
		assert.Zero(t, db.sweepWith(store, 0))
		assert.Zero(t, db.count("timeouts IS NULL"))

		for _, duplicate := range []bool{false, true} {
			result, err := store.FireOnce(t.Context(), keys[0], "close", ticket.EventClose())
			require.NoError(t, err)
			assert.Equal(t, duplicate, result.Duplicate)
		}
		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepWith(store, time.Minute))
		assert.Equal(t, keys[1:2], nagged)
		entries, err := store.ReadLog(t.Context(), keys[0], 0, 10)
		require.NoError(t, err)
		assert.Len(t, entries, 2)
	}
}

func TestKeyTooLargeForItsColumnLeavesTheCallersTransactionUsable(t *testing.T) {
	t.Parallel()
	onPostgreSQL(t, func(t *testing.T, db *database) {
		db.remake("id integer PRIMARY KEY, state text, due timestamptz")
		db.add(1, "Left")
		table := db.table()
		table.EventIDs = "event_ids"
		store := newStore[int64](db, table)
		require.NoError(t, store.Migrate(t.Context()))

		tx := db.begin()
		joined, _ := tx.join(t.Context(), store)
		_, err := store.FireOnce(joined, 1<<40, "close", ticket.EventClose())
		require.Error(t, err)
		_, err = store.FireOnce(joined, 1, "close", ticket.EventClose())
		require.NoError(t, err)
		require.NoError(t, tx.commit())
		assert.Equal(t, []string{"Closed"}, db.states())
	})
}
