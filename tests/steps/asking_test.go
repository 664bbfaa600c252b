package steps

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCanAgreesWithFireOnEveryPair(t *testing.T) {
	for _, state := range LampStates() {
		for _, ev := range []LampEvent{{}, LampEventDim(), LampEventFlick(), LampEventTap(), LampEventBlow()} {
			l := lampIn(t, state)
			asked := l.Can(t.Context(), ev)
			assert.Empty(t, l.log)
			assert.Equal(t, l.Fire(t.Context(), ev), asked)
		}
	}
}

func TestCanDoesNotStartTheMachine(t *testing.T) {
	l := newLamp()
	require.NoError(t, l.Can(t.Context(), LampEventDim()))
	assert.Empty(t, l.log)
}

func TestCanRefusesWhereFireCannotStep(t *testing.T) {
	require.ErrorIs(t, New(nil).Can(t.Context(), EventNext()), ErrNoTimers)
	r := newRig(t, StateWorking)
	r.during["Note"] = func() error { return r.Can(t.Context(), EventNext()) }
	assert.ErrorIs(t, r.fire(EventNoise()), ErrBusy)
}

func TestActionsLeaveOutIgnoredRejectedAndInternalEvents(t *testing.T) {
	assert.Equal(t, []LampKind{LampKindReset, LampKindFlick, LampKindUnplug, LampKindTap}, LampStateLow.Actions())
	assert.Equal(t, []LampKind{LampKindFlick}, LampStateOff.Actions())
	assert.Empty(t, LampState(200).Actions())
}

func TestEachParentHasAnInMethod(t *testing.T) {
	for state, want := range map[State]bool{0: false, StateIdle: false, StateLoading: true, StateDone: true, StateDone + 1: false} {
		assert.Equal(t, want, state.InActive(), state)
	}
}

func TestResultIsOfTheEventsOwnStep(t *testing.T) {
	r := newRig(t, StateIdle)
	r.outcome = DecideAhead
	r.raising("Decide", nil, EventFinish())
	result, err := r.FireWithResult(t.Context(), EventChoose())
	require.NoError(t, err)
	arc := Arc{From: StateIdle, Kind: KindChoose, Hook: "Decide", Outcome: "ahead", To: StateWorking}
	assert.Equal(t, FireResult{From: StateIdle, To: StateWorking, Arcs: []Arc{arc}, Outcome: "ahead"}, result)
	assert.Contains(t, r.log, "observer Working Finish >Done")
}

func TestResultTellsStayingFromIgnoringAndRejecting(t *testing.T) {
	for ev, want := range map[Event]FireResult{
		EventNext():  {From: StateIdle, To: StateIdle, Arcs: []Arc{{From: StateIdle, Kind: KindNext, To: StateIdle}}},
		EventNoise(): {From: StateIdle, To: StateIdle, Ignored: true},
		EventTick():  {From: StateIdle, To: StateIdle},
	} {
		result, err := newRig(t, StateIdle).FireWithResult(t.Context(), ev)
		assert.Equal(t, want, result)
		assert.Equal(t, ev == EventTick(), err != nil)
	}
}

func TestResultLeavesOutTheStepsOfTheStart(t *testing.T) {
	result, err := failingAtStart(t).FireWithResult(t.Context(), LampEventFlick())
	require.ErrorIs(t, err, ErrLampRejected)
	assert.Equal(t, []LampArc{{From: LampStateOff, Kind: LampKindFlick, To: LampStateLow}}, result.Arcs)
}

func TestFireWithResultKeepsTheRuntimesObserver(t *testing.T) {
	l := lampIn(t, LampStateBright)
	var targets []string
	l.ObserveNames(func(_ string, _ LampEvent, _, to string) { targets = append(targets, to) })
	_, err := l.FireWithResult(t.Context(), LampEventDim())
	require.NoError(t, err)
	require.NoError(t, l.Fire(t.Context(), LampEventUnplug()))
	assert.Equal(t, []string{"Low", "Off"}, targets)
}
