package store

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

const (
	shortLimit = 300 * time.Millisecond
	// endless is a query that runs until it is interrupted.
	endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n"
)

// addDue inserts tickets 1 to n, and lets their first time-outs fall due.
func (db *database) addDue(n int) {
	db.add(n, "Left")
	db.sweepAfter(0)
	db.advance(time.Minute)
}

func (db *database) limitSteps() {
	db.store = newStore[int64](db, db.table(), sqlstore.WithStepLimit(shortLimit))
}

// sweepInBackground runs SweepEvery until stop is called, or the test ends.
func (db *database) sweepInBackground() (stop func()) {
	ctx, cancel := context.WithCancel(db.t.Context())
	var sweeping sync.WaitGroup
	sweeping.Go(func() { db.store.SweepEvery(ctx, 5*time.Millisecond) })
	stop = func() {
		cancel()
		sweeping.Wait()
	}
	db.t.Cleanup(stop)
	return stop
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 10*time.Second, 5*time.Millisecond)
}

func waitForContext(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestStuckTimeoutIsUndoneReportedAndBackedOff(t *testing.T) {
	never := make(chan struct{})
	t.Cleanup(func() { close(never) })
	for name, hang := range map[string]func(context.Context, transaction) error{
		"on its context": func(ctx context.Context, _ transaction) error { return waitForContext(ctx) },
		"and then says that all is well": func(ctx context.Context, _ transaction) error {
			<-ctx.Done()
			return nil
		},
		"whatever its context does": func(context.Context, transaction) error {
			<-never
			return nil
		},
		"in a statement without its context": func(_ context.Context, tx transaction) error {
			return tx.exec(context.Background(), endless)
		},
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(t *testing.T, db *database) {
				db.addDue(3)
				db.limitSteps()
				db.after = func(ctx context.Context, _ string) error {
					if sqlstore.Key[int64](ctx) == 1 {
						return hang(ctx, db.hookTx(ctx))
					}
					return nil
				}
				assert.Equal(t, sqlstore.Swept{Fired: 2, Failed: 1}, db.sweepAfter(0))
				require.Len(t, db.reported(), 1)
				assert.ErrorIs(t, db.reported()[0], sqlstore.ErrStepLimit)
				assert.Equal(t, []string{"nag", "nag"}, db.log())
				assert.Equal(t, 1, db.count(`timeouts LIKE '%"failures":1%'`))
				assert.Equal(t, ticket.StateClosed, db.fire(ticket.EventClose()), "its lock is free")
			})
		})
	}
}

func TestHookThatOutlastsItsLimitIsNotRunTwiceAtOnce(t *testing.T) {
	onEach(t, func(t *testing.T, db *database) {
		db.addDue(1)
		db.limitSteps()
		release := make(chan struct{})
		db.after = func(context.Context, string) error {
			<-release
			return nil
		}
		assert.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepAfter(0))
		assert.Zero(t, db.sweepAfter(time.Minute))
		close(release)
		eventually(t, func() bool { return db.sweepAfter(0).Fired == 1 })
		assert.Equal(t, []string{"nag"}, db.log())
	})
}

func TestQueuedWorkOfATimeoutHasTheLimitAndTheStepStands(t *testing.T) {
	onEach(t, func(t *testing.T, db *database) {
		db.addDue(1)
		db.limitSteps()
		var lastRan atomic.Bool
		db.after = func(ctx context.Context, _ string) error {
			sqlstore.AfterCommit(ctx, func(ctx context.Context) { <-ctx.Done() })
			sqlstore.AfterCommit(ctx, func(context.Context) { panic(errBoom) })
			sqlstore.AfterCommit(ctx, func(ctx context.Context) { lastRan.Store(ctx.Err() == nil) })
			return nil
		}
		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepAfter(0))
		require.Len(t, db.heard, 2)
		assert.ErrorIs(t, db.heard[0], sqlstore.ErrStepLimit)
		assert.ErrorContains(t, db.heard[1], "after the commit: panic: boom")
		assert.True(t, lastRan.Load())
	})
}

