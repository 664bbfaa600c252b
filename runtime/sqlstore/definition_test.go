package sqlstore

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

var bare = Table{Dialect: SQLite, Name: "links", Key: "id", State: "state"}

func TestNewNamesWhatATableLacksForItsMachine(t *testing.T) {
	_, err := New[int64](new(sql.DB), bare, func(s fsm.LinkState) (*fsm.LinkMachine, error) { return fsm.RestoreLinkMachine(nil, s) })
	assert.EqualError(t, err, `sqlstore: table "links": the machine has jobs, so the Table needs Jobs, Memory, Deadline and Timeouts`)
}

func TestMachineBehindAnInterfaceIsCheckedWhenItIsBuilt(t *testing.T) {
	store, err := New[int64](new(sql.DB), bare, func(s fsm.LinkState) (Machine[fsm.LinkState, fsm.LinkEvent], error) {
		return fsm.RestoreLinkMachine(nil, s)
	})
	require.NoError(t, err)
	_, err = store.definition.restore(fsm.LinkState(0).InitialState())
	assert.ErrorContains(t, err, "the Table needs Jobs")
}
