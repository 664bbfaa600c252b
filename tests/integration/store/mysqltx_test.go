package store

// This file tests the ways in which MySQL differs from the other databases.

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

// withSettings returns another replica, whose sessions have some of the server's variables set.
func (db *database) withSettings(settings string) *database {
	return connect(db.t, db.backend, db.source+"?"+settings)
}

// takeStock needs the lock that holdStock holds.
const takeStock = "UPDATE stock SET n = n + 1"

// holdStock returns a transaction that has locked the table stock. It has
// written so much that MySQL picks the other side as the victim of a deadlock.
func (db *database) holdStock() transaction {
	db.exec("CREATE TABLE stock (n integer)")
	db.exec("INSERT INTO stock WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 500) SELECT n FROM c")
	rival := db.begin()
	require.NoError(db.t, rival.exec(db.t.Context(), takeStock))
	return rival
}

// deadlock runs lose, which must ask for the stock, while rival asks for ticket 1.
func deadlock(t *testing.T, rival transaction, lose func() error) error {
	var waiting sync.WaitGroup
	defer waiting.Wait()
	waiting.Go(func() {
		assert.NoError(t, rival.exec(t.Context(), "SELECT 1 FROM tickets WHERE id = 1 FOR UPDATE"))
		assert.NoError(t, rival.rollback())
	})
	err := lose()
	assert.ErrorContains(t, err, "Deadlock")
	return err
}

func TestNothingIsCommittedOfAHookThatGoesOnAfterADeadlock(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(context.Context, *database) error{
		"statement": func(ctx context.Context, db *database) error { return db.hookTx(ctx).exec(ctx, takeStock) },
		"query": func(ctx context.Context, db *database) error {
			return db.hookTx(ctx).queryRow(ctx, "SELECT n FROM stock FOR UPDATE").Scan(new(int))
		},
		"unread part of a query": func(ctx context.Context, db *database) error {
			const query = "SELECT repeat('x', 100000) FROM tickets WHERE id = 1 UNION ALL (SELECT n FROM stock FOR UPDATE)"
			return db.hookTx(ctx).queryRow(ctx, query).Scan(new(string))
		},
		"nested step": func(ctx context.Context, db *database) error {
			_, err := db.store.Fire(ctx, 3, ticket.EventClose())
			return err
		},
	} {
		for _, settings := range []string{"autocommit=1", "autocommit=0"} {
			t.Run(name+" "+settings, func(t *testing.T) {
				onMySQL(t, func(t *testing.T, observer *database) {
					observer.add(3, "Left")
					rival := observer.holdStock()
					require.NoError(t, rival.exec(t.Context(), "SELECT 1 FROM tickets WHERE id = 3 FOR UPDATE"))
					db := observer.withSettings(settings)
					_, err := db.store.Fire(t.Context(), 1, ticket.EventRun(func(ctx context.Context) error {
						assert.NoError(t, db.hookTx(ctx).exec(ctx, debit))
						_ = deadlock(t, rival, func() error { return lose(ctx, db) })
						assert.Error(t, db.hookTx(ctx).exec(ctx, credit))
						_, _ = db.store.Fire(ctx, 2, ticket.EventClose())
						return nil
					}))
					assert.ErrorContains(t, err, "Deadlock")
					assert.Empty(t, observer.log())
					assert.Equal(t, 3, observer.count("state = 'Left' AND timeouts IS NULL"))
				})
			})
		}
	}
}

func TestDeadlockCostsACallersWholeTransactionInMySQL(t *testing.T) {
	t.Parallel()
	onMySQL(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		rival := db.holdStock()
		tx := db.begin()
		require.NoError(t, tx.exec(t.Context(), debit))
		_, _, err := tx.fireIn(t.Context(), db.store, 1, ticket.EventRun(func(ctx context.Context) error {
			return deadlock(t, rival, func() error { return db.hookTx(ctx).exec(ctx, takeStock) })
		}))
		assert.ErrorContains(t, err, "Deadlock")
		assert.Error(t, tx.exec(t.Context(), credit))
		assert.Error(t, tx.commit())
		assert.Empty(t, db.log())
	})
}

func TestDeadlockInMySQLLeavesATimeoutDueThoughTheHookDropsIt(t *testing.T) {
	t.Parallel()
	onMySQL(t, func(t *testing.T, db *database) {
		db.addDue(1)
		rival := db.holdStock()
		db.after = func(ctx context.Context, _ string) error {
			_ = deadlock(t, rival, func() error { return db.hookTx(ctx).exec(ctx, takeStock) })
			return nil
		}
		assert.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepAfter(0))
		db.after = nil
		db.fire(ticket.EventClose())
		assert.Equal(t, []string{"nag"}, db.log())
	})
}

