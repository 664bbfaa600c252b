package steps

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// plainHooks logs each hook with the state that it sees. The hook named by panicIn raises an event and panics.
type plainHooks struct {
	machine  *PlainMachine
	log      []string
	panicIn  string
	checkErr error
}

func newPlain() (*PlainMachine, *plainHooks) {
	h := &plainHooks{}
	h.machine = NewPlainMachine(h)
	return h.machine, h
}

func (h *plainHooks) note(hook string) {
	h.log = append(h.log, hook+" in "+h.machine.State().String())
	if hook == h.panicIn {
		h.panicIn = ""
		_ = h.machine.Raise(PlainEventStray())
		panic("bang")
	}
}

func (h *plainHooks) Leave(context.Context)  { h.note("Leave") }
func (h *plainHooks) Arrive(context.Context) { h.note("Arrive") }

func (h *plainHooks) Check(context.Context) error {
	h.note("Check")
	return h.checkErr
}

func TestDirectlyRunHooksKeepTheOrderOfAStep(t *testing.T) {
	m, h := newPlain()
	h.checkErr = errBoom
	require.ErrorIs(t, m.Fire(t.Context(), PlainEventMove()), errBoom)
	h.checkErr = nil
	require.NoError(t, m.Fire(t.Context(), PlainEventMove()))
	assert.Equal(t, []string{"Check in Out", "Check in Out", "Leave in Out", "Arrive in In"}, h.log)
}

func TestPanicInDirectlyRunHookLeavesTheMachineUsable(t *testing.T) {
	for hook, want := range map[string]PlainState{"Check": PlainStateOut, "Leave": PlainStateIn, "Arrive": PlainStateIn, "observer": PlainStateIn} {
		t.Run(hook, func(t *testing.T) {
			m, h := newPlain()
			h.panicIn = hook
			m.Observe(func(PlainStep) { h.note("observer") })
			require.PanicsWithValue(t, "bang", func() { _ = m.Fire(t.Context(), PlainEventMove()) })
			assert.Equal(t, want, m.State())
			assert.Equal(t, want == PlainStateIn, m.PanicTookEffect())

			// Had the raised event not been dropped, it would be rejected or would undo this move.
			require.NoError(t, m.Fire(t.Context(), PlainEventMove()))
			assert.NotEqual(t, want, m.State())
			assert.False(t, m.PanicTookEffect())
		})
	}
}
