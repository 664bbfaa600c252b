package engine

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// rig runs the real engine a move at a time. Each attempt, initializer and commit waits at a
// gate, such as "v/0/1", "input in" or "commit o", until the test opens it.
type rig struct {
	*Run
	t       *testing.T
	g       *DAG
	d       *dispatch.Dispatcher
	history *memoryHistory
	gates   map[string]*gate
	sinks   map[string]*sink

	jobs []*heldJob
	// running is the job that has the turn. While frozen, only cancelled jobs start, as in a full pool.
	running *heldJob
	frozen  bool
	// handled names each event that has left the queue, and failures holds the errors of steps.
	handled  []string
	failures []error
}

type gate struct {
	open chan struct{}
	err  error
}

type heldJob struct {
	*commit.Job
	resume func() (func() bool, bool)
	yield  func(func() bool) bool
	stop   func()
	over   func() bool
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, g: NewDAG("test"), history: &memoryHistory{}, gates: map[string]*gate{}, sinks: map[string]*sink{}}
	r.d = dispatch.New(dispatch.Manual(), dispatch.WithClock(&dispatch.ManualClock{}), dispatch.WithMonitor(eventLog{rig: r}),
		dispatch.WithErrorHandler(func(f *dispatch.Failure) { r.failures = append(r.failures, f) }))
	t.Cleanup(func() {
		for _, r.running = range r.jobs {
			r.running.stop()
		}
	})
	return r
}

// attach makes the run, and sends it nothing.
func (r *rig) attach(options ...Option) {
	defaults := []Option{WithDispatcher(r.d), WithExecutor(r), WithSlots(100), WithHistory(r.history, ""), WithDefaults(RetryPause(0))}
	var err error
	r.Run, err = r.g.newRun(context.Background(), newConfig(append(defaults, options...)))
	require.NoError(r.t, err)
	// What a test holds back is no stall.
	r.shift.lullAfter = 1
	r.settle()
}

func (r *rig) start(options ...Option) {
	r.attach(options...)
	require.NoError(r.t, r.dag.open())
	r.settle()
}

// finish lets the run clear up, and returns its error.
func (r *rig) finish() error {
	r.t.Helper()
	r.shift.lullAfter = 0
	r.shift.countStep()
	r.settle()
	require.True(r.t, r.isDone(), "the run is not done")
	require.Empty(r.t, r.failures)
	return r.Wait()
}

func (r *Run) isDone() bool { return isClosed(r.Done()) }

type eventLog struct {
	dispatch.TransitionLog
	rig *rig
}

func (eventLog) Stepped(dispatch.Member, dispatch.Transition) {}

func (l eventLog) Handling(_ dispatch.Member, ev dispatch.Event, _ bool) {
	l.rig.handled = append(l.rig.handled, ev.String())
}

func (r *rig) count(event string) int {
	return len(slices.DeleteFunc(slices.Clone(r.handled), func(name string) bool { return name != event }))
}

// countingDAG stands in for a DAG that passes attempts on, and otherwise only takes what it is sent.
type countingDAG struct {
	dispatch.Machine[dag.Event]
	hooks *dagRun
}

func (c countingDAG) Fire(ctx context.Context, ev dag.Event) error {
	if id, ok := ev.AsDagSchedulerUpdate(); ok {
		return c.hooks.ScheduleAttempt(ctx, id)
	}
	return nil
}

func (r *rig) attachWithCountingDAG(options ...Option) {
	r.attach(options...)
	r.dag.Machine = countingDAG{r.dag.Machine, &r.dag}
}

func (r *rig) Execute(job *commit.Job) {
	held := &heldJob{Job: job, over: func() bool { return !r.frozen || job.Context().Err() != nil }}
	held.resume, held.stop = iter.Pull(func(yield func(func() bool) bool) {
		held.yield = yield
		job.Finish()
	})
	r.jobs = append(r.jobs, held)
}

func (r *rig) Pause(_ *commit.Job, over func() bool) bool { return r.running.yield(over) }

