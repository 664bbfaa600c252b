package integration

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

const (
	debit  = "INSERT INTO log (hook) VALUES ('debit')"
	credit = "INSERT INTO log (hook) VALUES ('credit')"
	// trip hits the trigger that addTripwire adds.
	trip = "UPDATE tickets SET steps = -1"
)

// addTripwire adds a trigger that ends the transaction, or in PostgreSQL fails it.
func (db *database) addTripwire() {
	db.beforeUpdate("tripwire", "NEW.steps < 0", "SELECT RAISE(ROLLBACK, 'tripped')", "RAISE 'tripped'")
}

func TestNothingIsCommittedOfAHookThatGoesOnAfterLosingTheTransaction(t *testing.T) {
	losses := map[string]func(context.Context, *sql.Tx) error{
		"interrupt": func(ctx context.Context, _ *sql.Tx) error { return loseTransaction(ctx) },
		"trigger": func(_ context.Context, tx *sql.Tx) error {
			_, err := tx.Exec(trip)
			return err
		},
		"trigger in a query": func(_ context.Context, tx *sql.Tx) error {
			return tx.QueryRow(trip + " RETURNING id").Scan(new(int))
		},
	}
	for name, lose := range losses {
		t.Run(name, func(t *testing.T) {
			eachWayToFire(t, func(t *testing.T, db *database, fire func(context.Context, ticket.Event) error) {
				db.add(2, "Left")
				db.addTripwire()
				err := fire(t.Context(), ticket.EventRun(func(ctx context.Context) error {
					tx := sqlstore.Tx(ctx)
					prepared, err := tx.Prepare(credit)
					require.NoError(t, err)
					_, err = tx.Exec(debit)
					require.NoError(t, err)
					require.Error(t, lose(ctx, tx))
					_, _ = tx.Exec(credit)
					_, _ = prepared.Exec()
					_, _ = db.store.Fire(ctx, 2, ticket.EventClose())
					return nil
				}))
				assert.Error(t, err)
				assert.Empty(t, db.log())
				assert.Equal(t, []string{"Left", "Left"}, db.states())
			})
		})
	}
}

func TestRowIsNotSteppedFromAHookThatHasLostTheTransaction(t *testing.T) {
	eachWayToFire(t, func(t *testing.T, db *database, fire func(context.Context, ticket.Event) error) {
		db.add(2, "Left")
		db.addTripwire()
		assert.Error(t, fire(t.Context(), ticket.EventRun(func(ctx context.Context) error {
			_, _ = sqlstore.Tx(ctx).Exec(trip)
			_, _ = db.store.Fire(ctx, 2, ticket.EventClose())
			return nil
		})))
		assert.Equal(t, []string{"Left", "Left"}, db.states())
	})
}

func TestHookMayUseSavepointsAndOutliveAFailedStatement(t *testing.T) {
	eachWayToFire(t, func(t *testing.T, db *database, fire func(context.Context, ticket.Event) error) {
		db.add(2, "Left")
		require.NoError(t, fire(t.Context(), ticket.EventRun(func(ctx context.Context) error {
			tx := sqlstore.Tx(ctx)
			for _, statement := range []string{"SAVEPOINT mine", debit, "INSERT INTO tickets (id) VALUES (1)", "ROLLBACK TO mine", "RELEASE mine", credit} {
				_, _ = tx.Exec(statement)
			}
			_, _, err := db.store.FireIn(ctx, tx, 2, ticket.EventClose())
			return err
		})))
		assert.Equal(t, []string{"credit"}, db.log())
		assert.Equal(t, []string{"Left", "Closed"}, db.states())
	})
}

func TestHooksTransactionPassesValuesAndErrorsAsTheDriverDoes(t *testing.T) {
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

// race fires an event that writes at ticket 1 from many goroutines, and sweeps beside them.
func (db *database) race(callers int) {
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			_, err := db.store.Fire(db.t.Context(), 1, ticket.EventNag())
			assert.NoError(db.t, err)
			_, err = db.store.Sweep(db.t.Context())
			assert.NoError(db.t, err)
		})
	}
	all.Wait()
	assert.Len(db.t, db.log(), callers)
	assert.Empty(db.t, db.heard)
}

func TestCallersAllStepWhateverTheDefaultIsolation(t *testing.T) {
	for _, level := range []string{"repeatable%20read", "serializable"} {
		onPostgreSQL(t, func(t *testing.T, db *database) {
			db.add(1, "Left")
			db.addRange(2, 600, "Closed")
			strict := connect(t, db.driver, db.source+"&default_transaction_isolation="+level)
			strict.SetMaxOpenConns(10)
			strict.race(40)
		})
	}
}

