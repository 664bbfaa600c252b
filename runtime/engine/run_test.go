package engine_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/dagrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/env"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/run"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

func nothing(context.Context, *engine.Task) error { return nil }

func untilStopped(ctx context.Context, _ *engine.Task) error {
	<-ctx.Done()
	return ctx.Err()
}

// inBubble fails the test if the engine leaves a goroutine behind.
func inBubble(t *testing.T, test func(t *testing.T, g *engine.DAG)) {
	synctest.Test(t, func(t *testing.T) { test(t, engine.NewDAG("test")) })
}

func start(t *testing.T, g *engine.DAG, options ...engine.Option) *engine.Run {
	t.Helper()
	r, err := g.Start(t.Context(), options...)
	require.NoError(t, err)
	return r
}

func succeed(t *testing.T, g *engine.DAG, options ...engine.Option) engine.Status {
	t.Helper()
	r := start(t, g, options...)
	require.NoError(t, r.Wait())
	return r.Status()
}

func TestErrorLeadsFromTheDAGToTheAttempt(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		g.Vertex("calm", 1, untilStopped)
		g.Vertex("v", 3, func(_ context.Context, t *engine.Task) error {
			if t.Index() == 2 {
				return fmt.Errorf("try %d: %w", t.Attempt(), errBoom)
			}
			return nil
		})
		err := g.Run(t.Context(), engine.WithSlots(2))
		assert.EqualError(t, err, `DAG "test" failed: vertex "v": task 2, after 4 attempts: attempt 3: try 3: boom`)
		assert.ErrorIs(t, err, errBoom)
		var taskErr *engine.TaskError
		require.ErrorAs(t, err, &taskErr)
		assert.Len(t, taskErr.Attempts, 4)
	})
}

func TestPanicFailsOnlyItsAttemptAndKillsSpendNoBudget(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		g.Vertex("v", 1, func(_ context.Context, t *engine.Task) error {
			switch n := t.Attempt(); {
			case n == 0:
				panic("oops")
			case n == 1:
				runtime.Goexit()
			case n < 10:
				return fmt.Errorf("wrapped: %w", engine.Interrupted(errBoom))
			}
			return nil
		}, engine.MaxFailures(3))
		assert.Equal(t, model.Tally{Failed: 2, Killed: 8}, succeed(t, g).Attempts)
	})
}

func TestLimitOfNAttemptsRunsN(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		g.Vertex("v", 1, func(context.Context, *engine.Task) error { return engine.Interrupted(errBoom) }, engine.MaxAttempts(3))
		assert.ErrorContains(t, g.Run(t.Context()), "after 3 attempts: attempt 2: boom")
	})
}

func TestContextKillsTheRunWhichWaitsForItsAttempts(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		g.Vertex("v", 100, func(ctx context.Context, t *engine.Task) error {
			t.Progress(0.5)
			<-ctx.Done()
			time.Sleep(time.Minute)
			return nil
		})
		ctx, cancel := context.WithCancelCause(t.Context())
		r, err := g.Start(ctx, engine.WithSlots(2))
		require.NoError(t, err)
		synctest.Wait()
		assert.InDelta(t, 0.01, r.Status().Progress, 1e-9)
		cancel(errBoom)
		synctest.Wait()
		assert.Equal(t, []string{"2 stopped attempts to return, such as that of task 0"}, r.Status().Vertices[0].WaitingFor)
		assert.False(t, enginetest.IsDone(r))
		assert.EqualError(t, r.Wait(), `DAG "test" was killed: boom`)
		assert.Equal(t, 100, r.Status().Vertices[0].Killed)
	})
}

func TestStatusSaysWhatAVertexWaitsFor(t *testing.T) {
	r := enginetest.NewRig(t)
	idle := engine.ManagedBy(vm.PluginFunc(func(*vm.Context) (vm.Manager, error) { return vm.Base{}, nil }))
	late := r.AddVertex("late", engine.Deferred, idle).Input("in", r.Splits("in", 1)).Output("o", r.Sink("o"))
	r.Sinks["o"].SlowSetup = true
	r.Graph.Connect(r.AddVertex("a", 1), late, edge.ScatterGather)
	r.Graph.Connect(r.AddVertex("b", 1), late, edge.Custom)
	r.AddVertex("busy", 2)
	r.Start()
	status := r.Status().Vertices
	assert.Equal(t, []string{"its task count", `the initializer of input "in"`, `the router of the edge from "b" to "late"`, `the set-up of output "o"`}, status[0].WaitingFor)
	assert.Equal(t, []string{`the task count of vertex "late"`}, status[1].WaitingFor)
	assert.Equal(t, []string{`initialize input "in" of vertex "late"`, `set up output "o" of vertex "late"`, enginetest.HoldingJob}, r.Status().WaitingFor)
	r.Kill(nil)
	r.Until(func() bool { return r.Status().Vertices[3].State == vertex.StateTerminating })
	assert.Equal(t, []string{"2 tasks to stop"}, r.Status().Vertices[3].WaitingFor)
}

