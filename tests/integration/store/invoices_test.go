package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/invoice"
)

type invoices = chart[invoice.State, invoice.Event]

// newInvoices returns a store on a new, empty table.
func newInvoices(db *database, options ...sqlstore.Option) invoices {
	in := openInvoices(db, db.fullTable("invoices", "id BIGINT", "id"), options...)
	require.NoError(db.t, in.Migrate(db.t.Context()))
	return in
}

// sentInvoice is newInvoices with row 1 in the state Charging. Its job has not run yet.
func sentInvoice(db *database, options ...sqlstore.Option) invoices {
	in := newInvoices(db, options...)
	in.addByHand(1, "Draft")
	in.fire(invoice.EventSend(500))
	return in
}

func openInvoices(db *database, table sqlstore.Table, options ...sqlstore.Option) invoices {
	s := &script{db: db}
	store, err := storeOn[int64](db, table, s.restoreInvoice, db.options(options...)...)
	require.NoError(db.t, err)
	return invoices{store, s, table}
}

// replicaOf returns a store of the same invoices that shares nothing else, not even the clock.
func replicaOf(in invoices, options ...sqlstore.Option) invoices {
	return openInvoices(in.db.replica(), in.table, options...)
}

func (s *script) restoreInvoice(state invoice.State) (*invoice.Machine, error) {
	machine, err := invoice.Restore(invoiceHooks{s}, state)
	if err != nil {
		return nil, err
	}
	machine.ObserveDiscards(func(ev invoice.Event) { s.note("Discard " + ev.String()) })
	return machine, nil
}

// errPending makes Settle stay, if a charge or Settle's own action returns it. Any other error of a charge makes it decline.
var errPending = errors.New("pending")

type invoiceHooks struct{ *script }

func (h invoiceHooks) Note(ctx context.Context, text string) error { return h.write(ctx, "Note "+text) }
func (h invoiceHooks) Send(ctx context.Context, _ int) error       { return h.write(ctx, "Send") }
func (h invoiceHooks) Check(ctx context.Context) error             { return h.run(ctx, "Check") }

// Charge returns a receipt that tells the amount and the attempt.
func (h invoiceHooks) Charge(ctx context.Context, cents int) (string, error) {
	return fmt.Sprint(cents, "/", sqlstore.Attempt(ctx)), h.run(ctx, "Charge "+sqlstore.JobKey(ctx))
}

func (h invoiceHooks) Settle(ctx context.Context, receipt string, failure error) (invoice.SettleOutcome, error) {
	err := h.write(ctx, "Settle "+receipt)
	switch {
	case errors.Is(err, errPending):
		return invoice.SettlePending, nil
	case failure == nil:
		return invoice.SettlePaid, err
	case errors.Is(failure, errPending):
		return invoice.SettlePending, err
	}
	return invoice.SettleDeclined, err
}

// gate holds up jobs until a test lets them go.
type gate struct {
	t       *testing.T
	arrived chan context.Context
	opened  chan struct{}
	open    func()
}

// holdUp makes a job wait at a gate whatever its context says, and then succeed.
func (s *script) holdUp(job string) *gate {
	g := &gate{t: s.db.t, arrived: make(chan context.Context, 100), opened: make(chan struct{})}
	g.open = sync.OnceFunc(func() { close(g.opened) })
	context.AfterFunc(g.t.Context(), g.open)
	s.on(job, func(ctx context.Context) error {
		g.arrived <- ctx
		<-g.opened
		return nil
	})
	return g
}

// next waits for a job to arrive, and returns its context.
func (g *gate) next() context.Context {
	g.t.Helper()
	return receive(g.t, g.arrived)
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(20 * time.Second):
		require.FailNow(t, "nothing was received")
	}
	return value
}

// inBackground runs work until stop is called or the test ends. stop waits for work to return.
func inBackground(t *testing.T, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	stop = func() {
		cancel()
		receive(t, done)
	}
	t.Cleanup(stop)
	return stop
}

// startDue calls RunDue in the background. wait returns once that has.
func (c chart[S, E]) startDue() (wait func()) {
	t := c.db.t
	result := make(chan error, 1)
	inBackground(t, func(ctx context.Context) { result <- c.RunDue(ctx) })
	return func() {
		t.Helper()
		require.NoError(t, receive(t, result))
	}
}
