package vertexrun

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/completion"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/failure"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/model"
)

func (v *Vertex) countEnd(id model.TaskID, end model.End) { v.tasks.CountEnd(int(id.Index), end) }

// judgeTask counts the end of a task of a running vertex, and kills the vertex if it cannot succeed after that.
func (v *Vertex) judgeTask(index int, end model.End) {
	v.tasks.CountEnd(index, end)
	v.tellManagerOfEnd(index, end)
	switch {
	case end == model.Succeeded:
		v.tasks.ForgetIfSettled(index)
	case end == model.Killed:
		v.kill(model.Termination{Cause: model.InternalError, Err: fmt.Errorf("task %d was killed, and nothing gave a cause", index)})
	case v.plan.Tolerates(v.tasks.Ends().Count(model.Failed), v.tasks.Len()):
		v.env.Warn(fmt.Sprintf("vertex %q goes on without %v", v.plan.Name, v.tasks.Task(index).Failure()))
	default:
		v.killOnFailedTask(index)
	}
}

// leaveOutFailedTasks passes each tolerated failure on as a success without records, so that consumers do not wait for it.
// It kills the vertex instead if such a task had succeeded before, and its records can no longer be taken back.
func (v *Vertex) leaveOutFailedTasks() {
	failed := slices.Collect(v.tasks.Ends().With(model.Failed))
	for _, index := range failed {
		if err := v.replaceRecords(index, nil); err != nil {
			err = fmt.Errorf("%w; it cannot be left out, since %w", v.tasks.Task(index).Failure(), err)
			v.kill(model.Termination{Cause: model.OwnTaskFailure, Err: err})
			return
		}
	}
	for _, index := range failed {
		standIn := v.tasks.LeaveOut(index)
		v.publish(standIn, nil)
		v.sendToTargets(vertex.EventVSourceTaskAttemptCompleted(standIn, model.Succeeded))
	}
}

// commitsEarly reports whether any of the vertex's outputs, or its groups', commits before the DAG's end.
func (v *Vertex) commitsEarly() bool { return v.env.Plan.CommitPerVertex && len(v.plan.Outputs) > 0 }

// commitsItself reports whether the vertex goes through COMMITTING. Otherwise the DAG commits for it.
func (v *Vertex) commitsItself() bool { return v.env.Plan.CommitPerVertex && v.outputs.Own() != nil }

// commitOrSucceed follows the last task.
func (v *Vertex) commitOrSucceed() {
	if len(v.plan.Outputs) > 0 {
		v.outputs.SetWinners(v.tasks.Winners())
	}
	if v.commitsItself() {
		v.record(history.Entry{Kind: history.VertexCommitStarted})
		v.commits.Start(v.outputs.Own())
	} else {
		v.succeed()
	}
}

// settleCommit counts the end of a commit, and kills the vertex if that has failed.
func (v *Vertex) settleCommit(id model.OutputID, err error) {
	why, hasLanded := v.commits.Settle(id, err)
	if !hasLanded {
		v.kill(why)
	}
}

func (v *Vertex) succeed() {
	v.finish(model.Succeeded)
	v.releaseDataIfRead()
	for _, c := range v.sources {
		c.from.Send(vertex.EventVDeleteShuffleData(v.plan.ID))
	}
	for _, c := range v.targets {
		c.to.noteSourceSucceeded(c)
	}
}

func (v *Vertex) isEndingEarly() bool { return v.why.Cause != model.NoCause }

// kill stops the vertex's manager, commits and tasks. Only the first cause counts.
func (v *Vertex) kill(why model.Termination) {
	if v.isEndingEarly() {
		return
	}
	v.why = why
	v.disableManager()
	v.commits.Cancel()
	v.tasks.KillUnfinished()
}

// startDraining is kill for the arcs into TERMINATING that may have no task to wait for.
func (v *Vertex) startDraining(why model.Termination) {
	v.kill(why)
	v.completeIfEmpty()
}

func (v *Vertex) killOnFailedTask(index int) {
	v.kill(model.Termination{Cause: model.OwnTaskFailure, Err: v.tasks.Task(index).Failure()})
}

func (v *Vertex) killOnRerun(index int, cause model.Cause) {
	err := fmt.Errorf("a commit of its work has begun, so it cannot run a task again: %w", v.tasks.Task(index).Failure())
	v.kill(model.Termination{Cause: cause, Err: err})
}

func (v *Vertex) failUnstarted(cause model.Cause, err error) {
	v.why = model.Termination{Cause: cause, Err: err}
	v.finish(model.Failed)
}

// endWithInternalError does not wait for tasks or commits, since the machines may be broken.
func (v *Vertex) endWithInternalError(err error) {
	earlier := v.why.Err
	v.kill(model.Termination{Cause: model.InternalError})
	v.why.Err = errors.Join(fmt.Errorf("internal error: %w", err), earlier)
	v.finish(model.Errored)
}

// finishIfDrained ends a killed vertex as its cause says, if no task or commit is left to wait for. It returns that end, or Unfinished.
func (v *Vertex) finishIfDrained() model.End {
	if v.tasks.Ends().Count(completion.Unfinished) > 0 || v.commits.Len() > 0 {
		return completion.Unfinished
	}
	end := v.why.Cause.End()
	v.finish(end)
	return end
}

// finish tells history and the DAG how the vertex has ended.
func (v *Vertex) finish(end model.End) {
	// After a success the manager has scheduled every task, so it has no part in a re-run either.
	v.disableManager()
	v.endedAt = v.env.Supervisor.Now()
	v.env.Timeline.EndVertex(v.plan.ID, end, v.why)
	v.record(history.Entry{Kind: history.VertexFinished, End: end})
	if end == model.Errored {
		v.env.DAG.Send(dag.EventInternalError(&failure.VertexError{Vertex: v.plan.Name, Cause: model.InternalError, Err: v.why.Err}))
	} else {
		v.env.DAG.Send(dag.EventDagVertexCompleted(v.plan.ID, end, v.why.Cause))
	}
}
