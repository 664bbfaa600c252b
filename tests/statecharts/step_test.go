package statecharts

import (
	"bytes"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// way is one of the two ways in which Fire takes an arc from Home. Both call the same hooks.
type way struct {
	event Event
	to    State
}

func inBothWays(t *testing.T, test func(t *testing.T, r *rig, w way)) {
	t.Run("quick", func(t *testing.T) { test(t, rigIn(t, StateHome), way{EventQuick("why"), StateNear}) })
	t.Run("general", func(t *testing.T) { test(t, rigIn(t, StateHome), way{EventSlow("tag", "why"), StateFar}) })
}

// These are the hooks that both ways call, in order.
var (
	refusingHooks = []string{"Move", "MayLeaveInner", "MayLeaveOuter", "MayEnterOuter", "MayEnterInner", "EachMachine", "EachOuter", "EachInner"}
	laterHooks    = []string{"LeaveInner", "LeaveOuter", "EnterOuter", "EnterInner", "observer"}
)

// isInGeneralWay reports whether the method take has called the current hook.
func isInGeneralWay() bool { return bytes.Contains(debug.Stack(), []byte("Machine).take(")) }

// If this fails, the tests that use inBothWays no longer cover both.
func TestQuickAndSlowAreTakenInDifferentWays(t *testing.T) {
	inBothWays(t, func(t *testing.T, r *rig, w way) {
		r.once("EnterInner", func() error {
			assert.Equal(t, w.to == StateFar, isInGeneralWay())
			return nil
		})
		r.must(w.event)
		assert.Empty(t, r.during)
	})
}

func TestOrderOfAStep(t *testing.T) {
	inBothWays(t, func(t *testing.T, r *rig, w way) {
		r.must(w.event)
		want := slices.Concat(refusingHooks, laterHooks)
		if w.to == StateFar {
			want = slices.Insert(want, len(want)-1, "Patience", "startTimer")
		}
		assert.Equal(t, want, r.calls())
	})
}

func TestStateChangesBetweenExitAndEnterHooks(t *testing.T) {
	inBothWays(t, func(t *testing.T, r *rig, w way) {
		r.must(w.event)
		assert.Equal(t, []string{"LeaveOuter home", "EnterOuter " + w.to.String()}, r.only("LeaveOuter", "EnterOuter"))
	})
}

func TestTimersAndJobsStopAndStartAfterEnterHooksAndBeforeObservers(t *testing.T) {
	r := rigAfter(t, StateHome, EventFetch("url"))
	r.route = RouteBoot
	r.must(EventJump())
	assert.Equal(t, []string{"Route", "MayBoot", "EachMachine", "Boot", "cancelJob", "startTimer", "startJob", "observer", "Skip"}, r.calls())

	r.log = nil
	r.must(EventResumeElse())
	assert.Equal(t, []string{"EachMachine", "OpenChapter", "cancelJob", "stopTimer", "startTimer", "observer"}, r.calls())
}

func TestHooksSeeTheStepAndItsPayload(t *testing.T) {
	for want, ev := range map[string]Event{
		"EnterInner home Quick Near soon [why soon]":         EventQuick("soon"),
		"EnterInner home Slow Far later [tag tag why later]": EventSlow("tag", "later"),
	} {
		r := rigIn(t, StateHome)
		r.must(ev)
		assert.Equal(t, []string{want}, r.only("EnterInner"))
	}
}

func TestBeforeHooksSeeTheTarget(t *testing.T) {
	inBothWays(t, func(t *testing.T, r *rig, w way) {
		r.must(w.event)
		step := " home " + w.event.String() + " " + w.to.String()
		assert.Equal(t, []string{"MayLeaveInner" + step, "MayEnterInner why", "EachMachine" + step}, r.only("MayLeaveInner", "MayEnterInner", "EachMachine"))
	})
}

func TestBeforeEachSeesArcsThatStay(t *testing.T) {
	r := rigIn(t, StateHome)
	r.must(EventPoke())
	assert.Equal(t, []string{"EachMachine home Poke home", "EachOuter", "EachInner", "observer home Poke home"}, r.log)
}

func TestBeforeEachSeesArcsOfFinalStates(t *testing.T) {
	r := rigIn(t, StateDone)
	r.must(EventPoke())
	assert.Equal(t, []string{"EachMachine", "EachOuter", "observer"}, r.calls())
}

func TestBeforeEachDoesNotSeeArcsIntoItsState(t *testing.T) {
	r := rigIn(t, StateNear)
	r.must(EventBack())
	assert.Equal(t, []string{"EachMachine", "observer"}, r.calls())
}

func TestEventThatTakesNoArcRunsNoHookOrObserver(t *testing.T) {
	ignoring := rigAfter(t, StateDone)
	ignoring.must(EventBack())
	deferring := rigAfter(t, StateHolding)
	deferring.must(EventOrder(1))
	rejecting := rigAfter(t, StateHome)
	require.ErrorIs(t, rejecting.fire(EventNext()), ErrRejected)
	assert.Empty(t, slices.Concat(ignoring.log, deferring.log, rejecting.log))
}

func TestObserversRunInTheOrderAdded(t *testing.T) {
	r := rigIn(t, StateHolding)
	r.Observe(func(Step) { r.tell("second") })
	r.must(EventPoke())
	assert.Equal(t, []string{"EachMachine", "observer", "second"}, r.calls())
}

func TestAlwaysComesBeforeRaisedEventsAndThoseBeforeDeferredOnes(t *testing.T) {
	r := rigAfter(t, StateHolding, EventOrder(1))
	r.holds["Ready"] = true
	r.holds["Wanted"] = true
	r.raising("EachMachine", nil, EventPoke(), EventAgain())
	r.must(EventFinish())
	assert.Equal(t, []string{
		"observer Holding Finish Waiting", "observer Waiting always Serving",
		"observer Serving Poke Serving", "observer Serving Again Serving", "observer Serving order Serving",
	}, r.steps())
}

func TestDurationHookSeesTheStepThatStartsItsTimeout(t *testing.T) {
	r := rigAfter(t, StateHome, EventSlow("tag", "why"))
	assert.Equal(t, Step{From: StateHome, Event: EventSlow("tag", "why")}, r.patienceSaw)

	require.NoError(t, r.RunTimers(t.Context(), clock[Event]{r.recorder}))
	assert.Zero(t, r.patienceSaw, "outside a step")
}
