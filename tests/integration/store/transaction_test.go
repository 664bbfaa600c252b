package store

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/player"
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
	db.skipOnMySQL("no trigger can end a transaction; the tests of deadlocks stand in for this one")
	body := db.pick(byDialect{sqlstore.SQLite: "SELECT RAISE(ROLLBACK, 'tripped')", sqlstore.PostgreSQL: db.raise("tripped")})
	db.beforeUpdate("tripwire", "NEW.steps < 0", body)
}

func TestNothingIsCommittedOfAHookThatGoesOnAfterLosingTheTransaction(t *testing.T) {
	t.Parallel()
	losses := map[string]func(context.Context, transaction) error{
		"interrupt": loseTransaction,
		"trigger":   func(_ context.Context, tx transaction) error { return tx.exec(context.Background(), trip) },
		"trigger in a query": func(_ context.Context, tx transaction) error {
			return tx.queryRow(context.Background(), trip+" RETURNING id").Scan(new(int))
		},
	}
	for name, lose := range losses {
		t.Run(name, func(t *testing.T) {
			eachWayToFire(t, func(t *testing.T, db *database, fire func(context.Context, ticket.Event) error) {
				db.add(2, "Left")
				if name != "interrupt" {
					db.addTripwire()
				}
				err := fire(t.Context(), ticket.EventRun(func(ctx context.Context) error {
					tx := db.hookTx(ctx)
					prepared, err := tx.prepare(ctx, credit)
					require.NoError(t, err)
					require.NoError(t, tx.exec(ctx, debit))
					require.Error(t, lose(ctx, tx))
					_ = tx.exec(ctx, credit)
					_ = prepared()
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
	t.Parallel()
	eachWayToFire(t, func(t *testing.T, db *database, fire func(context.Context, ticket.Event) error) {
		db.add(2, "Left")
		db.addTripwire()
		assert.Error(t, fire(t.Context(), ticket.EventRun(func(ctx context.Context) error {
			_ = db.hookTx(ctx).exec(ctx, trip)
			_, _ = db.store.Fire(ctx, 2, ticket.EventClose())
			return nil
		})))
		assert.Equal(t, []string{"Left", "Left"}, db.states())
	})
}

func TestHookMayUseSavepointsAndOutliveAFailedStatement(t *testing.T) {
	t.Parallel()
	eachWayToFire(t, func(t *testing.T, db *database, fire func(context.Context, ticket.Event) error) {
		db.add(2, "Left")
		require.NoError(t, fire(t.Context(), ticket.EventRun(func(ctx context.Context) error {
			tx := db.hookTx(ctx)
			for _, statement := range []string{"SAVEPOINT mine", debit, "INSERT INTO tickets (id) VALUES (1)", "ROLLBACK TO SAVEPOINT mine", "RELEASE SAVEPOINT mine", credit} {
				_ = tx.exec(ctx, statement)
			}
			_, _, err := tx.fireIn(ctx, db.store, 2, ticket.EventClose())
			return err
		})))
		assert.Equal(t, []string{"credit"}, db.log())
		assert.Equal(t, []string{"Left", "Closed"}, db.states())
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
			strict := connect(t, db.backend, db.source+"&default_transaction_isolation="+level)
			strict.limitConnections(10)
			strict.race(40)
		})
	}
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
	t.Parallel()
	onPostgreSQL(t, func(t *testing.T, db *database) {
		db.addDue(1)
		db.exec("CREATE TABLE stock AS SELECT 0 AS n")
		db.after = func(ctx context.Context, _ string) error {
			return db.hookTx(ctx).exec(ctx, "UPDATE stock SET n = n + 1")
		}
		tx := db.begin()
		require.NoError(t, tx.exec(t.Context(), "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"))
		require.NoError(t, tx.exec(t.Context(), "SELECT n FROM stock"))
		db.exec("UPDATE stock SET n = n + 1")

		_, _, err := tx.fireIn(t.Context(), db.store, 1, ticket.EventClose())
		assert.ErrorContains(t, err, "40001")
		require.NoError(t, tx.commit())
		assert.Empty(t, db.heard)
		db.fire(ticket.EventClose())
		assert.Equal(t, []string{"nag"}, db.log(), "the time-out goes first at the next try")
	})
}

func TestDeadlockLeavesATimeoutDue(t *testing.T) {
	t.Parallel()
	onPostgreSQL(t, func(t *testing.T, db *database) {
		db.addDue(1)
		db.after = func(ctx context.Context, _ string) error {
			return db.hookTx(ctx).exec(ctx, "DO $$ BEGIN RAISE deadlock_detected; END $$")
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
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		db.after = func(ctx context.Context, _ string) error {
			assert.Error(t, db.hookTx(ctx).exec(ctx, "INSERT INTO tickets (id) VALUES (1)"))
			return nil
		}
		_, err := db.store.Fire(t.Context(), 1, ticket.EventToRight())
		if db.dialect == sqlstore.PostgreSQL {
			assert.Error(t, err)
			assert.Equal(t, []string{"Left"}, db.states())
			return
		}
		assert.NoError(t, err)
		assert.Equal(t, []string{right}, db.states())
	})
}

func TestErrorSaysOnceThatAHookHasCommitted(t *testing.T) {
	t.Parallel()
	commit := func(ctx context.Context) error { return sqlstore.Tx(ctx).Commit() }
	on(t, []backend{sqlite, postgres, mysql}, func(t *testing.T, db *database) {
		p := playingWith(db, "deferred")
		for _, hook := range []string{"Eject", "Load deferred"} {
			p.on(hook, commit)
			_, err := p.Fire(t.Context(), 1, player.EventFinish())
			require.Error(t, err, hook)
			assert.Equal(t, 1, strings.Count(err.Error(), "a hook must not commit"), "%s: %v", hook, err)
			p.on(hook, nil)
		}
	})
}
