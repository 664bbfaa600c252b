// Package run puts one run of a DAG together from the other packages, starts it, and cleans up after it.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/dagrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/env"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/output"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/protocol"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/slots"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/supervisor"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/timeline"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/updates"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/workdir"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Config holds the options of a run. Package engine documents each at the function that sets it.
type Config struct {
	Slots           int
	CommitPerVertex bool
	Defaults        []func(*plan.Settings)
	TempDir         string
	History         history.History
	InputVersion    string
	KeepTimeline    bool
	// These are nil for their defaults.
	Launcher   protocol.Launcher
	Dispatcher *dispatch.Dispatcher
	Executor   commit.Executor
	Monitors   []dispatch.Monitor
	Logger     *slog.Logger

	// abandon is set by Abandon.
	abandon bool
}

// NewConfig applies options, in order, to the defaults.
func NewConfig[Option ~func(*Config)](options []Option) Config {
	config := Config{Slots: runtime.GOMAXPROCS(0)}
	for _, option := range options {
		option(&config)
	}
	return config
}

// Run is one run of a DAG. Apart from Attach, its exported methods are safe on any goroutine.
type Run struct {
	env       *env.Env
	recovered *history.Recovered
	dag       *dagrun.DAG
	outputs   *output.Set
	updates   *updates.Log

	// releaseOutputs lets the graph be run again, and stopWatching stops the watch on the user's context.
	releaseOutputs func()
	stopWatching   func() bool
	// kill is nil until Kill has been called. It then holds the first reason given, which may be nil.
	kill atomic.Pointer[error]
	// cleanUpIsUnrecorded says that history has yet to hear of the cleaning up.
	cleanUpIsUnrecorded bool
	err                 error
}

// Start checks a graph, and starts a run of it.
func Start(ctx context.Context, g *plan.Graph, config Config) (*Run, error) {
	r, err := New(ctx, g, config)
	if err != nil {
		return nil, err
	}
	// No step may come until all is attached and the first events are sent. The run would look stalled to it.
	r.env.Supervisor.Between(func() {
		r.Attach()
		err = r.open(ctx)
	})
	if err != nil {
		return nil, fmt.Errorf("DAG %q cannot start: %w", g.Name(), err)
	}
	return r, nil
}

// Abandon ends a DAG that earlier runs have left unfinished, and waits until all is cleaned up.
func Abandon(ctx context.Context, g *plan.Graph, config Config) error {
	if config.History == nil {
		return fmt.Errorf("%w %q: Abandon needs WithHistory", plan.ErrInvalid, g.Name())
	}
	isEmpty, err := history.IsEmpty(config.History)
	if isEmpty || err != nil {
		return err
	}
	config.abandon = true
	r, err := Start(ctx, g, config)
	if err != nil {
		return err
	}
	<-r.Done()
	return errors.Join(slices.Concat(r.outputs.AbortErrors(), r.env.Supervisor.CleanUpErrors())...)
}

