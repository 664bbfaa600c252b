package store

import (
	"context"
	"database/sql"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

func TestHooksTransactionPassesValuesAndErrorsAsTheDriverDoes(t *testing.T) {
	t.Parallel()
	onSQLite(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		db.exec("CREATE TABLE things (at DATETIME, data BLOB, empty BLOB, ratio REAL, state TEXT, nothing_here TEXT)")
		db.fire(ticket.EventRun(func(ctx context.Context) error {
			tx := sqlstore.Tx(ctx)
			result, err := tx.Exec("INSERT INTO things VALUES (?, ?, ?, ?, :state, NULL)", db.now, []byte{0, 1}, []byte{}, 0.5, sql.Named("state", ticket.StateLeft))
			require.NoError(t, err)
			id, err := result.LastInsertId()
			require.NoError(t, err)
			assert.EqualValues(t, 1, id)

			prepared, err := tx.Prepare("SELECT * FROM things WHERE ratio = ?")
			require.NoError(t, err)
			rows, err := prepared.Query(0.5)
			require.NoError(t, err)
			types, err := rows.ColumnTypes()
			require.NoError(t, err)
			assert.Equal(t, "at DATETIME", types[0].Name()+" "+types[0].DatabaseTypeName())
			var at time.Time
			values := make([]any, 5)
			require.True(t, rows.Next())
			require.NoError(t, rows.Scan(&at, &values[0], &values[1], &values[2], &values[3], &values[4]))
			assert.True(t, at.Equal(db.now))
			assert.Equal(t, []byte{0, 1}, values[0])
			assert.Empty(t, values[1])
			assert.Equal(t, []any{0.5, "Left", nil}, values[2:])

			_, err = tx.Exec("INSERT INTO tickets (id) VALUES (1)")
			assert.ErrorAs(t, err, new(interface{ Code() int }))
			return nil // The rows are left open, for the store to close.
		}))
		assert.Equal(t, []string{"Left"}, db.column("SELECT state FROM things"))
	})
}

func TestHookCannotCommitItsStepOnSQLite(t *testing.T) {
	t.Parallel()
	onSQLite(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		_, err := db.store.Fire(t.Context(), 1, ticket.EventRun(func(ctx context.Context) error {
			_, err := sqlstore.Tx(ctx).Exec(debit)
			assert.Error(t, sqlstore.Tx(ctx).Commit())
			return err
		}))
		assert.ErrorContains(t, err, "a hook must not commit")
		assert.Empty(t, db.log())
	})
}

func TestSQLiteWaitsForItsLocksWithoutABusyTimeout(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{"", "&_pragma=journal_mode(wal)", "&_txlock=immediate"} {
		t.Run(settings, func(t *testing.T) {
			db := create(t, sqlite, sqliteFile(t)+"?_pragma=synchronous(off)"+settings)
			db.add(1, "Left")
			db.race(20)
		})
	}
}

func TestSQLiteCommitWaitsForAReaderAndFireInForAWriter(t *testing.T) {
	t.Parallel()
	db := create(t, sqlite, sqliteFile(t))
	db.add(2, "Left")
	reader, err := db.pool.standard().Query("SELECT id FROM tickets")
	require.NoError(t, err)
	time.AfterFunc(100*time.Millisecond, func() { _ = reader.Close() })
	assert.Equal(t, ticket.StateRight, db.fire(ticket.EventToRight()))

	writer, err := db.pool.standard().Begin()
	require.NoError(t, err)
	_, err = writer.Exec(debit)
	require.NoError(t, err)
	short, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = db.store.Fire(short, 1, ticket.EventClose())
	assert.ErrorIs(t, err, context.DeadlineExceeded)

	time.AfterFunc(100*time.Millisecond, func() { _ = writer.Rollback() })
	tx, err := db.pool.standard().Begin()
	require.NoError(t, err)
	_, _, err = db.store.FireIn(t.Context(), tx, 1, ticket.EventClose())
	require.NoError(t, errors.Join(err, tx.Commit()))
	assert.Equal(t, []string{"Closed", "Left"}, db.states())
}
