package steps

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Users have stored snapshots like these, so every later version of fsmgen must read them. Never change one.
func TestSnapshotOfVersion1SaysWhetherTheMachineHasStarted(t *testing.T) {
	for stored, hooks := range map[string][]string{
		`{"version":1,"machine":"Lamp","state":"Bright","new":true}`: {"EnterOn", "EnterBright"},
		`{"version":1,"machine":"Lamp","state":"Bright"}`:            nil,
		`{"version":1,"machine":"Lamp","state":"Off"}`:               nil,
	} {
		l := &lamp{}
		m, err := RestoreLampSnapshot(l, []byte(stored))
		require.NoError(t, err)
		written, err := m.Snapshot()
		require.NoError(t, err)
		assert.JSONEq(t, stored, string(written))
		assert.Empty(t, l.log)

		require.NoError(t, m.Start(t.Context()))
		assert.Equal(t, hooks, l.log)
	}
}

func TestSnapshotIsReadByWasNames(t *testing.T) {
	m, err := RestoreSnapshot(nil, []byte(`{"version":1,"machine":"Steps","state":"waiting"}`))
	require.NoError(t, err)
	assert.Equal(t, StateIdle, m.State())
}

func TestSnapshotFailsDuringAStep(t *testing.T) {
	r := newRig(t, StateWorking)
	r.during["Note"] = func() error {
		_, err := r.Snapshot()
		return err
	}
	assert.ErrorIs(t, r.fire(EventNoise()), ErrBusy)
}

func TestPlainMachineRefusesASnapshotThatHoldsMoreThanItCan(t *testing.T) {
	for _, rest := range []string{
		`"state":"On"}`,
		`"state":"Nowhere","new":true}`,
		`"state":"Low","history":{"On":"Low"}}`,
		`"state":"Low","deferred":[{"event":"Dim"}]}`,
		`"state":"Low","jobs":[{"name":"On/Blow"}]}`,
	} {
		_, err := RestoreLampSnapshot(nil, []byte(`{"version":1,"machine":"Lamp",`+rest))
		assert.ErrorIs(t, err, ErrLampBadSnapshot, rest)
	}
}
