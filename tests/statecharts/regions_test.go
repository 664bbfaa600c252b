package statecharts

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These are the hooks that Step calls from L1+R1, in order.
var (
	duoRefusingHooks = []string{"MoveLeft", "MoveRight", "MayLeaveRight", "MayLeaveLeft", "MayEnterLeft", "MayEnterRight", "EachOn", "EachLeft"}
	duoLaterHooks    = []string{"LeaveRight", "LeaveLeft", "EnterLeft", "EnterRight", "observer"}
)

func TestOrderOfAStepWithAnArcInEachRegion(t *testing.T) {
	d := duoIn(t, DuoLeafL1)
	assert.Equal(t, "l2+R2", d.must(DuoEventStep()))
	assert.Equal(t, slices.Concat(duoRefusingHooks, duoLaterHooks), d.calls())
}

func TestOrderOfAStepWithAnArcInOneRegion(t *testing.T) {
	d := duoIn(t, DuoLeafL1, DuoLeafR2)
	assert.Equal(t, "l2+R2", d.must(DuoEventSolo()))
	assert.Equal(t, []string{"MoveLeft", "MayLeaveLeft", "MayEnterLeft", "EachOn", "EachLeft", "LeaveLeft", "EnterLeft", "observer"}, d.calls())
}

func TestParallelStateIsLeftLastRegionFirstAndEnteredFirstRegionFirst(t *testing.T) {
	d := duoIn(t, DuoLeafL1)
	assert.Equal(t, "l2+R2", d.must(DuoEventPower(), DuoEventBoth()))
	assert.Equal(t, []string{
		"MayLeaveRight", "MayLeaveLeft", "MayLeaveOn", "EachOn", "LeaveRight", "LeaveLeft", "LeaveOn", "stopTimer", "observer",
		"MayEnterOn", "MayEnterLeft", "MayEnterRight", "EnterOn", "EnterLeft", "EnterRight", "startTimer", "observer",
	}, d.calls())
}

func TestAllGuardsRunBeforeAnyOtherHook(t *testing.T) {
	d := duoIn(t, DuoLeafL1)
	d.holds["LeftMoves"] = true
	d.once("RightMoves", fail)
	require.ErrorIs(t, d.fire(DuoEventVote()), errBoom)
	assert.Equal(t, []string{"LeftMoves", "RightMoves"}, d.log)
}

func TestOneFailureRefusesTheStepForAllRegions(t *testing.T) {
	for i, hook := range duoRefusingHooks {
		d := duoIn(t, DuoLeafL1)
		d.once(hook, fail)
		assert.Equal(t, &DuoStepError{State: DuoStateWith(DuoLeafL1), Kind: DuoKindStep, Hook: hook, Err: errBoom}, d.fire(DuoEventStep()))
		assert.Equal(t, duoRefusingHooks[:i+1], d.log)
		assert.Equal(t, "L1+R1", d.State().String())
	}
}

func TestRejectOutcomeRefusesTheStepForAllRegions(t *testing.T) {
	d := duoIn(t, DuoLeafL1)
	d.right = DuoPickRightRefuse
	require.ErrorIs(t, d.fire(DuoEventPick()), ErrDuoRejected)
	assert.Equal(t, "L1+R1", d.State().String())
}

func TestPanicMovesAllRegionsOrNone(t *testing.T) {
	for want, hooks := range map[string][]string{"L1+R1": duoRefusingHooks, "l2+R2": duoLaterHooks} {
		for _, hook := range hooks {
			d := duoIn(t, DuoLeafL1)
			d.once(hook, explode)
			require.Panics(t, func() { _ = d.fire(DuoEventStep()) })
			assert.Equal(t, want, d.State().String(), hook)
			assert.Equal(t, want == "l2+R2", d.PanicTookEffect(), hook)
			assert.Equal(t, "Off", d.must(DuoEventPower()))
		}
	}
}

