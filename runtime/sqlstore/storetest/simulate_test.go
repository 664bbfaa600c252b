package storetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/runtime/sqlstore/storetest/internal/invoice"
)

// simulate adds an invoice to a run, with a customer who sends it these events.
func (s *invoices) simulate(tx *Transaction, w *sim.World, name string, events ...invoice.Event) {
	ref := Attach(tx, name, invoice.New(s), s.Store, s.insert)
	var messages []sim.Message
	for _, ev := range events {
		messages = append(messages, sim.Call(ref, ev))
	}
	w.Sender("customer of "+name, messages...)
}

func TestMachinesOfARunShareATransactionThatIsRolledBack(t *testing.T) {
	s := stillInvoices(t)
	report := sim.Run(t, func(w *sim.World) {
		tx := NewTransaction(t, w)
		s.simulate(tx, w, "first", invoice.EventSend())
		s.simulate(tx, w, "second", invoice.EventSend(), invoice.EventVoid())
		w.AtRest("each is closed once", tx.Check(func(ctx context.Context) error {
			closed := column(t, sqlstore.Tx(ctx), "SELECT note FROM notes WHERE note LIKE '%Close' ORDER BY note")
			if !slices.Equal(closed, []string{"0s a 1 Close", "0s a 2 Close"}) {
				return fmt.Errorf("the notes are %q", closed)
			}
			return nil
		}))
	}, sim.Runs(30))
	assert.True(t, report.Reached[sim.Pair{Machine: "Invoice", State: "Latest", Event: "Remind"}])
	s.requireUntouched(t)
}

func TestSimulatorFindsARaceInWhatHooksWrite(t *testing.T) {
	s := stillInvoices(t)
	report, err := sim.Explore(func(w *sim.World) {
		tx := NewTransaction(t, w)
		s.simulate(tx, w, "invoice", invoice.EventSend(), invoice.EventVoid())
		w.Invariant("no reminder", tx.Check(func(ctx context.Context) error {
			if slices.Contains(notes(t, sqlstore.Tx(ctx)), "0s a 1 Remind") {
				return errors.New("one was sent")
			}
			return nil
		}))
	})
	require.NoError(t, err)
	require.NotNil(t, report.Failure)
	assert.Equal(t, sim.BrokenInvariant, report.Failure.Kind)
	s.requireUntouched(t)
}

func TestHooksErrorUndoesOnlyItsOwnStep(t *testing.T) {
	s := stillInvoices(t)
	s.during["Poke"] = fail
	sim.Run(t, func(w *sim.World) {
		tx := NewTransaction(t, w)
		s.simulate(tx, w, "invoice", invoice.EventPoke(0), invoice.EventVoid())
		w.AtRest("", tx.Check(func(ctx context.Context) error {
			assert.Equal(t, []string{"0s a 1 Close"}, notes(t, sqlstore.Tx(ctx)))
			return nil
		}))
	}, sim.Runs(3))
}

func TestRejectsAndUndoneArcsFailARun(t *testing.T) {
	s := stillInvoices(t)
	s.during["Close"] = fail
	for ev, want := range map[invoice.Event]sim.Kind{invoice.EventRemind(): sim.Rejected, invoice.EventVoid(): sim.Misstep} {
		report, err := sim.Explore(func(w *sim.World) { s.simulate(NewTransaction(t, w), w, "invoice", ev) })
		require.NoError(t, err)
		require.NotNil(t, report.Failure)
		assert.Equal(t, want, report.Failure.Kind, report.Failure)
	}
	s.requireUntouched(t)
}

func TestSimulatedJobIsRetriedWithItsKeyWhileOtherThingsHappen(t *testing.T) {
	s := stillInvoices(t)
	mostAttempts := 0
	sim.Run(t, func(w *sim.World) {
		w.RunJobsOn(w.ReliablePool(1))
		isUp := false
		s.charge = func(ctx context.Context) (bool, error) {
			assert.Equal(t, "invoice/1", sqlstore.JobKey(ctx))
			assert.Equal(t, int64(1), sqlstore.Key[int64](ctx))
			mostAttempts = max(mostAttempts, sqlstore.Attempt(ctx))
			if !isUp {
				return false, sqlstore.Retry(errBoom)
			}
			return true, nil
		}
		s.during["Remind"] = func(context.Context) error { panic("the machine has got the error of a retry") }
		s.simulate(NewTransaction(t, w), w, "invoice", invoice.EventSend())
		w.Sender("bank", sim.Do("comes up", func() { isUp = true }))
	}, sim.Runs(50))
	assert.Greater(t, mostAttempts, 1)
}
