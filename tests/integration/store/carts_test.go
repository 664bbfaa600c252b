package store

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/cart/timed"
	"github.com/fsmgen/fsmgen/tests/integration/cart/untimed"
)

// carts is a store for each version of the cart machine. Both use the table of tickets.
type carts struct {
	db      *database
	timed   *sqlstore.Store[int64, timed.CartState, timed.CartEvent]
	untimed *sqlstore.Store[int64, untimed.CartState, untimed.CartEvent]

	// patience is the duration hook, and asked counts its calls.
	patience func(context.Context) time.Duration
	asked    atomic.Int64
	// release is the outcome of the hook of that name.
	release timed.CartReleaseOutcome
	// raised is what the untimed version's Touch raises.
	raised []untimed.CartEvent
}

func newCarts(db *database, options ...sqlstore.Option) *carts {
	c := &carts{db: db, release: timed.CartReleasePaid, patience: func(context.Context) time.Duration { return time.Minute }}
	var err error
	c.timed, err = storeOn[int64](db, db.table(), func(s timed.CartState) (*timed.CartMachine, error) {
		return timed.RestoreCartMachine(timedHooks{c}, s)
	}, db.options(options...)...)
	require.NoError(db.t, err)
	c.untimed, err = storeOn[int64](db, db.table(), func(s untimed.CartState) (m *untimed.CartMachine, err error) {
		h := &untimedHooks{carts: c}
		h.machine, err = untimed.RestoreCartMachine(h, s)
		return h.machine, err
	}, db.options(options...)...)
	require.NoError(db.t, err)
	return c
}

// fire is at cart 1, in the version with time-outs.
func (c *carts) fire(ev timed.CartEvent) timed.CartState {
	c.db.t.Helper()
	state, err := c.timed.Fire(c.db.t.Context(), 1, ev)
	require.NoError(c.db.t, err)
	return state
}

func (c *carts) fireUntimed(key int64, ev untimed.CartEvent) {
	c.db.t.Helper()
	_, err := c.untimed.Fire(c.db.t.Context(), key, ev)
	require.NoError(c.db.t, err)
}

type timedHooks struct{ *carts }

func (timedHooks) Touch(context.Context) error { return nil }
func (timedHooks) Nag(context.Context) error   { return nil }

func (h timedHooks) Release(context.Context) (timed.CartReleaseOutcome, error) { return h.release, nil }

func (h timedHooks) Patience(ctx context.Context) time.Duration {
	h.asked.Add(1)
	return h.patience(ctx)
}

// untimedHooks has the one hook that tests reach in that version.
type untimedHooks struct {
	untimed.CartHooks
	carts   *carts
	machine *untimed.CartMachine
}

func (h *untimedHooks) Touch(context.Context) error {
	for _, ev := range h.carts.raised {
		if err := h.machine.Raise(ev); err != nil {
			return err
		}
	}
	return nil
}
