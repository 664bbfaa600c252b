package dagrun

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/completion"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/failure"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// judgeVertex counts the end of a vertex, and kills the DAG unless that is a success.
func (d *DAG) judgeVertex(id model.VertexID, end model.End, cause model.Cause) {
	d.ends.Set(int(id), end)
	if end != model.Succeeded {
		v := d.vertices[id]
		err := &failure.VertexError{Vertex: v.Plan().Name, Cause: cause, Err: v.Why().Err}
		d.kill(model.Termination{Cause: model.VertexFailure, Err: err}, model.OtherVertexFailure)
	}
}

// commitAll starts every commit, when all vertices have succeeded.
func (d *DAG) commitAll() {
	owners := d.outputs.Owners()
	if len(owners) > 0 {
		d.record(history.DAGCommitStarted)
	}
	for _, owner := range owners {
		d.commits.Start(owner)
	}
}

// commitFinishedGroups starts the commit of each of a vertex's groups whose members have all succeeded.
func (d *DAG) commitFinishedGroups(member model.VertexID) {
	isUnfinished := func(v *plan.Vertex) bool {
		return d.ends.Of(int(v.ID)) != model.Succeeded || d.vertices[v.ID].Tasks().HasStale()
	}
	for _, group := range d.outputs.Writer(member).Groups() {
		if !slices.ContainsFunc(group.Plan().Members, isUnfinished) {
			d.env.Log.Record(history.Entry{Kind: history.GroupCommitStarted, Name: group.Plan().Name})
			d.commits.Start(group)
		}
	}
}

// settleCommit counts the end of a commit, and kills the DAG if that has failed.
func (d *DAG) settleCommit(id model.OutputID, err error) {
	why, hasLanded := d.commits.Settle(id, err)
	switch {
	case hasLanded:
	case why.Cause == model.RecoveryFailure:
		d.kill(why, model.DAGTerminated)
	default:
		d.kill(why, model.OtherVertexFailure)
	}
}

func (d *DAG) isEndingEarly() bool { return d.why.Cause != model.NoCause }

// kill stops the commits, and ends each unfinished vertex with the cause forVertices. Only the first call counts.
func (d *DAG) kill(why model.Termination, forVertices model.Cause) {
	if d.isEndingEarly() {
		return
	}
	d.why = why
	d.recordEnd(history.DAGEnding, why.Cause.End())
	d.commits.Cancel()
	for id := range d.ends.With(completion.Unfinished) {
		d.vertices[id].Send(vertex.EventVTerminate(forVertices))
	}
}

func (d *DAG) killOnRerun(id model.VertexID, cause model.Cause) {
	err := fmt.Errorf("vertex %q must run a task again, and a commit of its work has begun", d.vertices[id].Plan().Name)
	d.kill(model.Termination{Cause: cause, Err: err}, cause)
}

// finishIfDrained ends a killed DAG as its cause says, if no vertex or commit is left to wait for. It returns that end, or Unfinished.
func (d *DAG) finishIfDrained() model.End {
	if d.ends.Count(completion.Unfinished) > 0 || d.commits.Len() > 0 {
		return completion.Unfinished
	}
	d.finish(d.why.Cause.End())
	return d.end
}

func (d *DAG) finish(end model.End) {
	d.end = end
	d.endedAt = d.env.Supervisor.Now()
	d.recordEnd(history.DAGFinished, end)
	d.env.Supervisor.DAGEnded()
}

// recordEnd makes sure that a restart would end the same way after a success or a kill.
// Any other end is left out of history, so the next run goes on as it would after a crash.
func (d *DAG) recordEnd(kind history.EntryKind, end model.End) {
	if d.finality == open && (end == model.Succeeded || d.why.Cause == model.DAGKill) {
		d.finality = final
	}
	log := d.env.Log
	if d.finality != final || !log.IsKept() {
		return
	}
	entry := history.Entry{Kind: kind, Name: d.env.Plan.Name, End: end, Cause: d.why.Cause}
	if end != model.Succeeded {
		entry.Text = failure.Reason(d.why.Cause, d.why.Err)
	}
	log.Record(entry)
	d.env.Supervisor.SubmitLasting("sync history", log.Sync, func(err error) {
		// The entry may be on disk all the same, so taking a success back could make a restart lie.
		if err != nil && kind == history.DAGFinished {
			d.env.Warn(err.Error())
		}
	})
}

// KillAfterEnd makes the end final, for a kill that came after a stop or a failure had already ended the DAG.
func (d *DAG) KillAfterEnd(why error) {
	if d.why.Cause == model.DAGStopped {
		d.why.Cause = model.DAGKill
	}
	if why != nil {
		d.why.Err = errors.Join(d.why.Err, why)
	}
	d.finality = final
	d.recordEnd(history.DAGEnding, d.end)
}

// adoptPastEnding returns how the DAG ends without running anything, or Unfinished if this run can go on from the earlier ones.
func (d *DAG) adoptPastEnding() model.End {
	past := d.pastEnding
	if past.End != completion.Unfinished {
		d.finality = replayed
		if past.End != model.Succeeded {
			d.why = model.Termination{Cause: past.Cause, Err: fmt.Errorf("%w: %s", ErrEndedEarlier, past.Text)}
		}
		return past.End
	}
	if err := d.outputs.CheckVerifiable(); err != nil {
		d.why = model.Termination{Cause: model.RecoveryFailure, Err: err}
		return model.Failed
	}
	return completion.Unfinished
}

// FailAsStalled ends a DAG that can go no further. If it was already ending, the stall is a fault in the engine.
func (d *DAG) FailAsStalled() {
	if d.isEndingEarly() {
		d.Send(dag.EventInternalError(d.stallError()))
	} else {
		d.Terminate(model.Stalled, d.stallError())
	}
}

// stallError says what the vertices wait for. It wraps the errors of tolerated tasks, since a manager may be waiting for word from one.
func (d *DAG) stallError() error {
	const maxListed = 10
	var texts []string
	var failures []error
	for _, v := range d.vertices {
		name := v.Plan().Name
		if waits := v.WaitingFor(); len(waits) > 0 && len(texts) < maxListed {
			texts = append(texts, fmt.Sprintf("vertex %q waits for %s", name, strings.Join(waits, " and ")))
		}
		for index := range v.Tasks().Ends().With(model.Failed) {
			if len(failures) < maxListed {
				failures = append(failures, &failure.VertexError{Vertex: name, Cause: model.OwnTaskFailure, Err: v.Tasks().Task(index).Failure()})
			}
		}
	}
	stalled := "nothing more can happen: " + strings.Join(texts, "; ")
	if len(failures) == 0 {
		return errors.New(stalled)
	}
	return fmt.Errorf("%s; before that, a tolerated task failed: %w", stalled, errors.Join(failures...))
}