func TestBetweenRegionsRejectBeatsArcBeatsDeferBeatsIgnore(t *testing.T) {
	decisions := []string{"Ignores", "Defers", "Moves", "Rejects"}
	for i, left := range decisions {
		for j, right := range decisions {
			t.Run(left+" and "+right, func(t *testing.T) {
				d := duoIn(t, DuoLeafL1)
				d.holds = map[string]bool{"Left" + left: true, "Right" + right: true}
				winner := decisions[max(i, j)]
				asked := d.Can(t.Context(), DuoEventVote())
				result, err := d.FireWithResult(t.Context(), DuoEventVote())
				assert.Equal(t, asked, err)
				assert.Equal(t, winner == "Rejects", err != nil)
				assert.Equal(t, winner == "Moves" && left == "Moves", d.State().InL2())
				assert.Equal(t, winner == "Moves" && right == "Moves", d.State().InR2())
				assert.Equal(t, winner == "Defers", result.Deferred)
				assert.Equal(t, winner == "Defers", len(d.Deferred()) == 1)
				assert.Equal(t, winner == "Ignores", result.Ignored)
			})
		}
	}
}

func TestRegionThatDoesNotNameAnEventTakesNoPart(t *testing.T) {
	assert.Equal(t, "LeftDone+R2", duoIn(t, DuoLeafR2).must(DuoEventEndLeft()), "R2 has `otherwise reject`")
}

func TestParallelStateDecidesTheEventsThatNoRegionNames(t *testing.T) {
	assert.EqualError(t, duoIn(t, DuoLeafL1).fire(DuoEventResume()), "machine Duo: event Resume in state L1+R1: rejected: the machine is on")
}

func TestOtherwiseInEveryLeafDecidesTheEventsThatNoRuleNames(t *testing.T) {
	d := duoIn(t, DuoLeafLax)
	require.ErrorContains(t, d.fire(DuoEventStep()), "rejected: spare")
	assert.Equal(t, "Off", d.must(DuoEventPower()))
}

func TestOuterRuleIsTriedOnlyIfNoRegionHasFoundOne(t *testing.T) {
	d := duoIn(t, DuoLeafL1)
	assert.Equal(t, "L1+R1", d.must(DuoEventOuter()))
	d.holds["LeftMoves"] = true
	assert.Equal(t, "l2+R1", d.must(DuoEventOuter()))
	assert.Equal(t, []string{"LeftMoves", "Handle", "LeftMoves"}, d.only("LeftMoves", "Handle"))
}

func TestOtherwiseDecidesWhatNothingElseDoes(t *testing.T) {
	assert.ErrorContains(t, duoIn(t, DuoLeafR2).fire(DuoEventOdd()), "rejected: not in R2")
}

func TestOtherwiseGivesWayToAnOuterRule(t *testing.T) {
	d := duoIn(t, DuoLeafLeftDone, DuoLeafR2)
	d.must(DuoEventOuter())
	assert.Equal(t, []string{"Handle"}, d.only("Handle"))
}

func TestFinalStateInheritsNothingFromItsRegion(t *testing.T) {
	assert.Equal(t, "LeftDone+R1", duoIn(t, DuoLeafLeftDone).must(DuoEventRewind()))
}

func TestParallelStateGoesOnWhileARegionIsFinal(t *testing.T) {
	d := duoIn(t, DuoLeafL1)
	assert.Equal(t, "LeftDone+R1", d.must(DuoEventEndLeft()))
	assert.Empty(t, d.only("stopTimer"))
	assert.Equal(t, "Off", d.must(DuoEventPower()))
}

func TestAlwaysCanWaitForTwoRegions(t *testing.T) {
	d := duoIn(t, DuoLeafL1)
	assert.Equal(t, "L1+RightDone", d.must(DuoEventEndRight()))
	assert.Equal(t, "Done", d.must(DuoEventEndLeft()))
}

func TestInConditionSeesAnotherRegion(t *testing.T) {
	assert.Equal(t, "L1+R1", duoIn(t, DuoLeafL2, DuoLeafR1).must(DuoEventSolo()))
	assert.Equal(t, "l2+R2", duoIn(t, DuoLeafL2, DuoLeafR2).must(DuoEventSolo()))
}

func TestRegionsThatTheTargetDoesNotNameStartAtTheirInitialStates(t *testing.T) {
	assert.Equal(t, "L1+R2", duoIn(t, DuoLeafOff).must(DuoEventHalf()))
}

