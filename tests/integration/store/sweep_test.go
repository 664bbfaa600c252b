package store

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

func TestDeadlinesAreAbsoluteAndBelongToAVisit(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		tx := db.begin()
		require.NoError(t, tx.exec(t.Context(), "INSERT INTO tickets (id, state) VALUES (1, 'Left')"))
		require.NoError(t, tx.startTimeouts(t.Context(), db.store, 1))
		require.NoError(t, tx.commit())

		assert.Zero(t, db.sweepAfter(time.Minute-time.Millisecond))
		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepAfter(time.Millisecond))
		assert.Zero(t, db.sweepAfter(10*time.Minute), "it fires once a visit")
		db.fire(ticket.EventToRight())
		db.fire(ticket.EventToLeft())
		db.advance(30 * time.Second)
		db.fire(ticket.EventToRight())
		assert.Zero(t, db.sweepAfter(48*time.Minute), "leaving a state stops its time-out")
		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepAfter(30*time.Second), "the parent's has run on")
		assert.Equal(t, []string{"nag", "from Le", "from it", "from Le", "expire"}, db.log())
		assert.Equal(t, []string{""}, db.column("SELECT due FROM tickets"))
	})
}

func TestOverdueTimeoutsGoBeforeALateEvent(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		db.sweepAfter(0)
		db.advance(2 * time.Hour)
		_, err := db.store.Fire(t.Context(), 1, ticket.EventToRight())
		assert.ErrorIs(t, err, ticket.ErrRejected)
		assert.Equal(t, []string{"nag", "expire"}, db.log())
	})
}

func TestReplicasFireEachTimeoutOnce(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		const rows = 1200
		db.add(rows, "Left")
		assert.Zero(t, db.sweepAfter(0))
		var replicas sync.WaitGroup
		var fired atomic.Int64
		for range 3 {
			replica := connect(t, db.backend, db.source)
			replica.advance(2 * time.Hour)
			replicas.Go(func() {
				swept, err := replica.store.Sweep(t.Context())
				assert.NoError(t, err)
				assert.Empty(t, replica.heard)
				fired.Add(int64(swept.Fired))
			})
		}
		replicas.Wait()
		assert.EqualValues(t, 2*rows, fired.Load())
		assert.True(t, slices.Equal(slices.Repeat([]string{"nag", "expire"}, rows), db.log()))
	})
}

func TestTimeoutWhoseRaisedEventFailsLeavesNoWriteBehind(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.addRange(2, 2, right)
		db.addDue(1)
		db.after = func(ctx context.Context, _ string) error {
			_, err := db.store.Fire(ctx, 2, ticket.EventClose())
			assert.NoError(t, err)
			return ctx.Value(machineKey{}).(*ticket.Machine).Raise(ticket.EventToLeft())
		}
		assert.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepAfter(0))
		assert.ErrorIs(t, db.heard[0], ticket.ErrRejected)
		assert.Equal(t, []string{"Left", right}, db.states())
		assert.Empty(t, db.log())
	})
}

func TestSweepBacksOffFromAFailingRowAndGoesOnWithTheRest(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(context.Context, transaction) error{
		"error":            func(context.Context, transaction) error { return errBoom },
		"panic":            func(context.Context, transaction) error { panic(errBoom) },
		"transaction lost": loseTransaction,
		"commit": func(ctx context.Context, tx transaction) error {
			return tx.exec(ctx, "INSERT INTO log (ticket) VALUES (99)")
		},
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(t *testing.T, db *database) {
				if name == "commit" {
					db.skipOnMySQL("it has no deferred constraints to fail a commit with")
				}
				db.add(2, "Left")
				db.after = func(ctx context.Context, hook string) error {
					if sqlstore.Key[int64](ctx) == 1 && hook == "nag" {
						return spoil(ctx, db.hookTx(ctx))
					}
					return nil
				}
				db.sweepAfter(0)
				assert.Equal(t, sqlstore.Swept{Fired: 1, Failed: 1}, db.sweepAfter(time.Minute))
				assert.Equal(t, []int{1, 3, 7, 15}, db.failingSeconds(db.store, 20))
				assert.Len(t, db.heard, 5)
				assert.Equal(t, []string{"nag"}, db.log())
				db.sweepAfter(time.Hour)
				assert.Equal(t, []string{"Expired", "Expired"}, db.states(), "the row's other time-out is not held up")
			})
		})
	}
}

// loseTransaction interrupts a write, which costs the transaction in every database.
func loseTransaction(ctx context.Context, tx transaction) error {
	short, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
	defer cancel()
	return tx.exec(short, "UPDATE tickets SET id = id WHERE id IN ("+endless+")")
}

func TestStateIsNotSavedAfterAHookHasQuietlyLostTheTransaction(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		db.after = func(ctx context.Context, hook string) error {
			if hook == "from Le" {
				assert.Error(t, loseTransaction(ctx, db.hookTx(ctx)))
			}
			return nil
		}
		_, err := db.store.Fire(t.Context(), 1, ticket.EventToRight())
		assert.Error(t, err)
		assert.Equal(t, []string{"Left"}, db.states())
		assert.Empty(t, db.log())
	})
}

