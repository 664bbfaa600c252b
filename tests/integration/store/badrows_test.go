package store

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/cart/timed"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

func TestRowThatRefusesEveryUpdateIsBackedOffAndTheRestFire(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		carts := newCarts(db)
		db.add(100, "Reviewing")
		db.sweepWith(carts.timed, 0)
		db.refuseUpdates("OLD.id = 1")
		assert.Equal(t, sqlstore.Swept{Fired: 99, Failed: 1}, db.sweepWith(carts.timed, 30*time.Minute))
		assert.ErrorContains(t, db.heard[0], "frozen")

		assert.Equal(t, timed.CartStateReviewing, carts.fire(timed.CartEventTouch()))
		assert.Len(t, db.heard, 1, "an event does not try the time-out again")
		assert.Equal(t, []int{1, 3, 7, 15}, db.failingSeconds(carts.timed, 20))

		db.exec(db.dropTrigger("refuse"))
		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepWith(carts.timed, 11*time.Second))
	})
}

func TestAnyNumberOfBadRowsHideNoOthers(t *testing.T) {
	t.Parallel()
	const bad = 1100
	for name, prepare := range map[string]func(*database){
		"new": func(*database) {},
		"due": func(db *database) {
			db.storeTimeouts("{}")
			db.exec("UPDATE tickets SET due = "+db.timeAt(2)+" WHERE id > $1", bad)
		},
		"scanned": func(db *database) { db.exec("UPDATE tickets SET timeouts = '{}'") },
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(t *testing.T, db *database) {
				db.add(bad+10, "Left")
				prepare(db)
				db.refuseUpdates("OLD.id <= 1100")
				assert.Equal(t, sqlstore.Swept{Failed: bad}, db.sweepAfter(0))
				assert.Equal(t, 10, db.count("timeouts LIKE '%Nag%'"))
				assert.Zero(t, db.sweepAfter(0))
			})
		})
	}
}

func TestKeysThatCannotBeReadAreReportedWithBackOff(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*database){
		"new":     func(*database) {},
		"due":     func(db *database) { db.storeTimeouts("{}") },
		"scanned": func(db *database) { db.exec("UPDATE tickets SET timeouts = '{}'") },
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(t *testing.T, db *database) {
				db.remake("id TEXT UNIQUE, state TEXT, due " + db.timeType)
				db.exec("INSERT INTO tickets (id, state) VALUES (NULL, 'Left'), ('one', 'Left'), ('7', 'Left')")
				prepare(db)
				store := newStore[textOfDigits](db, db.table())
				assert.Equal(t, sqlstore.Swept{Failed: 2}, db.sweepWith(store, 0))
				assert.Equal(t, []string{"7"}, db.column("SELECT id FROM tickets WHERE timeouts LIKE '%Nag%'"))
				assert.Contains(t, db.heard[0].Error()+db.heard[1].Error(), "row NULL of tickets: the key is NULL")
				assert.Equal(t, []int{1, 3, 7}, db.failingSeconds(store, 10))
			})
		})
	}
}

func TestKeyThatDoesNotFindItsRowIsReportedWithBackOff(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ column, key string }{
		"blob":    {"id BLOB PRIMARY KEY", "x'6162'"},
		"untyped": {"id PRIMARY KEY", "1"},
		"time":    {"id DATETIME PRIMARY KEY", "'2020-01-01 10:00:00'"},
	} {
		for _, state := range []string{"Left", "Closed"} {
			t.Run(name+" "+state, func(t *testing.T) {
				onSQLite(t, func(t *testing.T, db *database) {
					db.remake(c.column + ", state TEXT, due INTEGER")
					db.exec("INSERT INTO tickets (id, state) VALUES ("+c.key+", $1)", state)
					store := newStore[string](db, db.table())
					require.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepWith(store, 0))
					assert.ErrorContains(t, db.heard[0], "does not find its row")
					assert.Equal(t, []int{1, 3, 7}, db.failingSeconds(store, 10))
				})
			})
		}
	}
}

func TestKeyThatFindsAnotherRowIsReported(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.remake("id TEXT PRIMARY KEY, state TEXT, due " + db.timeType)
		db.exec("INSERT INTO tickets (id, state) VALUES ('a', 'Left'), ('A', 'Left')")
		store := newStore[lowerCase](db, db.table())
		require.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepWith(store, 0))
		assert.ErrorContains(t, db.heard[0], "row A of tickets")
		assert.Equal(t, []string{"a"}, db.column("SELECT id FROM tickets WHERE timeouts IS NOT NULL"))
	})
}

func TestKeyOfAnotherTypeThatFindsItsRowWorks(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		db.addRange(2, 3, "Closed")
		assert.Zero(t, db.sweepWith(newStore[string](db, db.table()), 0))
		assert.Zero(t, db.count("timeouts IS NULL"))
	})
}

// textOf returns the value of a text column, which MySQL's driver gives as bytes.
func textOf(column any) string { return fmt.Sprintf("%s", column) }

