package dispatch_test

import (
	"context"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

// meter is a Meter and its hooks, one of which can be broken.
type meter struct {
	*fsm.MeterMachine
	outcome fsm.MeterChargeOutcome
	// The hook named broken calls crash.
	broken string
	crash  func()
	calls  map[string]int
}

func newMeter(from fsm.MeterState, outcome fsm.MeterChargeOutcome, broken string, crash func()) *meter {
	m := &meter{outcome: outcome, broken: broken, crash: crash, calls: map[string]int{}}
	m.MeterMachine, _ = fsm.RestoreMeterMachine(m, from)
	m.Observe(func(fsm.MeterStep) { m.run("observer") })
	return m
}

func (m *meter) run(hook string) {
	m.calls[hook]++
	if hook == m.broken {
		m.crash()
	}
}

// Charge raises two events, so that a step that succeeds can come before one that panics.
func (m *meter) Charge(context.Context) (fsm.MeterChargeOutcome, error) {
	m.run("Charge")
	_ = m.Raise(fsm.MeterEventNotify())
	return m.outcome, m.Raise(fsm.MeterEventNotify())
}

func (m *meter) Notify(context.Context) error {
	m.run("Notify")
	if m.calls["Notify"]%2 == 0 {
		m.run("second Notify")
	}
	return nil
}

func (m *meter) LeaveLow(context.Context)  { m.run("LeaveLow") }
func (m *meter) EnterHigh(context.Context) { m.run("EnterHigh") }

func (m *meter) Grace(context.Context) time.Duration {
	m.run("Grace")
	return 2 * time.Hour
}

func bang() { panic("bang") }

var crashes = map[string]func(){"panic": bang, "Goexit": runtime.Goexit}

// pass lets the bubble's time pass.
func (r *rig) pass(d time.Duration) {
	<-time.After(d)
	r.drain()
}

func (r *rig) stateOf(m *meter) (state fsm.MeterState) {
	require.NoError(r.t, r.Do(r.ctx, func(context.Context) error {
		state = m.State()
		return nil
	}))
	return state
}

// afterEachLatePanic runs a test for each place where a step can panic after its arc's hook.
func afterEachLatePanic(t *testing.T, test func(*testing.T, *rig, *meter)) {
	for outcome, hooks := range map[fsm.MeterChargeOutcome][]string{
		fsm.MeterChargeSame:   {"observer", "Notify", "second Notify"},
		fsm.MeterChargeHigher: {"LeaveLow", "EnterHigh", "Grace", "observer", "Notify", "second Notify"},
	} {
		for _, hook := range hooks {
			for name, crash := range crashes {
				t.Run(outcome.String()+"/"+hook+"/"+name, func(t *testing.T) {
					inRig(t, func(t *testing.T, r *rig) { test(t, r, newMeter(fsm.MeterStateLow, outcome, hook, crash)) })
				})
			}
		}
	}
}

func TestTimeoutThatTookEffectIsNotRetriedAfterAPanic(t *testing.T) {
	afterEachLatePanic(t, func(t *testing.T, r *rig, m *meter) {
		dispatch.Attach(r.Dispatcher, m)
		r.pass(time.Hour)
		assert.Equal(t, 1, m.calls["Charge"])
		require.NotEmpty(t, r.failures)
		assert.False(t, r.failures[0].Retry)
		assert.True(t, fsm.MeterTookEffect(r.failures[0]))
	})
}

func TestTookEffectIsRightAfterAPanicUnderCall(t *testing.T) {
	afterEachLatePanic(t, func(t *testing.T, r *rig, m *meter) {
		ref := dispatch.Attach(r.Dispatcher, m)
		var panicked *dispatch.PanicError
		require.ErrorAs(t, ref.Call(r.ctx, fsm.MeterEventFee()), &panicked)
		assert.True(t, fsm.MeterTookEffect(panicked))

		m.broken = "Charge"
		require.ErrorAs(t, ref.Call(r.ctx, fsm.MeterEventFee()), &panicked)
		assert.False(t, fsm.MeterTookEffect(panicked))
	})
}

func TestPanicWithAnotherMachinesErrorDidNotTakeEffect(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		other := &fsm.LampRaisedError{Failures: []error{errBoom}}
		m := newMeter(fsm.MeterStateLow, fsm.MeterChargeSame, "Charge", func() { panic(other) })
		dispatch.Attach(r.Dispatcher, m)
		r.pass(time.Minute + 150*time.Millisecond)
		assert.Equal(t, 2, m.calls["Charge"])
	})
}

func TestDurationHookThatPanicsIsAskedAgain(t *testing.T) {
	for name, c := range map[string]struct {
		from  fsm.MeterState
		call  bool
		enter time.Duration
	}{
		"on Attach":     {from: fsm.MeterStateHigh},
		"on an event":   {from: fsm.MeterStateLow, call: true},
		"on a time-out": {from: fsm.MeterStateLow, enter: time.Minute},
	} {
		for _, crash := range crashes {
			inRig(t, func(t *testing.T, r *rig) {
				m := newMeter(c.from, fsm.MeterChargeHigher, "Grace", crash)
				ref := dispatch.Attach(r.Dispatcher, m)
				if c.call {
					require.Error(t, ref.Call(r.ctx, fsm.MeterEventFee()), name)
				}
				r.pass(c.enter + time.Second)
				assert.Equal(t, 4, m.calls["Grace"], "%s: at once, and after 100, 300 and 700 ms", name)
				require.Len(t, r.failures, 4, name)
				assert.Equal(t, &dispatch.Failure{Machine: "Meter#2", Event: "Expire", Retry: true, Err: r.failures[3].Err}, r.failures[3])

				require.NoError(t, r.Do(r.ctx, func(context.Context) error { m.broken = ""; return nil }))
				r.pass(2*time.Hour - time.Second - time.Millisecond)
				assert.Equal(t, fsm.MeterStateHigh, r.stateOf(m), name)
				r.pass(2 * time.Millisecond)
				assert.Equal(t, fsm.MeterStateClosed, r.stateOf(m), "%s: the length counts from the start of the visit", name)
				assert.Equal(t, 5, m.calls["Grace"], name)
			})
		}
	}
}

func TestDurationHookIsNotAskedAgainAfterItsVisit(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		m := newMeter(fsm.MeterStateHigh, fsm.MeterChargeSame, "Grace", bang)
		require.NoError(t, dispatch.Attach(r.Dispatcher, m).Call(r.ctx, fsm.MeterEventShut()))
		r.pass(time.Hour)
		assert.Equal(t, 1, m.calls["Grace"])
		assert.Zero(t, r.Stats().Timers)
	})
}

type brokenMonitor struct{ dispatch.TransitionLog }

func (brokenMonitor) Handling(dispatch.Member, dispatch.Event, bool) { bang() }
func (brokenMonitor) Stepped(dispatch.Member, dispatch.Transition)   {}

func TestEventIsHandledThoughAMonitorPanicsBeforeIt(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		require.NoError(t, r.probe.Call(r.ctx, note(1)))
		assert.Equal(t, []int{1}, r.Notes)
		require.Len(t, r.failures, 1)
		assert.EqualError(t, r.failures[0], "Probe#1: Note: panic: bang")
	}, dispatch.WithMonitor(brokenMonitor{}))
}
