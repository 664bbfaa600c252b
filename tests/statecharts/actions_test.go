package statecharts

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

func actionsOf(t *testing.T, m contract.ActionLister) []string {
	t.Helper()
	names, err := m.ActionNames(t.Context())
	require.NoError(t, err)
	return names
}

func TestActionNamesAreStoredNamesInDeclaredOrder(t *testing.T) {
	assert.Equal(t,
		[]string{"Back", "Jump", "Poke", "Again", "Resume", "ResumeDeep", "ResumeElse", "Browse", "Fetch", "FetchAs", "order"},
		actionsOf(t, rigIn(t, StateServing)))
	assert.NotContains(t, actionsOf(t, rigIn(t, StateFetching)), "Fetched", "it is internal")
	assert.NotContains(t, actionsOf(t, rigIn(t, StateHolding)), "order", "it is deferred")
}

func TestActionNamesRunsOnlyTheGuardsThatNeedNoPayload(t *testing.T) {
	r := rigIn(t, StateAsking)
	assert.Contains(t, actionsOf(t, r), "Ask")
	assert.Equal(t, []string{"Bored", "Banned"}, r.calls())

	r = rigIn(t, StateAsking)
	r.holds["Bored"] = true
	assert.Contains(t, actionsOf(t, r), "Ask", "an earlier rule may hold, given a payload")
	assert.Equal(t, []string{"Bored"}, r.calls())
}

func TestActionNamesReturnsAGuardsErrorAndLeavesTheMachineUsable(t *testing.T) {
	r := rigIn(t, StateAsking)
	r.once("Bored", fail)
	_, err := r.ActionNames(t.Context())
	assert.Equal(t, &StepError{State: StateAsking, Kind: KindAsk, Hook: "Bored", Err: errBoom}, err)
	assert.Equal(t, []string{"Bored"}, r.calls())

	r.once("Bored", explode)
	require.Panics(t, func() { _, _ = r.ActionNames(t.Context()) })
	r.must(EventBack())
}

func TestGuardCannotFireDuringActionNames(t *testing.T) {
	r := rigIn(t, StateAsking)
	r.once("Bored", func() error { return r.fire(EventBack()) })
	_, err := r.ActionNames(t.Context())
	assert.ErrorIs(t, err, ErrBusy)
}

// No guard of Duo has a payload, so ActionNames can be exact. Firing each event is the oracle.
func TestActionNamesAgreesWithFireForEveryStateAndEveryAnswerOfTheGuards(t *testing.T) {
	guards := []string{"LeftMoves", "LeftRejects", "LeftDefers", "RightMoves", "RightRejects", "RightDefers"}
	for answers := range 1 << len(guards) {
		build := func(state DuoState) *duo {
			d := duoIn(t, state.Leaves()...)
			for i, guard := range guards {
				d.holds[guard] = answers>>i&1 == 1
			}
			return d
		}
		for _, state := range DuoStates() {
			listed := actionsOf(t, build(state))
			for _, ev := range []DuoEvent{DuoEventVote(), DuoEventOuter(), DuoEventSolo(), DuoEventOdd(), DuoEventStep(), DuoEventResume()} {
				result, _ := build(state).FireWithResult(t.Context(), ev)
				require.Equal(t, result.Arcs != nil, slices.Contains(listed, ev.String()), "%v in %v with answers %06b", ev, state, answers)
			}
		}
	}
}
