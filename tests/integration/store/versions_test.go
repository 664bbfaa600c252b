package store

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/cart/flat"
	"github.com/fsmgen/fsmgen/tests/integration/cart/untimed"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

func (db *database) timeouts() []string { return db.column("SELECT timeouts FROM tickets ORDER BY id") }

func TestTimeoutOfAnotherVersionLastsAsLongAsItsVisit(t *testing.T) {
	t.Parallel()
	const parent, leaf = "Shopping/Expire", "Browsing/Nag"
	for name, c := range map[string]struct {
		event  untimed.CartEvent
		raised []untimed.CartEvent
		kept   []string
	}{
		"stay":             {untimed.CartEventTouch(), nil, []string{parent, leaf}},
		"ignore":           {untimed.CartEventBack(), nil, []string{parent, leaf}},
		"sibling":          {untimed.CartEventReview(), nil, []string{parent}},
		"raised and back":  {untimed.CartEventTouch(), []untimed.CartEvent{untimed.CartEventReview(), untimed.CartEventBack()}, []string{parent}},
		"reenter":          {untimed.CartEventRestart(), nil, nil},
		"out of its state": {untimed.CartEventHold(), nil, nil},
		"final":            {untimed.CartEventPay(), nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(t *testing.T, db *database) {
				carts := newCarts(db)
				db.add(1, "Browsing")
				db.sweepWith(carts.timed, 0)
				carts.raised = c.raised
				carts.fireUntimed(1, c.event)

				var kept []string
				for _, name := range []string{parent, leaf} {
					if db.count("timeouts LIKE '%"+name+"%'") == 1 {
						kept = append(kept, name)
					}
				}
				assert.Equal(t, c.kept, kept)
				assert.Equal(t, min(len(c.kept), 1), db.count("due IS NOT NULL"))
				assert.Equal(t, len(c.kept), db.sweepWith(carts.timed, 30*time.Minute).Fired)
			})
		})
	}
}

func TestTimeoutOfAParentThatAnOldReplicaLacks(t *testing.T) {
	t.Parallel()
	review, back, restart, hold := flat.CartEventReview(), flat.CartEventBack(), flat.CartEventRestart(), flat.CartEventHold()
	// Shopping's time-out starts at minute 0 and lasts 30. The old replica fires the events at minute 5.
	for name, c := range map[string]struct {
		events    []flat.CartEvent
		expiresAt int
	}{
		"moves within it":      {[]flat.CartEvent{review}, 30},
		"moves to and fro":     {[]flat.CartEvent{review, back, review, back, review}, 30},
		"leaves it":            {[]flat.CartEvent{hold}, 5 + 120},
		"leaves and returns":   {[]flat.CartEvent{hold, review}, 5 + 30},
		"takes a reenter arc":  {[]flat.CartEvent{review, restart, review}, 5 + 30},
		"enters a final state": {[]flat.CartEvent{review, flat.CartEventPay()}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			onEach(t, func(t *testing.T, db *database) {
				carts := newCarts(db)
				carts.patience = lasting(24 * time.Hour)
				old := newFlatCarts(db)
				db.add(1, "Browsing")
				db.sweepWith(carts.timed, 0)
				db.advance(5 * time.Minute)
				for _, ev := range c.events {
					_, err := old.Fire(t.Context(), 1, ev)
					require.NoError(t, err)
				}
				assert.LessOrEqual(t, strings.Count(db.timeouts()[0], `"from"`), 3, "each arc is stored once")

				assert.Zero(t, db.sweepWith(carts.timed, 0))
				if c.expiresAt == 0 {
					assert.Equal(t, []string{"{}"}, db.timeouts())
					return
				}
				if db.states()[0] == "Held" {
					assert.NotContains(t, db.timeouts()[0], "Shopping")
				}
				assert.Zero(t, db.sweepWith(carts.timed, time.Duration(c.expiresAt-5)*time.Minute-time.Second))
				assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepWith(carts.timed, time.Second))
				assert.Equal(t, []string{"Expired"}, db.states())
			})
		})
	}
}

func newFlatCarts(db *database) *sqlstore.Store[int64, flat.CartState, flat.CartEvent] {
	restore := func(s flat.CartState) (*flat.CartMachine, error) { return flat.RestoreCartMachine(nil, s) }
	store, err := storeOn[int64](db, db.table(), restore, db.options()...)
	require.NoError(db.t, err)
	return store
}

func TestFiredTimeoutOfAnUnknownParentStaysFiredAndKeepsItsFields(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Browsing")
		db.storeTimeouts(`{"format":1,"state":"Browsing","timeouts":[{"name":"Shopping/Expire","event":"Expire","after":1800000,"due":0,"colour":"red"}]}`)
		_, err := newFlatCarts(db).Fire(t.Context(), 1, flat.CartEventReview())
		require.NoError(t, err)
		assert.Contains(t, db.timeouts()[0], `"colour":"red"`)
		carts := newCarts(db)
		assert.Zero(t, db.sweepWith(carts.timed, 0))
		assert.Zero(t, db.sweepWith(carts.timed, time.Hour))
	})
}

func TestTimeoutOfAnotherVersionIsKeptWordForWordEvenOnceFired(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		const foreign = `{"name":"Open/Survey","event":"Survey","after":5000,"due":0,"colour":"red"}`
		db.add(1, "Left")
		db.storeTimeouts(`{"format":1,"state":"Left","timeouts":[` + foreign + `]}`)
		db.fire(ticket.EventToRight())
		assert.Contains(t, db.timeouts()[0], foreign)
		db.fire(ticket.EventClose())
		assert.Equal(t, []string{"{}"}, db.timeouts())
	})
}

