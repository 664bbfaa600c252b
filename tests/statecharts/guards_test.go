package statecharts

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGuardedRulesAreTriedInWrittenOrderAndThenTheParents(t *testing.T) {
	r := rigIn(t, StateAsking)
	require.ErrorIs(t, r.fire(EventAsk("payload")), ErrRejected)
	assert.Equal(t, []string{"First payload", "Bored", "Banned", "Outer Asking Ask"}, r.log)
}

func TestFirstRuleWhoseConditionsHoldDecides(t *testing.T) {
	for name, c := range map[string]struct {
		holds map[string]bool
		asked []string
		to    State
	}{
		"an arc":       {map[string]bool{"First": true, "Bored": true}, []string{"First", "Second", "EachMachine", "observer"}, StateHome},
		"not reverses": {map[string]bool{"First": true, "Second": true, "Bored": true}, []string{"First", "Second", "Bored"}, StateAsking},
		"a parent's":   {map[string]bool{"Outer": true}, []string{"First", "Bored", "Banned", "Outer", "EachMachine", "observer"}, StateBarred},
	} {
		r := rigIn(t, StateAsking)
		r.holds = c.holds
		r.must(EventAsk(""))
		assert.Equal(t, c.asked, r.calls(), name)
		assert.Equal(t, c.to, r.State(), name)
	}
}

func TestConditionsAfterOneThatFailsAreNotTested(t *testing.T) {
	r := rigIn(t, StateBarred)
	r.holds["Outer"] = true
	require.ErrorIs(t, r.fire(EventAsk("")), ErrRejected)
	assert.Empty(t, r.log, "`in Asking` has failed")
}

func TestUnguardedRuleComesBeforeTheParents(t *testing.T) {
	r := rigIn(t, StateServing)
	r.must(EventOrder(1))
	assert.Equal(t, []Event{EventOrder(1)}, r.Deferred(), "the machine's own rule would reject it")
}

func TestGuardsErrorRefusesTheEvent(t *testing.T) {
	r := rigIn(t, StateAsking)
	r.holds["Bored"] = true
	r.once("Bored", fail)
	assert.Equal(t, &StepError{State: StateAsking, Kind: KindAsk, Hook: "Bored", Err: errBoom}, r.fire(EventAsk("")))
	assert.Equal(t, []string{"First", "Bored"}, r.calls())
}

func TestEachRejectOfAPairGivesItsOwnReason(t *testing.T) {
	r := rigIn(t, StateAsking)
	unguarded := r.fire(EventAsk(""))
	r.holds["Banned"] = true
	guarded := r.fire(EventAsk(""))
	assert.Equal(t, &StepError{State: StateAsking, Kind: KindAsk, Err: ErrRejected, Reason: "no guard holds"}, unguarded)
	assert.EqualError(t, guarded, "machine Statecharts: event Ask in state Asking: rejected: banned")
}
