package store

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/tests/integration/badge"
)

// printer is the hooks of a Badge.
type printer struct{ printed int }

func (p *printer) Print(context.Context) { p.printed++ }

func (p *printer) restore(s badge.State) (*badge.Machine, error) { return badge.Restore(p, s) }

func TestRowInItsInitialStateIsNotEnteredAgain(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Issued")
		hooks := &printer{}
		store, err := storeOn[int64](db, db.table(), hooks.restore)
		require.NoError(t, err)
		_, err = store.Fire(t.Context(), 1, badge.EventRevoke())
		require.NoError(t, err)
		assert.Zero(t, hooks.printed)
		_, err = store.Fire(t.Context(), 1, badge.EventReissue())
		require.NoError(t, err)
		assert.Equal(t, 1, hooks.printed)
	})
}

func TestMachineFromNewIsRefusedBeforeItsEnterHookRuns(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Issued")
		hooks := &printer{}
		store, err := storeOn[int64](db, db.table(), func(badge.State) (*badge.Machine, error) { return badge.New(hooks), nil })
		require.NoError(t, err)
		_, err = store.Fire(t.Context(), 1, badge.EventRevoke())
		require.ErrorContains(t, err, "build it with Restore, not New")
		assert.Zero(t, hooks.printed)
		assert.Equal(t, []string{"Issued"}, db.states())
	})
}

func TestReasonForARejectionReachesTheCaller(t *testing.T) {
	t.Parallel()
	onEach(t, func(t *testing.T, db *database) {
		db.add(1, "Issued")
		store, err := storeOn[int64](db, db.table(), new(printer).restore)
		require.NoError(t, err)
		_, err = store.Fire(t.Context(), 1, badge.EventReissue())
		var rejection *badge.StepError
		require.ErrorAs(t, err, &rejection)
		assert.Equal(t, "the badge is still valid", rejection.Reason)
		assert.ErrorContains(t, err, rejection.Reason)
	})
}
