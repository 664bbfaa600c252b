package engine

import (
	"context"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/run"
)

// Run is one run of a DAG. Its methods are safe on any goroutine.
type Run run.Run

func (r *Run) inner() *run.Run { return (*run.Run)(r) }

// Run starts the DAG and waits for it.
func (g *DAG) Run(ctx context.Context, options ...Option) error {
	r, err := g.Start(ctx, options...)
	if err != nil {
		return err
	}
	return r.Wait()
}

// Start checks the DAG, and starts a run of it. Your functions see the values of ctx. The end of ctx stops the run,
// and that is for good unless there is a History. A DAG can be run again, but if it has outputs, only when the last run is done.
func (g *DAG) Start(ctx context.Context, options ...Option) (*Run, error) {
	r, err := run.Start(ctx, g.graph(), run.NewConfig(options))
	return (*Run)(r), err
}

// Abandon gives up a DAG that earlier runs have left unfinished. It runs no task, aborts the outputs that
// are not to stay, and removes the intermediate data. Later runs with that history end in ErrEndedEarlier.
//
// Give it the options of those runs; only the input's version may differ. A DAG that has succeeded, or has never run, stays as it is.
func (g *DAG) Abandon(ctx context.Context, options ...Option) error {
	return run.Abandon(ctx, g.graph(), run.NewConfig(options))
}

// Kill ends the DAG for good and discards its work, even if it has a History. It does not wait. why becomes part of the run's error.
func (r *Run) Kill(why error) { r.inner().Kill(why) }

// Done is closed when the DAG has ended, every attempt has returned, and all is cleaned up.
func (r *Run) Done() <-chan struct{} { return r.inner().Done() }

// Wait waits for Done. It returns nil if the DAG has succeeded, and otherwise an error that wraps a *DAGError.
func (r *Run) Wait() error { return r.inner().Wait() }
