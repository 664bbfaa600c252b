package dispatch_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

func TestFullQueueMakesOutsideSendersWaitButNotSend(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		release := r.hold()
		r.post(note(1), note(2))
		ctx, cancel := context.WithCancel(r.ctx)
		impatient := begin(func() error { return r.probe.Call(ctx, note(-1)) })
		patient := begin(func() error { return r.probe.Post(r.ctx, note(4)) })
		require.NoError(t, r.probe.Send(note(3)))
		assert.Equal(t, dispatch.Stats{Queued: 3, Blocked: 2, Machines: 1, Events: 1}, r.Stats())

		cancel()
		assert.Equal(t, context.Canceled, <-impatient)
		assert.Equal(t, context.Canceled, r.probe.Post(ctx, note(-2)))
		assert.Empty(t, patient)
		release()
		require.NoError(t, <-patient)
		r.drain()
		assert.Equal(t, []int{1, 2, 3, 4}, r.Notes)
	}, dispatch.WithQueueLimit(2))
}

func TestEachStepAdmitsTheSenderWhoHasWaitedLongest(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		gate := make(chan struct{})
		defer close(gate)
		slow := fsm.Run(func(context.Context) error { <-gate; return nil })
		release := r.hold()
		r.post(slow, slow, slow)
		first := begin(func() error { return r.probe.Post(r.ctx, note(1)) })
		second := begin(func() error { return r.probe.Post(r.ctx, note(2)) })
		release()
		synctest.Wait()
		assert.Equal(t, []int{1, 0}, []int{len(first), len(second)})
		gate <- struct{}{}
		assert.NoError(t, <-second)
	}, dispatch.WithQueueLimit(3))
}