func TestSweepLeavesADueTimeoutOfAnotherVersionForAMinuteAndThenStopsListingIt(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		carts := newCarts(db)
		db.add(1, "Reviewing")
		db.sweepWith(carts.timed, 0)
		stored := db.timeouts()
		writes := db.countWrites()

		assert.Zero(t, db.sweepWith(carts.untimed, 30*time.Minute))
		assert.Zero(t, db.sweepWith(carts.untimed, 59*time.Second))
		assert.Zero(t, writes())
		assert.Zero(t, db.sweepWith(carts.untimed, time.Second))
		assert.Zero(t, db.sweepWith(carts.untimed, time.Hour))
		assert.Equal(t, 1, writes())
		assert.Equal(t, 1, db.count("due IS NULL"))
		assert.Equal(t, stored, db.timeouts())
		assert.Empty(t, db.heard)

		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepWith(carts.timed, 0), "the version that knows it still finds it")
	})
}

func TestFirstSweepOfANewVersionStartsTheTimeoutsOfIdleRows(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		carts := newCarts(db)
		db.add(2500, "Paid")
		db.exec("UPDATE tickets SET state = 'Reviewing' WHERE id % 100 = 0")
		db.sweepWith(carts.untimed, 0)
		require.Equal(t, 2500, db.count("timeouts = '{}'"))

		writes := db.countWrites()
		assert.Zero(t, db.sweepWith(carts.timed, 0))
		assert.Equal(t, 25, writes())
		assert.Equal(t, sqlstore.Swept{Fired: 25}, db.sweepWith(carts.timed, 30*time.Minute))
	})
}

func TestLaterSweepsScanAPageEach(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(2500, "Closed")
		db.sweepAfter(0)
		for _, key := range []int{1, 2} {
			db.exec("UPDATE tickets SET state = 'Left' WHERE id % 1000 = $1", key)
			before := db.count("due IS NOT NULL")
			for page := 1; page <= 3; page++ {
				db.sweepAfter(0)
				assert.Equal(t, before+page, db.count("due IS NOT NULL"))
			}
		}
	})
}

func TestMachineWithoutTimeoutsIsNotScanned(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		carts := newCarts(db)
		db.add(1, "Paid")
		db.exec("UPDATE tickets SET timeouts = 'oops'")
		assert.Zero(t, db.sweepWith(carts.untimed, 0))
		assert.Equal(t, sqlstore.Swept{Failed: 1}, db.sweepWith(carts.timed, 0))
	})
}

func TestSweepMendsRowsThatWereChangedByHand(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(4, "Left")
		db.sweepAfter(0)
		db.exec("UPDATE tickets SET due = NULL WHERE id = 1")
		db.exec("UPDATE tickets SET due = " + db.pick(byDialect{sqlstore.SQLite: "9e15", sqlstore.MySQL: "9e15", sqlstore.PostgreSQL: "'infinity'"}) + " WHERE id = 2")
		db.exec("UPDATE tickets SET state = 'Closed' WHERE id = 3")
		db.exec("UPDATE tickets SET timeouts = 'oops', due = NULL WHERE id = 4")
		assert.Equal(t, sqlstore.Swept{Fired: 2, Failed: 1}, db.sweepAfter(time.Minute))
		assert.Equal(t, 1, db.count("id = 3 AND timeouts = '{}' AND due IS NULL"))
		assert.ErrorIs(t, db.heard[0], sqlstore.ErrUnreadableTimeouts)
	})
}

// The first release stored these at 2030-01-01T00:01:00Z. Every later one must read them.
var firstReleaseRows = []struct {
	state, timeouts string
	due             int64
}{
	{"Left", `{"format":1,"state":"Left","timeouts":[{"name":"Open/Expire","event":"Expire","after":3600000,"due":1893459600000},{"name":"Left/Nag","event":"Nag","after":60000,"due":0}]}`, 1893459600000},
	{"Left", `{"format":1,"state":"Left","timeouts":[{"name":"Open/Expire","event":"Expire","after":3600000,"due":1893459600000},{"name":"Left/Nag","event":"Nag","after":60000,"due":1893456061000,"failures":1}]}`, 1893456061000},
	{right, `{"format":1,"state":"it's \"right\"","timeouts":[{"name":"Open/Expire","event":"Expire","after":3600000,"due":1893459600000}]}`, 1893459600000},
}

func TestRowsOfTheFirstReleaseAreReadWhole(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		for i, row := range firstReleaseRows {
			db.exec("INSERT INTO tickets (id, state, timeouts, due) VALUES ($1, $2, $3, "+db.timeAt(row.due)+")", i, row.state, row.timeouts)
		}
		writes := db.countWrites()
		assert.Zero(t, db.sweepAfter(time.Minute))
		assert.Zero(t, writes())
		assert.Equal(t, sqlstore.Swept{Fired: 1}, db.sweepAfter(time.Second))
		assert.Equal(t, firstReleaseRows[0].timeouts, db.timeouts()[1], "and the same text is written")
		assert.Zero(t, db.sweepAfter(time.Hour-62*time.Second))
		assert.Equal(t, sqlstore.Swept{Fired: 3}, db.sweepAfter(time.Second))
	})
}
