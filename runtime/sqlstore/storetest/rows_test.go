package storetest

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/runtime/sqlstore/storetest/internal/invoice"
)

func stillInvoices(t *testing.T) *invoices {
	return newInvoices(t, openDatabase(t), "a", NewClock(t, epoch).Options()...)
}

// wantNotes returns the Inspect of a row whose hooks must have written exactly these notes.
func wantNotes(want ...string) func(context.Context, *testing.T) {
	return func(ctx context.Context, t *testing.T) { assert.Equal(t, want, notes(t, sqlstore.Tx(ctx))) }
}

// setting returns the Setup of a row in which a hook does more.
func (s *invoices) setting(hook string, extra func(context.Context) error) func(context.Context, *testing.T) {
	return func(_ context.Context, t *testing.T) {
		s.during[hook] = extra
		t.Cleanup(func() { delete(s.during, hook) })
	}
}

func TestTableRunsRealHooksAndRollsEachRowBack(t *testing.T) {
	s := stillInvoices(t)
	poke := invoice.EventPoke(0)
	void := invoice.EventVoid()
	remind := invoice.EventRemind()
	cases := []InvoiceCase{
		{From: invoice.StateDraft, Event: invoice.EventSend(), Want: invoice.StateCharging, Inspect: wantNotes()},
		{From: invoice.StateCharging, Event: invoice.EventCharged(true, nil), Want: invoice.StatePaid, Inspect: wantNotes("0s a 1 Settle")},
		{From: invoice.StateCharging, Event: invoice.EventCharged(false, nil), Want: invoice.StateLate},
		{From: invoice.StateLate, Event: remind, Want: invoice.StateLater},
		{From: invoice.StateLater, Event: remind, Want: invoice.StateLatest},
		{From: invoice.StateLatest, Event: remind, Want: invoice.StateVoided, Inspect: wantNotes("0s a 1 Remind", "0s a 1 Close")},
		{
			Name: "after Given", From: invoice.StateDraft, Given: []invoice.Event{poke}, Event: void, Want: invoice.StateVoided,
			Inspect: wantNotes("0s a 1 Poke", "0s a 1 Close"),
		},
		{
			Name: "with its own data", From: invoice.StateDraft, Event: poke, Want: invoice.StateDraft,
			Setup:   func(ctx context.Context, t *testing.T) { require.NoError(t, s.note(ctx, "Setup")) },
			Inspect: wantNotes("0s a 1 Setup", "0s a 1 Poke"),
		},
		{Name: "returning an error", From: invoice.StateDraft, Event: poke, Setup: s.setting("Poke", fail), WantErr: errBoom, Inspect: wantNotes()},
		{Name: "calling Fail", From: invoice.StateLatest, Event: remind, Setup: s.setting("Close", fail), WantErr: errBoom, Inspect: wantNotes()},
	}
	for _, from := range invoice.States() {
		if !from.Final() {
			cases = append(cases, InvoiceCase{From: from, Event: poke, Want: from}, InvoiceCase{From: from, Event: void, Want: invoice.StateVoided})
		}
	}
	RunInvoiceCases(t, s.build, cases, Rows(s.Store, s.insert))
	s.requireUntouched(t)
}

// inRow runs a subtest with the step runner of a row in state Draft.
func (s *invoices) inRow(t *testing.T, test func(t *testing.T, runStep func(func(context.Context) error) error)) {
	t.Run("row", func(t *testing.T) { test(t, Rows(s.Store, s.insert)(t, invoice.StateDraft)) })
	s.requireUntouched(t)
}

func TestHookAndItsAfterCommitWorkCanStepOtherRows(t *testing.T) {
	s := stillInvoices(t)
	other := newInvoices(t, s.db, "b", NewClock(t, epoch).Options()...)
	s.inRow(t, func(t *testing.T, runStep func(func(context.Context) error) error) {
		require.NoError(t, runStep(func(ctx context.Context) error {
			key, _, err := other.Insert(ctx, other.insert)
			require.NoError(t, err)
			sqlstore.AfterCommit(ctx, func(ctx context.Context) {
				_, err := other.Fire(ctx, key, invoice.EventVoid())
				assert.NoError(t, err)
			})
			_, err = other.Fire(ctx, key, invoice.EventSend())
			return err
		}))
		require.NoError(t, runStep(func(ctx context.Context) error {
			assert.Equal(t, []string{"0s b 1 Close"}, notes(t, sqlstore.Tx(ctx)))
			return nil
		}))
	})
	other.requireUntouched(t)
}

func TestAfterCommitWorkRunsOnlyAfterAStepThatSucceeds(t *testing.T) {
	stillInvoices(t).inRow(t, func(t *testing.T, runStep func(func(context.Context) error) error) {
		var ran []error
		for _, want := range []error{errBoom, nil} {
			err := runStep(func(ctx context.Context) error {
				sqlstore.AfterCommit(ctx, func(context.Context) { ran = append(ran, want) })
				sqlstore.Fail(ctx, want)
				return nil
			})
			require.ErrorIs(t, err, want)
		}
		assert.Equal(t, []error{nil}, ran)
	})
}

func TestRowCannotBeSteppedByItsStore(t *testing.T) {
	s := stillInvoices(t)
	s.inRow(t, func(t *testing.T, runStep func(func(context.Context) error) error) {
		assert.ErrorContains(t, runStep(func(ctx context.Context) error {
			_, err := s.Fire(ctx, sqlstore.Key[int64](ctx), invoice.EventSend())
			return err
		}), "in the middle of a step")
	})
}

func TestPanicOfAHookStillRollsBack(t *testing.T) {
	s := stillInvoices(t)
	s.inRow(t, func(t *testing.T, runStep func(func(context.Context) error) error) {
		assert.PanicsWithValue(t, "bang", func() {
			_ = runStep(func(ctx context.Context) error {
				require.NoError(t, s.note(ctx, "Hook"))
				panic("bang")
			})
		})
	})
}

func TestRehearsalWithoutItsRowIsRefusedAndRolledBack(t *testing.T) {
	s := stillInvoices(t)
	_, err := s.Rehearse(t.Context(), invoice.StateDraft, func(ctx context.Context, state invoice.State) (int64, error) {
		key, err := s.insert(ctx, state)
		return key + 1, err
	})
	require.ErrorIs(t, err, sqlstore.ErrNoRow)
	_, err = s.Rehearse(t.Context(), invoice.StateDraft, func(context.Context, invoice.State) (int64, error) { return 0, errBoom })
	require.ErrorIs(t, err, errBoom)
	s.requireUntouched(t)
}

func TestContextOfARehearsalCommitsNothingAfterTheRollback(t *testing.T) {
	s := stillInvoices(t)
	rehearsal, err := s.Rehearse(t.Context(), invoice.StateDraft, s.insert)
	require.NoError(t, err)
	joined := rehearsal.Join(t.Context())
	rehearsal.RollBack()
	_, _, err = s.Insert(joined, s.insert)
	require.Error(t, err)
	s.requireUntouched(t)
}