func TestSQLiteWaitsForItsLocksWithoutABusyTimeout(t *testing.T) {
	for _, settings := range []string{"", "&_pragma=journal_mode(wal)", "&_txlock=immediate"} {
		t.Run(settings, func(t *testing.T) {
			db := create(t, "sqlite", sqliteFile(t)+"?_pragma=synchronous(off)"+settings)
			db.add(1, "Left")
			db.race(20)
		})
	}
}

func TestSQLiteCommitWaitsForAReaderAndFireInForAWriter(t *testing.T) {
	db := create(t, "sqlite", sqliteFile(t))
	db.add(2, "Left")
	reader, err := db.Query("SELECT id FROM tickets")
	require.NoError(t, err)
	time.AfterFunc(100*time.Millisecond, func() { _ = reader.Close() })
	assert.Equal(t, ticket.StateRight, db.fire(ticket.EventToRight()))

	writer, err := db.Begin()
	require.NoError(t, err)
	_, err = writer.Exec(debit)
	require.NoError(t, err)
	short, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = db.store.Fire(short, 1, ticket.EventClose())
	assert.ErrorIs(t, err, context.DeadlineExceeded)

	time.AfterFunc(100*time.Millisecond, func() { _ = writer.Rollback() })
	tx, err := db.Begin()
	require.NoError(t, err)
	_, _, err = db.store.FireIn(t.Context(), tx, 1, ticket.EventClose())
	require.NoError(t, errors.Join(err, tx.Commit()))
	assert.Equal(t, []string{"Closed", "Left"}, db.states())
}

func TestCallersDeadlineDoesNotCutACommitShort(t *testing.T) {
	onPostgreSQL(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		db.exec("CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(0.6); RETURN NULL; END $$")
		db.exec("CREATE CONSTRAINT TRIGGER dawdle AFTER UPDATE ON tickets INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION dawdle()")
		ctx, cancel := context.WithTimeout(t.Context(), 400*time.Millisecond)
		defer cancel()
		state, err := db.store.Fire(ctx, 1, ticket.EventClose())
		require.NoError(t, err)
		assert.Error(t, ctx.Err())
		assert.Equal(t, ticket.StateClosed, state)
	})
}

func TestEndOfTheCallersContextFreesTheRowThoughAHookGoesOn(t *testing.T) {
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		ctx, cancel := context.WithCancel(t.Context())
		_, err := db.store.Fire(ctx, 1, ticket.EventRun(func(context.Context) error {
			cancel()
			assert.Equal(t, ticket.StateClosed, db.fire(ticket.EventClose()))
			return nil
		}))
		assert.ErrorIs(t, err, context.Canceled)
	})
}

func TestSerializationFailureOfAnOverdueTimeoutGoesToTheCaller(t *testing.T) {
	onPostgreSQL(t, func(t *testing.T, db *database) {
		db.addDue(1)
		db.exec("CREATE TABLE stock AS SELECT 0 AS n")
		db.after = func(ctx context.Context, _ string) error {
			_, err := sqlstore.Tx(ctx).Exec("UPDATE stock SET n = n + 1")
			return err
		}
		tx, err := db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
		require.NoError(t, err)
		_, err = tx.Exec("SELECT n FROM stock")
		require.NoError(t, err)
		db.exec("UPDATE stock SET n = n + 1")

		_, _, err = db.store.FireIn(t.Context(), tx, 1, ticket.EventClose())
		assert.ErrorContains(t, err, "40001")
		require.NoError(t, tx.Commit())
		assert.Empty(t, db.heard)
		db.fire(ticket.EventClose())
		assert.Equal(t, []string{"nag"}, db.log(), "the time-out goes first at the next try")
	})
}

func TestDeadlockLeavesATimeoutDue(t *testing.T) {
	onPostgreSQL(t, func(t *testing.T, db *database) {
		db.addDue(1)
		db.after = func(ctx context.Context, _ string) error {
			_, err := sqlstore.Tx(ctx).Exec("DO $$ BEGIN RAISE deadlock_detected; END $$")
			return err
		}
		_, err := db.store.Fire(t.Context(), 1, ticket.EventClose())
		assert.ErrorContains(t, err, "40P01")
		assert.Empty(t, db.heard)

		assert.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepAfter(0))
		assert.Len(t, db.heard, 1)
		db.after = nil
		db.fire(ticket.EventClose())
		assert.Equal(t, []string{"nag"}, db.log())
	})
}

func TestIgnoredConstraintViolationFailsTheStepOnlyInPostgreSQL(t *testing.T) {
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		db.after = func(ctx context.Context, _ string) error {
			_, err := sqlstore.Tx(ctx).Exec("INSERT INTO tickets (id) VALUES (1)")
			assert.Error(t, err)
			return nil
		}
		_, err := db.store.Fire(t.Context(), 1, ticket.EventToRight())
		assert.Equal(t, db.driver == "sqlite", err == nil)
		assert.Equal(t, []string{db.pick(right, "Left")}, db.states())
	})
}
