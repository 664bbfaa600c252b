package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/model"
)

// Abandon gives up a DAG that earlier runs have left unfinished. It runs no task, aborts the outputs
// that do not stand, and removes the intermediate data. Later runs with that history end in ErrEndedEarlier.
//
// Give it the options of those runs; only the input's version may differ. A DAG that has succeeded, or has never run, stays as it is.
func (g *DAG) Abandon(ctx context.Context, options ...Option) error {
	c := newConfig(options)
	if c.history == nil {
		return fmt.Errorf("%w %q: Abandon needs WithHistory", ErrInvalid, g.name)
	}
	entries, err := c.history.Past()
	if len(entries) == 0 || err != nil {
		return historyError(err)
	}
	c.abandoning = true
	r, err := g.start(ctx, c)
	if err != nil {
		return err
	}
	<-r.done
	return errors.Join(slices.Concat(r.shift.abortErrors, r.shift.tidyErrors)...)
}

// recordAbandonment gives history an ending if it has none. The run then only clears up, as it would after a kill and a crash.
func (r *Run) recordAbandonment() error {
	if r.past.ending.End != 0 {
		return nil
	}
	r.past.ending = Entry{Kind: DAGEnding, Name: r.graph.name, End: model.Killed, Cause: model.DAGKill, Text: "it was abandoned"}
	return r.recorder.append(r.past.ending)
}
