package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// kill acts only on the first cause.
func (v *vertexRun) kill(why model.Termination) {
	if v.why.Cause != model.NoCause {
		return
	}
	v.why = why
	v.disableManager()
	v.commits.cancel()
	// A task that has no machine gets one only if none has been told yet: its answer lets the vertex see that it has drained.
	told := false
	for i, end := range v.ledger.ends {
		if end == 0 && told && v.tasks[i] == nil {
			v.ledger.set(i, model.Killed)
		} else if end == 0 {
			told = true
			v.terminate(i)
		}
	}
}

func (v *vertexRun) terminate(index int) {
	v.task(index).send(task.EventTTerminate(model.Termination{Cause: model.VertexTerminated}))
}

// killAndDrain is for the arcs into TERMINATING that may have no task to wait for.
func (v *vertexRun) killAndDrain(cause model.Cause, err error) error {
	v.kill(model.Termination{Cause: cause, Err: err})
	v.completeIfEmpty()
	return nil
}

func (v *vertexRun) killOnTask(id model.TaskID) {
	v.kill(model.Termination{Cause: model.OwnTaskFailure, Err: v.task(int(id.Index)).failure()})
}

func (v *vertexRun) killOnRerun(id model.TaskID, cause model.Cause) {
	err := fmt.Errorf("a commit of its work has begun, so it cannot run a task again: %w", v.task(int(id.Index)).failure())
	v.kill(model.Termination{Cause: cause, Err: err})
}

func (v *vertexRun) KillTasks(_ context.Context, cause model.Cause) error {
	return v.killAndDrain(cause, nil)
}

func (v *vertexRun) CancelCommits(ctx context.Context, cause model.Cause) error {
	return v.KillTasks(ctx, cause)
}

func (v *vertexRun) DrainOnInput(_ context.Context, input string, err error) error {
	return v.killAndDrain(model.RootInputInitFailure, inputError(input, err))
}

func (v *vertexRun) DrainOnManager(_ context.Context, err error) error {
	return v.killAndDrain(model.UserCodeFailure, err)
}

func (v *vertexRun) CancelCommitsOnRerun(_ context.Context, id model.TaskID) error {
	v.ledger.set(int(id.Index), 0)
	v.killOnRerun(id, model.VertexRerunInCommitting)
	return nil
}

func (v *vertexRun) CancelCommitsOnLostTask(_ context.Context, id model.TaskID, end model.End) error {
	v.ledger.set(int(id.Index), end)
	v.killOnTask(id)
	return nil
}

func (v *vertexRun) KillRerun(_ context.Context, id model.TaskID) error {
	v.ledger.set(int(id.Index), 0)
	v.terminate(int(id.Index))
	return nil
}

func (v *vertexRun) RevokeSuccess(ctx context.Context, id model.TaskID, end model.End) (vertex.RevokeSuccessOutcome, error) {
	if end != model.Failed {
		return vertex.RevokeSuccessErrored, v.Break(ctx, fmt.Errorf("task %d ended %v after its vertex had succeeded", id.Index, end))
	}
	v.ledger.set(int(id.Index), end)
	v.killOnTask(id)
	v.finish(model.Failed)
	return vertex.RevokeSuccessFailed, nil
}

func (v *vertexRun) DrainTask(_ context.Context, id model.TaskID, end model.End) (vertex.DrainTaskOutcome, error) {
	if v.ledger.set(int(id.Index), end); !v.drain() {
		return vertex.DrainTaskWaiting, nil
	}
	return byEnd(v.why.Cause.End(), 0, vertex.DrainTaskFailed, vertex.DrainTaskKilled, vertex.DrainTaskErrored), nil
}

func (v *vertexRun) DrainEmpty(context.Context) (vertex.DrainEmptyOutcome, error) {
	v.finish(v.why.Cause.End())
	return byEnd(v.why.Cause.End(), 0, vertex.DrainEmptyFailed, vertex.DrainEmptyKilled, vertex.DrainEmptyErrored), nil
}

func (v *vertexRun) DrainCommit(_ context.Context, id model.OutputID, err error) (vertex.DrainCommitOutcome, error) {
	if v.countCommit(id, err); !v.drain() {
		return vertex.DrainCommitWaiting, nil
	}
	return byEnd(v.why.Cause.End(), 0, vertex.DrainCommitFailed, vertex.DrainCommitKilled, vertex.DrainCommitErrored), nil
}

// drain ends the vertex as its cause says, if it has nothing left to wait for.
func (v *vertexRun) drain() bool {
	if v.ledger.unfinished() > 0 || len(v.commits) > 0 {
		return false
	}
	v.finish(v.why.Cause.End())
	return true
}

func (v *vertexRun) Break(_ context.Context, err error) error {
	earlier := v.why.Err
	v.kill(model.Termination{Cause: model.InternalError})
	v.why.Err = errors.Join(fmt.Errorf("internal error: %w", err), earlier)
	v.finish(model.Errored)
	return nil
}

func (v *vertexRun) finish(end model.End) {
	// After a success the manager has scheduled every task, so it has no part in a re-run.
	v.disableManager()
	if v.record(Entry{Kind: VertexFinished, End: end}); end == model.Errored {
		v.run.dag.send(dag.EventInternalError(&VertexError{v.name, model.InternalError, v.why.Err}))
	} else {
		v.run.dag.send(dag.EventDagVertexCompleted(v.id, end, v.why.Cause))
	}
}
