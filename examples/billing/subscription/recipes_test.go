package subscription

// This file runs the samples of docs/recipes.md that the service itself does not need.

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/examples/billing/provider"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

func prune(ctx context.Context, subscriptions *Service) error {
	if _, err := subscriptions.PruneEventIDs(ctx, 30*24*time.Hour); err != nil {
		return err
	}
	_, err := subscriptions.PruneLog(ctx, 400*24*time.Hour)
	return err
}

func TestRecipeForPruning(t *testing.T) {
	w := subscribe(t, 700, "")
	isDuplicate := func() bool {
		require.NoError(t, prune(t.Context(), w.service))
		result, err := w.service.FireOnce(t.Context(), "ada", "evt_1", EventNotified("ch_1", provider.Declined))
		require.NoError(t, err)
		return result.Duplicate
	}
	assert.False(t, isDuplicate())
	w.clock.Advance(29 * day)
	assert.True(t, isDuplicate())
	w.clock.Advance(400 * day)
	assert.False(t, isDuplicate())
	log, err := w.service.ReadLog(t.Context(), "ada", 0, 100)
	require.NoError(t, err)
	assert.Len(t, log, 1)
}

type planKey struct {
	Tenant string
	ID     int64
}

type tenantHooks struct{ hooks }

func (tenantHooks) SavePaymentMethod(ctx context.Context, method string) error {
	key := sqlstore.Key[planKey](ctx)
	_, err := sqlstore.Tx(ctx).ExecContext(ctx, `UPDATE plans SET method = $1 WHERE tenant = $2 AND id = $3`, method, key.Tenant, key.ID)
	return err
}

func TestRecipesForSeveralKeyColumnsAndTheSchema(t *testing.T) {
	ctx, db := t.Context(), newWorld(t).db
	_, err := db.Exec(`CREATE TABLE plans (tenant text, id integer, state text NOT NULL, method text, PRIMARY KEY (tenant, id));
		INSERT INTO plans VALUES ('acme', 7, 'paused+none', ''), ('zenith', 7, 'paused+none', '')`)
	require.NoError(t, err)
	build := func(s State) (*Machine, error) { return Restore(tenantHooks{}, s) }
	table := sqlstore.Table{Dialect: sqlstore.SQLite, Name: "plans", State: "state", Deadline: "deadline", Timeouts: "timeouts", Memory: "memory", Jobs: "plan_jobs"}

	table.Keys = []string{"tenant", "id"}
	store, err := sqlstore.New[planKey](db, table, build)
	require.NoError(t, err)

	check := func() error {
		if err := store.Check(ctx); err != nil {
			return fmt.Errorf("the database needs a migration: %w", err)
		}
		return nil
	}
	require.ErrorIs(t, check(), sqlstore.ErrSchema)
	migration := strings.Join(store.SQL(), ";\n")
	_, err = db.Exec(migration)
	require.NoError(t, err)
	require.NoError(t, check())

	_, err = store.Fire(ctx, planKey{"acme", 7}, EventSetPaymentMethod("card"))
	require.NoError(t, err)
	var changed string
	require.NoError(t, db.QueryRow(`SELECT group_concat(tenant) FROM plans WHERE method = 'card'`).Scan(&changed))
	assert.Equal(t, "acme", changed)
}
