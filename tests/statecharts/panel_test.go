package statecharts

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// panelIn has a Panel machine without observers. It borrows the hooks of a duo, and their log.
func panelIn(t *testing.T, leaves ...PanelLeaf) (*PanelMachine, *recorder) {
	hooks := bareDuo(t)
	m, err := RestorePanelMachine(hooks, PanelStateWith(leaves...))
	require.NoError(t, err)
	return m, hooks.recorder
}

// These are the hooks that Step calls from Armed+High, in order.
var (
	jointRefusingHooks = []string{"MoveLeft", "MoveRight", "MayLeaveRight", "MayLeaveLeft", "MayEnterLeft", "MayEnterRight"}
	jointLaterHooks    = []string{"LeaveRight", "LeaveLeft", "EnterLeft", "EnterRight"}
)

func TestParallelMachineStartsInEachRegion(t *testing.T) {
	assert.Equal(t, "Down+Low", NewPanelMachine(nil).State().String())
}

func TestJointStepKeepsTheOrderOfAStep(t *testing.T) {
	m, r := panelIn(t, PanelLeafArmed, PanelLeafHigh)
	var states []string
	for _, hook := range []string{"LeaveLeft", "EnterLeft"} {
		r.once(hook, func() error {
			assert.False(t, isInGeneralWay())
			states = append(states, m.State().String())
			return nil
		})
	}
	require.NoError(t, m.Fire(t.Context(), PanelEventStep()))
	assert.Equal(t, slices.Concat(jointRefusingHooks, jointLaterHooks), r.log)
	assert.Equal(t, []string{"Armed+High", "Fired+Broken"}, states)
}

func TestOneFailureRefusesAJointStep(t *testing.T) {
	for i, hook := range jointRefusingHooks {
		m, r := panelIn(t, PanelLeafArmed, PanelLeafHigh)
		r.once(hook, fail)
		err := m.Fire(t.Context(), PanelEventStep())
		assert.Equal(t, &PanelStepError{State: PanelStateWith(PanelLeafArmed, PanelLeafHigh), Kind: PanelKindStep, Hook: hook, Err: errBoom}, err)
		assert.Equal(t, jointRefusingHooks[:i+1], r.log)
		assert.Equal(t, "Armed+High", m.State().String())
	}
}

func TestPanicInAJointStepMovesAllRegionsOrNone(t *testing.T) {
	for want, hooks := range map[string][]string{"Armed+High": jointRefusingHooks, "Fired+Broken": jointLaterHooks} {
		for _, hook := range hooks {
			m, r := panelIn(t, PanelLeafArmed, PanelLeafHigh)
			r.once(hook, explode)
			require.Panics(t, func() { _ = m.Fire(t.Context(), PanelEventStep()) })
			assert.Equal(t, want, m.State().String(), hook)
			assert.Equal(t, want == "Fired+Broken", m.PanicTookEffect(), hook)
		}
	}
}

func TestJointStepReportsEachOfItsArcs(t *testing.T) {
	for dial, want := range map[PanelLeaf][]string{PanelLeafHigh: {"Armed", "High"}, PanelLeafLow: {"Armed"}} {
		m, _ := panelIn(t, PanelLeafArmed, dial)
		result, err := m.FireWithResult(t.Context(), PanelEventStep())
		require.NoError(t, err)
		var sources []string
		for _, arc := range result.Arcs {
			sources = append(sources, arc.Source)
		}
		assert.Equal(t, want, sources)
	}
}

func TestMachinesOwnRuleAppliesWhereNoRegionHasOne(t *testing.T) {
	m, r := panelIn(t)
	require.NoError(t, m.Fire(t.Context(), PanelEventStep()))
	assert.Equal(t, []string{"Handle"}, r.log)
}

func TestArcWithoutHooksChangesOnlyItsRegionObservedOrNot(t *testing.T) {
	require.NotZero(t, fsmPanelSole[PanelKindFlip], "Fire has a shortcut for such arcs")
	m, _ := panelIn(t, PanelLeafMiddle)
	require.NoError(t, m.Fire(t.Context(), PanelEventFlip()))
	var steps []PanelStep
	m.Observe(func(s PanelStep) { steps = append(steps, s) })
	require.NoError(t, m.Fire(t.Context(), PanelEventFlip()))
	require.NoError(t, m.Fire(t.Context(), PanelEventFlip()))
	want := PanelStep{From: PanelStateWith(PanelLeafUp, PanelLeafMiddle), Event: PanelEventFlip(), To: PanelStateWith(PanelLeafArmed, PanelLeafMiddle)}
	assert.Equal(t, []PanelStep{want}, steps)
}

func TestArcWithoutHooksIsRefusedDuringAStep(t *testing.T) {
	m, r := panelIn(t)
	r.once("Handle", func() error { return m.Fire(t.Context(), PanelEventFlip()) })
	require.ErrorIs(t, m.Fire(t.Context(), PanelEventStep()), ErrPanelBusy)
	assert.Equal(t, "Down+Low", m.State().String())
}

func TestZeroEventIsRejectedWithRegions(t *testing.T) {
	m, _ := panelIn(t)
	assert.ErrorIs(t, m.Fire(t.Context(), PanelEvent{}), ErrPanelRejected)
}
