package steps

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	_ sql.Scanner   = new(State)
	_ driver.Valuer = StateIdle
)

func TestOnlyLeavesAreStates(t *testing.T) {
	assert.Equal(t, []State{StateIdle, StateLoading, StateWorking, StateDone}, States())
	assert.Len(t, Kinds(), 11)
	assert.True(t, StateDone.Final())
	assert.False(t, StateIdle.Final())
}

func TestStoredNamesAreWrittenAndOldOnesRead(t *testing.T) {
	type row struct {
		State State
		Kind  Kind
	}
	var got row
	require.NoError(t, json.Unmarshal([]byte(`{"State":"waiting","Kind":"go"}`), &got))
	text, err := json.Marshal(got)
	require.NoError(t, err)
	assert.JSONEq(t, `{"State":"idle","Kind":"start"}`, string(text))

	for _, state := range States() {
		stored, err := state.Value()
		require.NoError(t, err)
		var fromString, fromBytes State
		require.NoError(t, fromString.Scan(stored))
		require.NoError(t, fromBytes.Scan([]byte(state.String())))
		assert.Equal(t, []State{state, state}, []State{fromString, fromBytes})
	}
}

func TestUnknownNamesAreErrorsAndChangeNothing(t *testing.T) {
	state := StateDone
	for _, column := range []any{"Idle", "Active", "", nil, int64(1)} {
		require.ErrorIs(t, state.Scan(column), ErrUnknownName)
	}
	assert.Equal(t, StateDone, state)
}

func TestZeroAndStrayValuesAreNoState(t *testing.T) {
	for _, state := range []State{0, 200} {
		_, restoreErr := Restore(nil, state)
		_, textErr := state.MarshalText()
		_, sqlErr := state.Value()
		for _, err := range []error{restoreErr, textErr, sqlErr} {
			require.ErrorIs(t, err, ErrUnknownName)
		}
		assert.False(t, state.Final() || state.Accepts(KindStart) || StateIdle.Accepts(Kind(state)))
		assert.Equal(t, fmt.Sprintf("State(%d)", uint8(state)), state.String())
	}
	assert.Equal(t, "refuse DecideOutcome(0)", fmt.Sprint(DecideRefuse, DecideOutcome(0)))
}

func TestPayloadIsReadByTypeAndNeverPrinted(t *testing.T) {
	ev := EventStart("secret", 3)
	job, tries, ok := ev.AsStart()
	assert.Equal(t, []any{"secret", 3, true}, []any{job, tries, ok})
	tries, reason, job, ok := ev.AsRename()
	assert.Equal(t, []any{0, "", "", false}, []any{tries, reason, job, ok})
	assert.NotContains(t, fmt.Sprintf("%v %+v %+v", ev, ev, Step{Event: ev}), "secret")
}
