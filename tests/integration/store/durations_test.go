package store

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/cart/timed"
	"github.com/fsmgen/fsmgen/tests/integration/offer"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

var failingPatience = map[string]func(context.Context) time.Duration{
	"panic": func(context.Context) time.Duration { panic(errBoom) },
	"Fail": func(ctx context.Context) time.Duration {
		sqlstore.Fail(ctx, errBoom)
		return 0
	},
}

func lasting(d time.Duration) func(context.Context) time.Duration {
	return func(context.Context) time.Duration { return d }
}

func TestDurationHookIsAskedOnlyWhenItsTimeoutStarts(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		carts := newCarts(db)
		db.add(1, "Browsing")
		carts.fire(timed.CartEventHold())
		carts.patience = failingPatience["panic"]
		carts.fire(timed.CartEventTouch())
		assert.Zero(t, db.sweepWith(carts.timed, 59*time.Second))
		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepWith(carts.timed, time.Second))
		assert.EqualValues(t, 1, carts.asked.Load())
	})
}

func TestDurationHookThatFailsHoldsUpOnlyItsOwnTimeout(t *testing.T) {
	t.Parallel()
	for name, patience := range failingPatience {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(t *testing.T, db *database) {
				carts := newCarts(db)
				carts.patience = patience
				db.add(1, "Held")
				assert.Equal(t, timed.CartStateHeld, carts.fire(timed.CartEventTouch()))
				require.Len(t, db.heard, 1)
				assert.ErrorContains(t, db.heard[0], "boom")
				assert.Equal(t, []int{1, 3, 7}, db.failingSeconds(carts.timed, 10))

				db.addRange(2, 2, "Held")
				carts.patience = lasting(3 * time.Hour)
				assert.Zero(t, db.sweepWith(carts.timed, 0))
				carts.patience = patience
				assert.Equal(t, sqlstore.Swept{Fired: 1, Failed: 1}, db.sweepWith(carts.timed, 2*time.Hour-10*time.Second))
				assert.Equal(t, []string{"Expired", "Held"}, db.states())
			})
		})
	}
}

func TestTimeoutStartsOnceItsDurationHookWorksAgain(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		carts := newCarts(db)
		carts.patience = failingPatience["Fail"]
		db.add(1, "Held")
		assert.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepWith(carts.timed, 0))
		carts.patience = lasting(time.Minute)
		assert.Zero(t, db.sweepWith(carts.timed, time.Second))
		assert.NotContains(t, db.timeouts()[0], "retry")
		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepWith(carts.timed, time.Minute))
	})
}

type offerHooks struct {
	reminder, lapse func(context.Context) time.Duration
}

func (h offerHooks) UntilReminder(ctx context.Context) time.Duration { return h.reminder(ctx) }
func (h offerHooks) UntilLapse(ctx context.Context) time.Duration    { return h.lapse(ctx) }

func TestDurationHookThatFailsDoesNotHoldUpAnother(t *testing.T) {
	t.Parallel()
	for name, failing := range failingPatience {
		for want, hooks := range map[string]offerHooks{"Lapsed": {failing, lasting(10 * time.Second)}, "Reminded": {lasting(10 * time.Second), failing}} {
			t.Run(name+" "+want, func(t *testing.T) {
				onEach(t, func(t *testing.T, db *database) {
					restore := func(s offer.State) (*offer.Machine, error) { return offer.Restore(hooks, s) }
					store, err := storeOn[int64](db, db.table(), restore, db.options()...)
					require.NoError(t, err)
					db.add(1, "Open")
					assert.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepWith(store, 0))
					assert.Equal(t, []int{1, 3, 7}, db.failingSeconds(store, 9))
					assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepWith(store, time.Second))
					assert.Equal(t, []string{want}, db.states())
				})
			})
		}
	}
}

