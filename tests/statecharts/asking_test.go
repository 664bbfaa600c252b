package statecharts

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCanGivesTheErrorOfFire(t *testing.T) {
	for name, r := range map[string]*rig{"rejected": rigIn(t, StateHome), "no guard holds": rigIn(t, StateAsking), "no jobs": bareRig(t)} {
		err := r.Can(t.Context(), EventAsk(""))
		require.Error(t, err, name)
		assert.Equal(t, r.fire(EventAsk("")), err, name)
	}
	r := rigIn(t, StateAsking)
	r.during["First"] = fail
	assert.Equal(t, r.fire(EventAsk("")), r.Can(t.Context(), EventAsk("")))
}

func TestCanRunsGuardsAndNothingElse(t *testing.T) {
	r := rigIn(t, StateServing)
	r.holds["Wanted"] = true
	r.during["Serve"] = fail
	require.NoError(t, r.Can(t.Context(), EventOrder(1)))
	assert.Equal(t, []string{"Wanted 1"}, r.log)
}

func TestCanDoesNotStartTheMachine(t *testing.T) {
	r := newRig(t)
	require.NoError(t, r.Can(t.Context(), EventBack()))
	assert.Empty(t, r.log)
}

func TestCanAllowsIgnoredAndDeferredEvents(t *testing.T) {
	require.NoError(t, rigIn(t, StateDone).Can(t.Context(), EventBack()))
	r := rigIn(t, StateHolding)
	require.NoError(t, r.Can(t.Context(), EventOrder(1)))
	assert.Empty(t, r.Deferred())
}

func TestPanicInCanLeavesTheMachineUsable(t *testing.T) {
	r := rigIn(t, StateAsking)
	r.once("First", explode)
	require.Panics(t, func() { _ = r.Can(t.Context(), EventAsk("")) })
	r.must(EventBack())
}

func TestActionsAreTheEventsWithAnArcThatAreNotInternal(t *testing.T) {
	assert.Equal(t, []Kind{KindNext}, StateParked.Actions())
	assert.Contains(t, StateAsking.Actions(), KindAsk, "a guarded arc counts")
	assert.NotContains(t, StateHolding.Actions(), KindOrder, "a deferred event does not")
	assert.NotContains(t, StateFetching.Actions(), KindFetched)
}

func TestAcceptsIsFalseOnlyWhereNoGuardCanHelp(t *testing.T) {
	assert.True(t, StateAsking.Accepts(KindAsk))
	assert.True(t, StateHolding.Accepts(KindOrder))
	assert.False(t, StateHome.Accepts(KindAsk))
}

func TestEachParentHasAnInMethod(t *testing.T) {
	assert.True(t, StatePage2.InChapter())
	assert.True(t, StatePage2.InBook())
	assert.False(t, StateCover.InChapter())
	assert.False(t, State(0).InSource())
}

func TestResultIsOfTheEventsOwnStep(t *testing.T) {
	r := rigIn(t, StateHome)
	r.route = RouteWait
	r.holds["Ready"] = true
	result, err := r.FireWithResult(t.Context(), EventJump())
	require.NoError(t, err)
	arc := Arc{From: StateHome, Kind: KindJump, Hook: "Route", Outcome: "wait", To: StateWaiting, Source: "home"}
	assert.Equal(t, FireResult{From: StateHome, To: StateWaiting, Arcs: []Arc{arc}, Outcome: "wait"}, result)
	assert.Equal(t, []string{"observer home Jump Waiting", "observer Waiting always Serving"}, r.steps())
}

func TestResultLeavesOutTheStepsOfTheStart(t *testing.T) {
	r := newRig(t)
	r.holds["Skip"] = true
	result, err := r.FireWithResult(t.Context(), EventFinish())
	require.NoError(t, err)
	assert.Equal(t, []State{StateHome, StateDone}, []State{result.From, result.To})
}

func TestResultOfAnEventThatTakesNoArc(t *testing.T) {
	for _, want := range []FireResult{
		{From: StateDone, To: StateDone, Ignored: true},
		{From: StateHolding, To: StateHolding, Deferred: true},
		{From: StateHome, To: StateHome},
	} {
		result, err := rigIn(t, want.From).FireWithResult(t.Context(), EventOrder(1))
		assert.Equal(t, want, result)
		assert.Equal(t, want.Ignored || want.Deferred, err == nil)
	}
}

func TestArcsHaveTheirSourceAndGuard(t *testing.T) {
	assert.Subset(t, Arcs(), []Arc{
		{From: StateAsking, Kind: KindAsk, To: StateHome, Source: "Asking", Guard: "First, not Second"},
		{From: StateWaiting, Hook: "Launch", Outcome: "serve", To: StateServing, Source: "Waiting", Guard: "Ready"},
		{From: StateHome, Kind: KindJump, Hook: "Route", Outcome: "refuse", Source: "home"},
	})
}

func TestStepArcsIsForObservers(t *testing.T) {
	r := rigIn(t, StateHome)
	var seen []Arc
	r.Observe(func(Step) { seen = r.StepArcs() })
	r.must(EventQuick(""))
	assert.Equal(t, []Arc{{From: StateHome, Kind: KindQuick, Hook: "Move", To: StateNear, Source: "home"}}, seen)
	assert.Empty(t, r.StepArcs())
}