// lowerCase is a key that changes some values as it reads them.
type lowerCase string

func (k *lowerCase) Scan(column any) error {
	text := textOf(column)
	*k = lowerCase(strings.ToLower(text))
	return nil
}

// textOfDigits is a key that refuses some values.
type textOfDigits string

func (k *textOfDigits) Scan(column any) error {
	text := textOf(column)
	if text == "" || text[0] > '9' {
		return errBoom
	}
	*k = textOfDigits(text)
	return nil
}

func TestSweepOfADatabaseThatCannotBeQueriedIsAnError(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(3, "Left")
		db.sweepAfter(0)
		db.advance(time.Minute)
		db.after = func(ctx context.Context, _ string) error {
			sqlstore.AfterCommit(ctx, func(context.Context) { db.pool.close() })
			return nil
		}
		swept, err := db.store.Sweep(t.Context())
		assert.ErrorContains(t, err, "closed")
		assert.Equal(t, sqlstore.Swept{Fired: 1}, swept)
		assert.Empty(t, db.heard)
	})
}

func TestDeadlineColumnOfWholeSecondsNeitherSpinsNorMovesATimeout(t *testing.T) {
	t.Parallel()
	for name, fraction := range map[string]time.Duration{"rounded down": 400 * time.Millisecond, "rounded up": 600 * time.Millisecond} {
		t.Run(name, func(t *testing.T) {
			onPostgreSQL(t, func(t *testing.T, db *database) {
				const rows = 1100
				carts := newCarts(db)
				db.exec("ALTER TABLE tickets ALTER due TYPE timestamptz(0)")
				db.add(rows, "Reviewing")
				db.sweepWith(carts.timed, fraction)
				writes := db.countWrites()
				assert.Zero(t, db.sweepWith(carts.timed, time.Minute))
				assert.Zero(t, db.sweepWith(carts.timed, 29*time.Minute-time.Millisecond))
				assert.Zero(t, writes())
				assert.Equal(t, sqlstore.Swept{Fired: rows}, db.sweepWith(carts.timed, time.Millisecond))
			})
		})
	}
}

func TestDueAndTimedRowsDoNotWaitBehindFinishedOnes(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		const finished = 6000
		db.add(1, "Left")
		db.sweepAfter(0)
		db.addRange(2, finished+1, "Closed")
		db.addRange(finished+2, finished+2, "Left")

		// The first row falls due when the sweep is under way.
		var unmarked, unstarted int
		db.after = func(context.Context, string) error {
			unmarked = db.count("timeouts IS NULL AND state = 'Closed'")
			unstarted = db.count("timeouts IS NULL AND state = 'Left'")
			return nil
		}
		var readings atomic.Int64
		store := newStore[int64](db, db.table(), sqlstore.WithClock(func() time.Time {
			if readings.Add(1) == 2 {
				db.advance(time.Minute)
			}
			return db.advance(0)
		}))
		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepWith(store, 0))
		assert.Greater(t, unmarked, finished/2)
		assert.Zero(t, unstarted)
		assert.Zero(t, db.count("timeouts IS NULL"))
		if db.dialect == sqlstore.PostgreSQL {
			assert.Less(t, len(db.column("SELECT DISTINCT xmin::text FROM tickets")), 50, "transactions that wrote")
		}
	})
}

func TestFailedTimeoutIsRetriedInTheMiddleOfALongSweep(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.addDue(1)
		db.addRange(2, 3001, "Closed")
		var unmarked int
		db.after = func(context.Context, string) error { return errBoom }
		store := newStore[int64](db, db.table(), sqlstore.WithErrorHandler(func(error) {
			db.advance(time.Second)
			db.after = func(context.Context, string) error {
				unmarked = db.count("timeouts IS NULL")
				return nil
			}
		}))
		assert.Equal(t, sqlstore.Swept{Fired: 1, Failed: 1}, db.sweepWith(store, 0))
		assert.Positive(t, unmarked)
	})
}

func TestFinishedRowsAreMarkedAroundOneThatRefusesAndOneThatIsLocked(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(600, "Closed")
		db.refuseUpdates("OLD.id = 3")
		unmarked := []string{"3"}
		if db.dialect != sqlstore.SQLite {
			tx := db.begin()
			require.NoError(t, tx.exec(t.Context(), "SELECT 1 FROM tickets WHERE id = 590 FOR UPDATE"))
			unmarked = append(unmarked, "590")
		}
		assert.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepAfter(0))
		assert.Equal(t, unmarked, db.column("SELECT id FROM tickets WHERE timeouts IS NULL ORDER BY id"))
		assert.Equal(t, []int{1, 3}, db.failingSeconds(db.store, 5))
	})
}

