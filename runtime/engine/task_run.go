package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// taskRun is the hooks of a task machine.
type taskRun struct {
	driven[task.Event]
	machine task.Machine
	vertex  *vertexRun
	id      model.TaskID

	attempts []*attemptRun
	// live counts the attempts whose end the task has not heard of.
	live, failures int
	errors         []*AttemptError
	// lastWinner stays when the winner's intermediate data is lost, since its outputs are still good.
	winner, lastWinner *attemptRun
	// grant is the last attempt that was allowed to commit.
	grant   *attemptRun
	excused bool
}

func newTaskRun(v *vertexRun, index int) *taskRun {
	t := &taskRun{vertex: v, id: model.TaskID{Vertex: v.id, Index: int32(index)}}
	t.machine = *task.New(t)
	t.drive(v.run, v.run.nameIfWatched(t), &t.machine, t)
	return t
}

func (t *taskRun) detach() {
	t.ref.Detach()
	for _, a := range t.attempts {
		a.ref.Detach()
	}
}

func (t *taskRun) String() string { return fmt.Sprintf("task %s/%d", t.vertex.name, t.id.Index) }

func (t *taskRun) stepped(err error) {
	if err != nil {
		t.run.dag.stepFailed(t.String(), err)
	}
	// Only now is it settled whether the task goes on.
	t.reviewRequests()
}

func (t *taskRun) Schedule(context.Context) (task.ScheduleOutcome, error) {
	t.add(false)
	return task.ScheduleScheduled, nil
}

func (t *taskRun) Speculate(context.Context) error {
	if t.live == 1 && !t.grantIsHeld() && t.add(false) {
		t.vertex.addToTally(model.Tally{Twins: 1})
	}
	return nil
}

// add reports false at the limit on attempts.
func (t *taskRun) add(retry bool) bool {
	if limit := t.vertex.maxAttempts; limit > 0 && len(t.attempts) >= limit {
		return false
	}
	a := newAttemptRun(t, retry)
	t.attempts, t.live = append(t.attempts, a), t.live+1
	t.run.dag.send(dag.EventDagSchedulerUpdate(a.id))
	return true
}

// hearEnd notes an attempt's end. It may hear of one twice: a success can be taken back.
func (t *taskRun) hearEnd(id model.AttemptID) *attemptRun {
	a := t.attempts[id.Number]
	if !a.heard {
		a.heard = true
		t.live--
	}
	return a
}

// report is for the vertex to pass on to its targets.
func (t *taskRun) report(id model.AttemptID, end model.End) {
	if t.vertex.targets != nil {
		t.vertex.send(vertex.EventVTaskAttemptCompleted(id, end))
	}
}

func (t *taskRun) complete(end model.End) { t.vertex.send(vertex.EventVTaskCompleted(t.id, end)) }

func (t *taskRun) AcceptWinner(_ context.Context, id model.AttemptID) (task.AcceptWinnerOutcome, error) {
	a := t.hearEnd(id)
	if t.grant != nil && !t.grant.heard {
		a.askToStop(model.IneffectiveSpeculation)
		return task.AcceptWinnerDeclined, nil
	}
	t.winner, t.lastWinner = a, a
	if a.product == nil {
		t.vertex.publish(id, nil)
	} else {
		t.vertex.publish(id, a.messages)
		a.messages = nil
	}
	t.report(id, model.Succeeded)
	t.complete(model.Succeeded)
	for _, twin := range t.attempts {
		if !twin.heard && twin.id.Number < id.Number {
			twin.askToStop(model.EffectiveSpeculation)
		} else if !twin.heard {
			twin.askToStop(model.IneffectiveSpeculation)
		}
	}
	return task.AcceptWinnerWon, nil
}

// retry follows an attempt that has not succeeded, and reports whether the task goes on.
func (t *taskRun) retry(id model.AttemptID, end model.End, why model.Termination) bool {
	t.hearEnd(id)
	t.report(id, end)
	t.errors = append(t.errors, &AttemptError{int(id.Number), why.Cause, why.Err})
	if end == model.Failed {
		t.failures++
	}
	if !why.Fatal && t.failures < t.vertex.maxFailures && (t.live > 0 || t.add(true)) {
		return true
	}
	t.stopAll(model.TwinFailed)
	t.complete(model.Failed)
	return false
}

func (t *taskRun) CountFailure(_ context.Context, id model.AttemptID, why model.Termination) (task.CountFailureOutcome, error) {
	if t.retry(id, model.Failed, why) {
		return task.CountFailureRetrying, nil
	}
	return task.CountFailureExhausted, nil
}

func (t *taskRun) ReplaceKilled(_ context.Context, id model.AttemptID, why model.Termination) (task.ReplaceKilledOutcome, error) {
	if t.retry(id, model.Killed, why) {
		return task.ReplaceKilledRetrying, nil
	}
	return task.ReplaceKilledExhausted, nil
}

func (t *taskRun) CountLateFailure(_ context.Context, id model.AttemptID, why model.Termination) (task.CountLateFailureOutcome, error) {
	return loseWinner(t, id, model.Failed, why, task.CountLateFailureLoser, task.CountLateFailureRerunning, task.CountLateFailureExhausted), nil
}

func (t *taskRun) CountLateKill(_ context.Context, id model.AttemptID, why model.Termination) (task.CountLateKillOutcome, error) {
	return loseWinner(t, id, model.Killed, why, task.CountLateKillLoser, task.CountLateKillRerunning, task.CountLateKillExhausted), nil
}

func loseWinner[O ~uint8](t *taskRun, id model.AttemptID, end model.End, why model.Termination, loser, rerunning, exhausted O) O {
	if t.hearEnd(id) != t.winner {
		t.report(id, end)
		return loser
	}
	t.winner = nil
	t.vertex.sendToTargets(vertex.EventVRouteEvent([]model.Message{{Kind: model.InputFailed, From: id}}))
	if !t.retry(id, end, why) {
		return exhausted
	}
	t.vertex.send(vertex.EventVTaskRescheduled(t.id))
	return rerunning
}

func (t *taskRun) MarkEnded(_ context.Context, id model.AttemptID) error {
	if a := t.hearEnd(id); a.exited {
		a.discardData()
	}
	return nil
}

func (t *taskRun) KillUnscheduled(context.Context, model.Termination) error {
	t.complete(model.Killed)
	return nil
}

func (t *taskRun) KillAttempts(_ context.Context, why model.Termination) error {
	t.stopAll(why.Cause)
	return nil
}

func (t *taskRun) stopAll(cause model.Cause) {
	for _, a := range t.attempts {
		if !a.heard {
			a.askToStop(cause)
		}
	}
}

func (t *taskRun) DrainAttempt(_ context.Context, id model.AttemptID) (task.DrainAttemptOutcome, error) {
	t.hearEnd(id)
	if t.report(id, model.Killed); t.live > 0 {
		return task.DrainAttemptWaiting, nil
	}
	t.complete(model.Killed)
	return task.DrainAttemptKilled, nil
}

func (t *taskRun) failure() error {
	return &TaskError{Task: int(t.id.Index), Attempts: slices.Clone(t.errors)}
}
