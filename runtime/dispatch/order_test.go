package dispatch_test

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

func TestOneSendersEventsStayInOrderAcrossMachinesAndTypes(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		lampMachine := fsm.NewLampMachine(r)
		lampMachine.Observe(func(fsm.LampStep) { r.Notes = append(r.Notes, len(r.Notes)) })
		lamp, second := dispatch.Attach(r.Dispatcher, lampMachine), dispatch.Attach(r.Dispatcher, fsm.NewProbeMachine(r))
		var want []int
		for i := range 3000 {
			want = append(want, i)
			switch i % 7 {
			case 0, 1, 2:
				r.post(note(i))
			case 3:
				require.NoError(t, second.Send(note(i)))
			case 4, 5:
				require.NoError(t, lamp.Post(r.ctx, fsm.LampEventTouch()))
			default:
				require.NoError(t, r.Do(r.ctx, func(ctx context.Context) error { return r.Note(ctx, i) }))
			}
		}
		r.drain()
		assert.Equal(t, want, r.Notes)
	})
}

func TestManySendersLoseNothingAndEachCallGetsItsOwnResult(t *testing.T) {
	const senders, each = 8, 500
	for _, limit := range []int{1, 3, 1 << 14} {
		inRig(t, func(t *testing.T, r *rig) {
			var all sync.WaitGroup
			for sender := range senders {
				all.Go(func() {
					for i := range each {
						assert.NoError(t, r.probe.Post(r.ctx, note(sender*each+i)))
						if mine := fmt.Errorf("%d", sender); i%5 == 0 {
							assert.ErrorIs(t, r.probe.Call(r.ctx, fail(mine)), mine)
						}
					}
				})
			}
			all.Wait()
			r.drain()
			next := [senders]int{}
			for _, n := range r.Notes {
				require.Equal(t, next[n/each], n%each)
				next[n/each]++
			}
			assert.Len(t, r.Notes, senders*each)
			assert.Empty(t, r.failures)
		}, dispatch.WithQueueLimit(limit))
	}
}

func TestSendFromAHookGoesBehindWhatIsQueued(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		release := r.hold()
		r.post(fsm.Run(func(context.Context) error { return r.probe.Send(note(2)) }), note(1))
		release()
		r.drain()
		assert.Equal(t, []int{1, 2}, r.Notes)
	})
}

func TestManualDispatcherHandlesOneEventAStep(t *testing.T) {
	d, hooks := dispatch.New(dispatch.Manual()), &fsm.Recorder{}
	probe := dispatch.Attach(d, fsm.NewProbeMachine(hooks))
	require.NoError(t, probe.Send(note(1)))
	require.NoError(t, probe.Post(t.Context(), note(2)))
	for _, want := range [][]int{nil, {1}, {1, 2}} {
		require.True(t, d.Step())
		assert.Equal(t, want, hooks.Notes)
	}
	assert.False(t, d.Step())
	for _, err := range []error{probe.Call(t.Context(), note(3)), d.Drain(t.Context()), d.Close(t.Context())} {
		assert.ErrorIs(t, err, dispatch.ErrWouldDeadlock)
	}
}
