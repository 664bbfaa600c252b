package engine

import (
	"context"
	"fmt"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

func (v *vertexRun) ForwardAttempt(_ context.Context, id model.AttemptID, end model.End) error {
	v.sendToTargets(vertex.EventVSourceTaskAttemptCompleted(id, end))
	return nil
}

func (v *vertexRun) CountTask(_ context.Context, id model.TaskID, end model.End) (vertex.CountTaskOutcome, error) {
	v.ledger.set(int(id.Index), end)
	v.tellManagerOfEnd(int(id.Index), end)
	switch {
	case end == model.Succeeded:
		v.forgetIfSettled(int(id.Index))
	case end == model.Killed:
		v.kill(model.Termination{Cause: model.InternalError, Err: fmt.Errorf("task %d was killed, and nothing gave a cause", id.Index)})
	case !v.tolerates(v.ledger.counts[model.Failed]):
		v.killOnTask(id)
	default:
		v.run.dag.send(dag.EventDagDiagnosticUpdate(fmt.Sprintf("vertex %q goes on without %v", v.name, v.task(int(id.Index)).failure())))
	}
	allEnded := v.ledger.unfinished() == 0 && v.staleTasks == 0
	if allEnded && v.why.Cause == model.NoCause {
		v.excuseFailed()
	}
	switch {
	case v.why.Cause != model.NoCause && v.drain():
		return byEnd(v.why.Cause.End(), 0, vertex.CountTaskFailed, 0, vertex.CountTaskErrored), nil
	case v.why.Cause != model.NoCause:
		return vertex.CountTaskDraining, nil
	case !allEnded:
		return vertex.CountTaskWaiting, nil
	case v.commitOrSucceed():
		return vertex.CountTaskCommitting, nil
	}
	return vertex.CountTaskSucceeded, nil
}

func (v *vertexRun) tolerates(failedTasks int) bool {
	return float64(failedTasks)*100 <= v.tolerance*float64(v.count)
}

func (v *vertexRun) completeIfEmpty() {
	if v.count == 0 && !v.completionSent {
		v.completionSent = true
		v.send(vertex.EventVCompleted())
	}
}

func (v *vertexRun) FinishEmpty(context.Context) (vertex.FinishEmptyOutcome, error) {
	for _, in := range v.inputs {
		if n := len(v.splits[in.name]); n > 0 {
			v.failUnstarted(model.InitFailure, fmt.Errorf("input %q has %d splits, and there is no task to read them", in.name, n))
			return vertex.FinishEmptyFailed, nil
		}
	}
	if v.commitOrSucceed() {
		return vertex.FinishEmptyCommitting, nil
	}
	return vertex.FinishEmptySucceeded, nil
}

// commitOrSucceed follows the last task, and reports whether the vertex now commits.
func (v *vertexRun) commitOrSucceed() bool {
	v.winners = nil
	for i, end := range v.ledger.ends {
		if end == model.Succeeded && v.outputs != nil {
			v.winners = append(v.winners, v.tasks[i].lastWinner)
		}
	}
	if !v.commitsItself() {
		v.succeed()
		return false
	}
	v.record(Entry{Kind: VertexCommitStarted})
	v.commits.start(v.own, func(id model.OutputID, err error) { v.send(vertex.EventVCommitCompleted(id, err)) })
	return true
}

// commitsEarly counts the outputs of its groups too.
func (v *vertexRun) commitsEarly() bool { return v.run.commitPerVertex && v.outputs != nil }

func (v *vertexRun) commitsItself() bool { return v.run.commitPerVertex && v.own != nil }

// excuseFailed passes each tolerated failure on as a success without data, so that consumers do not wait for it.
// It kills the vertex instead if such a task had succeeded before, and its records can no longer be left out.
func (v *vertexRun) excuseFailed() {
	var failed []*taskRun
	for i, end := range v.ledger.ends {
		if end != model.Failed {
			continue
		}
		if err := v.replaceRecords(i, nil); err != nil {
			err = fmt.Errorf("%w; it cannot be left out, since %w", v.tasks[i].failure(), err)
			v.kill(model.Termination{Cause: model.OwnTaskFailure, Err: err})
			return
		}
		failed = append(failed, v.tasks[i])
	}
	for _, t := range failed {
		t.recordTolerated()
		last := t.attempts[len(t.attempts)-1]
		last.stale = false // It now stands for no records at all, whatever it has read.
		v.publish(last.id, nil)
		v.sendToTargets(vertex.EventVSourceTaskAttemptCompleted(last.id, model.Succeeded))
	}
}

func (v *vertexRun) succeed() {
	v.finish(model.Succeeded)
	v.releaseIfRead()
	for _, e := range v.sources {
		e.from.send(vertex.EventVDeleteShuffleData(v.id))
	}
	for _, e := range v.targets {
		e.to.notifyManager(func(h *vm.Host) error { return h.SourceFinished(v.name) })
		e.noteSourceSucceeded()
	}
}

func (v *vertexRun) CountCommit(_ context.Context, id model.OutputID, err error) (vertex.CountCommitOutcome, error) {
	switch landed := v.countCommit(id, err); {
	case !landed && v.drain():
		return vertex.CountCommitFailed, nil
	case !landed:
		return vertex.CountCommitDraining, nil
	case len(v.commits) > 0:
		return vertex.CountCommitWaiting, nil
	}
	v.succeed()
	return vertex.CountCommitSucceeded, nil
}

// countCommit reports whether the commit has landed.
func (v *vertexRun) countCommit(id model.OutputID, err error) bool {
	why, failed := v.commits.settle(v.run.outputs[id], err)
	if failed {
		v.kill(why)
	}
	return !failed
}

func (v *vertexRun) UncountTask(_ context.Context, id model.TaskID) error {
	v.ledger.set(int(id.Index), 0)
	return nil
}

func (v *vertexRun) Rerun(_ context.Context, id model.TaskID) (vertex.RerunOutcome, error) {
	if v.ledger.set(int(id.Index), 0); v.commitsItself() {
		v.killOnRerun(id, model.VertexRerunAfterCommit)
		v.finish(model.Failed)
		return vertex.RerunFailed, nil
	}
	v.run.dag.send(dag.EventDagVertexRerunning(v.id))
	return vertex.RerunRerunning, nil
}
