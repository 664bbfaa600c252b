package steps

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRejectionNamesMachineStateAndEventButNoPayload(t *testing.T) {
	err := newRig(t, StateWorking).fire(EventStart("secret", 1))
	require.ErrorIs(t, err, ErrRejected)
	assert.EqualError(t, err, "machine Steps: event start in state Working: rejected")
	assert.ErrorIs(t, newRig(t, StateIdle).fire(Event{}), ErrRejected)
}

func TestFailedHookKeepsStateAndDropsWhatItRaised(t *testing.T) {
	for name, c := range map[string]struct {
		outcome       DecideOutcome
		returns, want error
		message       string
	}{
		"error":      {DecideAhead, errBoom, errBoom, "hook Decide: boom"},
		"refusal":    {DecideRefuse, nil, ErrRejected, "hook Decide chose refuse: rejected"},
		"no outcome": {0, nil, ErrBadOutcome, "hook Decide: returned no declared outcome"},
		"undeclared": {DecideRefuse + 1, nil, ErrBadOutcome, "hook Decide: returned no declared outcome"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, StateIdle)
			r.outcome = c.outcome
			r.raising("Decide", c.returns, EventStart("dropped", 0))
			err := r.fire(EventChoose())
			require.ErrorIs(t, err, c.want)
			require.EqualError(t, err, "machine Steps: event Choose in state idle: "+c.message)
			assertUndisturbed(t, r)
		})
	}
}

func TestPanicInArcHookReachesCallerAndKeepsState(t *testing.T) {
	r := newRig(t, StateIdle)
	r.panicking("Decide", EventStart("dropped", 0))
	assert.PanicsWithValue(t, "bang", func() { _ = r.fire(EventChoose()) })
	assertUndisturbed(t, r)
}

// assertUndisturbed checks that the next events, raised ones too, run as if Decide never had.
func assertUndisturbed(t *testing.T, r *rig) {
	t.Helper()
	require.NoError(t, r.fire(EventNext()))
	r.raising("observer", nil, EventNext())
	require.NoError(t, r.fire(EventNext()))
	assert.Equal(t, []string{"Decide", "observer idle Next >idle", "observer idle Next >idle", "observer idle Next >idle"}, r.log)
}

func TestPanicAfterArcHookLeavesTargetWithItsTimers(t *testing.T) {
	for _, hook := range []string{"LeaveIdle", "EnterActive", "EnterLoading", "observer"} {
		t.Run(hook, func(t *testing.T) {
			r := newRig(t, StateIdle)
			r.panicking(hook, EventDeadline())
			assert.PanicsWithValue(t, "bang", func() { _ = r.fire(EventStart("job", 1)) })
			assert.Equal(t, loadingTimers(), r.timers)
			require.NoError(t, r.fire(EventTick()))
			assert.Equal(t, StateLoading, r.State())
		})
	}
}

func TestPanicInRaisedEventKeepsTheStepsBeforeIt(t *testing.T) {
	r := newRig(t, StateIdle)
	r.raising("Begin", nil, EventNoise(), EventDeadline())
	r.panicking("Note")
	assert.Panics(t, func() { _ = r.fire(EventStart("job", 1)) })
	r.raising("Note", nil, EventNext())
	require.NoError(t, r.fire(EventNoise()))
	assert.Equal(t, StateWorking, r.State())
}

func TestFailedRaisedEventDoesNotStopTheOthers(t *testing.T) {
	r := newRig(t, StateIdle)
	r.raising("Begin", nil, EventChoose(), EventNoise(), EventNext())
	r.raising("Note", errBoom, EventDeadline())
	err := r.fire(EventStart("job", 1))
	assert.Equal(t, StateWorking, r.State())

	var raised *RaisedError
	require.ErrorAs(t, err, &raised)
	require.Len(t, raised.Failures, 2)
	assert.ErrorIs(t, raised.Failures[0], ErrRejected)
	assert.ErrorIs(t, err, errBoom)
}

func TestOwnFailureIsNoRaisedError(t *testing.T) {
	r := newRig(t, StateIdle)
	r.raising("Begin", errBoom)
	err := r.fire(EventStart("job", 1))
	assert.Equal(t, &StepError{State: StateIdle, Kind: KindStart, Hook: "Begin", Err: errBoom}, err)
	assert.False(t, TookEffect(err))

	// Nor is it one when the hook hands on another machine's.
	others := &RaisedError{Failures: []error{err}}
	r.raising("Begin", others)
	assert.False(t, TookEffect(r.fire(EventStart("job", 1))))
	assert.True(t, TookEffect(fmt.Errorf("wrapped: %w", others)) && TookEffect(nil))
}

func TestEndlessChainOfRaisesEndsInAnError(t *testing.T) {
	for _, fanOut := range []int{1, 3} {
		r := newRig(t, StateWorking)
		r.during["Note"] = func() (err error) {
			for range fanOut {
				err = r.Raise(EventNoise())
			}
			return err
		}
		var raised *RaisedError
		require.ErrorAs(t, r.fire(EventNoise()), &raised)
		require.ErrorIs(t, raised, ErrRaiseLimit)
		require.NoError(t, r.fire(EventFinish()))
	}
}

func TestChainUpToTheLimitIsHandled(t *testing.T) {
	r := newRig(t, StateWorking)
	left := 100_000
	r.during["Note"] = func() error {
		left--
		if left < 0 {
			return nil
		}
		return r.Raise(EventNoise())
	}
	require.NoError(t, r.fire(EventNoise()))
	assert.Equal(t, -1, left)
}

func TestFireDuringAStepIsBusy(t *testing.T) {
	for _, hook := range []string{"Begin", "LeaveIdle", "EnterLoading", "observer", "Patience", "Note"} {
		r := newRig(t, StateIdle)
		got := []error(nil)
		r.raising("EnterActive", nil, EventNoise())
		r.during[hook] = func() error {
			// Even an event that the state would ignore is not answered with nil.
			got = append(got, r.fire(EventNoise()), r.fire(EventNext()), r.RunTimers(t.Context(), r))
			return nil
		}
		require.NoError(t, r.fire(EventStart("job", 1)))
		require.NotEmpty(t, got, hook)
		for _, err := range got {
			require.ErrorIs(t, err, ErrBusy, hook)
		}
		assert.Equal(t, StateLoading, r.State())
	}
}

func TestRaiseOutsideAStepIsAnError(t *testing.T) {
	r := newRig(t, StateIdle)
	require.ErrorIs(t, r.Raise(EventStart("job", 1)), ErrNoStep)
	require.NoError(t, r.fire(EventNext()))
	assert.Equal(t, StateIdle, r.State())
}