func TestTimeoutThatMeetsTheSweepsDeadlineStaysDue(t *testing.T) {
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		db.sweepAfter(0)
		db.advance(time.Minute)
		db.after = func(ctx context.Context, _ string) error {
			<-ctx.Done()
			return ctx.Err()
		}
		short, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		defer cancel()
		swept, err := db.store.Sweep(short)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Zero(t, swept)
		assert.Empty(t, db.heard)
		db.after = nil
		db.fire(ticket.EventClose())
		assert.Equal(t, []string{"nag"}, db.log(), "it goes before a late event")
	})
}

func TestRowsThatUseUpShortSweepsDoNotStarveTheRest(t *testing.T) {
	t.Parallel()
	onSQLite(t, func(t *testing.T, db *database) {
		db.addDue(3)
		db.addRange(4, 4, "Left")
		var order []int64
		for range 6 {
			ctx, cancel := context.WithCancel(t.Context())
			db.after = func(ctx context.Context, _ string) error {
				key := sqlstore.Key[int64](ctx)
				order = append(order, key)
				if key == 3 {
					return nil
				}
				cancel()
				return ctx.Err()
			}
			_, err := db.store.Sweep(ctx)
			cancel()
			require.ErrorIs(t, err, context.Canceled)
		}
		assert.Equal(t, []int64{1, 2, 3, 1, 2, 1, 2}, order)
		assert.Zero(t, db.count("timeouts IS NULL"))
	})
}

// storeTimeouts writes text to every row, and makes the next sweep read it.
func (db *database) storeTimeouts(text string) {
	db.exec("UPDATE tickets SET timeouts = $1", text)
	db.exec("UPDATE tickets SET due = " + db.timeAt(1))
}

func TestRemovedTimeoutDoesNotLendItsDeadlineToItsTwin(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		twins := `{"format":1,"state":"Left","timeouts":[{"name":"Left/Nag","event":"Nag","after":1000,"due":%d},{"name":"Left/Nag#2","event":"Nag","after":60000,"due":%d}]}`
		db.storeTimeouts(fmt.Sprintf(twins, db.now.Add(time.Second).UnixMilli(), db.now.Add(50*time.Second).UnixMilli()))
		assert.Zero(t, db.sweepAfter(49*time.Second))
		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepAfter(time.Second))
	})
}

func TestDeadlineStaysWithItsStateOrItsLengthButNotWithItsEventAlone(t *testing.T) {
	t.Parallel()
	for stored, fired := range map[string]int{
		`"name":"Left/Nag","event":"Nag","after":5000`:       1,
		`"name":"Port/Remind","event":"Remind","after":5000`: 1,
		`"name":"Elsewhere/Nag","event":"Nag","after":60000`: 1,
		`"name":"Elsewhere/Nag","event":"Nag","after":5000`:  0,
	} {
		onEach(t, func(t *testing.T, db *database) {
			db.add(1, "Left")
			db.storeTimeouts(fmt.Sprintf(`{"format":1,"state":"Left","timeouts":[{%s,"due":%d}]}`, stored, db.now.Add(5*time.Second).UnixMilli()))
			assert.Equal(t, sqlstore.Swept{Fired: fired}, db.sweepAfter(5*time.Second), stored)
		})
	}
}

func TestSweepPutsOffARowThatItCannotReadAndLeavesItAsItIs(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Newfangled")
		assert.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepAfter(0))
		assert.Equal(t, 1, db.count("due IS NULL"), "a replica that can read it gets its chance")
		assert.Zero(t, db.sweepAfter(59*time.Second))
		assert.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepAfter(time.Second))
		assert.Zero(t, db.sweepWith(newStore[int64](db, db.table()), 59*time.Second), "the pause is in the row by now")
		assert.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepAfter(time.Second))
		assert.ErrorIs(t, db.heard[1], sqlstore.ErrUnknownState)
		assert.Equal(t, []string{"Newfangled"}, db.column("SELECT concat(state, coalesce(timeouts, '')) FROM tickets"))
	})
}

// Every later version must read this text.
const format1 = `{"format":1,"state":"Port","timeouts":[{"name":"Open/Expire","event":"Expire","after":3600000,"due":%d},{"name":"Port/Remind","event":"Remind","after":60000,"due":%d,"failures":2}]}`

func TestFormat1DeadlinesSurviveRenamingButNotAChangeOfStateByHand(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(2, "Port")
		db.storeTimeouts(fmt.Sprintf(format1, db.now.Add(9*time.Second).UnixMilli(), db.now.Add(5*time.Second).UnixMilli()))
		db.exec("UPDATE tickets SET state = $1 WHERE id = 2", right)
		assert.Zero(t, db.sweepAfter(4*time.Second))
		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepAfter(time.Second))
		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepAfter(4*time.Second))
		assert.Equal(t, []string{"Expired", right}, db.states())
	})
}

func TestSweepEveryRunsUntilItsContextEnds(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Left")
		ctx, cancel := context.WithCancel(t.Context())
		db.after = func(ctx context.Context, _ string) error {
			sqlstore.AfterCommit(ctx, func(context.Context) { cancel() })
			return nil
		}
		db.sweepAfter(0)
		time.AfterFunc(20*time.Millisecond, func() { db.advance(time.Minute) })
		db.store.SweepEvery(ctx, time.Millisecond)
		assert.Equal(t, []string{"nag"}, db.log())
		assert.Empty(t, db.heard)
	})
}
