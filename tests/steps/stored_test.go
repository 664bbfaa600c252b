package steps

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRewoundMachineEntersItsInitialStateAndKeepsItsObservers(t *testing.T) {
	l := lampIn(t, LampStateOff.InitialState())
	l.Observe(func(LampStep) { l.log = append(l.log, "observed") })
	l.RewindToStart()
	require.NoError(t, l.Fire(t.Context(), LampEventDim()))
	assert.Equal(t, []string{"EnterOn", "EnterBright", "observed"}, l.log)
}

func TestActionNamesOfAPlainMachineAreItsStatesActions(t *testing.T) {
	for _, state := range LampStates() {
		var want []string
		for _, kind := range state.Actions() {
			want = append(want, kind.String())
		}
		got, err := lampIn(t, state).ActionNames(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestActionNamesIsBusyDuringAStep(t *testing.T) {
	l := newLamp()
	var err error
	l.onEnter = func() { _, err = l.ActionNames(t.Context()) }
	require.NoError(t, l.Start(t.Context()))
	assert.ErrorIs(t, err, ErrLampBusy)
}
