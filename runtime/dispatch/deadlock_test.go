package dispatch_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

var quiet = dispatch.WithLogger(slog.New(slog.DiscardHandler))

// waits are the ways to wait for a rig's dispatcher, whose queue limit is 2. Each event that they send notes -1.
var waits = map[string]func(context.Context, *rig) error{
	"Call": func(ctx context.Context, r *rig) error { return r.probe.Call(ctx, note(-1)) },
	"Do": func(ctx context.Context, r *rig) error {
		return r.Do(ctx, func(ctx context.Context) error { return r.Note(ctx, -1) })
	},
	"Post on a full queue": func(ctx context.Context, r *rig) error {
		return errors.Join(r.probe.Send(note(0)), r.probe.Send(note(0)), r.probe.Post(ctx, note(-1)))
	},
	"Call on a full queue": func(ctx context.Context, r *rig) error {
		return errors.Join(r.probe.Send(note(0)), r.probe.Send(note(0)), r.probe.Call(ctx, note(-1)))
	},
	"Drain": func(ctx context.Context, r *rig) error { return r.Drain(ctx) },
	"Close": func(ctx context.Context, r *rig) error { return r.Close(ctx) },
}

// forEachWait runs a test for each way to wait, with a context that can end and one that cannot, under several limits for slow steps.
func forEachWait(t *testing.T, test func(t *testing.T, r *rig, wait func() error)) {
	for name, wait := range waits {
		t.Run(name, func(t *testing.T) {
			for _, limit := range []time.Duration{0, 10 * time.Millisecond, time.Second, time.Hour} {
				options := []dispatch.Option{quiet, dispatch.WithQueueLimit(2), dispatch.WithSlowStep(limit)}
				inRig(t, func(t *testing.T, r *rig) {
					test(t, r, func() error { return wait(context.Background(), r) })
				}, options...)
				inRig(t, func(t *testing.T, r *rig) {
					test(t, r, func() error { return wait(r.ctx, r) })
				}, options...)
			}
		})
	}
}

// deepIn calls f from a tall stack.
func deepIn(frames int, f func() error) error {
	if frames == 0 {
		return f()
	}
	return deepIn(frames-1, f)
}

func TestHookThatWaitsForItsOwnDispatcherIsRefused(t *testing.T) {
	forEachWait(t, func(t *testing.T, r *rig, wait func() error) {
		start := time.Now()
		err := r.probe.Call(r.ctx, fsm.Run(func(context.Context) error {
			assert.ErrorIs(t, deepIn(500, wait), dispatch.ErrWouldDeadlock)
			return r.probe.Send(note(1))
		}))
		require.NoError(t, err)
		assert.Less(t, time.Since(start), 2*time.Second)
		r.drain()
		assert.NotContains(t, r.Notes, -1)
		assert.Contains(t, r.Notes, 1)
		assert.Empty(t, r.failures)
		assert.Equal(t, dispatch.Stats{Events: uint64(1 + len(r.Notes))}, countsOf(r.Stats()))
	})
}

func countsOf(s dispatch.Stats) dispatch.Stats {
	return dispatch.Stats{Queued: s.Queued, Blocked: s.Blocked, Events: s.Events}
}

func TestOrdinaryCallerWaitsBehindASlowStep(t *testing.T) {
	forEachWait(t, func(t *testing.T, r *rig, wait func() error) {
		release := r.hold()
		result := begin(wait)
		<-time.After(10 * time.Second)
		assert.Empty(t, result)
		release()
		assert.NoError(t, <-result)
	})
}

func TestHookThatStartsToWaitLateIsRefusedEachTime(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		r.post(fsm.Run(func(context.Context) error {
			<-time.After(time.Minute)
			for range 3 {
				assert.ErrorIs(t, r.probe.Call(context.Background(), note(-1)), dispatch.ErrWouldDeadlock)
			}
			return nil
		}))
		require.NoError(t, r.probe.Call(r.ctx, note(1)))
		r.drain()
		assert.Equal(t, []int{1}, r.Notes)
	}, quiet)
}

func TestCycleOfTwoDispatchersIsBroken(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		other := dispatch.Attach(r.another(quiet), fsm.NewProbeMachine(&fsm.Recorder{}))
		back := fsm.Run(func(context.Context) error { return r.probe.Call(context.Background(), note(-1)) })
		err := r.probe.Call(r.ctx, fsm.Run(func(context.Context) error { return other.Call(context.Background(), back) }))
		require.ErrorIs(t, err, dispatch.ErrWouldDeadlock)
		r.drain()
		assert.Empty(t, r.Notes)
	}, quiet)
}

func TestHookWhoseEventHasStartedOnAnotherDispatcherGetsItsResult(t *testing.T) {
	inRig(t, func(t *testing.T, r *rig) {
		other := dispatch.Attach(r.another(quiet), fsm.NewProbeMachine(&fsm.Recorder{}))
		assert.NoError(t, r.probe.Call(r.ctx, fsm.Run(func(context.Context) error {
			return other.Call(context.Background(), takes(time.Minute))
		})))
	}, quiet)
}

func TestHookWaitsBehindASlowStepOfAnotherDispatcher(t *testing.T) {
	forEachWait(t, func(t *testing.T, r *rig, wait func() error) {
		release := r.hold()
		other := r.another(quiet)
		result := begin(func() error { return other.Do(r.ctx, func(context.Context) error { return wait() }) })
		<-time.After(10 * time.Second)
		assert.Empty(t, result)
		release()
		assert.NoError(t, <-result)
	})
}

// Each hook calls the next dispatcher, whose own hook has already started, so any of them may be the one to give up.
func TestCallInACycleIsEitherWithdrawnOrHandled(t *testing.T) {
	for range 50 {
		inRig(t, func(t *testing.T, r *rig) {
			ring := []*dispatch.Dispatcher{r.another(quiet), r.another(quiet), r.another(quiet)}
			var handled, succeeded atomic.Int32
			var all sync.WaitGroup
			for i, d := range ring {
				all.Go(func() {
					err := d.Do(r.ctx, func(context.Context) error {
						<-time.After(time.Millisecond)
						return ring[(i+1)%len(ring)].Do(context.Background(), func(context.Context) error {
							handled.Add(1)
							return nil
						})
					})
					if err == nil {
						succeeded.Add(1)
					} else {
						assert.ErrorIs(t, err, dispatch.ErrWouldDeadlock)
					}
				})
			}
			all.Wait()
			for _, d := range ring {
				require.NoError(t, d.Drain(r.ctx))
			}
			assert.Equal(t, succeeded.Load(), handled.Load())
			assert.Less(t, int(handled.Load()), len(ring))
		}, quiet)
	}
}
