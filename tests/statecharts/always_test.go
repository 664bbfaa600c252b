package statecharts

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAlwaysIsAStepOfItsOwnEvenAfterAnArcThatStays(t *testing.T) {
	r := rigIn(t, StateWaiting)
	r.holds["Ready"] = true
	r.launch = LaunchHome
	r.must(EventPoke())
	assert.Equal(t, []string{
		"Touch", "EachMachine Waiting Poke Waiting", "observer Waiting Poke Waiting",
		"Spin", "Ready", "Launch", "EachMachine Waiting always home", "observer Waiting always home",
	}, r.log)
}

func TestAlwaysIsTriedAfterEachRaisedEvent(t *testing.T) {
	r := rigIn(t, StateWaiting)
	r.raising("Touch", nil, EventNext())
	r.must(EventPoke())
	assert.Equal(t, []string{"observer Waiting Poke Waiting", "Ready", "observer Waiting Next Waiting", "Ready"}, r.only("observer", "Ready"))
}

func TestAlwaysIsNotTriedAfterAnEventThatTakesNoArc(t *testing.T) {
	r := rigIn(t, StateWaiting)
	r.must(EventOrder(1))
	require.ErrorIs(t, r.fire(EventAgain()), ErrRejected)
	assert.Empty(t, r.log)
}

func TestTryAlwaysNoticesAGuardThatHasChanged(t *testing.T) {
	r := rigIn(t, StateWaiting)
	require.NoError(t, r.TryAlways(t.Context()))
	assert.Empty(t, r.steps())
	r.holds["Ready"] = true
	require.NoError(t, r.TryAlways(t.Context()))
	assert.Equal(t, []string{"observer Waiting always Serving"}, r.steps())
}

func TestFailedAlwaysRuleIsTriedAgainAfterTheNextArc(t *testing.T) {
	for _, hook := range []string{"Ready", "Launch"} {
		r := rigIn(t, StateWaiting)
		r.holds["Ready"] = true
		r.once(hook, fail)
		err := r.fire(EventPoke())
		assert.Equal(t, &RaisedError{Failures: []error{&StepError{State: StateWaiting, Hook: hook, Err: errBoom}}}, err)
		require.ErrorContains(t, err, "always in state Waiting")
		r.must(EventOrder(1))
		assert.Equal(t, StateWaiting, r.State())
		r.must(EventPoke())
		assert.Equal(t, StateServing, r.State())
	}
}

// spinning has an always rule that applies the given number of times.
func spinning(t *testing.T, times int) *rig {
	r := rigIn(t, StateWaiting)
	r.during["Spin"] = func() error {
		r.holds["Spin"] = times > 0
		times--
		r.log = nil
		return nil
	}
	return r
}

func TestAlwaysStepsUpToTheLimitAreTaken(t *testing.T) {
	spinning(t, 100_000).must(EventPoke())
}

func TestAlwaysStepsAndRaisedEventsShareTheLimit(t *testing.T) {
	r := spinning(t, 100_000)
	r.raising("Touch", nil, EventBack())
	err := r.fire(EventPoke())
	require.ErrorIs(t, err, ErrRaiseLimit)
	assert.True(t, TookEffect(err))
	r.must(EventPoke())
	assert.Equal(t, StateWaiting, r.State(), "the raised event is dropped")
}

func TestEndlessAlwaysRuleEndsInAnErrorAndCanBeLeft(t *testing.T) {
	r := spinning(t, 1_000_000)
	require.ErrorIs(t, r.fire(EventPoke()), ErrRaiseLimit)
	r.must(EventBack())
}

func TestEndlessAlwaysRuleWhoseStepsPanicEndsInAnErrorAndCanBeLeft(t *testing.T) {
	r := spinning(t, 1_000_000)
	r.during["observer"] = explode
	require.Panics(t, func() { _ = r.fire(EventPoke()) })
	for range 2000 {
		require.Panics(t, func() { _ = r.Start(t.Context()) })
	}
	require.ErrorIs(t, r.Start(t.Context()), ErrRaiseLimit)
	assert.False(t, r.HasLeftoverSteps())

	delete(r.during, "observer")
	r.must(EventBack())
}

func TestPanicsThatAreNotInARowReachNoLimit(t *testing.T) {
	r := rigIn(t, StateWaiting)
	for range 2001 {
		r.once("Spin", func() error {
			r.holds["Spin"] = true
			r.once("observer", explode)
			return nil
		})
		require.Panics(t, func() { _ = r.fire(EventPoke()) })
		r.holds["Spin"] = false
		require.NoError(t, r.Start(t.Context()))
	}
}
