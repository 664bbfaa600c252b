package engine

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
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// scheduledTask is the only task of vertex v, which feeds a vertex of one task that starts at once.
func scheduledTask(t *testing.T, options ...VertexOption) (*rig, *taskRun) {
	r := newRig(t)
	r.g.Connect(r.vertex("v", 1, options...), r.vertex("reader", 1, ManagedBy(vm.ImmediateStart{})), edge.ScatterGather)
	r.attach()
	require.NoError(t, r.dag.open())
	v := r.byName["v"]
	r.until(func() bool { return v.tasks[0] != nil && v.tasks[0].machine.State() == task.StateScheduled })
	return r, v.tasks[0]
}

func runningTask(t *testing.T, options ...VertexOption) (*rig, *taskRun) {
	r, tk := scheduledTask(t, options...)
	r.settle()
	return r, tk
}

func racingTwins(t *testing.T, options ...VertexOption) (*rig, *taskRun) {
	r, tk := runningTask(t, options...)
	tk.send(task.EventTAddSpecAttempt())
	r.settle()
	return r, tk
}

func TestCase30Budget(t *testing.T) {
	r, tk := runningTask(t)
	for n := range 3 {
		r.fail(fmt.Sprint("v/0/", n), errBoom)
		assert.Equal(t, task.StateRunning, tk.machine.State())
	}
	r.fail("v/0/3", errBoom)
	assert.Equal(t, task.StateFailed, tk.machine.State())
	assert.Equal(t, model.Failed, tk.vertex.ledger.ends[0])

	r, tk = runningTask(t)
	r.fail("v/0/0", Fatal(errBoom))
	assert.Equal(t, task.StateFailed, tk.machine.State())
	assert.Equal(t, 1, tk.failures)
}

func TestCase31SuccessAfterAKill(t *testing.T) {
	_, tk := runningTask(t)
	require.NoError(t, tk.Fire(t.Context(), task.EventTTerminate(model.Termination{Cause: model.VertexTerminated})))
	assert.Equal(t, task.StateKillWait, tk.machine.State())
	require.NoError(t, tk.Fire(t.Context(), task.EventTAttemptSucceeded(tk.attempts[0].id)))
	assert.Equal(t, task.StateKilled, tk.machine.State())
}

func TestCase32GrantMoves(t *testing.T) {
	r, tk := racingTwins(t)
	first, second := tk.attempts[0], tk.attempts[1]
	assert.True(t, tk.mayCommit(second))
	assert.False(t, tk.mayCommit(first))
	r.fail("v/0/1", errBoom)
	assert.Len(t, tk.attempts, 2)
	assert.False(t, tk.mayCommit(second))
	assert.True(t, tk.mayCommit(first))
	r.pass("v/0/0")
	assert.Equal(t, task.StateSucceeded, tk.machine.State())
}

func TestCase33AskingTooEarly(t *testing.T) {
	r, tk := scheduledTask(t)
	assert.False(t, tk.mayCommit(tk.attempts[0]))
	r.settle()
	assert.True(t, tk.mayCommit(tk.attempts[0]))
}

// The complaining consumer is named in the task's errors, since an attempt has no field for its reason.
func TestCase34LostOutput(t *testing.T) {
	r, tk := runningTask(t)
	r.pass("v/0/0")
	tk.winner.send(attempt.EventTaOutputFailed(&model.ReadError{Reporter: r.byName["reader"].tasks[0].attempts[0].id, Err: errBoom}))
	r.until(func() bool { return tk.machine.State() == task.StateScheduled })
	assert.Len(t, tk.attempts, 2)
	for range r.d.Stats().Queued {
		r.move()
	}
	assert.Equal(t, "V_TASK_RESCHEDULED", r.handled[len(r.handled)-1])
	assert.ErrorContains(t, tk.failure(), "its output was lost: attempt reader/0/0")
}

// Here the twin is also told to stop, which Tez leaves running.
func TestCase35TwinCannotRescueAFailedTask(t *testing.T) {
	r, tk := racingTwins(t, MaxFailures(1))
	r.open("v/0/0", errBoom)
	r.until(func() bool { return tk.machine.State() == task.StateFailed })
	require.NoError(t, tk.attempts[1].Fire(t.Context(), attempt.EventTaDone()))
	r.settle()
	assert.Equal(t, task.StateFailed, tk.machine.State())
	assert.Len(t, tk.attempts, 2)
	assert.Empty(t, r.failures)
}

// slowFirstAttempt takes a second, or for task 0's first attempt an hour.
func slowFirstAttempt(ctx context.Context, t *Task) error {
	seconds := 1
	if t.Index() == 0 && t.Attempt() == 0 {
		seconds = 3600
	}
	for i := range seconds {
		t.Progress(float64(i) / float64(seconds))
		if err := sleep(ctx, time.Second); err != nil {
			return err
		}
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func speculate(t *testing.T, tasks int, how Speculation) *Run {
	g := NewDAG("test")
	g.Vertex("v", tasks, slowFirstAttempt, Speculate(how))
	r, err := g.Start(t.Context(), WithSlots(10))
	require.NoError(t, err)
	require.NoError(t, r.Wait())
	return r
}

func TestCase36TwinWins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := speculate(t, 5, Speculation{})
		tk, status := r.vertices[0].tasks[0], r.Status()
		require.Len(t, tk.attempts, 2)
		assert.Same(t, tk.attempts[1], tk.winner)
		assert.Equal(t, model.EffectiveSpeculation, tk.attempts[0].cause)
		assert.Equal(t, model.Tally{Killed: 1, Twins: 1}, status.Attempts)
		assert.Equal(t, status.Attempts, status.Vertices[0].Attempts)
		assert.Equal(t, 5, status.Vertices[0].Succeeded)
	})
}

// Off is 0 here, not -1.
func TestCase37OneTaskVertex(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tk := speculate(t, 1, Speculation{Alone: 100 * time.Millisecond}).vertices[0].tasks[0]
		require.Len(t, tk.attempts, 2)
		assert.Same(t, tk.attempts[1], tk.winner)
		for _, never := range []time.Duration{0, math.MaxInt64} {
			assert.Zero(t, speculate(t, 1, Speculation{Alone: never}).Status().Attempts)
		}
	})
}
