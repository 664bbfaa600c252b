package store

import (
	"context"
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
	batchedRows = 600
	// oddRow comes late enough to be in the middle of a batch.
	oddRow = 400
)

// quickNags is hooks whose Nag leaves the transaction alone, so that sweeps take its rows in batches.
type quickNags struct {
	*hooks
	// odd runs in place of nothing for oddRow.
	odd   func(context.Context) error
	calls *[batchedRows + 1]atomic.Int32
}

func (h quickNags) Nag(ctx context.Context) error {
	key := sqlstore.Key[int64](ctx)
	h.calls[key].Add(1)
	if key != oddRow {
		return nil
	}
	return h.odd(ctx)
}

// nagInBatches makes every row's Nag due, in the order of the keys, and gives db a store with quickNags.
func (db *database) nagInBatches(odd func(context.Context) error, options ...sqlstore.Option) quickNags {
	h := quickNags{hooks: &hooks{db: db}, odd: odd, calls: new([batchedRows + 1]atomic.Int32)}
	db.store = h.newStore(options...)
	db.addDue(batchedRows)
	db.exec("UPDATE tickets SET due = due - ($1 - id) * interval '1 ms'", batchedRows)
	return h
}

func (h quickNags) newStore(options ...sqlstore.Option) *ticketStore {
	store, err := storeOn[int64](h.db, h.db.table(), func(s ticket.State) (*ticket.Machine, error) { return ticket.Restore(h, s) }, h.db.options(options...)...)
	require.NoError(h.db.t, err)
	return store
}

// repeated returns the rows, apart from oddRow, whose hooks have not run exactly once.
func (h quickNags) repeated() (keys []int) {
	for key := 1; key <= batchedRows; key++ {
		if key != oddRow && h.calls[key].Load() != 1 {
			keys = append(keys, key)
		}
	}
	return keys
}

func (db *database) nagged() int { return db.count(`timeouts LIKE '%"due":0%'`) }

func noTrouble(context.Context) error { return nil }

func TestQuickTimeoutsShareTransactions(t *testing.T) {
	onPostgreSQL(t, func(t *testing.T, db *database) {
		var queued atomic.Bool
		h := db.nagInBatches(func(ctx context.Context) error {
			sqlstore.AfterCommit(ctx, func(context.Context) { queued.Store(db.count(`id = 400 AND timeouts LIKE '%"due":0%'`) == 1) })
			return nil
		})
		assert.Equal(t, sqlstore.Swept{Fired: batchedRows}, db.sweepAfter(0))
		assert.Empty(t, h.repeated())
		assert.Equal(t, batchedRows, db.nagged())
		assert.True(t, queued.Load(), "queued work runs after the commit")
		assert.Less(t, len(db.column("SELECT DISTINCT CAST(xmin AS text) FROM tickets")), batchedRows)
	})
}

func TestRowThatFailsInABatchFailsAlone(t *testing.T) {
	never := make(chan struct{})
	t.Cleanup(func() { close(never) })
	for name, c := range map[string]struct {
		hook    func(context.Context, *database) error
		trigger string
		want    string
	}{
		"with an error": {hook: func(context.Context, *database) error { return errBoom }, want: "boom"},
		"with a panic":  {hook: func(context.Context, *database) error { panic(errBoom) }, want: "panic: boom"},
		"after a write": {want: "division by zero", hook: func(ctx context.Context, db *database) error {
			require.NoError(db.t, db.hookTx(ctx).exec(ctx, "INSERT INTO log VALUES (1, 1, 'undone')"))
			return db.hookTx(ctx).exec(ctx, "SELECT 1 / 0")
		}},
		"by hanging": {want: "step limit", hook: func(context.Context, *database) error {
			<-never
			return nil
		}},
		"in a trigger":            {trigger: "RAISE 'frozen'", want: "frozen"},
		"in a trigger that skips": {trigger: "RETURN NULL", want: "skipped"},
		"in a trigger that hangs": {trigger: "PERFORM pg_sleep(60)", want: "step limit"},
	} {
		t.Run(name, func(t *testing.T) {
			onPostgreSQL(t, func(t *testing.T, db *database) {
				odd := noTrouble
				if c.hook != nil {
					odd = func(ctx context.Context) error { return c.hook(ctx, db) }
				}
				h := db.nagInBatches(odd, sqlstore.WithStepLimit(time.Second))
				if c.trigger != "" {
					db.beforeUpdate("odd", "NEW.id = 400", c.trigger)
				}
				assert.Equal(t, sqlstore.Swept{Fired: batchedRows - 1, Failed: 1}, db.sweepAfter(0))
				assert.Empty(t, h.repeated())
				assert.Equal(t, batchedRows-1, db.nagged())
				assert.Empty(t, db.log())
				require.Len(t, db.reported(), 1)
				assert.ErrorContains(t, db.reported()[0], "row 400 of tickets")
				assert.ErrorContains(t, db.reported()[0], c.want)
				assert.Zero(t, db.sweepAfter(0), "it is backed off")
			})
		})
	}
}