// New returns a run whose machines are not yet attached. Start is the usual way to one.
func New(ctx context.Context, g *plan.Graph, config Config) (*Run, error) {
	p, err := plan.New(g, config.planOptions())
	if err != nil {
		return nil, err
	}
	tempDir, err := filepath.Abs(cmp.Or(config.TempDir, os.TempDir()))
	if err != nil {
		return nil, err
	}
	r := &Run{releaseOutputs: func() {}, stopWatching: func() bool { return false }}
	if len(p.Outputs) > 0 {
		isClaimed := g.ClaimOutputs()
		if !isClaimed {
			return nil, fmt.Errorf("DAG %q has outputs, and is already running", p.Name)
		}
		r.releaseOutputs = g.ReleaseOutputs
	}
	options := history.Options{History: config.History, InputVersion: config.InputVersion, TempDir: tempDir, Abandon: config.abandon}
	log, recovered, err := history.Open(context.WithoutCancel(ctx), p, options)
	if err != nil {
		r.releaseOutputs()
		return nil, fmt.Errorf("DAG %q cannot start: %w", p.Name, err)
	}
	r.recovered = recovered
	r.updates = updates.NewLog(len(p.Vertices))
	r.env = &env.Env{
		Plan:       p,
		Supervisor: supervisor.New(ctx, config.supervisorConfig(p), supervised{r}),
		Slots:      slots.NewPool(config.Slots),
		Launcher:   config.Launcher,
		Log:        log,
		WorkDir:    workdir.New(tempDir, recovered.RunID),
		Restarts:   recovered.Restarts,
	}
	if config.Launcher == nil {
		r.env.Launcher = g.LocalLauncher()
	}
	if config.KeepTimeline {
		r.env.Timeline = timeline.New(p, r.env.Supervisor.Uptime)
	}
	if !log.IsKept() && len(p.Edges) > 0 {
		r.env.WorkDir.MarkAsOwned()
	}
	r.outputs = output.NewSet(p, r.env.Supervisor, log, r.env.Timeline, recovered)
	r.dag = dagrun.New(r.env, recovered, r.outputs, r.updates)
	r.env.DAG = r.dag
	// Once history has failed no commit could follow, so the run fails at once.
	log.OnFailure(func(err error) { r.dag.Terminate(model.RecoveryFailure, err) })
	return r, nil
}

func (c *Config) planOptions() plan.Options {
	options := plan.Options{Slots: c.Slots, CommitPerVertex: c.CommitPerVertex, Defaults: c.Defaults}
	if c.Dispatcher != nil && len(c.Monitors) > 0 {
		options.Mistakes = []error{errors.New("WithMonitor cannot change the dispatcher of WithDispatcher")}
	}
	return options
}

func (c *Config) supervisorConfig(p *plan.Plan) supervisor.Config {
	return supervisor.Config{
		Name:          p.Name,
		Dispatcher:    c.Dispatcher,
		Executor:      c.Executor,
		Monitors:      c.Monitors,
		Logger:        c.Logger,
		SweepInterval: p.SweepInterval(),
	}
}

// Attach puts the machines of a run from New on the dispatcher.
func (r *Run) Attach() {
	r.env.Supervisor.Attach()
	r.dag.AttachAll()
}

// open sends the first events, and has the end of ctx stop the run.
func (r *Run) open(ctx context.Context) error {
	stop := func() { r.stop(context.Cause(ctx)) }
	// A first run under an ended context starts nothing. After a restart, the stop must not overtake the news that the DAG has long succeeded.
	if ctx.Err() != nil && r.env.Restarts == 0 {
		stop()
	}
	if err := r.dag.Open(); err != nil {
		r.release()
		return err
	}
	if ctx.Err() != nil {
		stop()
	} else {
		r.stopWatching = context.AfterFunc(ctx, stop)
	}
	return nil
}

// stop follows the end of the run's context. Without a history nothing could go on later, so it is a kill.
func (r *Run) stop(why error) {
	if r.env.Log.IsKept() {
		r.dag.Terminate(model.DAGStopped, why)
	} else {
		r.Kill(why)
	}
}

// Kill ends the DAG for good.
func (r *Run) Kill(why error) {
	r.kill.CompareAndSwap(nil, &why)
	r.dag.Terminate(model.DAGKill, why)
}

// Done is closed when the DAG has ended and all is cleaned up.
func (r *Run) Done() <-chan struct{} { return r.env.Supervisor.Done() }

// Wait waits for Done, and returns the run's error.
func (r *Run) Wait() error {
	<-r.Done()
	return r.err
}

// Updates yields every change in any vertex, until the run is done or ctx ends.
func (r *Run) Updates(ctx context.Context) iter.Seq[updates.Update] {
	return r.updates.Follow(ctx, r.Done())
}

// Inspect calls f between two steps, so that it can read the state of the run.
func (r *Run) Inspect(f func(*dagrun.DAG, *env.Env)) {
	r.env.Supervisor.Between(func() { f(r.dag, r.env) })
}
