package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// ErrEndedEarlier is wrapped by the error of a run whose history says that the DAG has ended for good without success, as after Run.Kill or DAG.Abandon.
var ErrEndedEarlier = errors.New("an earlier run ended so")

func (d *dagRun) Recover(context.Context) (dag.RecoverOutcome, error) {
	ending := d.run.past.ending
	end := ending.End
	if d.replayed = end != 0; d.replayed && end != model.Succeeded {
		d.why = model.Termination{Cause: ending.Cause, Err: fmt.Errorf("%w: %s", ErrEndedEarlier, ending.Text)}
	} else if err := d.run.commitInDoubt(); err != nil && !d.replayed {
		end, d.why = model.Failed, model.Termination{Cause: model.RecoveryFailure, Err: err}
	}
	if end == 0 {
		return dag.RecoverReplaying, d.begin()
	}
	for _, v := range d.run.vertices {
		v.send(vertex.EventVRecover(end))
	}
	d.finish(end)
	return byEnd(end, dag.RecoverSucceeded, dag.RecoverFailed, dag.RecoverKilled, dag.RecoverErrored), nil
}
