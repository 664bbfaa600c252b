package engine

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
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

func nothing(context.Context, *Task) error { return nil }

func untilStopped(ctx context.Context, _ *Task) error {
	<-ctx.Done()
	return ctx.Err()
}

// inBubble fails the test if the engine leaves a goroutine behind.
func inBubble(t *testing.T, test func(t *testing.T, g *DAG)) {
	synctest.Test(t, func(t *testing.T) { test(t, NewDAG("test")) })
}

func start(t *testing.T, g *DAG, options ...Option) *Run {
	t.Helper()
	r, err := g.Start(t.Context(), options...)
	require.NoError(t, err)
	return r
}

func succeed(t *testing.T, g *DAG, options ...Option) Status {
	t.Helper()
	r := start(t, g, options...)
	require.NoError(t, r.Wait())
	return r.Status()
}

func TestErrorLeadsFromTheDAGToTheAttempt(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		g.Vertex("calm", 1, untilStopped)
		g.Vertex("v", 3, func(_ context.Context, t *Task) error {
			if t.Index() == 2 {
				return fmt.Errorf("try %d: %w", t.Attempt(), errBoom)
			}
			return nil
		})
		err := g.Run(t.Context(), WithSlots(2))
		assert.EqualError(t, err, `DAG "test" failed: vertex "v": task 2, after 4 attempts: attempt 3: try 3: boom`)
		assert.ErrorIs(t, err, errBoom)
		var taskErr *TaskError
		require.ErrorAs(t, err, &taskErr)
		assert.Len(t, taskErr.Attempts, 4)
	})
}

func TestPanicFailsOnlyItsAttemptAndKillsSpendNoBudget(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		g.Vertex("v", 1, func(_ context.Context, t *Task) error {
			switch n := t.Attempt(); {
			case n == 0:
				panic("oops")
			case n == 1:
				runtime.Goexit()
			case n < 10:
				return fmt.Errorf("wrapped: %w", Interrupted(errBoom))
			}
			return nil
		}, MaxFailures(3))
		assert.Equal(t, model.Tally{Failed: 2, Killed: 8}, succeed(t, g).Attempts)
	})
}

func TestLimitOfNAttemptsRunsN(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		g.Vertex("v", 1, func(context.Context, *Task) error { return Interrupted(errBoom) }, MaxAttempts(3))
		assert.ErrorContains(t, g.Run(t.Context()), "after 3 attempts: attempt 2: boom")
	})
}

func TestContextKillsTheRunWhichWaitsForItsAttempts(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		g.Vertex("v", 100, func(ctx context.Context, t *Task) error {
			t.Progress(0.5)
			<-ctx.Done()
			time.Sleep(time.Minute)
			return nil
		})
		ctx, cancel := context.WithCancelCause(t.Context())
		r, err := g.Start(ctx, WithSlots(2))
		require.NoError(t, err)
		synctest.Wait()
		assert.InDelta(t, 0.01, r.Status().Progress, 1e-9)
		cancel(errBoom)
		synctest.Wait()
		assert.Equal(t, []string{"2 stopped attempts to return, such as that of task 0"}, r.Status().Vertices[0].WaitingFor)
		assert.False(t, r.isDone())
		assert.EqualError(t, r.Wait(), `DAG "test" was killed: boom`)
		assert.Equal(t, 100, r.Status().Vertices[0].Killed)
	})
}

func TestStatusSaysWhatAVertexWaitsFor(t *testing.T) {
	r := newRig(t)
	idle := ManagedBy(vm.PluginFunc(func(*vm.Context) (vm.Manager, error) { return vm.Base{}, nil }))
	late := r.vertex("late", Deferred, idle).Input("in", r.splits("in", 1)).Output("o", r.sink("o"))
	r.sinks["o"].slowSetup = true
	r.g.Connect(r.vertex("a", 1), late, edge.ScatterGather)
	r.g.Connect(r.vertex("b", 1), late, edge.Custom)
	r.vertex("busy", 2)
	r.start()
	status := r.Status().Vertices
	assert.Equal(t, []string{"its task count", `the initializer of input "in"`, `the router of the edge from "b" to "late"`, `the set-up of output "o"`}, status[0].WaitingFor)
	assert.Equal(t, []string{`the task count of vertex "late"`}, status[1].WaitingFor)
	assert.Equal(t, []string{`initialize input "in" of vertex "late"`, `set up output "o" of vertex "late"`}, r.Status().WaitingFor)
	r.Kill(nil)
	r.until(func() bool { return r.Status().Vertices[3].State == vertex.StateTerminating })
	assert.Equal(t, []string{"2 tasks to stop"}, r.Status().Vertices[3].WaitingFor)
}

