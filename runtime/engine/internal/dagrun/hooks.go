package dagrun

import (
	"context"
	"errors"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/completion"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// hooks implements the hooks of machines/dag.fsm. Each is under the first state of that file that calls it.
type hooks struct{ *DAG }

// Any state

func (d hooks) AddDiagnostic(_ context.Context, text string) error {
	d.diagnostics = append(d.diagnostics, text)
	return nil
}

func (d hooks) AddCounters(_ context.Context, increments model.Tally) error {
	d.tally.Add(increments)
	return nil
}

// Break ends the DAG after a fault in the engine itself.
func (d hooks) Break(_ context.Context, err error) error {
	earlier := d.why.Err
	d.kill(model.Termination{Cause: model.InternalError}, model.InternalError)
	d.why.Err = errors.Join(err, earlier)
	d.finish(model.Errored)
	return nil
}

// NEW

func (d hooks) Init(context.Context) error {
	d.record(history.DAGStarted)
	d.outputs.Verify(func() {
		if d.end != completion.Unfinished {
			return
		}
		d.outputs.ResumeSetUp()
		for _, v := range d.vertices {
			v.Tasks().Feed()
		}
	})
	return nil
}

func (d hooks) Recover(context.Context) (dag.RecoverOutcome, error) {
	end := d.adoptPastEnding()
	if end == completion.Unfinished {
		return dag.RecoverReplaying, d.begin()
	}
	for _, v := range d.vertices {
		v.Send(vertex.EventVRecover(end))
	}
	d.finish(end)
	return completion.Outcomes[dag.RecoverOutcome]{
		Succeeded: dag.RecoverSucceeded,
		Failed:    dag.RecoverFailed,
		Killed:    dag.RecoverKilled,
		Errored:   dag.RecoverErrored,
	}.For(end), nil
}

func (d hooks) EndUnstarted(_ context.Context, why model.Termination) (dag.EndUnstartedOutcome, error) {
	d.kill(why, model.DAGTerminated)
	if why.Cause.End() == model.Killed {
		d.finish(model.Killed)
		return dag.EndUnstartedKilled, nil
	}
	d.finish(model.Failed)
	return dag.EndUnstartedFailed, nil
}

// INITED

func (d hooks) StartRoots(context.Context) error {
	for _, ev := range []vertex.Event{vertex.EventVInit(), vertex.EventVStart()} {
		for _, v := range d.vertices {
			if len(v.Plan().Sources) == 0 {
				v.Send(ev)
			}
		}
	}
	return nil
}

// RUNNING

func (d hooks) CountVertex(_ context.Context, id model.VertexID, end model.End, cause model.Cause) (dag.CountVertexOutcome, error) {
	d.judgeVertex(id, end, cause)
	if d.isEndingEarly() {
		return completion.Outcomes[dag.CountVertexOutcome]{
			Unfinished: dag.CountVertexDraining,
			Failed:     dag.CountVertexFailed,
		}.For(d.finishIfDrained()), nil
	}
	allEnded := d.ends.Count(completion.Unfinished) == 0 && d.staleTasks == 0
	if d.env.Plan.CommitPerVertex {
		d.commitFinishedGroups(id)
	} else if allEnded {
		d.commitAll()
	}
	switch {
	case !allEnded:
		return dag.CountVertexWaiting, nil
	case d.commits.Len() > 0:
		return dag.CountVertexCommitting, nil
	}
	d.finish(model.Succeeded)
	return dag.CountVertexSucceeded, nil
}

func (d hooks) UncountVertex(_ context.Context, id model.VertexID) (dag.UncountVertexOutcome, error) {
	d.ends.Set(int(id), completion.Unfinished)
	for _, group := range d.outputs.Writer(id).Groups() {
		if !group.IsCommitting() {
			continue
		}
		cause := model.VertexRerunInCommitting
		if group.IsCommitted() {
			cause = model.VertexRerunAfterCommit
		}
		d.killOnRerun(id, cause)
		return dag.UncountVertexDraining, nil
	}
	return dag.UncountVertexWaiting, nil
}

func (d hooks) CountGroupCommit(_ context.Context, id model.OutputID, err error) (dag.CountGroupCommitOutcome, error) {
	d.settleCommit(id, err)
	if d.isEndingEarly() {
		return dag.CountGroupCommitDraining, nil
	}
	return dag.CountGroupCommitWaiting, nil
}

func (d hooks) ScheduleAttempt(_ context.Context, id model.AttemptID) error {
	d.Attempt(id).Schedule()
	return nil
}

func (d hooks) KillVertices(_ context.Context, why model.Termination) error {
	d.kill(why, model.DAGTerminated)
	return nil
}

// SUCCEEDED, FAILED, KILLED and ERROR

func (d hooks) KillRerun(_ context.Context, id model.VertexID) error {
	d.ends.Set(int(id), completion.Unfinished)
	d.vertices[id].Send(vertex.EventVTerminate(model.DAGTerminated))
	return nil
}

// TERMINATING

func (d hooks) DrainVertex(_ context.Context, id model.VertexID, end model.End, cause model.Cause) (dag.DrainVertexOutcome, error) {
	d.judgeVertex(id, end, cause)
	return completion.Outcomes[dag.DrainVertexOutcome]{
		Unfinished: dag.DrainVertexWaiting,
		Failed:     dag.DrainVertexFailed,
		Killed:     dag.DrainVertexKilled,
		Errored:    dag.DrainVertexErrored,
	}.For(d.finishIfDrained()), nil
}

func (d hooks) DrainCommit(_ context.Context, id model.OutputID, err error) (dag.DrainCommitOutcome, error) {
	d.settleCommit(id, err)
	return completion.Outcomes[dag.DrainCommitOutcome]{
		Unfinished: dag.DrainCommitWaiting,
		Failed:     dag.DrainCommitFailed,
		Killed:     dag.DrainCommitKilled,
		Errored:    dag.DrainCommitErrored,
	}.For(d.finishIfDrained()), nil
}

// COMMITTING

func (d hooks) CountCommit(_ context.Context, id model.OutputID, err error) (dag.CountCommitOutcome, error) {
	d.settleCommit(id, err)
	if d.isEndingEarly() {
		return completion.Outcomes[dag.CountCommitOutcome]{
			Unfinished: dag.CountCommitDraining,
			Failed:     dag.CountCommitFailed,
		}.For(d.finishIfDrained()), nil
	}
	if d.commits.Len() > 0 {
		return dag.CountCommitWaiting, nil
	}
	d.finish(model.Succeeded)
	return dag.CountCommitSucceeded, nil
}

func (d hooks) CancelCommitsOnRerun(_ context.Context, id model.VertexID) error {
	d.ends.Set(int(id), completion.Unfinished)
	d.killOnRerun(id, model.VertexRerunInCommitting)
	return nil
}

func (d hooks) CancelCommitsOnLostVertex(_ context.Context, id model.VertexID, end model.End, cause model.Cause) error {
	d.judgeVertex(id, end, cause)
	return nil
}

func (d hooks) CancelCommits(_ context.Context, why model.Termination) error {
	d.kill(why, model.DAGTerminated)
	return nil
}

// AfterStep implements supervisor.Hooks.
func (d hooks) AfterStep(err error) {
	if err != nil {
		d.FailInternally("the DAG", err)
	}
}