func TestArcThatLeavesARegionLeavesTheWholeParallelState(t *testing.T) {
	for name, c := range map[string]struct {
		event   DuoEvent
		to      string
		entered []string
	}{
		"into another region":          {DuoEventCross(), "L1+R2", []string{"EnterOn", "EnterRight"}},
		"a rule of the parallel state": {DuoEventHalf(), "L1+R2", []string{"EnterOn", "EnterRight"}},
		"a reenter of the region":      {DuoEventRewind(), "L1+R1", []string{"EnterOn"}},
	} {
		d := duoIn(t, DuoLeafL1)
		assert.Equal(t, c.to, d.must(c.event), name)
		assert.Equal(t, append([]string{"LeaveRight", "LeaveLeft", "LeaveOn"}, c.entered...), d.crossed(), name)
		assert.Equal(t, []string{"stopTimer On/Power", "startTimer On/Power"}, d.only("stopTimer", "startTimer"), name)
	}
}

func TestReenterOfALeafChangesOnlyItsRegion(t *testing.T) {
	d := duoIn(t, DuoLeafL2, DuoLeafR2)
	assert.Equal(t, "l2+R2", d.must(DuoEventRestart()))
	assert.Equal(t, []string{"MayEnterRight", "EachOn", "EnterRight", "observer"}, d.calls())
}

func TestLaterOfTwoConflictingArcsIsDroppedBeforeItsHookRuns(t *testing.T) {
	d := duoIn(t, DuoLeafL1)
	assert.Equal(t, "Off", d.must(DuoEventEscape()))
	assert.Empty(t, d.only("MoveRight"))
}

func TestArcIsDroppedEvenIfOnlyOneOfItsOutcomesConflicts(t *testing.T) {
	d := duoIn(t, DuoLeafL1)
	assert.Equal(t, "l2+R1", d.must(DuoEventClash()))
	assert.Empty(t, d.only("ClashRight"))
	assert.Equal(t, "l2+R2", d.must(DuoEventClash()), "alone, it is taken")
}

func TestRegionCanHoldAParallelStateWhoseRegionsAreLeaves(t *testing.T) {
	d := duoIn(t, DuoLeafL1)
	assert.Equal(t, "L1+Upper+Lower", d.must(DuoEventNest()))
	assert.Equal(t, "L1+RightDone", d.must(DuoEventEndRight()))
}

func TestDeepHistoryRestoresEveryRegion(t *testing.T) {
	assert.Equal(t, "L1+R1", duoIn(t, DuoLeafOff).must(DuoEventResume()))
	assert.Equal(t, "l2+R2", duoIn(t, DuoLeafL1).must(DuoEventStep(), DuoEventPower(), DuoEventResume()))
}

func TestDeferredEventIsOfferedWhenAnyRegionLeavesAState(t *testing.T) {
	d := duoIn(t, DuoLeafL1)
	d.holds["RightDefers"] = true
	d.must(DuoEventVote())
	d.holds["RightMoves"] = true
	assert.Equal(t, "l2+R2", d.must(DuoEventSolo()))
}

func TestResultHasAnArcForEachRegionAndJoinsTheirOutcomes(t *testing.T) {
	from := DuoStateWith(DuoLeafL1)
	result, err := duoIn(t, DuoLeafL1).FireWithResult(t.Context(), DuoEventPick())
	require.NoError(t, err)
	assert.Equal(t, DuoFireResult{From: from, To: DuoStateWith(DuoLeafL2, DuoLeafR2), Outcome: "west+east", Arcs: []DuoArc{
		{From: from, Kind: DuoKindPick, Hook: "PickLeft", Outcome: "west", To: DuoStateWith(DuoLeafL2), Source: "L1"},
		{From: from, Kind: DuoKindPick, Hook: "PickRight", Outcome: "east", To: DuoStateWith(DuoLeafR2), Source: "R1"},
	}}, result)
}

func TestResultLeavesOutAnArcThatWasDropped(t *testing.T) {
	result, err := duoIn(t, DuoLeafL1).FireWithResult(t.Context(), DuoEventEscape())
	require.NoError(t, err)
	assert.Equal(t, []DuoArc{{From: DuoStateWith(DuoLeafL1), Kind: DuoKindEscape, To: DuoStateOff, Source: "L1"}}, result.Arcs)
}
