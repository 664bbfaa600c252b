package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Run is one run of a DAG. Its methods are safe on any goroutine.
type Run struct {
	config
	graph          *DAG
	ownsDispatcher bool
	// id stays the same over restarts.
	id       string
	workDir  workDir
	past     past
	recorder recorder
	// lasting has the values of Start's context, and working also ends when the DAG does.
	lasting, working context.Context
	stopWork         context.CancelFunc
	stopWatching     func() bool
	done             chan struct{}
	// killed is set by Kill.
	killed atomic.Bool

	// mu guards the rest, and all that the machines hold. Each step runs under it, so Status never sees half of one.
	mu       sync.Mutex
	shift    shiftRun
	dag      dagRun
	vertices []*vertexRun
	byName   map[string]*vertexRun
	outputs  []*outputRun
	pool     slotPool
	updates  updateLog
	err      error
	// staleTasks sums those of the vertices.
	staleTasks int
	// doubts counts the outputs of which a committer has yet to say whether an earlier commit landed.
	doubts int
	// observations holds the calls to monitors that are to follow the current step.
	observations []func()
}

// Run starts the DAG and waits for it.
func (g *DAG) Run(ctx context.Context, options ...Option) error {
	r, err := g.Start(ctx, options...)
	if err != nil {
		return err
	}
	return r.Wait()
}

// Start checks the DAG, and starts a run of it. User code sees the values of ctx, and its end stops the run:
// for good, unless there is a History to go on from. A DAG can be run again, but if it has outputs, only when the last run is done.
func (g *DAG) Start(ctx context.Context, options ...Option) (*Run, error) {
	return g.start(ctx, newConfig(options))
}

func (g *DAG) start(ctx context.Context, c config) (*Run, error) {
	r, err := g.newRun(ctx, c)
	if err != nil {
		return nil, err
	}
	// The lock keeps the run from looking stalled between two of its opening events.
	r.mu.Lock()
	defer r.mu.Unlock()
	stop := func() { r.stop(context.Cause(ctx)) }
	// A stop must not overtake the news that the DAG has long succeeded.
	if ctx.Err() != nil && r.past.restarts == 0 {
		stop()
	}
	if err := r.dag.open(); err != nil {
		r.release()
		return nil, fmt.Errorf("DAG %q cannot start: %w", g.name, err)
	}
	if ctx.Err() != nil {
		stop()
	} else {
		r.stopWatching = context.AfterFunc(ctx, stop)
	}
	return r, nil
}

// newRun makes a run whose machines are attached, and have had no event.
func (g *DAG) newRun(ctx context.Context, c config) (*Run, error) {
	r := &Run{config: c, id: rand.Text(), graph: g, done: make(chan struct{}), stopWatching: func() bool { return false }}
	p, err := newPlan(g, r.config)
	if err != nil {
		return nil, err
	}
	tempDir, err := filepath.Abs(cmp.Or(r.tempDir, os.TempDir()))
	if err != nil {
		return nil, err
	}
	r.addVertices(p)
	if r.outputs != nil && g.committing.Swap(true) {
		return nil, fmt.Errorf("DAG %q has outputs, and is already running", g.name)
	}
	r.lasting = context.WithoutCancel(ctx)
	if err := r.openHistory(tempDir); err != nil {
		g.committing.Store(false)
		return nil, fmt.Errorf("DAG %q cannot start: %w", g.name, err)
	}
	r.workDir.path = r.workDirIn(tempDir)
	if r.history == nil && g.edges != nil {
		r.workDir.markAsOwned()
	}
	r.working, r.stopWork = context.WithCancel(r.lasting)
	r.pool.free = r.slots
	r.fillInDefaults()
	r.shift.attach(r)
	r.dag.attach(r)
	for _, v := range r.vertices {
		v.attach()
	}
	return r, nil
}

func (r *Run) fillInDefaults() {
	if r.launcher == nil {
		r.launcher = Local(r.graph)
	}
	if r.executor == nil {
		r.executor = make(crew)
	}
	if r.ownsDispatcher = r.dispatcher == nil; r.ownsDispatcher {
		// A step that fails ends the run, whose error says so.
		r.dispatcher = dispatch.New(append(r.monitors, dispatch.WithErrorHandler(func(*dispatch.Failure) {}))...)
	}
}

func (r *Run) addVertices(p *plan) {
	r.byName = make(map[string]*vertexRun, len(p.vertices))
	for i, declared := range r.graph.vertices {
		v := newVertexRun(r, declared, p.vertices[i])
		r.vertices, r.byName[v.name] = append(r.vertices, v), v
	}
	for _, c := range r.graph.edges {
		connect(r.vertices[c.from.id], r.vertices[c.to.id], c)
	}
	for _, n := range r.graph.nodes() {
		r.addOutputs(n)
	}
}

// Kill ends the DAG for good and discards its work, even if it has a History. It does not wait. why becomes part of the run's error.
func (r *Run) Kill(why error) {
	r.killed.Store(true)
	r.dag.terminate(model.DAGKill, why)
}

// stop follows the end of the run's context.
func (r *Run) stop(why error) {
	if r.history == nil {
		r.Kill(why)
	} else {
		r.dag.terminate(model.DAGStopped, why)
	}
}

// Done is closed when the DAG has ended, every attempt has returned, and all is cleared up.
func (r *Run) Done() <-chan struct{} { return r.done }

// Wait waits for Done. It returns nil if the DAG has succeeded, and otherwise an error that wraps a *DAGError.
func (r *Run) Wait() error {
	<-r.done
	return r.err
}

// release lets go of all that the run holds, and closes done.
func (r *Run) release() {
	r.stopWatching()
	r.stopWork()
	r.workDir.unlock()
	if idle, ok := r.executor.(crew); ok {
		close(idle)
	}
	if r.outputs != nil {
		r.graph.committing.Store(false)
	}
	if !r.ownsDispatcher {
		r.detachAll()
		close(r.done)
		return
	}
	// Close waits for every job, and one that was given up may never return.
	waits := r.shift.givenUp == 0
	go func() {
		if waits {
			defer close(r.done)
		} else {
			close(r.done)
		}
		_ = r.dispatcher.Close(context.Background()) // Only the context could fail it.
	}()
}

func (r *Run) detachAll() {
	r.shift.ref.Detach()
	r.dag.ref.Detach()
	for _, v := range r.vertices {
		v.ref.Detach()
		for t := range v.madeTasks() {
			t.detach()
		}
	}
}
