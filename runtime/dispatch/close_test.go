package dispatch_test

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

func TestCloseFinishesWhatIsAcceptedAndWhatThatCauses(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		release := r.hold()
		r.post(fsm.Run(func(context.Context) error { return r.probe.Send(note(2)) }), note(1))
		waiting := begin(func() error { return r.probe.Post(r.ctx, note(-1)) })

		ended, cancel := context.WithCancel(r.ctx)
		cancel()
		require.ErrorIs(t, r.Close(ended), context.Canceled)
		require.ErrorIs(t, r.Drain(ended), context.Canceled)
		require.ErrorIs(t, <-waiting, dispatch.ErrClosed)
		require.ErrorIs(t, r.probe.Post(r.ctx, note(-2)), dispatch.ErrClosed)
		require.ErrorIs(t, r.probe.Call(r.ctx, note(-3)), dispatch.ErrClosed)

		release()
		require.NoError(t, r.Close(r.ctx))
		assert.Equal(t, []int{1, 2}, r.Notes)
		assert.ErrorIs(t, r.probe.Send(note(-4)), dispatch.ErrClosed)
		assert.ErrorIs(t, dispatch.Attach(r.Dispatcher, fsm.NewProbeMachine(r)).Send(note(-5)), dispatch.ErrClosed)
		r.drain()
	}, dispatch.WithQueueLimit(2))
}

func TestEveryEventAcceptedInARaceWithCloseIsHandled(t *testing.T) {
	for range 100 {
		inRig(t, func(t *testing.T, r *rig) {
			var accepted atomic.Int64
			var all sync.WaitGroup
			for _, send := range []func() error{
				func() error { return r.probe.Post(r.ctx, note(0)) },
				func() error { return r.probe.Call(r.ctx, note(0)) },
				func() error { return r.probe.Send(note(0)) },
			} {
				all.Go(func() {
					for i := 0; i < 300 && send() == nil; i++ {
						accepted.Add(1)
					}
				})
			}
			require.NoError(t, r.Do(r.ctx, func(context.Context) error { return nil }))
			require.NoError(t, r.Close(r.ctx))
			all.Wait()
			assert.Len(t, r.Notes, int(accepted.Load()))
		}, dispatch.WithQueueLimit(8))
	}
}

func TestDrainCloseAndDetachWaitForAPromise(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		kept, err := r.probe.Promise()
		require.NoError(t, err)
		broken, err := r.probe.Promise()
		require.NoError(t, err)
		r.probe.Detach()
		drained, closed := begin(func() error { return r.Drain(r.ctx) }), begin(func() error { return r.Close(r.ctx) })

		kept.Keep(note(1))
		kept.Keep(note(-1))
		synctest.Wait()
		assert.Equal(t, []int{0, 0}, []int{len(drained), len(closed)})
		broken.Break(errBoom)
		require.NoError(t, <-drained)
		require.NoError(t, <-closed)
		assert.Equal(t, []int{1}, r.Notes)
		require.Len(t, r.failures, 1)
		assert.ErrorIs(t, r.failures[0], errBoom)
	})
}

func TestDetachHandlesWhatIsAcceptedAndRefusesTheRest(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		release := r.hold()
		r.post(note(1), note(2))
		r.probe.Detach()
		r.probe.Detach()
		for _, err := range []error{r.probe.Post(r.ctx, note(-1)), r.probe.Call(r.ctx, note(-1)), r.probe.Send(note(-1))} {
			require.ErrorIs(t, err, dispatch.ErrDetached)
		}
		release()
		r.drain()
		assert.Equal(t, []int{1, 2}, r.Notes)
		assert.Zero(t, r.Stats().Machines)
		_, err := r.probe.Promise()
		assert.ErrorIs(t, err, dispatch.ErrDetached)
	})
}

func TestDetachWaitsForJobsThatItsLastEventsStart(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		release := r.hold()
		r.post(fsm.Run(func(context.Context) error {
			promise, err := r.probe.Promise()
			if err == nil {
				promise.Keep(note(1))
			}
			return err
		}))
		r.probe.Detach()
		release()
		r.drain()
		assert.Equal(t, []int{1}, r.Notes)
		assert.Zero(t, r.Stats().Machines)
	})
}

func TestDetachedMachinesAndHandledPayloadsAreLetGo(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		lamp, payload := fsm.NewLampMachine(r), new([1024]byte)
		dispatch.Attach(r.Dispatcher, fsm.NewLampMachine(r)) // Its timers stay above the other's in the heap.
		weakLamp, weakPayload := weak.Make(lamp), weak.Make(payload)
		ref := dispatch.Attach(r.Dispatcher, lamp)
		r.post(func(held *[1024]byte) fsm.ProbeEvent {
			return fsm.Run(func(context.Context) error { held[0]++; return nil })
		}(payload))
		require.NoError(t, ref.Call(r.ctx, fsm.LampEventTouch()))
		ref.Detach()
		r.drain()
		runtime.GC()
		assert.Nil(t, weakLamp.Value())
		assert.Nil(t, weakPayload.Value())
		weakRef := weak.Make(ref)
		runtime.GC()
		assert.Nil(t, weakRef.Value())
	})
}
