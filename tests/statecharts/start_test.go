package statecharts

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// booting is the log of a start. The hooks note whether from and event are zero.
var booting = []string{"MayBoot true true", "Boot true true Booting", "startJob Booting/Warmed", "Skip"}

func TestStartEntersTheInitialStateOnceAndUnobserved(t *testing.T) {
	r := newRig(t)
	assert.Empty(t, r.started)
	require.NoError(t, r.Start(t.Context()))
	require.NoError(t, r.Start(t.Context()))
	assert.Equal(t, booting, r.log)
	assert.Contains(t, r.running, "Booting/Back")
}

func TestFirstFireStartsTheMachine(t *testing.T) {
	r := newRig(t)
	r.must(EventBack())
	assert.Equal(t, booting, r.log[:len(booting)])
	assert.Equal(t, []string{"observer Booting Back home"}, r.steps())
}

// unloggedJob is a rig whose first job can run on another goroutine, since it does not write to the log.
type unloggedJob struct{ *rig }

func (unloggedJob) Warm(context.Context, State, Event, State) error { return nil }

func TestAttachingToADispatcherStartsTheMachine(t *testing.T) {
	r := bareRig(t)
	r.holds["Skip"] = true
	d := dispatch.New()
	r.Machine = New(unloggedJob{r})
	dispatch.Attach(d, r.Machine)
	require.NoError(t, d.Close(t.Context()))
	assert.Equal(t, []string{"MayBoot", "Boot", "Skip", "EachMachine"}, r.calls())
	assert.Equal(t, StateHome, r.State())
}

func TestAlwaysRulesAndThenRaisedEventsFollowTheStart(t *testing.T) {
	r := newRig(t)
	r.holds["Skip"] = true
	r.raising("Boot", nil, EventPoke())
	require.NoError(t, r.Start(t.Context()))
	assert.Equal(t, []string{"observer Booting always home", "observer home Poke home"}, r.steps())
	assert.Empty(t, r.running)
}

func TestStartDoesNothingOnARestoredMachine(t *testing.T) {
	r := rigIn(t, StateBooting)
	require.NoError(t, r.Start(t.Context()))
	assert.Empty(t, r.log)
}

func TestRefusedStartIsTriedAgain(t *testing.T) {
	r := newRig(t)
	r.during["MayBoot"] = fail
	require.EqualError(t, r.Start(t.Context()), "machine Statecharts: start: hook MayBoot: boom")
	err := r.fire(EventBack())
	require.ErrorIs(t, err, errBoom)
	assert.False(t, TookEffect(err))
	assert.Equal(t, []string{"MayBoot", "MayBoot"}, r.calls())

	clear(r.during)
	r.log = nil
	require.NoError(t, r.Start(t.Context()))
	assert.Equal(t, booting, r.log)
}

func TestStartThatPanicsIsTriedAgainOnlyIfItCouldStillBeRefused(t *testing.T) {
	for hook, starts := range map[string]int{"MayBoot": 2, "Boot": 1} {
		r := newRig(t)
		r.once(hook, explode)
		r.mustPanic(EventBack())
		assert.False(t, r.PanicTookEffect(), hook)
		r.must(EventBack())
		assert.Len(t, r.only("MayBoot"), starts, hook)
		assert.Len(t, r.only("Boot", "startJob", "Skip"), 3, hook)
	}
}

func TestStartRefusesUntilSomethingRunsTimersAndJobs(t *testing.T) {
	r := bareRig(t)
	require.ErrorIs(t, r.Start(t.Context()), ErrNoJobs)
	require.NoError(t, r.RunJobs(t.Context(), r))
	require.ErrorIs(t, r.Start(t.Context()), ErrNoTimers)
	assert.Empty(t, r.log)
}

func TestStartWithStartsTheTimersAfterTheHooksAndBeforeAlwaysRules(t *testing.T) {
	r := bareRig(t)
	require.NoError(t, r.RunJobs(t.Context(), r))
	require.NoError(t, r.StartWith(t.Context(), clock[Event]{r.recorder}))
	assert.Equal(t, []string{"MayBoot", "Boot", "startJob", "startTimer", "Skip"}, r.calls())
}