func TestAskedTimeoutOfARenamedParentIsMatchedByItsLength(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		carts := newCarts(db)
		db.add(1, "Held")
		db.storeTimeouts(fmt.Sprintf(`{"format":1,"state":"Held","timeouts":[{"name":"Waiting/Release","event":"Release","after":60000,"due":%d}]}`, db.now.Add(5*time.Second).UnixMilli()))
		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepWith(carts.timed, 5*time.Second))
	})
}

func TestDurationOfZeroOrLessIsDueAtOnce(t *testing.T) {
	t.Parallel()
	for _, wait := range []time.Duration{0, -time.Hour} {
		onEach(t, func(t *testing.T, db *database) {
			carts := newCarts(db)
			carts.patience = lasting(wait)
			db.advance(time.Microsecond)
			db.add(1, "Browsing")
			carts.fire(timed.CartEventHold())
			_, err := carts.timed.Fire(t.Context(), 1, timed.CartEventExpire())
			require.NoError(t, err)
			assert.Equal(t, []string{"Paid"}, db.states(), "the time-out went first")

			db.addRange(2, 2, "Held")
			assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepWith(carts.timed, 0))
		})
	}
}

func TestCycleOfTimeoutsOfNoLengthIsBounded(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		carts := newCarts(db, sqlstore.WithClock(time.Now))
		carts.patience = lasting(0)
		carts.release = timed.CartReleaseAgain
		db.add(1, "Browsing")
		carts.fire(timed.CartEventHold())
		assert.Equal(t, sqlstore.Swept{Fired: 100}, db.sweepWith(carts.timed, 0))
		assert.Equal(t, timed.CartStatePaid, carts.fire(timed.CartEventPay()), "an event can still end it")
	})
}

// onServersClock gives a store no clock of its own, and the server one that is behind this host's by the seconds in the table lag.
func onServersClock(t *testing.T, test func(*testing.T, *database)) {
	onPostgreSQL(t, func(t *testing.T, db *database) {
		db.exec("CREATE TABLE lag AS SELECT 7200 AS seconds")
		db.exec("CREATE FUNCTION clock_timestamp() RETURNS timestamptz LANGUAGE sql AS $$ SELECT pg_catalog.clock_timestamp() - seconds * interval '1s' FROM lag $$")
		db = connect(t, db.backend, db.source+",pg_catalog&timezone=Pacific/Kiritimati")
		var err error
		db.store, err = storeOn[int64](db, db.table(), db.restoreTicket)
		require.NoError(t, err)
		test(t, db)
	})
}

func TestServersClockSetsAndJudgesDeadlines(t *testing.T) {
	t.Parallel()
	onServersClock(t, func(t *testing.T, db *database) {
		db.add(2, "Left")
		assert.Zero(t, db.sweepAfter(0))
		assert.Equal(t, 2, db.count("due - clock_timestamp() BETWEEN '50s' AND '61s'"))
		assert.Zero(t, db.sweepAfter(0))
		assert.Equal(t, ticket.StateRight, db.fire(ticket.EventToRight()))
		db.exec("UPDATE lag SET seconds = seconds - 61")
		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepAfter(0))
	})
}

func TestDeadlineCountsFromAfterTheWaitForTheLockAndNotFromTheTransactionsStart(t *testing.T) {
	t.Parallel()
	onServersClock(t, func(t *testing.T, db *database) {
		db.add(1, right)
		holder := db.begin()
		require.NoError(t, holder.exec(t.Context(), "SELECT 1 FROM tickets FOR UPDATE"))
		released := make(chan time.Time, 1)
		time.AfterFunc(200*time.Millisecond, func() {
			var now time.Time
			assert.NoError(t, holder.queryRow(t.Context(), "SELECT clock_timestamp()").Scan(&now))
			assert.NoError(t, holder.rollback())
			released <- now
		})

		tx := db.begin()
		_, _, err := tx.fireIn(t.Context(), db.store, 1, ticket.EventToLeft())
		require.NoError(t, err)
		require.NoError(t, tx.commit())
		var due time.Time
		require.NoError(t, db.queryRow("SELECT due FROM tickets").Scan(&due))
		assert.GreaterOrEqual(t, due.Sub(<-released), time.Minute)
	})
}