func TestUpdatesAreReplayedInOrder(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		g.Vertex("v", engine.Deferred, nothing).Input("in", func(ctx context.Context) ([][]byte, error) {
			return make([][]byte, 2), enginetest.Sleep(ctx, time.Second)
		})
		r := start(t, g)
		live := slices.Collect(r.Updates(t.Context()))
		assert.Equal(t, []engine.Update{
			{Vertex: "v", Change: engine.StateChanged, State: vertex.StateInitializing, Tasks: engine.Deferred},
			{Vertex: "v", Change: engine.TasksChanged, State: vertex.StateInitializing, Tasks: 2},
			{Vertex: "v", Change: engine.Configured, State: vertex.StateInitializing, Tasks: 2},
			{Vertex: "v", Change: engine.StateChanged, State: vertex.StateInited, Tasks: 2},
			{Vertex: "v", Change: engine.StateChanged, State: vertex.StateRunning, Tasks: 2},
			{Vertex: "v", Change: engine.StateChanged, State: vertex.StateSucceeded, Tasks: 2},
		}, live)
		assert.Equal(t, live, slices.Collect(r.Updates(t.Context())))
	})
}

func TestSlotsAndConcurrencyAreLimits(t *testing.T) {
	for want, options := range map[int32][]engine.VertexOption{5: nil, 2: {engine.Concurrency(2)}} {
		inBubble(t, func(t *testing.T, g *engine.DAG) {
			var working atomic.Int32
			g.Vertex("v", 200, func(context.Context, *engine.Task) error {
				working.Add(1)
				defer working.Add(-1)
				time.Sleep(time.Second)
				return nil
			}, options...)
			began := time.Now()
			r := start(t, g, engine.WithSlots(5))
			synctest.Wait()
			assert.Equal(t, want, working.Load())
			require.NoError(t, r.Wait())
			assert.Equal(t, 200/time.Duration(want)*time.Second, time.Since(began))
		})
	}
}

func TestSilentAttemptTimesOutAndOneThatIgnoresThatIsGivenUp(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		stuck := make(chan struct{})
		defer close(stuck)
		g.Vertex("v", 1, func(ctx context.Context, t *engine.Task) error {
			switch t.Attempt() {
			case 0:
				return untilStopped(ctx, t)
			case 1:
				<-stuck
				return nil
			}
			for range 100 {
				t.Progress(0)
				time.Sleep(50 * time.Second)
			}
			return nil
		}, engine.HeartbeatTimeout(time.Minute))
		status := succeed(t, g, engine.WithSlots(1))
		assert.Equal(t, model.Tally{Failed: 2}, status.Attempts)
		assert.Equal(t, []string{"attempt v/0/1 did not return when it was stopped, and may still be running"}, status.Diagnostics)
	})
}

func TestOnlyOneTwinCommitsAndTheOtherTakesOverIfItFails(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		var commits []string
		g.Vertex("v", 1, func(ctx context.Context, t *engine.Task) error {
			time.Sleep(time.Duration(1-t.Attempt()) * time.Minute)
			if err := t.AwaitCommit(ctx); err != nil {
				return err
			}
			commits = append(commits, fmt.Sprint("begin ", t.Attempt()))
			time.Sleep(time.Hour)
			commits = append(commits, fmt.Sprint("end ", t.Attempt()))
			if t.Attempt() == 1 {
				return errBoom
			}
			return nil
		}, engine.Speculate(engine.Speculation{Alone: time.Second}))
		succeed(t, g, engine.WithSlots(2))
		assert.Equal(t, []string{"begin 1", "end 1", "begin 0", "end 0"}, commits)
	})
}

type scripted struct {
	vm.Base
	started func() error
}

func (s scripted) Started() error { return s.started() }

func onStart(f func(*vm.Context) error) engine.VertexOption {
	return engine.ManagedBy(vm.PluginFunc(func(c *vm.Context) (vm.Manager, error) { return scripted{started: func() error { return f(c) }}, nil }))
}

func TestManagerThatFailsPanicsOrDoesNothingFailsTheRun(t *testing.T) {
	for want, manage := range map[string]func(*vm.Context) error{
		`vertex "v": manager: boom`:        func(*vm.Context) error { return errBoom },
		`vertex "v": manager: panic: oops`: func(*vm.Context) error { panic("oops") },
		`nothing more can happen: vertex "v" waits for its manager to schedule 1 task`: func(c *vm.Context) error { return c.Schedule(0) },
	} {
		inBubble(t, func(t *testing.T, g *engine.DAG) {
			v := g.Vertex("v", 2, nothing, onStart(manage))
			g.Connect(v, g.Vertex("reader", 1, readAll("v", nil), engine.ManagedBy(vm.ImmediateStart{})), edge.Broadcast)
			assert.EqualError(t, g.Run(t.Context()), `DAG "test" failed: `+want)
		})
	}
}

