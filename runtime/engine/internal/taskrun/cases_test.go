package taskrun_test

import (
	"context"
	"fmt"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/taskrun"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// scheduledTask is the only task of vertex v, which feeds a vertex of one task that starts at once.
func scheduledTask(t *testing.T, options ...engine.VertexOption) (*enginetest.Rig, *taskrun.Task) {
	r := enginetest.NewRig(t)
	r.Graph.Connect(r.AddVertex("v", 1, options...), r.AddVertex("reader", 1, engine.ManagedBy(vm.ImmediateStart{})), edge.ScatterGather)
	r.Attach()
	require.NoError(t, r.DAG.Open())
	enginetest.UntilTask(task.StateScheduled)(r)
	return r, r.Task("v")
}

func runningTask(t *testing.T, options ...engine.VertexOption) (*enginetest.Rig, *taskrun.Task) {
	r, tk := scheduledTask(t, options...)
	r.Settle()
	return r, tk
}

func racingAttempts(t *testing.T, options ...engine.VertexOption) (*enginetest.Rig, *taskrun.Task) {
	r, tk := runningTask(t, options...)
	tk.Send(task.EventTAddSpecAttempt())
	r.Settle()
	return r, tk
}

func TestCase30Budget(t *testing.T) {
	r, tk := runningTask(t)
	for n := range 3 {
		r.Fail(fmt.Sprint("v/0/", n), enginetest.ErrBoom)
		assert.Equal(t, task.StateRunning, tk.State())
	}
	r.Fail("v/0/3", enginetest.ErrBoom)
	assert.Equal(t, task.StateFailed, tk.State())
	assert.Equal(t, model.Failed, r.Vertex("v").Tasks().Ends().Of(0))

	r, tk = runningTask(t)
	r.Fail("v/0/0", engine.Fatal(enginetest.ErrBoom))
	assert.Equal(t, task.StateFailed, tk.State())
	assert.Equal(t, 1, tk.Failures())
}

func TestCase31SuccessAfterAKill(t *testing.T) {
	_, tk := runningTask(t)
	require.NoError(t, tk.Fire(t.Context(), task.EventTTerminate(model.Termination{Cause: model.VertexTerminated})))
	assert.Equal(t, task.StateKillWait, tk.State())
	require.NoError(t, tk.Fire(t.Context(), task.EventTAttemptSucceeded(enginetest.Attempts(tk)[0].ID())))
	assert.Equal(t, task.StateKilled, tk.State())
}

func TestCase32GrantMoves(t *testing.T) {
	r, tk := racingAttempts(t)
	first, second := enginetest.Attempts(tk)[0], enginetest.Attempts(tk)[1]
	assert.True(t, tk.MayCommit(second.ID()))
	assert.False(t, tk.MayCommit(first.ID()))
	r.Fail("v/0/1", enginetest.ErrBoom)
	assert.Len(t, enginetest.Attempts(tk), 2)
	assert.False(t, tk.MayCommit(second.ID()))
	assert.True(t, tk.MayCommit(first.ID()))
	r.Pass("v/0/0")
	assert.Equal(t, task.StateSucceeded, tk.State())
}

func TestCase33AskingTooEarly(t *testing.T) {
	r, tk := scheduledTask(t)
	assert.False(t, tk.MayCommit(enginetest.Attempts(tk)[0].ID()))
	r.Settle()
	assert.True(t, tk.MayCommit(enginetest.Attempts(tk)[0].ID()))
}

// The complaining consumer is named in the task's errors, since an attempt has no field for its reason.
func TestCase34LostOutput(t *testing.T) {
	r, tk := runningTask(t)
	r.Pass("v/0/0")
	tk.Winner().Send(attempt.EventTaOutputFailed(&model.ReadError{Reporter: enginetest.Attempts(r.Task("reader"))[0].ID(), Err: enginetest.ErrBoom}))
	r.Until(func() bool { return tk.State() == task.StateScheduled })
	assert.Len(t, enginetest.Attempts(tk), 2)
	for range r.Dispatcher.Stats().Queued {
		r.Move()
	}
	assert.Equal(t, "V_TASK_RESCHEDULED", r.Handled[len(r.Handled)-1])
	assert.ErrorContains(t, tk.Failure(), "its output was lost: attempt reader/0/0")
}

// Here the speculative attempt is also told to stop, which Tez leaves running.
func TestCase35SpeculativeAttemptCannotRescueAFailedTask(t *testing.T) {
	r, tk := racingAttempts(t, engine.MaxFailures(1))
	r.Open("v/0/0", enginetest.ErrBoom)
	r.Until(func() bool { return tk.State() == task.StateFailed })
	require.NoError(t, enginetest.Attempts(tk)[1].Fire(t.Context(), attempt.EventTaDone()))
	r.Settle()
	assert.Equal(t, task.StateFailed, tk.State())
	assert.Len(t, enginetest.Attempts(tk), 2)
	assert.Empty(t, r.Failures)
}

// slowFirstAttempt takes a second, or for task 0's first attempt an hour.
func slowFirstAttempt(ctx context.Context, t *engine.Task) error {
	seconds := 1
	if t.Index() == 0 && t.Attempt() == 0 {
		seconds = 3600
	}
	for i := range seconds {
		t.Progress(float64(i) / float64(seconds))
		if err := enginetest.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
	return nil
}

func speculate(t *testing.T, tasks int, how engine.Speculation) *engine.Run {
	g := engine.NewDAG("test")
	g.Vertex("v", tasks, slowFirstAttempt, engine.Speculate(how))
	r, err := g.Start(t.Context(), engine.WithSlots(10))
	require.NoError(t, err)
	require.NoError(t, r.Wait())
	return r
}

func firstTask(r *engine.Run) *taskrun.Task {
	d, _ := enginetest.Inside(r)
	return d.Vertices()[0].Tasks().Task(0)
}

func TestCase36SpeculativeAttemptWins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := speculate(t, 5, engine.Speculation{})
		tk, status := firstTask(r), r.Status()
		require.Len(t, enginetest.Attempts(tk), 2)
		assert.Same(t, enginetest.Attempts(tk)[1], tk.Winner())
		assert.Equal(t, model.EffectiveSpeculation, enginetest.Attempts(tk)[0].Cause())
		assert.Equal(t, model.Tally{Killed: 1, Twins: 1}, status.Attempts)
		assert.Equal(t, status.Attempts, status.Vertices[0].Attempts)
		assert.Equal(t, 5, status.Vertices[0].Succeeded)
	})
}

// Off is 0 here, not -1.
func TestCase37OneTaskVertex(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tk := firstTask(speculate(t, 1, engine.Speculation{Alone: 100 * time.Millisecond}))
		require.Len(t, enginetest.Attempts(tk), 2)
		assert.Same(t, enginetest.Attempts(tk)[1], tk.Winner())
		for _, never := range []time.Duration{0, math.MaxInt64} {
			assert.Zero(t, speculate(t, 1, engine.Speculation{Alone: never}).Status().Attempts)
		}
	})
}