func TestSweepEndsThoughNewRowsKeepComing(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.skipOnMySQL("a trigger cannot change its own table")
		db.add(1500, "Closed")
		const another = "INSERT INTO tickets (id, state) VALUES (NEW.id + 1500, 'Closed')"
		db.beforeUpdate("breed", "true", another)
		assert.Zero(t, db.sweepAfter(0))
		assert.GreaterOrEqual(t, db.count("timeouts IS NOT NULL"), 1500)
	})
}

// keepOldRow is the body of a trigger for MySQL, which cannot skip an update.
const keepOldRow = "SET NEW.state = OLD.state, NEW.due = OLD.due, NEW.timeouts = OLD.timeouts"

func TestUpdateThatATriggerSkipsIsAnError(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		db.sweepAfter(0)
		db.beforeUpdate("skip", "NEW.steps = OLD.steps", db.pick(byDialect{sqlstore.SQLite: "SELECT RAISE(IGNORE)", sqlstore.PostgreSQL: "RETURN NULL", sqlstore.MySQL: keepOldRow}))
		_, err := db.store.Fire(t.Context(), 1, ticket.EventToRight())
		assert.ErrorIs(t, err, sqlstore.ErrNotSaved)
		assert.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepAfter(time.Minute), "even where the state would stay")
		assert.ErrorIs(t, db.heard[0], sqlstore.ErrNotSaved)
		assert.Empty(t, db.log())
	})
}

func TestUpdateThatATriggerReplacesWithTheOldRowIsAnError(t *testing.T) {
	t.Parallel()
	onServers(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		db.sweepAfter(0)
		db.beforeUpdate("keep", "true", db.pick(byDialect{sqlstore.PostgreSQL: "RETURN OLD", sqlstore.MySQL: keepOldRow + ", NEW.steps = OLD.steps + 1"}))
		_, err := db.store.Fire(t.Context(), 1, ticket.EventToRight())
		assert.ErrorIs(t, err, sqlstore.ErrNotSaved)
		assert.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepAfter(time.Minute))
		assert.Zero(t, db.sweepAfter(0))
		assert.Empty(t, db.log())
	})
}

func TestHookMayDeleteItsRow(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.remake("id BIGINT PRIMARY KEY, state TEXT, due " + db.timeType)
		db.add(1, "Left")
		db.after = func(ctx context.Context, _ string) error {
			return db.hookTx(ctx).exec(ctx, "DELETE FROM tickets")
		}
		assert.Equal(t, ticket.StateRight, db.fire(ticket.EventToRight()))
		assert.Empty(t, db.states())
	})
}

func TestViewWhoseTriggerSavesTheRowWorks(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		const save = "UPDATE tickets SET state = NEW.state, due = NEW.due, timeouts = NEW.timeouts WHERE id = OLD.id"
		db.exec("CREATE VIEW desk AS SELECT * FROM tickets")
		db.exec(db.pick(byDialect{
			sqlstore.MySQL:  "DO 0", // It has no triggers on views, but updates this one by itself.
			sqlstore.SQLite: "CREATE TRIGGER save INSTEAD OF UPDATE ON desk BEGIN " + save + "; END",
			sqlstore.PostgreSQL: "CREATE FUNCTION save() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " + save + "; RETURN NULL; END $$;" +
				"CREATE TRIGGER save INSTEAD OF UPDATE ON desk FOR EACH ROW EXECUTE FUNCTION save()",
		}))
		table := db.table()
		table.Name = "desk"
		db.store = newStore[int64](db, table)
		db.add(2, "Left")
		db.addRange(3, 4, "Closed")
		db.fire(ticket.EventToRight())
		assert.Zero(t, db.sweepAfter(0))
		assert.Equal(t, sqlstore.Swept{Fired: 3}, db.sweepAfter(time.Hour))
		assert.Equal(t, 4, db.count("timeouts = '{}'"))
	})
}

func TestPaddedStatesAndKeysWork(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.remake("id char(8) PRIMARY KEY, state char(20), due " + db.timeType)
		db.exec("INSERT INTO tickets (id, state) VALUES ('a', 'Left  '), ('b', 'Left'), ('c', 'Closed  ')")
		var keys []string
		store, err := storeOn[string](db, db.table(), func(s ticket.State) (*ticket.Machine, error) {
			return ticket.Restore(keyHooks[string]{keys: &keys}, s)
		}, db.options()...)
		require.NoError(t, err)
		assert.Zero(t, db.sweepWith(store, 0))
		state, err := store.Fire(t.Context(), "b", ticket.EventClose())
		require.NoError(t, err)
		assert.Equal(t, ticket.StateClosed, state)
		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepWith(store, time.Minute))
		assert.Equal(t, []string{"a"}, keys)
		assert.Equal(t, 2, db.count("timeouts = '{}'"))
	})
}

// keyHooks notes the key of each row that is nagged.
type keyHooks[K comparable] struct {
	ticket.Hooks
	keys *[]K
}

func (h keyHooks[K]) Nag(ctx context.Context) error {
	*h.keys = append(*h.keys, sqlstore.Key[K](ctx))
	return nil
}
