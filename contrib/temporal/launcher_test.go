package temporal

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/fsmgen/fsmgen/contrib/temporal/internal/devserver"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

var wideTasks = flag.Int("tasks", 200, "the size of the wide vertex")

// cluster is a DAG with a queue of its own.
type cluster struct {
	testing.TB
	client client.Client
	g      *engine.DAG
}

func (c cluster) addWorker() worker.Worker {
	w := NewWorker(c.client, c.Name(), c.g)
	require.NoError(c, w.Start())
	c.Cleanup(w.Stop)
	return w
}

func (c cluster) launcher() engine.Option {
	launcher, err := NewLauncher(c.Context(), c.client, c.Name(), 5*time.Second)
	require.NoError(c, err)
	c.Cleanup(launcher.Close)
	return engine.WithLauncher(launcher)
}

func (c cluster) start(options ...engine.Option) *engine.Run {
	run, err := c.g.Start(c.Context(), append([]engine.Option{c.launcher(), engine.WithSlots(8), engine.WithTempDir(c.TempDir())}, options...)...)
	require.NoError(c, err)
	return run
}

func TestOnAServer(t *testing.T) {
	server := devserver.Start(t)
	for name, test := range map[string]func(cluster){
		"faults keep their marks, and only the engine retries": faultsCross,
		"progress and silence":                                 progressCrosses,
		"one attempt alone may commit":                         grantCrosses,
		"a consumer waits for large messages":                  largeMessagesCross,
		"a worker that is stopped costs no failure":            stoppedWorker,
		"an attempt of an earlier engine is stopped":           earlierEngine,
		"an attempt that is given up stops before the next":    cutOff,
		"misfits are named":                                    misfits,
		"a queue with no worker":                               noWorker,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(cluster{t, server.Client(), engine.NewDAG("test")})
		})
	}
	t.Run("a wide vertex", func(t *testing.T) { wideVertex(cluster{t, server.Client(), engine.NewDAG("test")}) })
}

func faultsCross(c cluster) {
	var calls atomic.Int32
	c.g.Vertex("v", 1, func(_ context.Context, t *engine.Task) error {
		calls.Add(1)
		if t.Attempt() == 2 {
			panic("third")
		}
		return []error{errors.New("first"), engine.Interrupted(errors.New("second")), nil, engine.Fatal(errors.New("fourth"))}[t.Attempt()]
	})
	c.addWorker()
	run := c.start()
	assert.EqualError(c, run.Wait(), `DAG "test" failed: vertex "v": task 0, after 4 attempts: attempt 3: fourth`)
	assert.Equal(c, model.Tally{Failed: 3, Killed: 1}, run.Status().Attempts)
	assert.EqualValues(c, 4, calls.Load())
}

func progressCrosses(c cluster) {
	var quiet, returned atomic.Bool
	c.g.Vertex("v", 1, func(ctx context.Context, t *engine.Task) error {
		for ; !quiet.Load(); time.Sleep(10 * time.Millisecond) {
			t.Progress(0.5)
		}
		<-ctx.Done()
		returned.Store(true)
		return ctx.Err()
	}, engine.HeartbeatTimeout(4*time.Second), engine.MaxFailures(1))
	c.addWorker()
	run := c.start()
	time.Sleep(7 * time.Second)
	status := run.Status()
	quiet.Store(true)
	assert.InDelta(c, 0.5, status.Vertices[0].Progress, 0.01)
	assert.Zero(c, status.Attempts)
	assert.ErrorContains(c, run.Wait(), "no sign of life")
	assert.True(c, returned.Load(), "the run has ended before its attempt")
}

func grantCrosses(c cluster) {
	var asked, granted atomic.Int32
	c.g.Vertex("v", 1, func(ctx context.Context, t *engine.Task) error {
		for asked.Add(1); asked.Load() < 2 && ctx.Err() == nil; {
			time.Sleep(10 * time.Millisecond)
		}
		if err := t.AwaitCommit(ctx); err != nil {
			return err
		}
		granted.Add(1)
		time.Sleep(heartbeatInterval)
		return nil
	}, engine.Speculate(engine.Speculation{Every: 100 * time.Millisecond, Alone: 100 * time.Millisecond}))
	c.addWorker()
	require.NoError(c, c.start().Wait())
	assert.Equal(c, []int32{2, 1}, []int32{asked.Load(), granted.Load()})
}

func largeMessagesCross(c cluster) {
	large, waits := bytes.Repeat([]byte("x"), 5<<20), make(chan struct{})
	from := c.g.Vertex("from", engine.Deferred, func(_ context.Context, t *engine.Task) error {
		<-waits
		time.Sleep(2 * heartbeatInterval)
		t.Tell("to", large)
		return t.To("to").Write(0, t.Splits("in")[0])
	}).Input("in", func(context.Context) ([][]byte, error) { return [][]byte{large}, nil })
	read := 0
	c.g.Connect(from, c.g.Vertex("to", 1, func(ctx context.Context, t *engine.Task) error {
		close(waits)
		for record, err := range t.Read(ctx, "from") {
			if err != nil {
				return err
			}
			read += len(record.Data)
		}
		if read != len(large) {
			return engine.Fatal(errors.New("the record has not come whole"))
		}
		return nil
	}, engine.ManagedBy(vm.ImmediateStart{})), edge.Broadcast)
	c.addWorker()
	assert.NoError(c, c.start().Wait())
}

