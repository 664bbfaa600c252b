package dispatch_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

// logLines receives each line logged, without its time.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	_, rest, _ := strings.Cut(strings.TrimSpace(string(line)), " ")
	l <- rest
	return len(line), nil
}

func (l logLines) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

// takes lets the bubble's time pass.
func takes(d time.Duration) fsm.ProbeEvent {
	return fsm.Run(func(context.Context) error { <-time.After(d); return nil })
}

func TestSlowStepIsNamedWhileItStillRuns(t *testing.T) {
	lines := make(logLines, 10)
	inRig(t, func(t *testing.T, r *rig) {
		release := r.hold()
		named := dispatch.AttachAs(r.Dispatcher, "order 7", fsm.NewProbeMachine(r))
		r.post(takes(900*time.Millisecond), takes(900*time.Millisecond), note(1))
		require.NoError(t, named.Post(r.ctx, fsm.Run(func(context.Context) error {
			<-time.After(1300 * time.Millisecond)
			assert.Len(t, lines, 1)
			<-time.After(time.Hour)
			return nil
		})))
		release()
		r.drain()
		assert.EqualValues(t, 1, r.Stats().SlowSteps)

		r.OnDim = func() (fsm.LampDimOutcome, error) { <-time.After(2 * time.Second); return fsm.LampDimDimmed, nil }
		dispatch.Attach(r.Dispatcher, fsm.NewLampMachine(r))
		<-time.After(70 * time.Second)
	}, dispatch.WithLogger(lines.logger()))
	require.Len(t, lines, 2)
	assert.Equal(t, `level=WARN msg="slow step" machine="order 7" event=Run limit=1s`, <-lines)
	assert.Equal(t, `level=WARN msg="slow step" machine=Lamp#3 event=Dim limit=1s`, <-lines)
}

func TestSlowStepLimitCanBeChangedOrTurnedOff(t *testing.T) {
	for limit, slow := range map[time.Duration]int{0: 0, 100 * time.Millisecond: 2, time.Minute: 0} {
		lines := make(logLines, 10)
		inRig(t, func(t *testing.T, r *rig) {
			r.post(takes(500*time.Millisecond), takes(5*time.Second))
			r.drain()
			assert.EqualValues(t, slow, r.Stats().SlowSteps, "limit %v", limit)
		}, dispatch.WithSlowStep(limit), dispatch.WithLogger(lines.logger()))
		assert.Len(t, lines, slow, "limit %v", limit)
	}
}

func TestTransitionsAreLoggedWithoutPayloadsByDefault(t *testing.T) {
	for payloads, suffix := range map[bool]string{false: "", true: " payload.n=42"} {
		lines := make(logLines, 10)
		inRig(t, func(t *testing.T, r *rig) {
			r.post(note(42))
			require.NoError(t, dispatch.Attach(r.Dispatcher, fsm.NewLampMachine(r)).Call(r.ctx, fsm.LampEventDim()))
		}, dispatch.WithMonitor(dispatch.TransitionLog{Logger: lines.logger(), Payloads: payloads}))
		require.Len(t, lines, 2)
		assert.Equal(t, "level=INFO msg=transition machine=Probe#1 from=Ready event=Note to=Ready"+suffix, <-lines)
		assert.Equal(t, "level=INFO msg=transition machine=Lamp#2 from=Bright event=Dim outcome=dimmed to=Low", <-lines)
	}
}

type fussyMonitor struct{ dispatch.TransitionLog }

func (fussyMonitor) Detached(dispatch.Member) { panic("bang") }

func TestMonitorIsDroppedOnDetachAndItsPanicIsReported(t *testing.T) {
	lines := make(logLines, 10)
	inRig(t, func(t *testing.T, r *rig) {
		machine := fsm.NewProbeMachine(r)
		dispatch.Attach(r.Dispatcher, machine)
		require.NoError(t, r.Close(r.ctx))
		require.NoError(t, machine.Fire(r.ctx, note(1)))
		assert.Empty(t, lines)
		require.Len(t, r.failures, 2)
		assert.EqualError(t, r.failures[1], "Probe#2: Detach: panic: bang")
	}, dispatch.WithMonitor(fussyMonitor{dispatch.TransitionLog{Logger: lines.logger()}}))
}