func TestStatementThatIsCutShortDoesNotKeepTheRowLocked(t *testing.T) {
	t.Parallel()
	eachWayToFire(t, func(t *testing.T, db *database, fire func(context.Context, ticket.Event) error) {
		db.add(1, "Left")
		ctx, cancel := context.WithCancel(t.Context())
		err := fire(ctx, ticket.EventRun(func(ctx context.Context) error {
			time.AfterFunc(100*time.Millisecond, cancel)
			return db.hookTx(ctx).exec(ctx, endless)
		}))
		assert.ErrorIs(t, err, context.Canceled)
		ctx, cancel = context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		assert.NoError(t, fire(ctx, ticket.EventClose()))
	})
}

func TestWaitForARowEndsOnTheServerToo(t *testing.T) {
	t.Parallel()
	onMySQL(t, func(t *testing.T, db *database) {
		db.addDue(1)
		require.NoError(t, db.begin().exec(t.Context(), "SELECT 1 FROM tickets FOR UPDATE"))
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		_, err := db.store.Fire(ctx, 1, ticket.EventClose())
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		eventually(t, func() bool {
			return len(db.column("SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE '% FOR UPDATE'")) == 0
		})

		impatient := db.withSettings("innodb_lock_wait_timeout=1")
		_, err = impatient.store.Fire(t.Context(), 1, ticket.EventClose())
		assert.ErrorContains(t, err, "1205")
		assert.Empty(t, impatient.heard, "it is no failure of the row's time-out")
	})
}

func TestHookThatCommitsByAccidentFailsItsStep(t *testing.T) {
	t.Parallel()
	onMySQL(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		db.after = func(ctx context.Context, _ string) error { return db.hookTx(ctx).exec(ctx, "TRUNCATE log") }
		_, err := db.store.Fire(t.Context(), 1, ticket.EventToRight())
		assert.ErrorContains(t, err, "TRUNCATE commits it")
		assert.Equal(t, []string{"Left"}, db.states())
	})
}

func TestHookCanReadEachResultOfAProcedure(t *testing.T) {
	t.Parallel()
	onMySQL(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		db.exec("CREATE PROCEDURE three() BEGIN SELECT 'a'; SELECT 'unread'; SELECT 'b', 'c'; END")
		var a, b, c string
		db.fire(ticket.EventRun(func(ctx context.Context) error {
			rows, err := sqlstore.Tx(ctx).Query("CALL three()")
			require.NoError(t, err)
			for rows.Next() {
				require.NoError(t, rows.Scan(&a))
			}
			require.True(t, rows.NextResultSet())
			require.True(t, rows.NextResultSet())
			require.True(t, rows.Next())
			return errors.Join(rows.Scan(&b, &c), rows.Close())
		}))
		assert.Equal(t, "abc", a+b+c)
	})
}

func TestValueThatMySQLCutsShortIsNotSaved(t *testing.T) {
	t.Parallel()
	for _, column := range []string{"state varchar(5)", "state enum('Left')", "timeouts varchar(40)", "due integer"} {
		t.Run(column, func(t *testing.T) {
			onMySQL(t, func(t *testing.T, db *database) {
				db.add(1, "Left")
				db.exec("ALTER TABLE tickets MODIFY " + column)
				_, err := db.withSettings("sql_mode=''").store.Fire(t.Context(), 1, ticket.EventToRight())
				assert.ErrorIs(t, err, sqlstore.ErrNotSaved)
				assert.Equal(t, 1, db.count("state = 'Left' AND timeouts IS NULL"))
			})
		})
	}
}

// addEventIDs gives the database's store a table of event ids.
func (db *database) addEventIDs() {
	table := db.table()
	table.EventIDs = "ids"
	db.store = newStore[int64](db, table)
	require.NoError(db.t, db.store.Migrate(db.t.Context()))
}

// joinAtRepeatableRead begins a transaction as database/sql does by default, and makes it take its snapshot.
func (db *database) joinAtRepeatableRead() (joined context.Context, commit func() error) {
	tx, err := db.pool.standard().BeginTx(db.t.Context(), nil)
	require.NoError(db.t, err)
	require.NoError(db.t, tx.QueryRow("SELECT count(*) FROM tickets").Scan(new(int)))
	joined, _ = db.store.Join(db.t.Context(), tx)
	return joined, tx.Commit
}

