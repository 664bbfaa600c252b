package commit_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
)

var errBoom = errors.New("boom")

type rig struct {
	fsm.Recorder
	t        *testing.T
	d        *dispatch.Dispatcher
	pool     *commit.Pool
	ref      *dispatch.Ref[fsm.ProbeEvent]
	failures []*dispatch.Failure
}

// inRig runs a test in a synctest bubble, which fails it if a goroutine is left over.
func inRig(t *testing.T, workers int, test func(*testing.T, *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, pool: commit.NewPool(workers)}
		r.d = dispatch.New(dispatch.WithQueueLimit(1), dispatch.WithErrorHandler(func(f *dispatch.Failure) { r.failures = append(r.failures, f) }))
		r.ref = dispatch.Attach(r.d, fsm.NewProbeMachine(&r.Recorder))
		defer func() { require.NoError(t, r.d.Close(t.Context())) }()
		test(t, r)
	})
}

func (r *rig) submit(ctx context.Context, work func(context.Context) (int, error)) *commit.Job {
	job, err := commit.Submit(ctx, r.pool, r.ref, work, fsm.ProbeEventResult)
	require.NoError(r.t, err)
	return job
}

func (r *rig) drain() { require.NoError(r.t, r.d.Drain(r.t.Context())) }

func returns(n int, err error) func(context.Context) (int, error) {
	return func(context.Context) (int, error) { return n, err }
}

func TestEachJobGivesOneResultHoweverItEnds(t *testing.T) {
	inRig(t, 1, func(t *testing.T, r *rig) {
		r.submit(t.Context(), returns(1, nil))
		r.submit(t.Context(), returns(2, errBoom))
		r.submit(t.Context(), func(context.Context) (int, error) { panic("bang") })
		r.submit(t.Context(), func(context.Context) (int, error) { runtime.Goexit(); return 4, nil })
		r.submit(t.Context(), returns(5, nil))
		r.drain()
		assert.Equal(t, []int{1, 2, 0, 0, 5}, r.Notes)
		assert.Equal(t, []error{nil, errBoom}, r.Errors[:2])
		var panicked *dispatch.PanicError
		require.ErrorAs(t, r.Errors[2], &panicked)
		assert.Contains(t, string(panicked.Stack), "job_test.go")
		assert.ErrorContains(t, r.Errors[3], "Goexit")
	})
}

func TestCancelledJobsStillReport(t *testing.T) {
	inRig(t, 1, func(t *testing.T, r *rig) {
		gate := make(chan struct{})
		running := r.submit(t.Context(), func(ctx context.Context) (int, error) { <-ctx.Done(); <-gate; return 1, nil })
		ctx, cancel := context.WithCancel(t.Context())
		r.submit(ctx, returns(-1, nil))
		queued := r.submit(t.Context(), returns(-2, nil))
		synctest.Wait()

		cancel()
		queued.Cancel()
		running.Cancel()
		synctest.Wait()
		assert.Equal(t, []error{context.Canceled, context.Canceled}, r.Errors, "queued jobs do not wait for the worker")
		close(gate)
		r.drain()
		running.Cancel()
		assert.Equal(t, []int{0, 0, 1}, r.Notes)
		assert.NoError(t, r.Errors[2], "work that succeeds all the same says so")
	})
}

func TestPoolIsBoundedAndAHookSubmitsWithoutWaiting(t *testing.T) {
	inRig(t, 3, func(t *testing.T, r *rig) {
		var running atomic.Int64
		gate := make(chan struct{})
		require.NoError(t, r.ref.Call(t.Context(), fsm.Run(func(ctx context.Context) error {
			for range 1000 {
				r.submit(ctx, func(context.Context) (int, error) { running.Add(1); <-gate; return 0, nil })
			}
			return nil
		})))
		closed := make(chan error, 1)
		go func() { closed <- r.d.Close(t.Context()) }()
		synctest.Wait()
		assert.EqualValues(t, 3, running.Load())
		assert.Equal(t, 1000, r.d.Stats().Jobs)
		assert.Empty(t, closed)

		close(gate)
		require.NoError(t, <-closed)
		assert.Len(t, r.Notes, 1000)
		_, err := commit.Submit(t.Context(), r.pool, r.ref, returns(0, nil), fsm.ProbeEventResult)
		assert.ErrorIs(t, err, dispatch.ErrClosed)
	})
}

func TestCancellingInARaceWithWorkersGivesOneResultEach(t *testing.T) {
	inRig(t, 2, func(t *testing.T, r *rig) {
		for range 3000 {
			go r.submit(t.Context(), returns(1, nil)).Cancel()
		}
		r.drain()
		assert.Len(t, r.Notes, 3000)
		assert.Empty(t, r.failures)
	})
}

func TestJobFromAHookMayCallButNotDrain(t *testing.T) {
	inRig(t, 1, func(t *testing.T, r *rig) {
		require.NoError(t, r.ref.Call(t.Context(), fsm.Run(func(ctx context.Context) error {
			r.submit(ctx, func(ctx context.Context) (int, error) {
				assert.NoError(t, r.ref.Call(ctx, fsm.ProbeEventNote(1)))
				return 2, r.d.Drain(ctx)
			})
			return nil
		})))
		r.drain()
		assert.Equal(t, []int{1, 2}, r.Notes)
		assert.ErrorIs(t, r.Errors[0], dispatch.ErrWouldDeadlock)
	})
}

func TestPanicInMakingTheResultIsReported(t *testing.T) {
	inRig(t, 1, func(t *testing.T, r *rig) {
		_, err := commit.Submit(t.Context(), r.pool, r.ref, returns(1, nil), func(int, error) fsm.ProbeEvent { panic(errBoom) })
		require.NoError(t, err)
		r.drain()
		require.Len(t, r.failures, 1)
		assert.ErrorIs(t, r.failures[0], errBoom)
	})
}

// Loggers and mocks print contexts. Printing the fields would race with Cancel, which changes them.
func TestJobContextCanBePrintedWhileItIsCancelled(t *testing.T) {
	inRig(t, 1, func(t *testing.T, r *rig) {
		var printed string
		job := r.submit(t.Context(), func(ctx context.Context) (int, error) {
			printed = fmt.Sprint(ctx)
			time.Sleep(time.Second)
			return 0, nil
		})
		time.Sleep(time.Millisecond)
		job.Cancel()
		r.drain()
		assert.Equal(t, printed, fmt.Sprint(job.Context()))
	})
}

func TestNilContextPanicsInSubmitAndNotOnAWorker(t *testing.T) {
	inRig(t, 1, func(t *testing.T, r *rig) {
		var unset context.Context
		assert.PanicsWithValue(t, "commit: nil context", func() { r.submit(unset, returns(1, nil)) })
		assert.Zero(t, r.d.Stats().Jobs)
	})
}