func TestOtherRowsExpireOnTimeBesideAStuckOne(t *testing.T) {
	inTurnOn(t, servers(), func(t *testing.T, db *database) {
		db.addDue(2)
		var stuck atomic.Int64
		db.after = func(ctx context.Context, _ string) error {
			if sqlstore.Key[int64](ctx) != 1 {
				return nil
			}
			stuck.Add(1)
			return waitForContext(ctx)
		}
		stop := db.sweepInBackground()
		eventually(t, func() bool { return len(db.log()) == 1 })
		db.advance(time.Hour)
		eventually(t, func() bool { return db.states()[1] == "Expired" })
		stop()

		assert.EqualValues(t, 1, stuck.Load())
		assert.Empty(t, db.reported(), "the end of SweepEvery is no failure")
		assert.Zero(t, db.count("timeouts LIKE '%failures%'"))
		stacks := make([]byte, 1<<20)
		assert.NotContains(t, string(stacks[:runtime.Stack(stacks, true)]), "sqlstore.(*expiry")
	})
}

func TestStuckRowsLeaveHalfThePoolAndFailedOnesHalfOfTheRest(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ failedBefore, stuck int }{"fresh": {0, 4}, "failed before": {6, 2}} {
		t.Run(name, func(t *testing.T) {
			onServers(t, func(t *testing.T, db *database) {
				db.limitConnections(8)
				db.addDue(6)
				db.exec(`UPDATE tickets SET timeouts = replace(timeouts, '}]', ',"failures":1}]') WHERE id <= $1`, c.failedBefore)
				var stuck atomic.Int64
				db.after = func(ctx context.Context, _ string) error {
					stuck.Add(1)
					return waitForContext(ctx)
				}
				db.sweepInBackground()
				eventually(t, func() bool { return stuck.Load() == int64(c.stuck) })
				time.Sleep(300 * time.Millisecond)
				assert.EqualValues(t, c.stuck, stuck.Load())
				if c.failedBefore > 0 {
					db.addRange(7, 7, "Left")
					eventually(t, func() bool { return db.count("timeouts IS NULL") == 0 })
				}
			})
		})
	}
}

func TestRowsThatKeepHangingGoLastWhereStepsCannotOverlap(t *testing.T) {
	onSQLite(t, func(t *testing.T, db *database) {
		db.addDue(3)
		db.limitSteps()
		db.exec(`UPDATE tickets SET timeouts = replace(timeouts, '}]', ',"failures":1}]') WHERE id < 3`)
		var order []int64
		db.after = func(ctx context.Context, _ string) error {
			order = append(order, sqlstore.Key[int64](ctx))
			if sqlstore.Key[int64](ctx) == 3 {
				return nil
			}
			return waitForContext(ctx)
		}
		assert.Equal(t, sqlstore.Swept{Fired: 1, Failed: 2}, db.sweepAfter(0))
		assert.Equal(t, []int64{3, 1, 2}, order)
	})
}

func TestErrorHandlerIsNotRunTwiceAtOnce(t *testing.T) {
	t.Parallel()
	onServers(t, func(t *testing.T, db *database) {
		db.addDue(3)
		var arrived sync.WaitGroup
		arrived.Add(3)
		db.after = func(context.Context, string) error {
			arrived.Done()
			arrived.Wait()
			return errBoom
		}
		var inside atomic.Int64
		db.store = newStore[int64](db, db.table(), sqlstore.WithErrorHandler(func(error) {
			assert.EqualValues(t, 1, inside.Add(1))
			time.Sleep(30 * time.Millisecond)
			inside.Add(-1)
		}))
		assert.Equal(t, sqlstore.Swept{Failed: 3}, db.sweepAfter(0))
	})
}

type userKey struct{}

// eachWayToFire runs a test through Fire, and through FireIn with a commit whatever that returns.
func eachWayToFire(t *testing.T, test func(t *testing.T, db *database, fire func(context.Context, ticket.Event) error)) {
	t.Run("Fire", func(t *testing.T) {
		onEach(t, func(t *testing.T, db *database) {
			test(t, db, func(ctx context.Context, ev ticket.Event) error {
				_, err := db.store.Fire(ctx, 1, ev)
				return err
			})
		})
	})
	t.Run("FireIn", func(t *testing.T) {
		onEach(t, func(t *testing.T, db *database) {
			test(t, db, func(ctx context.Context, ev ticket.Event) error {
				tx := db.begin()
				_, afterCommit, err := tx.fireIn(ctx, db.store, 1, ev)
				if tx.commit() == nil {
					afterCommit(ctx)
				}
				return err
			})
		})
	})
}

