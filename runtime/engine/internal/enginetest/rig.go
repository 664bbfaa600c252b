// Package enginetest runs the real engine one move at a time, for the tests of the packages that hold its hooks.
package enginetest

import (
	"context"
	"errors"
	"iter"
	"slices"
	"testing"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/dagrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/env"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/run"
)

// ErrBoom is the error of whatever a test makes fail.
var ErrBoom = errors.New("boom")

// Rig is a run that moves only when the test says so. Each attempt, initializer and commit
// waits at a gate, such as "v/0/1", "input in" or "commit o", until the test opens it.
type Rig struct {
	// Run and DAG are set by Attach.
	*engine.Run
	DAG *dagrun.DAG

	T          *testing.T
	Graph      *engine.DAG
	Dispatcher *dispatch.Dispatcher
	History    *History
	// Earlier, if not nil, is what an earlier run has recorded after its opening entry.
	Earlier []engine.Entry
	Sinks   map[string]*Sink
	// Frozen lets only cancelled jobs start, as in a full pool.
	Frozen bool
	// Handled names each event that has left the queue, and Failures holds the errors of steps.
	Handled  []string
	Failures []error

	gates map[string]*gate
	jobs  []*heldJob
	// running is the job whose turn it is.
	running *heldJob
}

type gate struct {
	open chan struct{}
	err  error
}

// heldJob is a job that runs as a coroutine.
type heldJob struct {
	resume func() (func() bool, bool)
	yield  func(func() bool) bool
	stop   func()
	// canGoOn reports whether its wait is over.
	canGoOn func() bool
}

// HoldingJob describes a job that the rig keeps pending until Finish, so that what a test holds back is not taken for a stall.
const HoldingJob = "wait for the test"

// NewRig returns a rig with an empty graph.
func NewRig(t *testing.T) *Rig {
	r := &Rig{T: t, Graph: engine.NewDAG("test"), History: &History{}, Sinks: map[string]*Sink{}, gates: map[string]*gate{}}
	r.Dispatcher = dispatch.New(dispatch.Manual(), dispatch.WithClock(&dispatch.ManualClock{}), dispatch.WithMonitor(eventLog{rig: r}),
		dispatch.WithErrorHandler(func(f *dispatch.Failure) { r.Failures = append(r.Failures, f) }))
	t.Cleanup(func() {
		for _, r.running = range r.jobs {
			r.running.stop()
		}
	})
	return r
}

// check ends the test if there is an error. This package does without testify, since the runtime imports no other module.
func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Inside returns the parts of a run. They are safe to use only while no step runs.
func Inside(r *engine.Run) (d *dagrun.DAG, e *env.Env) {
	(*run.Run)(r).Inspect(func(ownDAG *dagrun.DAG, ownEnv *env.Env) {
		d = ownDAG
		e = ownEnv
	})
	return d, e
}

// IsDone reports, without waiting, whether a run is done.
func IsDone(r *engine.Run) bool {
	select {
	case <-r.Done():
		return true
	default:
		return false
	}
}

// Attach makes the run, and sends it nothing.
func (r *Rig) Attach(options ...engine.Option) {
	defaults := []engine.Option{
		engine.WithDispatcher(r.Dispatcher), engine.WithExecutor(r), engine.WithSlots(100),
		engine.WithHistory(r.History, ""), engine.WithDefaults(engine.RetryPause(0)),
	}
	graph := (*plan.Graph)(r.Graph)
	config := run.NewConfig(append(defaults, options...))
	if r.Earlier != nil {
		_, err := run.New(context.Background(), graph, config)
		check(r.T, err)
		graph.ReleaseOutputs()
		r.History.Entries = append(r.History.Entries, r.Earlier...)
	}
	inner, err := run.New(context.Background(), graph, config)
	check(r.T, err)
	inner.Attach()
	r.Run = (*engine.Run)(inner)
	inner.Inspect(func(d *dagrun.DAG, e *env.Env) {
		r.DAG = d
		e.Supervisor.SubmitLasting(HoldingJob, func(ctx context.Context) error { return r.await(ctx, HoldingJob) }, func(error) {})
	})
	r.Settle()
}

// Start is Attach, and then lets the run go as far as it can.
func (r *Rig) Start(options ...engine.Option) {
	r.Attach(options...)
	check(r.T, r.DAG.Open())
	r.Settle()
}