func TestCallersSnapshotHidesNeitherAStepNorAnEventID(t *testing.T) {
	t.Parallel()
	onMySQL(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		db.addEventIDs()
		joined, commit := db.joinAtRepeatableRead()
		_, err := db.store.FireOnce(t.Context(), 1, "a", ticket.EventToRight())
		require.NoError(t, err)

		result, err := db.store.FireOnce(joined, 1, "a", ticket.EventToRight())
		require.NoError(t, err)
		assert.Equal(t, sqlstore.Result[ticket.State]{State: ticket.StateRight, From: ticket.StateLeft, To: ticket.StateRight, Duplicate: true}, result)
		_, err = db.store.FireOnce(joined, 1, "b", ticket.EventToRight())
		assert.ErrorIs(t, err, ticket.ErrRejected)
		require.NoError(t, commit())
		assert.Equal(t, []string{"a"}, db.column("SELECT event_id FROM ids"))
	})
}

func TestCallersAtRepeatableReadDoNotDeadlockOverEventIDs(t *testing.T) {
	t.Parallel()
	onMySQL(t, func(t *testing.T, db *database) {
		const callers = 2
		db.add(callers, "Left")
		db.addEventIDs()
		var lookedUp, done sync.WaitGroup
		lookedUp.Add(callers)
		for key := range int64(callers) {
			joined, commit := db.joinAtRepeatableRead()
			done.Go(func() {
				_, err := db.store.FireOnce(joined, key+1, "a", ticket.EventRun(func(context.Context) error {
					lookedUp.Done()
					lookedUp.Wait()
					return nil
				}))
				assert.NoError(t, errors.Join(err, commit()))
			})
		}
		done.Wait()
		assert.Len(t, db.column("SELECT event_id FROM ids"), callers)
	})
}

func TestMySQLsClockSetsAndJudgesDeadlines(t *testing.T) {
	t.Parallel()
	onMySQL(t, func(t *testing.T, db *database) {
		const start = 1_000_000_000
		sweepAt := func(seconds int) sqlstore.Swept {
			replica := db.withSettings("time_zone='%2B13:00'&timestamp=" + strconv.Itoa(start+seconds))
			store, err := storeOn[int64](replica, db.table(), replica.restoreTicket)
			require.NoError(t, err)
			return db.sweepWith(store, 0)
		}
		db.add(1, "Left")
		assert.Zero(t, sweepAt(0))
		assert.Zero(t, sweepAt(50))
		assert.Equal(t, sqlstore.Swept{Fired: 1}, sweepAt(70))
	})
}

func TestDeadlineInMySQLCountsFromAfterTheWaitForTheLock(t *testing.T) {
	t.Parallel()
	onMySQL(t, func(t *testing.T, db *database) {
		db.add(1, right)
		store, err := storeOn[int64](db, db.table(), db.restoreTicket)
		require.NoError(t, err)
		holder := db.begin()
		require.NoError(t, holder.exec(t.Context(), "SELECT 1 FROM tickets FOR UPDATE"))
		released := make(chan int64, 1)
		time.AfterFunc(200*time.Millisecond, func() {
			var now int64
			assert.NoError(t, holder.queryRow(t.Context(), "SELECT FLOOR(UNIX_TIMESTAMP(NOW(3)) * 1000)").Scan(&now))
			assert.NoError(t, holder.rollback())
			released <- now
		})
		_, err = store.Fire(t.Context(), 1, ticket.EventToLeft())
		require.NoError(t, err)
		assert.Equal(t, 1, db.count("due >= "+db.timeAt(<-released+time.Minute.Milliseconds())))
	})
}

func TestMySQLsLooseComparisonsFindNoWrongRow(t *testing.T) {
	t.Parallel()
	onMySQL(t, func(t *testing.T, db *database) {
		db.addRange(0, 1, "Closed")
		db.addRange(2, 2, "closed")
		for _, key := range []string{"1abc", "abc"} {
			_, err := newStore[string](db, db.table()).Fire(t.Context(), key, ticket.EventClose())
			assert.ErrorIs(t, err, sqlstore.ErrNoRow, key)
		}
		assert.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepAfter(0))
		assert.Equal(t, []string{"2"}, db.column("SELECT id FROM tickets WHERE timeouts IS NULL"))
	})
}