func TestOverdueTimeoutSeesNothingOfTheCaller(t *testing.T) {
	t.Parallel()
	eachWayToFire(t, func(t *testing.T, db *database, fire func(context.Context, ticket.Event) error) {
		db.addDue(1)
		var seen []string
		note := func(ctx context.Context, hook string) {
			user, _ := ctx.Value(userKey{}).(string)
			if _, limited := ctx.Deadline(); limited {
				user += "limited"
			}
			seen = append(seen, hook+": "+user)
		}
		db.after = func(ctx context.Context, hook string) error {
			if hook != "arrive" {
				note(ctx, hook)
				sqlstore.AfterCommit(ctx, func(ctx context.Context) { note(ctx, "after "+hook) })
			}
			return nil
		}
		require.NoError(t, fire(context.WithValue(t.Context(), userKey{}, "Ann"), ticket.EventToRight()))
		assert.ElementsMatch(t, []string{"nag: limited", "after nag: limited", "from Le: Ann", "after from Le: Ann"}, seen)
	})
}

func TestStuckOverdueTimeoutLetsTheEventGoOnAtTheLimit(t *testing.T) {
	eachWayToFire(t, func(t *testing.T, db *database, fire func(context.Context, ticket.Event) error) {
		db.addDue(1)
		db.limitSteps()
		db.after = func(ctx context.Context, _ string) error { return waitForContext(ctx) }
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		require.NoError(t, fire(ctx, ticket.EventClose()))
		require.Len(t, db.heard, 1)
		assert.ErrorIs(t, db.heard[0], sqlstore.ErrStepLimit)
		assert.Equal(t, []string{"Closed"}, db.states())
	})
}

func TestAbandonedTimeoutCostsTheTransactionThatItJoined(t *testing.T) {
	eachWayToFire(t, func(t *testing.T, db *database, fire func(context.Context, ticket.Event) error) {
		db.addRange(2, 2, "Left")
		db.sweepAfter(0)
		db.advance(time.Minute)
		db.add(1, "Left")
		db.limitSteps()
		release := make(chan struct{})
		defer close(release)
		db.after = func(context.Context, string) error {
			<-release
			return nil
		}
		assert.Error(t, fire(t.Context(), ticket.EventRun(func(ctx context.Context) error {
			_, err := db.store.Fire(ctx, 2, ticket.EventClose())
			assert.ErrorIs(t, err, sqlstore.ErrStepLimit)
			return nil
		})))
		assert.Empty(t, db.log())
		assert.Zero(t, db.sweepAfter(0), "it is backed off")
	})
}

func TestCallerWhoGivesUpIsNoFailureOfTheTimeout(t *testing.T) {
	eachWayToFire(t, func(t *testing.T, db *database, fire func(context.Context, ticket.Event) error) {
		db.addDue(1)
		db.after = func(ctx context.Context, _ string) error { return waitForContext(ctx) }
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		err := fire(ctx, ticket.EventClose())
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.NotErrorIs(t, err, context.Canceled)
		assert.Empty(t, db.heard)
		assert.NotContains(t, db.timeouts()[0], "failures")
		db.after = nil
		eventually(t, func() bool { return db.sweepAfter(0).Fired == 1 })
	})
}

func TestStepLimitMustBePositive(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		_, err := storeOn[int64](db, db.table(), db.restoreTicket, sqlstore.WithStepLimit(0))
		assert.EqualError(t, err, "sqlstore: the step limit must be positive, not 0s")
	})
}

func TestHookThatOutlastsItsLimitCannotStepAnotherRow(t *testing.T) {
	onEach(t, func(t *testing.T, db *database) {
		db.addDue(1)
		db.addRange(2, 2, right)
		db.limitSteps()
		release := make(chan struct{})
		result := make(chan error)
		db.after = func(ctx context.Context, _ string) error {
			<-release
			_, err := db.store.Fire(context.WithoutCancel(ctx), 2, ticket.EventClose())
			result <- err
			return err
		}
		assert.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepAfter(0))
		close(release)
		assert.Error(t, <-result)
		assert.Equal(t, []string{"Left", right}, db.states())
	})
}

func TestHealthyRowDoesNotWaitForManyStuckOnes(t *testing.T) {
	for name, c := range map[string]struct{ pool, stuck int }{"unlimited pool": {0, 20}, "large pool": {70, 34}} {
		t.Run(name, func(t *testing.T) {
			inTurnOn(t, servers(), func(t *testing.T, db *database) {
				db.limitConnections(c.pool)
				db.addDue(c.stuck + 1)
				var started atomic.Int64
				db.after = func(ctx context.Context, _ string) error {
					if started.Add(1) > int64(c.stuck) {
						return nil
					}
					return waitForContext(ctx)
				}
				db.sweepInBackground()
				eventually(t, func() bool { return len(db.log()) == 1 })
			})
		})
	}
}