// move takes a step, or else gives a job a turn.
func (r *rig) move() bool { return r.d.Step() || r.runJob() }

// runJob gives a turn to a job that can go on, if there is one.
func (r *rig) runJob() bool {
	i := slices.IndexFunc(r.jobs, func(j *heldJob) bool { return j.over() })
	if i < 0 {
		return false
	}
	r.running = r.jobs[i]
	if r.running.over, _ = r.running.resume(); r.running.over == nil {
		r.jobs = slices.Delete(r.jobs, i, i+1)
	}
	return true
}

func (r *rig) settle() {
	for r.move() {
	}
}

func (r *rig) until(reached func() bool) {
	r.t.Helper()
	for !reached() {
		require.True(r.t, r.move(), "the run has come to rest first")
	}
}

func (r *rig) gate(name string) *gate {
	if r.gates[name] == nil {
		r.gates[name] = &gate{open: make(chan struct{})}
	}
	return r.gates[name]
}

func (r *rig) await(ctx context.Context, name string) error {
	g := r.gate(name)
	if err := commit.Wait(ctx, g.open); err != nil {
		return err
	}
	return g.err
}

// open lets what waits at a gate return err, and makes no move.
func (r *rig) open(name string, err error) {
	r.gate(name).err = err
	close(r.gate(name).open)
}

func (r *rig) pass(gates ...string) {
	for _, name := range gates {
		r.open(name, nil)
		r.settle()
	}
}

func (r *rig) fail(name string, err error) {
	r.open(name, err)
	r.settle()
}

func (r *rig) work(ctx context.Context, t *Task) error {
	t.Progress(0)
	return r.await(ctx, fmt.Sprintf("%s/%d/%d", t.Vertex(), t.Index(), t.Attempt()))
}

func (r *rig) vertex(name string, tasks int, options ...VertexOption) *Vertex {
	return r.g.Vertex(name, tasks, r.work, options...)
}

func (r *rig) splits(input string, n int) Initializer {
	return func(ctx context.Context) ([][]byte, error) { return make([][]byte, n), r.await(ctx, "input "+input) }
}

// sink is a committer that counts its calls.
type sink struct {
	rig             *rig
	name            string
	slowSetup       bool
	commits, aborts int
}

func (r *rig) sink(name string) *sink {
	r.sinks[name] = &sink{rig: r, name: name}
	return r.sinks[name]
}

func (s *sink) Setup(ctx context.Context) error {
	if s.slowSetup {
		return s.rig.await(ctx, "set up "+s.name)
	}
	return nil
}

func (s *sink) Commit(ctx context.Context) error {
	s.commits++
	return s.rig.await(ctx, "commit "+s.name)
}

func (s *sink) Abort(context.Context) error {
	s.aborts++
	return nil
}

// calls returns the commits and aborts of each output.
func (r *rig) calls() map[string][2]int {
	calls := map[string][2]int{}
	for name, s := range r.sinks {
		calls[name] = [2]int{s.commits, s.aborts}
	}
	return calls
}

// recorded names what the history has entries of a kind for.
func (r *rig) recorded(kind EntryKind) (names []string) {
	for _, e := range r.history.entries {
		if e.Kind == kind {
			names = append(names, e.Name)
		}
	}
	return names
}

// states spells those of some vertices, with any cause.
func (r *rig) states(names ...string) (states []string) {
	for _, name := range names {
		states = append(states, spell(r.byName[name].machine.State(), r.byName[name].why.Cause))
	}
	return states
}

func (r *rig) dagState() string { return spell(r.dag.machine.State(), r.dag.why.Cause) }

func spell(state fmt.Stringer, cause model.Cause) string {
	if cause == model.NoCause {
		return state.String()
	}
	return fmt.Sprintf("%v: %v", state, cause)
}

// withdraw takes back the success of a vertex's first task, which then runs again.
func (r *rig) withdraw(vertex string) {
	r.byName[vertex].tasks[0].winner.recall()
	r.settle()
}
