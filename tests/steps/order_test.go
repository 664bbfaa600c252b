package steps

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStepRunsHookExitsChangeEntersObserversThenRaised(t *testing.T) {
	r := newRig(t, StateIdle)
	r.raising("Begin", nil, EventDeadline())
	require.NoError(t, r.fire(EventStart("job", 3)))
	assert.Equal(t, []string{
		"Begin job 3 in idle", "LeaveIdle in idle", "EnterActive in Loading", "EnterLoading in Loading", "observer idle start >Loading",
		"LeaveLoading in Loading", "LeaveActive in Loading", "observer Loading Deadline >idle",
	}, r.log)
}

func TestRaisedEventsRunOldestFirst(t *testing.T) {
	r := newRig(t, StateLoading)
	r.raising("Note", nil, EventNext(), EventFinish())
	r.raising("EnterWorking", nil, EventAgain())
	require.NoError(t, r.fire(EventNoise()))
	assert.Equal(t, []string{
		"Note", "observer Loading Noise >Loading",
		"LeaveLoading in Loading", "EnterWorking in Working", "observer Loading Next >Working",
		"observer Working Finish >Done",
		"EnterWorking in Working", "observer Done Again >Working",
	}, r.log)
}

func TestNewAndRestoreRunNoHook(t *testing.T) {
	r := &rig{}
	assert.Equal(t, StateIdle, New(r).State())
	m, err := Restore(r, StateLoading)
	require.NoError(t, err)
	assert.Equal(t, StateLoading, m.State())
	assert.Empty(t, r.log)
}

func TestHooksGetTheContextAndTheNamedParameters(t *testing.T) {
	type key struct{}
	r := newRig(t, StateIdle)
	require.NoError(t, r.Fire(context.WithValue(t.Context(), key{}, 7), EventRename(2, "why", "new")))
	assert.Equal(t, "Begin new 2 in idle", r.log[0])
	assert.Equal(t, 7, r.ctx.Value(key{}))
}

func TestStayAndOwnNameRunNoExitOrEnterHook(t *testing.T) {
	r := newRig(t, StateIdle)
	r.outcome = DecideHere
	require.NoError(t, r.fire(EventChoose()))
	require.NoError(t, r.fire(EventNext()))
	assert.Equal(t, []string{"Decide", "observer idle Choose here>idle", "observer idle Next >idle"}, r.log)
}

func TestReenterLeavesTheStateThatHoldsTheRule(t *testing.T) {
	r := newRig(t, StateLoading)
	require.NoError(t, r.fire(EventAgain()))
	assert.Equal(t, []string{"LeaveLoading in Loading", "EnterLoading in Loading", "observer Loading Again >Loading"}, r.log)

	r = newRig(t, StateWorking)
	require.NoError(t, r.fire(EventRestart()))
	assert.Equal(t, []string{"LeaveActive in Working", "EnterActive in Loading", "EnterLoading in Loading", "observer Working Restart >Loading"}, r.log)
}

func TestParentAsTargetIsItsInitialLeafAndIsNotLeft(t *testing.T) {
	r := newRig(t, StateWorking)
	require.NoError(t, r.fire(EventNext()))
	assert.Equal(t, []string{"EnterLoading in Loading", "observer Working Next >Loading"}, r.log)
}

func TestInnermostRuleWinsAndFinalStatesInheritNone(t *testing.T) {
	assert.False(t, StateIdle.Accepts(KindWrong))
	assert.True(t, StateLoading.Accepts(KindWrong), "otherwise decides only what nothing else does")
	assert.False(t, StateDone.Accepts(KindWrong))
	assert.False(t, StateDone.Accepts(KindRestart))
}

func TestIgnoredEventIsNoStep(t *testing.T) {
	r := newRig(t, StateIdle)
	require.NoError(t, r.fire(EventNoise()))
	assert.Empty(t, r.log)
	assert.True(t, StateIdle.Accepts(KindNoise))
}

func TestObserversAddUpAndSeeThePayload(t *testing.T) {
	r := newRig(t, StateIdle)
	r.Observe(func(s Step) {
		job, _, _ := s.Event.AsStart()
		r.log = append(r.log, "second "+job)
	})
	require.NoError(t, r.fire(EventStart("job", 1)))
	assert.Equal(t, []string{"observer idle start >Loading", "second job"}, r.log[len(r.log)-2:])
}
