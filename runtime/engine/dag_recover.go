package engine

import (
	"context"
	"fmt"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/model"
)

func (d *dagRun) Recover(context.Context) (dag.RecoverOutcome, error) {
	var end model.End
	var why error
	for _, e := range d.past {
		switch e.Kind {
		case DAGCommitStarted, VertexCommitStarted, GroupCommitStarted:
			end, why = model.Failed, fmt.Errorf("an earlier run stopped after %q had begun to commit", e.Name)
		case DAGFinished:
			end, why = e.End, fmt.Errorf("an earlier run ended %v", e.End)
		}
	}
	if end == 0 {
		return dag.RecoverReplaying, d.begin()
	}
	d.replayed, d.why = true, model.Termination{Cause: model.RecoveryFailure, Err: why}
	for _, v := range d.run.vertices {
		v.send(vertex.EventVRecover(end))
	}
	d.finish(end)
	return byEnd(end, dag.RecoverSucceeded, dag.RecoverFailed, dag.RecoverKilled, dag.RecoverErrored), nil
}