func TestUpdatesAreReplayedInOrder(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		g.Vertex("v", Deferred, nothing).Input("in", func(ctx context.Context) ([][]byte, error) { return make([][]byte, 2), sleep(ctx, time.Second) })
		r := start(t, g)
		live := slices.Collect(r.Updates(t.Context()))
		assert.Equal(t, []Update{
			{"v", StateChanged, vertex.StateInitializing, Deferred},
			{"v", TasksChanged, vertex.StateInitializing, 2},
			{"v", Configured, vertex.StateInitializing, 2},
			{"v", StateChanged, vertex.StateInited, 2},
			{"v", StateChanged, vertex.StateRunning, 2},
			{"v", StateChanged, vertex.StateSucceeded, 2},
		}, live)
		assert.Equal(t, live, slices.Collect(r.Updates(t.Context())))
	})
}

func TestSlotsAndConcurrencyAreLimits(t *testing.T) {
	for want, options := range map[int32][]VertexOption{5: nil, 2: {Concurrency(2)}} {
		inBubble(t, func(t *testing.T, g *DAG) {
			var working atomic.Int32
			g.Vertex("v", 200, func(context.Context, *Task) error {
				working.Add(1)
				defer working.Add(-1)
				time.Sleep(time.Second)
				return nil
			}, options...)
			began := time.Now()
			r := start(t, g, WithSlots(5))
			synctest.Wait()
			assert.Equal(t, want, working.Load())
			require.NoError(t, r.Wait())
			assert.Equal(t, 200/time.Duration(want)*time.Second, time.Since(began))
		})
	}
}

func TestSilentAttemptTimesOutAndOneThatIgnoresThatIsGivenUp(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		stuck := make(chan struct{})
		defer close(stuck)
		g.Vertex("v", 1, func(ctx context.Context, t *Task) error {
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
		}, HeartbeatTimeout(time.Minute))
		status := succeed(t, g, WithSlots(1))
		assert.Equal(t, model.Tally{Failed: 2}, status.Attempts)
		assert.Equal(t, []string{"attempt v/0/1 did not return when it was stopped, and may still be running"}, status.Diagnostics)
	})
}

func TestOnlyOneTwinCommitsAndTheOtherTakesOverIfItFails(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		var commits []string
		g.Vertex("v", 1, func(ctx context.Context, t *Task) error {
			time.Sleep(time.Duration(1-t.Attempt()) * time.Minute)
			if err := t.AwaitCommit(ctx); err != nil {
				return err
			}
			commits = append(commits, fmt.Sprint("begin ", t.Attempt()))
			time.Sleep(time.Hour)
			if commits = append(commits, fmt.Sprint("end ", t.Attempt())); t.Attempt() == 1 {
				return errBoom
			}
			return nil
		}, Speculate(Speculation{Alone: time.Second}))
		succeed(t, g, WithSlots(2))
		assert.Equal(t, []string{"begin 1", "end 1", "begin 0", "end 0"}, commits)
	})
}

type scripted struct {
	vm.Base
	started func() error
}

func (s scripted) Started() error { return s.started() }

func onStart(f func(*vm.Context) error) VertexOption {
	return ManagedBy(vm.PluginFunc(func(c *vm.Context) (vm.Manager, error) { return scripted{started: func() error { return f(c) }}, nil }))
}