func TestUnreadableRowInABatchIsReportedAndLeftAlone(t *testing.T) {
	for change, want := range map[string]error{
		"state = 'Lost'":              sqlstore.ErrUnknownState,
		`timeouts = '{"format":999}'`: sqlstore.ErrUnreadableTimeouts,
	} {
		t.Run(want.Error(), func(t *testing.T) {
			onPostgreSQL(t, func(t *testing.T, db *database) {
				h := db.nagInBatches(noTrouble)
				db.exec("UPDATE tickets SET " + change + " WHERE id = 400")
				const readOddRow = "SELECT concat(state, due, timeouts) FROM tickets WHERE id = 400"
				before := db.column(readOddRow)

				assert.Equal(t, sqlstore.Swept{Fired: batchedRows - 1, Failed: 1}, db.sweepAfter(0))
				assert.Empty(t, h.repeated())
				assert.Equal(t, before, db.column(readOddRow))
				require.Len(t, db.reported(), 1)
				require.ErrorIs(t, db.reported()[0], want)
				assert.Zero(t, db.sweepAfter(0), "it is backed off")
			})
		})
	}
}

func TestBatchStartsNoHookAfterItsContextHasEnded(t *testing.T) {
	onPostgreSQL(t, func(t *testing.T, db *database) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		h := db.nagInBatches(func(context.Context) error {
			cancel()
			return nil
		})
		_, err := db.store.Sweep(ctx)
		require.ErrorIs(t, err, context.Canceled)
		assert.Zero(t, h.calls[oddRow+1].Load())

		db.sweepAfter(0)
		assert.Equal(t, batchedRows, db.nagged())
		assert.Empty(t, db.reported())
	})
}

func TestHookInABatchGetsATransactionOfItsOwn(t *testing.T) {
	onPostgreSQL(t, func(t *testing.T, db *database) {
		h := db.nagInBatches(func(ctx context.Context) error {
			if err := db.hookTx(ctx).exec(ctx, "INSERT INTO log VALUES (400, 1, 'nag')"); err != nil {
				return err
			}
			_, err := db.store.Fire(ctx, oddRow-1, ticket.EventClose())
			return err
		})
		assert.Equal(t, sqlstore.Swept{Fired: batchedRows}, db.sweepAfter(0))
		assert.Empty(t, h.repeated())
		assert.EqualValues(t, 1, h.calls[oddRow].Load())
		assert.Equal(t, []string{"nag"}, db.log())
		assert.Equal(t, 1, db.count("state = 'Closed'"))
		assert.Zero(t, db.count("timeouts LIKE '%heldUntil%'"))
	})
}

func TestSlowRowInABatchFreesTheOthersAndKeepsItsOwnLock(t *testing.T) {
	onPostgreSQL(t, func(t *testing.T, db *database) {
		started := make(chan struct{})
		release := make(chan struct{})
		markStarted := sync.OnceFunc(func() { close(started) })
		h := db.nagInBatches(func(ctx context.Context) error {
			markStarted()
			<-release
			return ctx.Err()
		})
		db.sweepInBackground()

		// This replica is already waiting for the row when the batch lets go of it.
		<-started
		var firing sync.WaitGroup
		firing.Go(func() {
			_, err := h.newStore().Fire(t.Context(), oddRow, ticket.EventClose())
			assert.NoError(t, err)
		})
		eventually(t, func() bool { return db.nagged() == batchedRows-1 })
		assert.Zero(t, db.count("state = 'Closed'"))
		close(release)
		firing.Wait()

		assert.EqualValues(t, 1, h.calls[oddRow].Load())
		assert.Empty(t, h.repeated())
		assert.Empty(t, db.reported())
	})
}

func TestHoldOfADeadReplicaLapses(t *testing.T) {
	onPostgreSQL(t, func(t *testing.T, db *database) {
		db.addDue(1)
		db.exec(`UPDATE tickets SET timeouts = CAST(CAST(timeouts AS jsonb) || jsonb_build_object('heldUntil', round(extract(epoch FROM now()) * 1000) + 300) AS text)`)
		held := db.column("SELECT CAST(timeouts AS jsonb) ->> 'heldUntil' FROM tickets")[0]
		assert.Equal(t, ticket.StateClosed, db.fire(ticket.EventClose()))
		assert.Equal(t, 1, db.count("extract(epoch FROM now()) * 1000 >= "+held), "the event has waited")
		assert.Equal(t, []string{"nag"}, db.log())
	})
}

func TestReplicasSweepingInBatchesFireEachTimeoutOnce(t *testing.T) {
	onPostgreSQL(t, func(t *testing.T, db *database) {
		h := db.nagInBatches(func(ctx context.Context) error { return db.hookTx(ctx).exec(ctx, "SELECT 1") })
		var fired atomic.Int64
		var sweeping sync.WaitGroup
		for range 3 {
			sweeping.Go(func() {
				swept, err := h.newStore().Sweep(t.Context())
				assert.NoError(t, err)
				fired.Add(int64(swept.Fired))
			})
		}
		sweeping.Wait()
		assert.EqualValues(t, batchedRows, fired.Load())
		assert.Empty(t, h.repeated())
	})
}
