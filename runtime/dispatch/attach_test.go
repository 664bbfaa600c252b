package dispatch_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

// another returns a second dispatcher, which is closed when the test ends.
func (r *rig) another(options ...dispatch.Option) *dispatch.Dispatcher {
	d := dispatch.New(options...)
	r.t.Cleanup(func() { require.NoError(r.t, d.Close(context.Background())) })
	return d
}

func assertRefusesAll(t *testing.T, ref *dispatch.Ref[fsm.LampEvent], want error) {
	t.Helper()
	flip := fsm.LampEventFlip()
	_, promiseErr := ref.Promise()
	for _, err := range []error{ref.Post(t.Context(), flip), ref.Call(t.Context(), flip), ref.Send(flip), promiseErr} {
		assert.ErrorIs(t, err, want)
	}
}

func TestSecondAttachIsRefusedAndLeavesTheFirstAlone(t *testing.T) {
	inLampRig(t, func(t *testing.T, r *lampRig) {
		heard := make(chan *dispatch.Failure, 1)
		other := r.another(dispatch.WithErrorHandler(func(f *dispatch.Failure) { heard <- f }))
		for _, d := range []*dispatch.Dispatcher{r.Dispatcher, other} {
			second := dispatch.Attach(d, r.machine)
			assertRefusesAll(t, second, dispatch.ErrAttached)
			second.Detach()
		}
		require.NoError(t, other.Close(r.ctx))
		assert.Equal(t, &dispatch.Failure{Machine: "Lamp#1", Event: "Attach", Err: dispatch.ErrAttached}, <-heard)

		assert.Equal(t, fsm.LampStateLow, r.after(time.Minute))
		assert.Equal(t, []*dispatch.Failure{{Machine: "Lamp#3", Event: "Attach", Err: dispatch.ErrAttached}}, r.failures)
		assert.Equal(t, 2, r.Stats().Machines)
		assertRefusesAll(t, dispatch.Attach(r.Dispatcher, r.machine), dispatch.ErrAttached)
	})
}

func TestAttachIsRefusedUntilDetachHasDrained(t *testing.T) {
	inLampRig(t, func(t *testing.T, r *lampRig) {
		job, err := r.lamp.Promise()
		require.NoError(t, err)
		r.lamp.Detach()
		assertRefusesAll(t, dispatch.Attach(r.Dispatcher, r.machine), dispatch.ErrAttached)

		job.Keep(fsm.LampEventTouch())
		r.drain()
		again := dispatch.Attach(r.Dispatcher, r.machine)
		r.lamp.Detach()
		require.NoError(t, again.Call(r.ctx, fsm.LampEventTouch()))
		assert.Equal(t, fsm.LampStateLow, r.after(time.Minute))
	})
}

func TestClosedDispatcherHoldsNoMachine(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		ignore := dispatch.WithErrorHandler(func(*dispatch.Failure) {})
		first := r.another(ignore, dispatch.WithMonitor(fussyMonitor{}))
		lamp := fsm.NewLampMachine(r)
		dispatch.Attach(first, lamp)
		require.NoError(t, first.Close(r.ctx))
		assertRefusesAll(t, dispatch.Attach(first, lamp), dispatch.ErrClosed)
		assert.NoError(t, dispatch.Attach(r.Dispatcher, lamp).Call(r.ctx, fsm.LampEventFlip()))
	})
}

func TestOneOfManyRacingAttachesWins(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		lamp := fsm.NewLampMachine(r)
		var wins atomic.Int32
		var all sync.WaitGroup
		for range 16 {
			d := r.another(dispatch.WithErrorHandler(func(*dispatch.Failure) {}))
			all.Go(func() {
				if err := dispatch.Attach(d, lamp).Call(r.ctx, fsm.LampEventFlip()); err == nil {
					wins.Add(1)
				}
			})
		}
		all.Wait()
		assert.EqualValues(t, 1, wins.Load())
	})
}