func TestManagerThatFailsPanicsOrDoesNothingFailsTheRun(t *testing.T) {
	for want, manage := range map[string]func(*vm.Context) error{
		`vertex "v": manager: boom`:        func(*vm.Context) error { return errBoom },
		`vertex "v": manager: panic: oops`: func(*vm.Context) error { panic("oops") },
		`nothing more can happen: vertex "v" waits for its manager to schedule 1 task`: func(c *vm.Context) error { return c.Schedule(0) },
	} {
		inBubble(t, func(t *testing.T, g *DAG) {
			v := g.Vertex("v", 2, nothing, onStart(manage))
			g.Connect(v, g.Vertex("reader", 1, readAll("v", nil), ManagedBy(vm.ImmediateStart{})), edge.Broadcast)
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
		inBubble(t, func(t *testing.T, g *DAG) {
			g.Vertex("v", 2, untilStopped, onStart(func(c *vm.Context) error { return c.Schedule(0) }))
			r := start(t, g)
			synctest.Wait()
			r.mu.Lock()
			r.vertices[0].task(map[string]int{"panic": 0, "reject": 1}[name]).send(c.ev)
			r.mu.Unlock()
			assert.True(t, c.isKind(r.Wait()), "%v", r.Wait())
			assert.Equal(t, dag.StateError, r.Status().State)
			assert.NoError(t, unfinishedMachine(r))
		})
	}
}

func TestRunsShareADispatcherAndLeaveNothingOnIt(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		d := dispatch.New()
		g.Connect(g.Vertex("a", 5, nothing), g.Vertex("b", 5, nothing), edge.OneToOne)
		first, second := start(t, g, WithDispatcher(d)), start(t, g, WithDispatcher(d))
		require.NoError(t, errors.Join(first.Wait(), second.Wait(), d.Drain(t.Context())))
		assert.Zero(t, d.Stats().Machines)
		require.NoError(t, d.Close(t.Context()))
		assert.ErrorIs(t, g.Run(t.Context(), WithDispatcher(d)), dispatch.ErrClosed)
	})
}

func TestRetriesPause(t *testing.T) {
	for want, c := range map[time.Duration]struct {
		err     error
		retries int
	}{7 * time.Minute: {errBoom, 3}, 0: {Interrupted(errBoom), 3}, 1023 * time.Millisecond: {Interrupted(errBoom), 13}} {
		inBubble(t, func(t *testing.T, g *DAG) {
			g.Vertex("v", 1, func(_ context.Context, t *Task) error {
				if t.Attempt() < c.retries {
					return c.err
				}
				return nil
			}, RetryPause(time.Minute))
			began := time.Now()
			succeed(t, g)
			assert.Equal(t, want, time.Since(began))
		})
	}
}

func TestTaskFailsIfTheAttemptThatMayCommitIsGivenUpAndThatOneLeavesNoFile(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		dir, commits := t.TempDir(), new(atomic.Int32)
		g.Vertex("v", 1, inOrder(func(ctx context.Context, t *Task) error { return t.AwaitCommit(ctx) }, func(context.Context, *Task) error {
			commits.Add(1)
			time.Sleep(time.Hour)
			return nil
		}, createFile), HeartbeatTimeout(time.Minute)).Output("o", Directory(filepath.Join(dir, "out")))
		assert.ErrorContains(t, g.Run(t.Context()), "it was allowed to commit and has not returned")
		time.Sleep(2 * time.Hour)
		assert.EqualValues(t, 1, commits.Load())
		assert.Empty(t, tree(t, dir))
	})
}

func TestKillMakesNoMachinesForTasksThatNeverRan(t *testing.T) {
	inBubble(t, func(t *testing.T, g *DAG) {
		g.Vertex("v", 100_000, func(context.Context, *Task) error { return Fatal(errBoom) })
		r := start(t, g, WithSlots(1))
		require.ErrorIs(t, r.Wait(), errBoom)
		v := r.Status().Vertices[0]
		assert.Equal(t, 100_000, v.Failed+v.Killed)
		assert.Less(t, len(slices.Collect(r.vertices[0].madeTasks())), 100)
	})
}