// blocks has a vertex whose first attempt waits to be stopped.
func (c cluster) blocks(options ...engine.VertexOption) (started, stopped chan struct{}) {
	started, stopped = make(chan struct{}), make(chan struct{})
	var calls atomic.Int32
	c.g.Vertex("v", 1, func(ctx context.Context, _ *engine.Task) error {
		if calls.Add(1) == 1 {
			close(started)
			<-ctx.Done()
			close(stopped)
			return ctx.Err()
		}
		select {
		case <-stopped:
			return nil
		default:
			return engine.Fatal(errors.New("the first attempt still runs"))
		}
	}, options...)
	return started, stopped
}

func stoppedWorker(c cluster) {
	started, _ := c.blocks(engine.MaxFailures(1))
	first := c.addWorker()
	run := c.start()
	<-started
	first.Stop()
	c.addWorker()
	assert.NoError(c, run.Wait())
	assert.Equal(c, model.Tally{Killed: 1}, run.Status().Attempts)
}

type deafLink struct{ engine.Link }

func (deafLink) Heartbeat(float32) {}

func earlierEngine(c cluster) {
	started, _ := c.blocks()
	c.addWorker()
	spec, results := engine.Spec{Stage: &engine.Stage{DAG: "test", Vertex: "v", WorkDir: c.TempDir()}}, make(chan engine.Result)
	launch := func(spec engine.Spec) engine.Result {
		launcher, err := NewLauncher(c.Context(), c.client, c.Name(), 0)
		require.NoError(c, err)
		defer launcher.Close()
		result, err := launcher.Launch(c.Context(), spec, deafLink{})
		assert.NoError(c, err)
		return result
	}
	go func(spec engine.Spec) { results <- launch(spec) }(spec)
	<-started
	spec.Attempt.Restart++
	assert.Nil(c, launch(spec).Fault)
	assert.True(c, (<-results).Fault.Killed)
}

func noWorker(c cluster) {
	_, err := NewLauncher(c.Context(), c.client, c.Name(), 0)
	assert.ErrorIs(c, err, ErrNoWorker)

	// The server remembers a worker for some minutes after it has gone. The first wait is free, and the second is past enduring.
	c.blocks(engine.MaxFailures(1))
	w := c.addWorker()
	launcher, err := NewLauncher(c.Context(), c.client, c.Name(), MinPatience)
	require.NoError(c, err)
	defer launcher.Close()
	launcher.maxOutage = heartbeatInterval
	w.Stop()
	err = c.g.Run(c.Context(), engine.WithLauncher(launcher))
	assert.ErrorContains(c, err, "after 2 attempts")
	assert.ErrorIs(c, err, ErrNoWorker)
}

// deafClient cannot hear of its first activity, as when the engine alone is cut off.
type deafClient struct {
	client.Client
	calls *atomic.Int32
}

type deafHandle struct{ client.ActivityHandle }

func (c deafClient) ExecuteActivity(ctx context.Context, o client.StartActivityOptions, activity any, args ...any) (client.ActivityHandle, error) {
	handle, err := c.Client.ExecuteActivity(ctx, o, activity, args...)
	if c.calls.Add(1) == 1 {
		handle = deafHandle{handle}
	}
	return handle, err
}

func (deafHandle) Get(context.Context, any) error { return context.DeadlineExceeded }

func (deafHandle) Describe(context.Context, client.DescribeActivityOptions) (*client.ActivityExecutionDescription, error) {
	return nil, context.DeadlineExceeded
}

func cutOff(c cluster) {
	c.blocks()
	c.addWorker()
	launcher, err := NewLauncher(c.Context(), c.client, c.Name(), 5*time.Second)
	require.NoError(c, err)
	defer launcher.Close()
	launcher.caller.client = deafClient{c.client, &atomic.Int32{}}
	run := c.start(engine.WithLauncher(launcher))
	assert.NoError(c, run.Wait())
	assert.Equal(c, model.Tally{Failed: 1}, run.Status().Attempts)
}

func misfits(c cluster) {
	c.g.Vertex("v", 1, func(context.Context, *engine.Task) error {
		runtime.Goexit()
		return nil
	})
	c.addWorker()
	assert.ErrorContains(c, c.start().Wait(), "runtime.Goexit")
	assert.ErrorContains(c, c.start(engine.WithTempDir(c.TempDir()+"/caf\xe9")).Wait(), "not UTF-8")
	c.g = engine.NewDAG("other")
	c.g.Vertex("v", 1, func(context.Context, *engine.Task) error { return nil })
	assert.ErrorContains(c, c.start().Wait(), `this worker has the DAG "test", not "other"`)
}

func wideVertex(c cluster) {
	var read atomic.Int64
	from := c.g.Vertex("from", *wideTasks, func(_ context.Context, t *engine.Task) error {
		return t.To("to").Write(t.Index()%2, make([]byte, 1000))
	})
	c.g.Connect(from, c.g.Vertex("to", 2, func(ctx context.Context, t *engine.Task) error {
		for _, err := range t.Read(ctx, "from") {
			if err != nil {
				return err
			}
			read.Add(1)
		}
		return nil
	}), edge.ScatterGather)
	c.addWorker()
	c.addWorker()
	dir := c.TempDir()
	require.NoError(c, c.start(engine.WithTempDir(dir)).Wait())
	assert.EqualValues(c, *wideTasks, read.Load())
	left, _ := os.ReadDir(dir)
	assert.Empty(c, left)
}

func TestServerThatGoesAwayFailsTheRunAndStopsItsWork(t *testing.T) {
	t.Parallel()
	server := devserver.Start(t)
	c := cluster{t, server.Client(), engine.NewDAG("test")}
	started, stopped := c.blocks(engine.MaxFailures(1))
	c.addWorker()
	run := c.start()
	<-started
	require.NoError(t, server.Stop())
	assert.ErrorContains(t, run.Wait(), "the Temporal server has not answered for 5s")
	select {
	case <-stopped:
	default:
		t.Error("the attempt has outlived its run")
	}
}
