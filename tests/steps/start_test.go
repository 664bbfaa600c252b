package steps

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStartRunsTheInitialEnterHooksOnceAndUnobserved(t *testing.T) {
	l := newLamp()
	assert.Empty(t, l.log)
	require.NoError(t, l.Start(t.Context()))
	require.NoError(t, l.Start(t.Context()))
	require.NoError(t, l.Fire(t.Context(), LampEventDim()))
	assert.Equal(t, []string{"EnterOn", "EnterBright", "step to Low"}, l.log)
}

func TestFirstFireStartsTheMachine(t *testing.T) {
	l := newLamp()
	require.NoError(t, l.Fire(t.Context(), LampEventDim()))
	assert.Equal(t, []string{"EnterOn", "EnterBright", "step to Low"}, l.log)
}

func TestStartDoesNothingOnARestoredMachine(t *testing.T) {
	l := lampIn(t, LampStateBright)
	require.NoError(t, l.Start(t.Context()))
	assert.Empty(t, l.log)
}

func TestEventsRaisedAtTheStartComeBeforeTheFirstEvent(t *testing.T) {
	l := newLamp()
	l.onEnter = func() { require.NoError(t, l.Raise(LampEventDim())) }
	require.NoError(t, l.Fire(t.Context(), LampEventUnplug()))
	assert.Equal(t, []string{"EnterOn", "EnterBright", "step to Low", "LeaveOn", "step to Off"}, l.log)
}

// failingAtStart has a lamp that goes off as it starts, and then fails to dim.
func failingAtStart(t *testing.T) *lamp {
	l := newLamp()
	l.onEnter = func() {
		require.NoError(t, l.Raise(LampEventBlow()))
		require.NoError(t, l.Raise(LampEventDim()))
	}
	return l
}

func TestFailureOfAnEventRaisedAtTheStartIsReported(t *testing.T) {
	var raised *LampRaisedError
	require.ErrorAs(t, failingAtStart(t).Start(t.Context()), &raised)

	err := failingAtStart(t).Fire(t.Context(), LampEventFlick())
	require.ErrorAs(t, err, &raised)
	assert.True(t, LampTookEffect(err))
}

func TestOwnFailureComesBeforeThatOfTheStart(t *testing.T) {
	err := failingAtStart(t).Fire(t.Context(), LampEventTap())
	var own *LampStepError
	require.ErrorAs(t, err, &own)
	assert.Equal(t, LampKindTap, own.Kind)
	require.ErrorContains(t, err, "event Dim")
	assert.False(t, LampTookEffect(err))
}

func TestPanicAtTheStartLeavesTheMachineStartedAndTheEventUnhandled(t *testing.T) {
	l := newLamp()
	l.onEnter = func() {
		require.NoError(t, l.Raise(LampEventBlow()))
		panic("bang")
	}
	require.PanicsWithValue(t, "bang", func() { _ = l.Fire(t.Context(), LampEventUnplug()) })
	assert.False(t, l.PanicTookEffect())
	require.NoError(t, l.Fire(t.Context(), LampEventDim()))
	assert.Equal(t, []string{"EnterOn", "step to Low"}, l.log)
}

func TestFireDuringTheStartIsBusy(t *testing.T) {
	l := newLamp()
	var err error
	l.onEnter = func() { err = l.Fire(t.Context(), LampEventDim()) }
	require.NoError(t, l.Start(t.Context()))
	assert.ErrorIs(t, err, ErrLampBusy)
}

// lease has the hook and the timers of a Lease machine, and logs their calls.
type lease struct {
	machine *LeaseMachine
	log     []string
	// onAcquire is what Acquire does besides.
	onAcquire func()
}

func newLease() *lease {
	l := &lease{onAcquire: func() {}}
	l.machine = NewLeaseMachine(l)
	return l
}

func (l *lease) Acquire(context.Context) {
	l.log = append(l.log, "Acquire")
	l.onAcquire()
}

func (l *lease) Start(name string, after time.Duration, _ LeaseEvent) {
	l.log = append(l.log, "start "+name+" "+after.String())
}

func (l *lease) Stop(name string) { l.log = append(l.log, "stop "+name) }

// startsTimer is how the log shows the time-out of 14 days.
const startsTimer = "start Held/Expire 336h0m0s"

func TestDayIs24Hours(t *testing.T) {
	l := newLease()
	require.NoError(t, l.machine.RunTimers(t.Context(), l))
	assert.Equal(t, []string{startsTimer}, l.log)
}

func TestStartRefusesUntilSomethingRunsTheTimers(t *testing.T) {
	require.ErrorIs(t, New(nil).Start(t.Context()), ErrNoTimers, "a machine without initial hooks")

	l := newLease()
	require.ErrorIs(t, l.machine.Start(t.Context()), ErrLeaseNoTimers)
	require.NoError(t, l.machine.RunTimers(t.Context(), l))
	require.NoError(t, l.machine.Start(t.Context()))
	assert.Equal(t, []string{startsTimer, "Acquire"}, l.log)
}

func TestStartWithStartsTheTimersAfterTheHooksAndBeforeRaisedEvents(t *testing.T) {
	l := newLease()
	l.onAcquire = func() { require.NoError(t, l.machine.Raise(LeaseEventExpire())) }
	require.NoError(t, l.machine.StartWith(t.Context(), l))
	assert.Equal(t, []string{"Acquire", startsTimer, "stop Held/Expire"}, l.log)
}

func TestStartWithStartsTheTimersEvenIfAHookPanics(t *testing.T) {
	l := newLease()
	l.onAcquire = func() { panic("bang") }
	require.Panics(t, func() { _ = l.machine.StartWith(t.Context(), l) })
	require.NoError(t, l.machine.Fire(t.Context(), LeaseEventExpire()))
	assert.Equal(t, []string{"Acquire", startsTimer, "stop Held/Expire"}, l.log)
}
