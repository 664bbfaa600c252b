package dispatch_test

import (
	"bytes"
	"context"
	"log/slog"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

var panics = fsm.Run(func(context.Context) error { panic(errBoom) })

func TestFailuresGoToTheHandlerAndTheRestGoOn(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		release := r.hold()
		exits := fsm.Run(func(context.Context) error { runtime.Goexit(); return nil })
		r.post(fail(errBoom), note(1), fsm.ProbeEventWrong(), panics, note(2), exits, note(3))
		release()
		r.drain()
		assert.Equal(t, []int{1, 2, 3}, r.Notes)
		require.Len(t, r.failures, 4)
		assert.ErrorIs(t, r.failures[0], errBoom)
		assert.EqualError(t, r.failures[1], "Probe#1: Wrong: machine Probe: event Wrong in state Ready: rejected")
		assert.EqualError(t, r.failures[2], "Probe#1: Run: panic: boom")
		assert.ErrorContains(t, r.failures[3], "Goexit")
		assert.EqualValues(t, 4, r.Stats().Failures)
	})
}

func TestPanicUnderCallReachesCallerAndHandler(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		var panicked *dispatch.PanicError
		require.ErrorAs(t, r.probe.Call(r.ctx, panics), &panicked)
		assert.Contains(t, string(panicked.Stack), "failure_test.go")
		require.NoError(t, r.probe.Call(r.ctx, note(1)))
		assert.Len(t, r.failures, 1)
	})
}

func TestFailuresAreLoggedByDefaultOrIfTheHandlerPanics(t *testing.T) {
	for _, handler := range []func(*dispatch.Failure){nil, func(*dispatch.Failure) { panic("again") }} {
		var log bytes.Buffer
		inRig(t, func(t *testing.T, r *rig) {
			r.post(fail(errBoom), panics, note(1))
			r.drain()
			assert.Equal(t, []int{1}, r.Notes)
		}, dispatch.WithErrorHandler(handler), dispatch.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		assert.Contains(t, log.String(), `level=ERROR msg="event failed" machine=Probe#1 event=Run error="panic: boom" stack=`)
		assert.NotContains(t, log.String(), "hunter2")
	}
}

func TestCallerWhoLeavesCancelsNothing(t *testing.T) {
	type key struct{}
	inRig(t, func(t *testing.T, r *rig) {
		release := r.hold()
		ctx, cancel := context.WithCancel(context.WithValue(r.ctx, key{}, "mine"))
		var kept context.Context
		result := begin(func() error {
			return r.probe.Call(ctx, fsm.Run(func(ctx context.Context) error { kept = ctx; return errBoom }))
		})
		cancel()
		err := <-result
		require.ErrorIs(t, err, dispatch.ErrAbandoned)
		require.ErrorIs(t, err, context.Canceled)

		release()
		require.NoError(t, r.probe.Call(context.WithValue(r.ctx, key{}, "another's"), note(1)))
		assert.Equal(t, "mine", kept.Value(key{}))
		assert.NoError(t, kept.Err())
		require.Len(t, r.failures, 1)
		assert.ErrorIs(t, r.failures[0], errBoom)
	})
}

func TestWaitingFromAHookIsRefused(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		check := fsm.Run(func(ctx context.Context) error {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			for _, err := range []error{r.probe.Post(ctx, note(1)), r.probe.Call(ctx, note(1)), r.Drain(ctx), r.Close(ctx), r.Do(ctx, nil)} {
				assert.ErrorIs(t, err, dispatch.ErrWouldDeadlock)
				assert.ErrorContains(t, err, "use Send")
			}
			return r.probe.Send(note(2))
		})
		r.post(check)
		require.NoError(t, r.probe.Call(r.ctx, check))
		r.drain()
		assert.Equal(t, []int{2, 2}, r.Notes)
	})
}
