package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/runtime/model"
)

func (d *dagRun) CountVertex(_ context.Context, id model.VertexID, end model.End, cause model.Cause) (dag.CountVertexOutcome, error) {
	d.countVertex(id, end, cause)
	if d.why.Cause != model.NoCause {
		if d.drain() {
			return dag.CountVertexFailed, nil
		}
		return dag.CountVertexDraining, nil
	}
	allEnded := d.vertices.unfinished() == 0 && d.run.staleTasks == 0
	if d.run.commitPerVertex {
		d.commitWholeGroups(d.run.vertices[id])
	} else if allEnded {
		d.commitAll()
	}
	switch {
	case !allEnded:
		return dag.CountVertexWaiting, nil
	case len(d.commits) > 0:
		return dag.CountVertexCommitting, nil
	}
	d.finish(model.Succeeded)
	return dag.CountVertexSucceeded, nil
}

func (d *dagRun) countVertex(id model.VertexID, end model.End, cause model.Cause) {
	if d.vertices.set(int(id), end); end != model.Succeeded {
		v := d.run.vertices[id]
		d.kill(model.Termination{Cause: model.VertexFailure, Err: &VertexError{v.name, cause, v.why.Err}}, model.OtherVertexFailure)
	}
}

func (d *dagRun) commitAll() {
	if d.run.outputs != nil {
		d.record(DAGCommitStarted)
	}
	for _, o := range d.run.outputs {
		if !o.owner.committing {
			d.commits.start(o.owner, d.reportCommit)
		}
	}
}

func (d *dagRun) commitWholeGroups(member *vertexRun) {
	for _, group := range member.groups {
		if !slices.ContainsFunc(group.vertices, func(v *vertexRun) bool { return d.vertices.ends[v.id] != model.Succeeded || v.staleTasks > 0 }) {
			d.run.record(Entry{Kind: GroupCommitStarted, Name: group.name})
			d.commits.start(group, d.reportCommit)
		}
	}
}

func (d *dagRun) reportCommit(id model.OutputID, err error) {
	d.send(dag.EventDagCommitCompleted(id, err))
}

func (d *dagRun) UncountVertex(_ context.Context, id model.VertexID) (dag.UncountVertexOutcome, error) {
	d.vertices.set(int(id), 0)
	for _, group := range d.run.vertices[id].groups {
		if group.committing {
			cause := model.VertexRerunInCommitting
			if group.isCommitted() {
				cause = model.VertexRerunAfterCommit
			}
			d.killOnRerun(id, cause)
			return dag.UncountVertexDraining, nil
		}
	}
	return dag.UncountVertexWaiting, nil
}

func (d *dagRun) CancelCommitsOnRerun(_ context.Context, id model.VertexID) error {
	d.vertices.set(int(id), 0)
	d.killOnRerun(id, model.VertexRerunInCommitting)
	return nil
}

func (d *dagRun) killOnRerun(id model.VertexID, cause model.Cause) {
	err := fmt.Errorf("vertex %q must run a task again, and a commit of its work has begun", d.run.vertices[id].name)
	d.kill(model.Termination{Cause: cause, Err: err}, cause)
}

func (d *dagRun) CancelCommitsOnLostVertex(_ context.Context, id model.VertexID, end model.End, cause model.Cause) error {
	d.countVertex(id, end, cause)
	return nil
}

// countCommit reports whether the commit has landed.
func (d *dagRun) countCommit(id model.OutputID, err error) bool {
	why, failed := d.commits.settle(d.run.outputs[id], err)
	switch {
	case why.Cause == model.RecoveryFailure:
		d.kill(why, model.DAGTerminated)
	case failed:
		d.kill(why, model.OtherVertexFailure)
	}
	return !failed
}

func (d *dagRun) CountGroupCommit(_ context.Context, id model.OutputID, err error) (dag.CountGroupCommitOutcome, error) {
	if d.countCommit(id, err) {
		return dag.CountGroupCommitWaiting, nil
	}
	return dag.CountGroupCommitDraining, nil
}

func (d *dagRun) CountCommit(_ context.Context, id model.OutputID, err error) (dag.CountCommitOutcome, error) {
	switch landed := d.countCommit(id, err); {
	case !landed && d.drain():
		return dag.CountCommitFailed, nil
	case !landed:
		return dag.CountCommitDraining, nil
	case len(d.commits) > 0:
		return dag.CountCommitWaiting, nil
	}
	d.finish(model.Succeeded)
	return dag.CountCommitSucceeded, nil
}

func (d *dagRun) DrainVertex(_ context.Context, id model.VertexID, end model.End, cause model.Cause) (dag.DrainVertexOutcome, error) {
	if d.countVertex(id, end, cause); !d.drain() {
		return dag.DrainVertexWaiting, nil
	}
	return byEnd(d.end, 0, dag.DrainVertexFailed, dag.DrainVertexKilled, dag.DrainVertexErrored), nil
}

func (d *dagRun) DrainCommit(_ context.Context, id model.OutputID, err error) (dag.DrainCommitOutcome, error) {
	if d.countCommit(id, err); !d.drain() {
		return dag.DrainCommitWaiting, nil
	}
	return byEnd(d.end, 0, dag.DrainCommitFailed, dag.DrainCommitKilled, dag.DrainCommitErrored), nil
}

// drain ends the DAG as its cause says, if it has nothing left to wait for.
func (d *dagRun) drain() bool {
	if d.vertices.unfinished() > 0 || len(d.commits) > 0 {
		return false
	}
	d.finish(d.why.Cause.End())
	return true
}