func TestRejectOrPanicInTheEngineEndsInErrorWithNoAttemptLeft(t *testing.T) {
	for name, c := range map[string]struct {
		ev     task.Event
		isKind func(error) bool
	}{
		"reject": {task.EventTAttemptLaunched(model.AttemptID{}), func(err error) bool { return errors.Is(err, task.ErrRejected) }},
		"panic": {task.EventTAttemptSucceeded(model.AttemptID{Number: 9}), func(err error) bool {
			_, ok := errors.AsType[*dispatch.PanicError](err)
			return ok
		}},
	} {
		inBubble(t, func(t *testing.T, g *engine.DAG) {
			g.Vertex("v", 2, untilStopped, onStart(func(c *vm.Context) error { return c.Schedule(0) }))
			r := start(t, g)
			synctest.Wait()
			(*run.Run)(r).Inspect(func(d *dagrun.DAG, _ *env.Env) {
				d.Vertices()[0].Tasks().Task(map[string]int{"panic": 0, "reject": 1}[name]).Send(c.ev)
			})
			assert.True(t, c.isKind(r.Wait()), "%v", r.Wait())
			assert.Equal(t, dag.StateError, r.Status().State)
			assert.NoError(t, unfinishedMachine(r))
		})
	}
}

func TestRunsShareADispatcherAndLeaveNothingOnIt(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		d := dispatch.New()
		g.Connect(g.Vertex("a", 5, nothing), g.Vertex("b", 5, nothing), edge.OneToOne)
		first, second := start(t, g, engine.WithDispatcher(d)), start(t, g, engine.WithDispatcher(d))
		require.NoError(t, errors.Join(first.Wait(), second.Wait(), d.Drain(t.Context())))
		assert.Zero(t, d.Stats().Machines)
		require.NoError(t, d.Close(t.Context()))
		assert.ErrorIs(t, g.Run(t.Context(), engine.WithDispatcher(d)), dispatch.ErrClosed)
	})
}

func TestRetriesPause(t *testing.T) {
	for want, c := range map[time.Duration]struct {
		err     error
		retries int
	}{7 * time.Minute: {errBoom, 3}, 0: {engine.Interrupted(errBoom), 3}, 1023 * time.Millisecond: {engine.Interrupted(errBoom), 13}} {
		inBubble(t, func(t *testing.T, g *engine.DAG) {
			g.Vertex("v", 1, func(_ context.Context, t *engine.Task) error {
				if t.Attempt() < c.retries {
					return c.err
				}
				return nil
			}, engine.RetryPause(time.Minute))
			began := time.Now()
			succeed(t, g)
			assert.Equal(t, want, time.Since(began))
		})
	}
}

func TestTaskFailsIfTheAttemptThatMayCommitIsGivenUpAndThatOneLeavesNoFile(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		dir, commits := t.TempDir(), new(atomic.Int32)
		g.Vertex("v", 1, inOrder(func(ctx context.Context, t *engine.Task) error { return t.AwaitCommit(ctx) }, func(context.Context, *engine.Task) error {
			commits.Add(1)
			time.Sleep(time.Hour)
			return nil
		}, createFile), engine.HeartbeatTimeout(time.Minute)).Output("o", engine.Directory(filepath.Join(dir, "out")))
		assert.ErrorContains(t, g.Run(t.Context()), "it was allowed to commit and has not returned")
		time.Sleep(2 * time.Hour)
		assert.EqualValues(t, 1, commits.Load())
		assert.Empty(t, enginetest.Tree(t, dir))
	})
}

func TestKillMakesNoMachinesForTasksThatNeverRan(t *testing.T) {
	inBubble(t, func(t *testing.T, g *engine.DAG) {
		g.Vertex("v", 100_000, func(context.Context, *engine.Task) error { return engine.Fatal(errBoom) })
		r := start(t, g, engine.WithSlots(1))
		require.ErrorIs(t, r.Wait(), errBoom)
		v := r.Status().Vertices[0]
		assert.Equal(t, 100_000, v.Failed+v.Killed)
		assert.Less(t, len(slices.Collect(verticesOf(r)[0].Tasks().Made())), 100)
	})
}

func TestTimerThatFallsDueWhileTheRunIsBuiltDoesNotEndIt(t *testing.T) {
	for range 5 {
		g := engine.NewDAG("wide")
		for i := range 5000 {
			g.Vertex(fmt.Sprint("v", i), 0, nothing, engine.Speculate(engine.Speculation{Every: time.Nanosecond}))
		}
		require.NoError(t, g.Run(t.Context()))
	}
}

// The machines of a task that has been forgotten serve a later one, which must not hear of these calls.
func TestCallsOfAnAttemptThatHasReturnedReachNoOtherTask(t *testing.T) {
	var earlier []*engine.Task
	g := engine.NewDAG("d")
	g.Vertex("v", 200, func(ctx context.Context, own *engine.Task) error {
		if len(earlier) >= 100 {
			old := earlier[len(earlier)-100]
			old.Progress(1)
			assert.ErrorIs(t, old.AwaitCommit(ctx), engine.ErrStopped)
		}
		earlier = append(earlier, own)
		return nil
	})
	r := start(t, g, engine.WithSlots(1))
	require.NoError(t, r.Wait())
	assert.Len(t, earlier, 200)
	assert.Zero(t, r.Status().Attempts)
}
