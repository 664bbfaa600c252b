package sqlstore

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

var desks = Table{Dialect: SQLite, Name: "desks", Key: "id", State: "state"}

func TestNewRefusesAStatechartAndNamesItsFeatures(t *testing.T) {
	_, err := New[int64](new(sql.DB), desks, func(s fsm.DeskState) (*fsm.DeskMachine, error) { return fsm.RestoreDeskMachine(nil, s) })
	require.ErrorIs(t, err, ErrStatechart)
	assert.EqualError(t, err, `sqlstore: table "desks": a row can hold only a plain machine, and this machine uses `+
		`parallel regions and guards; run it on a dispatcher, and store its Snapshot, which does not keep the deadlines of time-outs`)
}

func TestWrappedStatechartIsRefusedWhenItIsBuilt(t *testing.T) {
	type wrapper struct{ *fsm.DeskMachine }
	store, err := New[int64](new(sql.DB), desks, func(fsm.DeskState) (*wrapper, error) { return &wrapper{fsm.NewDeskMachine(nil)}, nil })
	require.NoError(t, err)
	_, err = store.definition.restore(fsm.DeskStateWith(fsm.DeskLeafUnpaid))
	assert.ErrorIs(t, err, ErrStatechart)
}
