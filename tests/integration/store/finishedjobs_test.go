package store

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/tests/integration/parcel/audited"
	"github.com/fsmgen/fsmgen/tests/integration/parcel/plain"
)

type parcelHooks struct{ *script }

func (h parcelHooks) Insure(ctx context.Context) error { return h.run(ctx, "Insure") }
func (h parcelHooks) Weigh(ctx context.Context) error  { return h.run(ctx, "Weigh") }
func (h parcelHooks) Search(ctx context.Context) error { return h.run(ctx, "Search") }

// newParcels returns a store for each version of the parcel machine, on one table.
func newParcels(db *database) (chart[plain.ParcelState, plain.ParcelEvent], chart[audited.ParcelState, audited.ParcelEvent]) {
	s := &script{db: db}
	table := db.fullTable("parcels", "id BIGINT", "id")
	older, err := storeOn[int64](db, table, func(state plain.ParcelState) (*plain.ParcelMachine, error) {
		return plain.RestoreParcelMachine(parcelHooks{s}, state)
	}, db.options()...)
	require.NoError(db.t, err)
	newer, err := storeOn[int64](db, table, func(state audited.ParcelState) (*audited.ParcelMachine, error) {
		return audited.RestoreParcelMachine(parcelHooks{s}, state)
	}, db.options()...)
	require.NoError(db.t, err)
	require.NoError(db.t, newer.Migrate(db.t.Context()))
	return chart[plain.ParcelState, plain.ParcelEvent]{older, s, table}, chart[audited.ParcelState, audited.ParcelEvent]{newer, s, table}
}

func TestAddedJobRunsOnceInEachVisitWhileAnOldReplicaStepsTheRow(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		events           []plain.ParcelEvent
		weighed, insured int
	}{
		"no state is left":       {[]plain.ParcelEvent{plain.ParcelEventReturn(), plain.ParcelEventReturn()}, 1, 1},
		"the leaf is reentered":  {[]plain.ParcelEvent{plain.ParcelEventRepack()}, 2, 1},
		"the leaf is left":       {[]plain.ParcelEvent{plain.ParcelEventShip(), plain.ParcelEventReturn()}, 2, 1},
		"the new parent is left": {[]plain.ParcelEvent{plain.ParcelEventLose(), plain.ParcelEventReturn(), plain.ParcelEventReturn()}, 2, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			onEach(t, func(t *testing.T, db *database) {
				older, newer := newParcels(db)
				newer.insert(1)
				newer.runDueAfter(0)
				older.fire(test.events...)
				newer.runDueAfter(0)
				newer.fire(audited.ParcelEventReturn())
				newer.runDueAfter(0)
				assert.Len(t, newer.called("Weigh"), test.weighed)
				assert.Len(t, newer.called("Insure"), test.insured)
				assert.NotContains(t, newer.get("memory"), "finished", "the marks are back in the snapshot")
				assert.Empty(t, db.reported())
			})
		})
	}
}