func TestBinaryKeysThatAreNoTextStayApart(t *testing.T) {
	t.Parallel()
	onMySQL(t, func(t *testing.T, db *database) {
		first := binaryUUID{0xfe}
		second := binaryUUID{0xff}
		db.remake("id binary(16) PRIMARY KEY, state TEXT, due bigint unsigned")
		db.exec("INSERT INTO tickets (id, state) VALUES ($1, 'Left'), ($2, 'Left')", first, second)
		store := newStore[binaryUUID](db, db.table())
		_, err := store.Fire(t.Context(), first, ticket.EventRun(func(ctx context.Context) error {
			_, err := store.Fire(ctx, second, ticket.EventClose())
			return err
		}))
		require.NoError(t, err)
		assert.Equal(t, []string{"Left", "Closed"}, db.states())
		assert.Zero(t, db.sweepWith(store, 0))
		_, found, err := store.NextDue(t.Context())
		assert.NoError(t, err)
		assert.True(t, found)
	})
}

// rowsRead returns how many rows and index entries the server reads for work. The pool must have one connection.
func (db *database) rowsRead(work func()) int {
	total := func() (sum int) {
		rows, err := db.pool.standard().Query("SHOW SESSION STATUS LIKE 'Handler_read%'")
		require.NoError(db.t, err)
		for rows.Next() {
			var count int
			require.NoError(db.t, rows.Scan(new(string), &count))
			sum += count
		}
		require.NoError(db.t, rows.Err())
		return sum
	}
	before := total()
	work()
	return total() - before
}

func TestMySQLReadsOnlyAPageOfALargeTableForEachCall(t *testing.T) {
	t.Parallel()
	type key struct {
		Tenant string
		ID     int64
	}
	const rows, page = 20_000, 1000
	onMySQL(t, func(t *testing.T, db *database) {
		db.limitConnections(1)
		db.add(rows, "Closed")
		db.exec("CREATE TABLE plans (tenant varchar(9), id bigint, state TEXT, PRIMARY KEY (tenant, id))")
		db.exec("INSERT INTO plans SELECT concat('t', id % 2), id, state FROM tickets")
		table := db.wholeSchema()
		table.Key = ""
		table.Keys = []string{"tenant", "id"}
		store := newStore[key](db, table)
		require.NoError(t, store.Migrate(t.Context()))
		assert.Less(t, db.rowsRead(func() { db.sweepWith(store, 0) }), 20*rows, "the first sweep")
		db.exec("INSERT INTO history (machine, row_tenant, row_id, logged_at) SELECT 'plans.state', tenant, id, 9e12 FROM plans")
		db.exec("INSERT INTO ids (machine, row_tenant, row_id, event_id, received_at) SELECT 'plans.state', tenant, id, 'a', 9e12 FROM plans")
		db.exec("INSERT INTO jobs (job_key, machine, row_tenant, row_id, due) SELECT id, 'plans.state', tenant, id, 9e12 FROM plans")
		db.exec("ANALYZE TABLE plans, history, ids, jobs")

		for range rows / page {
			assert.Less(t, db.rowsRead(func() { db.sweepWith(store, 0) }), 2*page, "an idle sweep")
		}
		db.exec("INSERT INTO plans (tenant, id, state) VALUES ('t1', 0, 'Left'), ('t0', 0, 'Closed')")
		assert.Less(t, db.rowsRead(func() { assert.NoError(t, store.RunDue(t.Context())) }), 2*page, "new rows")
		assert.Less(t, db.rowsRead(func() {
			idle := ticket.EventRun(func(context.Context) error { return nil })
			_, fireErr := store.FireOnce(t.Context(), key{"t1", 0}, "b", idle)
			_, readErr := store.ReadLog(t.Context(), key{"t1", 0}, 0, 10)
			_, _, dueErr := store.NextDue(t.Context())
			_, logErr := store.PruneLog(t.Context(), 0)
			_, idsErr := store.PruneEventIDs(t.Context(), 0)
			assert.NoError(t, errors.Join(fireErr, readErr, dueErr, logErr, idsErr))
		}), page/10, "the other calls")

		db.exec("UPDATE history SET logged_at = seq")
		db.exec("UPDATE ids SET received_at = row_id")
		for _, prune := range []func(context.Context, time.Duration) (int, error){store.PruneLog, store.PruneEventIDs} {
			assert.Less(t, db.rowsRead(func() {
				pruned, err := prune(t.Context(), 0)
				assert.NoError(t, err)
				assert.Equal(t, rows, pruned)
			}), rows+page, "pruning")
		}
	})
}
