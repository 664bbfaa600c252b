package dispatch_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

func TestCallWithResultSaysWhatTheCallersOwnEventDid(t *testing.T) {
	monitor := &stepLog{}
	inRig(t, func(t *testing.T, r *rig) {
		l := r.link(&fsm.Linker{OnDial: dialUntilCancelled})
		call := func(ev fsm.LinkEvent) dispatch.Result {
			result, err := l.CallWithResult(r.ctx, ev)
			require.NoError(t, err)
			return result
		}
		assert.Equal(t, dispatch.Result{From: "Down", To: "Down", Deferred: true}, call(fsm.LinkEventSend(1)))
		assert.Equal(t, dispatch.Result{From: "Down", To: "Down", Ignored: true}, call(fsm.LinkEventHold()))
		l.IsEager = true
		assert.Equal(t, dispatch.Result{From: "Down", To: "Down"}, call(fsm.LinkEventDrop()))
		assert.Equal(t, []string{"Down Drop Down", "Down always Listening"}, monitor.steps)

		desk := dispatch.Attach(r.Dispatcher, fsm.NewDeskMachine(fsm.Clerk{}))
		result, err := desk.CallWithResult(r.ctx, fsm.DeskEventPay(2))
		require.NoError(t, err)
		assert.Equal(t, dispatch.Result{From: "Unpaid+Shelved", Outcome: "ok", To: "Paid+Shelved"}, result)
		assert.EqualValues(t, 4, r.Stats().Events)
	}, dispatch.WithMonitor(monitor))
}

func TestCallWithResultFailsAsCallDoes(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		result, err := r.probe.CallWithResult(r.ctx, fsm.ProbeEventWrong())
		require.ErrorIs(t, err, fsm.ErrProbeRejected)
		assert.Equal(t, dispatch.Result{From: "Ready", To: "Ready"}, result)

		result, err = r.probe.CallWithResult(r.ctx, fsm.Run(func(context.Context) error { panic(errBoom) }))
		require.ErrorIs(t, err, errBoom)
		assert.Zero(t, result)

		ctx, cancel := context.WithCancel(r.ctx)
		release := r.hold()
		abandoned := begin(func() error { _, err := r.probe.CallWithResult(ctx, note(1)); return err })
		cancel()
		require.ErrorIs(t, <-abandoned, dispatch.ErrAbandoned)
		release()
		r.probe.Detach()
		_, err = r.probe.CallWithResult(r.ctx, note(2))
		require.ErrorIs(t, err, dispatch.ErrDetached)
		r.drain()
		assert.Equal(t, []int{1}, r.Notes)
	})
}

func TestCanAnswersInItsTurnAndFiresNothing(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		l := r.link(&fsm.Linker{})
		require.NoError(t, l.Can(r.ctx, fsm.LinkEventOpen()))
		assert.Equal(t, fsm.LinkStateDown, l.machine.State())
		l.call(fsm.LinkEventOpen())
		err := l.Can(r.ctx, fsm.LinkEventOpen())
		require.ErrorIs(t, err, fsm.ErrLinkRejected)
		require.ErrorContains(t, err, "it is already up")

		fromHook := fsm.LinkEventPoke(func(ctx context.Context) error { return l.Can(ctx, fsm.LinkEventOpen()) })
		require.ErrorIs(t, l.Call(r.ctx, fromHook), dispatch.ErrWouldDeadlock)
		l.Detach()
		assert.ErrorIs(t, l.Can(r.ctx, fsm.LinkEventOpen()), dispatch.ErrDetached)
	})
}

func TestRefusalOfAnAbandonedCanIsNoFailure(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithCancel(r.ctx)
		release := r.hold()
		answer := begin(func() error { return r.probe.Can(ctx, fsm.ProbeEventWrong()) })
		cancel()
		assert.Equal(t, context.Canceled, <-answer)
		release()
		r.drain()
		assert.Empty(t, r.failures)
	})
}
