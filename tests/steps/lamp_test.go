package steps

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// lamp is a Lamp machine that logs its hooks and steps.
type lamp struct {
	*LampMachine
	log []string
	// onEnter is what EnterOn does besides, the next time that it runs.
	onEnter func()
}

func newLamp() *lamp {
	l := &lamp{}
	l.LampMachine = NewLampMachine(l)
	l.Observe(func(s LampStep) { l.log = append(l.log, "step to "+s.To.String()) })
	return l
}

func lampIn(t *testing.T, s LampState) *lamp {
	l := &lamp{}
	var err error
	l.LampMachine, err = RestoreLampMachine(l, s)
	require.NoError(t, err)
	return l
}

func (l *lamp) EnterOn(context.Context) {
	l.log = append(l.log, "EnterOn")
	if extra := l.onEnter; extra != nil {
		l.onEnter = nil
		extra()
	}
}

func (l *lamp) LeaveOn(context.Context)     { l.log = append(l.log, "LeaveOn") }
func (l *lamp) EnterBright(context.Context) { l.log = append(l.log, "EnterBright") }

func (l *lamp) Choose(context.Context) (LampChooseOutcome, error) {
	l.log = append(l.log, "Choose")
	return LampChooseLow, nil
}

func TestInitialMayBeADeepStateWhileItsParentKeepsItsOwn(t *testing.T) {
	assert.Equal(t, LampStateBright, newLamp().State())
	l := lampIn(t, LampStateOff)
	require.NoError(t, l.Fire(t.Context(), LampEventFlick()))
	assert.Equal(t, LampStateLow, l.State())
}

func TestReenterWithATargetLeavesTheStateThatHoldsTheRule(t *testing.T) {
	for ev, want := range map[LampEvent][]string{
		LampEventReset(): {"LeaveOn", "EnterOn", "EnterBright"},
		LampEventFlick(): {"EnterBright"},
	} {
		l := lampIn(t, LampStateLow)
		require.NoError(t, l.Fire(t.Context(), ev))
		assert.Equal(t, want, l.log)
		assert.Equal(t, LampStateBright, l.State())
	}
}

func TestStaysInKnowsWhatAReenterWithATargetLeaves(t *testing.T) {
	for _, c := range []struct {
		from, event, outcome, state string
		want                        bool
	}{
		{"Low", "Flick", "", "On", true},
		{"Low", "Reset", "", "On", false},
		{"Low", "Reset", "", "Lamp", true},
		{"Bright", "Reset", "", "Bright", false},
		{"Low", "Tap", "low", "Low", true},
		{"Low", "Tap", "anew", "Low", false},
		{"Bright", "Tap", "low", "On", true},
		{"Bright", "Tap", "anew", "On", false},
	} {
		stays, known := newLamp().StaysIn(c.from, c.event, c.outcome, c.state)
		assert.True(t, known, c)
		assert.Equal(t, c.want, stays, c)
	}
}

func TestRejectionHasItsReasonAsWritten(t *testing.T) {
	l := lampIn(t, LampStateOff)
	ctx := t.Context()
	require.EqualError(t, l.Fire(ctx, LampEventDim()), `machine Lamp: event Dim in state Off: rejected: 100% "off" already`)
	var err error
	assert.Zero(t, testing.AllocsPerRun(99, func() { err = l.Fire(ctx, LampEventTap()) }))
	assert.Equal(t, &LampStepError{State: LampStateOff, Kind: LampKindTap, Err: ErrLampRejected, Reason: "the lamp is off"}, err)
}
