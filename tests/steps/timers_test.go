package steps

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFireIsRefusedUntilSomethingRunsTheTimers(t *testing.T) {
	err := New(&rig{}).Fire(t.Context(), EventNoise())
	require.ErrorIs(t, err, ErrNoTimers)
	assert.ErrorContains(t, err, "RunTimers")
}

func TestRunTimersStartsThoseOfTheCurrentState(t *testing.T) {
	assert.Equal(t, loadingTimers(), newRig(t, StateLoading).timers)
}

func TestTimersAfterEachKindOfArc(t *testing.T) {
	for name, c := range map[string]struct {
		from  State
		event Event
		want  timers
	}{
		"stay keeps all":           {StateLoading, EventTick(), timers{"Active/Deadline": aged, "Loading/Tick": aged, "Loading/Tick#2": aged}},
		"a parent's runs on":       {StateLoading, EventNext(), timers{"Active/Deadline": aged}},
		"reenter restarts its own": {StateLoading, EventAgain(), timers{"Active/Deadline": aged, "Loading/Tick": time.Minute, "Loading/Tick#2": 5 * time.Second}},
		"a parent's reenter":       {StateLoading, EventRestart(), loadingTimers()},
		"leaving stops all":        {StateLoading, EventDeadline(), timers{}},
		"a final state has none":   {StateWorking, EventFinish(), timers{}},
		"leaving a final state":    {StateDone, EventAgain(), timers{"Active/Deadline": time.Hour}},
	} {
		r := newRig(t, c.from)
		r.age()
		require.NoError(t, r.fire(c.event), name)
		assert.Equal(t, c.want, r.timers, name)
	}
}

func TestPanicInDurationHookSparesTheOtherTimers(t *testing.T) {
	r := newRig(t, StateIdle)
	r.panicking("Patience")
	assert.Panics(t, func() { _ = r.fire(EventStart("job", 1)) })
	assert.Equal(t, timers{"Active/Deadline": time.Hour, "Loading/Tick#2": 5 * time.Second}, r.timers)
}

func TestHandingOverTheTimersStopsTheOldOnes(t *testing.T) {
	r := newRig(t, StateLoading)
	other := newRig(t, StateIdle)
	r.during["Patience"] = func() error {
		assert.ErrorIs(t, r.Raise(EventTick()), ErrNoStep)
		assert.ErrorIs(t, r.fire(EventTick()), ErrBusy)
		return nil
	}
	require.NoError(t, r.RunTimers(t.Context(), other))
	assert.Empty(t, r.timers)
	assert.Equal(t, loadingTimers(), other.timers)

	require.NoError(t, r.RunTimers(t.Context(), nil))
	assert.Empty(t, other.timers)
	assert.ErrorIs(t, r.fire(EventTick()), ErrNoTimers)
}

func TestTimeoutNamesListsThemInOrderAndRunsNoHook(t *testing.T) {
	r := newRig(t, StateLoading)
	asked := 0
	r.during["Patience"] = func() error {
		asked++
		return nil
	}
	var got []string
	var patience func(context.Context) time.Duration
	r.TimeoutNames(func(name string, ev Event, after time.Duration, ask func(context.Context) time.Duration) {
		got = append(got, fmt.Sprint(name, " ", ev, " ", after, " ", ask != nil))
		if ask != nil {
			patience = ask
		}
	})
	assert.Equal(t, []string{"Active/Deadline Deadline 1h0m0s false", "Loading/Tick Tick 0s true", "Loading/Tick#2 Tick 5s false"}, got)
	assert.Zero(t, asked)
	assert.Equal(t, time.Minute, patience(t.Context()))
}

func TestResumeTimersStartsNoneButStopsThemLater(t *testing.T) {
	r := newRig(t, StateLoading)
	r.age()
	m, err := Restore(r, StateLoading)
	require.NoError(t, err)
	m.ResumeTimers(r)
	require.NoError(t, m.Fire(t.Context(), EventNext()))
	assert.Equal(t, timers{"Active/Deadline": aged}, r.timers)

	m.ResumeTimers(nil)
	assert.ErrorIs(t, m.Fire(t.Context(), EventNext()), ErrNoTimers)
}