// Finish lets the run clean up, and returns its error.
func (r *Rig) Finish() error {
	r.T.Helper()
	r.Pass(HoldingJob)
	if !IsDone(r.Run) {
		r.T.Fatal("the run is not done")
	}
	check(r.T, errors.Join(r.Failures...))
	return r.Wait()
}

// AttachWithCountingDAG is Attach with a DAG machine that schedules attempts, and otherwise only takes what it is sent.
func (r *Rig) AttachWithCountingDAG(options ...engine.Option) {
	r.Attach(options...)
	r.DAG.Machine = countingDAG{Machine: r.DAG.Machine, dag: r.DAG}
}

type countingDAG struct {
	dispatch.Machine[dag.Event]
	dag *dagrun.DAG
}

func (c countingDAG) Fire(_ context.Context, ev dag.Event) error {
	if id, ok := ev.AsDagSchedulerUpdate(); ok {
		c.dag.Attempt(id).Schedule()
	}
	return nil
}

type eventLog struct {
	dispatch.TransitionLog
	rig *Rig
}

func (eventLog) Stepped(dispatch.Member, dispatch.Transition) {}

func (l eventLog) Handling(_ dispatch.Member, ev dispatch.Event, _ bool) {
	l.rig.Handled = append(l.rig.Handled, ev.String())
}

// Execute implements commit.Executor.
func (r *Rig) Execute(job *commit.Job) {
	held := &heldJob{canGoOn: func() bool { return !r.Frozen || job.Context().Err() != nil }}
	held.resume, held.stop = iter.Pull(func(yield func(func() bool) bool) {
		held.yield = yield
		job.Finish()
	})
	r.jobs = append(r.jobs, held)
}

// Pause implements commit.Executor.
func (r *Rig) Pause(_ *commit.Job, isOver func() bool) bool { return r.running.yield(isOver) }

// Move takes a step, or else gives a job a turn. It reports false if neither can be done.
func (r *Rig) Move() bool { return r.Dispatcher.Step() || r.RunJob() }

// RunJob gives a turn to a job that can go on, if there is one.
func (r *Rig) RunJob() bool {
	i := slices.IndexFunc(r.jobs, func(j *heldJob) bool { return j.canGoOn() })
	if i < 0 {
		return false
	}
	r.running = r.jobs[i]
	r.running.canGoOn, _ = r.running.resume()
	if r.running.canGoOn == nil {
		r.jobs = slices.Delete(r.jobs, i, i+1)
	}
	return true
}

// Settle moves until nothing can.
func (r *Rig) Settle() {
	for moved := true; moved; {
		moved = r.Move()
	}
}

// Until moves until a condition holds.
func (r *Rig) Until(reached func() bool) {
	r.T.Helper()
	for !reached() {
		moved := r.Move()
		if !moved {
			r.T.Fatal("the run has come to rest first")
		}
	}
}

func (r *Rig) gate(name string) *gate {
	if r.gates[name] == nil {
		r.gates[name] = &gate{open: make(chan struct{})}
	}
	return r.gates[name]
}

func (r *Rig) await(ctx context.Context, name string) error {
	g := r.gate(name)
	if err := commit.Wait(ctx, g.open); err != nil {
		return err
	}
	return g.err
}

// Open lets what waits at a gate return err, and makes no move.
func (r *Rig) Open(name string, err error) {
	r.gate(name).err = err
	close(r.gate(name).open)
}

// Pass lets what waits at each gate succeed, and settles after each.
func (r *Rig) Pass(gates ...string) {
	for _, name := range gates {
		r.Open(name, nil)
		r.Settle()
	}
}

// Fail lets what waits at a gate fail, and settles.
func (r *Rig) Fail(name string, err error) {
	r.Open(name, err)
	r.Settle()
}

// Tell sends an event to each of some vertices, and settles after each.
func (r *Rig) Tell(ev vertex.Event, vertices ...string) {
	for _, name := range vertices {
		r.Vertex(name).Send(ev)
		r.Settle()
	}
}

// Withdraw takes back the success of a vertex's first task, which then runs again.
func (r *Rig) Withdraw(vertex string) {
	r.Task(vertex).Winner().Remake()
	r.Settle()
}
