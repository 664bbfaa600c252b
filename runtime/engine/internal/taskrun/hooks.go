package taskrun

import (
	"context"

	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// hooks implements the hooks of machines/task.fsm, in the order of that file.
type hooks struct{ *Task }

// NEW

func (t hooks) Schedule(context.Context) error {
	t.addAttempt(false, 0)
	return nil
}

func (t hooks) KillUnscheduled(context.Context, model.Termination) error {
	t.complete(model.Killed)
	return nil
}

// SCHEDULED and RUNNING

func (t hooks) AcceptWinner(_ context.Context, id model.AttemptID) (task.AcceptWinnerOutcome, error) {
	a := t.noteEnd(id)
	if a.IsStale() {
		return task.AcceptWinnerDeclined, nil // Its kill is on the way.
	}
	if t.grant != nil && !t.grant.hasEnded {
		a.Dismiss(model.IneffectiveSpeculation)
		return task.AcceptWinnerDeclined, nil
	}
	messages := a.TakeMessages()
	canCount := t.replaceEarlierWork(a, messages)
	if !canCount {
		return task.AcceptWinnerDeclined, nil
	}
	t.winner = a
	t.lastWinner = a
	t.recordSuccess(a, messages)
	t.set.vertex.Publish(id, messages)
	t.reportAttempt(id, model.Succeeded)
	t.complete(model.Succeeded)
	for _, other := range t.attempts {
		switch {
		case other.hasEnded:
		case other.ID().Number < id.Number:
			other.Dismiss(model.EffectiveSpeculation)
		default:
			other.Dismiss(model.IneffectiveSpeculation)
		}
	}
	return task.AcceptWinnerWon, nil
}

func (t hooks) CountFailure(_ context.Context, id model.AttemptID, why model.Termination) (task.CountFailureOutcome, error) {
	goesOn := t.retry(id, model.Failed, why)
	if goesOn {
		return task.CountFailureRetrying, nil
	}
	return task.CountFailureExhausted, nil
}

func (t hooks) ReplaceKilled(_ context.Context, id model.AttemptID, why model.Termination) (task.ReplaceKilledOutcome, error) {
	goesOn := t.retry(id, model.Killed, why)
	if goesOn {
		return task.ReplaceKilledRetrying, nil
	}
	return task.ReplaceKilledExhausted, nil
}

func (t hooks) KillAttempts(_ context.Context, why model.Termination) error {
	t.dismissLive(why.Cause)
	return nil
}

func (t hooks) Speculate(context.Context) error {
	if t.live != 1 || t.grantIsHeld() {
		return nil
	}
	wasAdded := t.addAttempt(false, 0)
	if wasAdded {
		t.set.group.Count(model.Tally{Twins: 1})
	}
	return nil
}

// SUCCEEDED and FAILED

func (t hooks) CountLateFailure(_ context.Context, id model.AttemptID, why model.Termination) (task.CountLateFailureOutcome, error) {
	return [...]task.CountLateFailureOutcome{
		loserEnded: task.CountLateFailureLoser,
		rerunning:  task.CountLateFailureRerunning,
		exhausted:  task.CountLateFailureExhausted,
	}[t.countLateEnd(id, model.Failed, why)], nil
}

func (t hooks) CountLateKill(_ context.Context, id model.AttemptID, why model.Termination) (task.CountLateKillOutcome, error) {
	return [...]task.CountLateKillOutcome{
		loserEnded: task.CountLateKillLoser,
		rerunning:  task.CountLateKillRerunning,
		exhausted:  task.CountLateKillExhausted,
	}[t.countLateEnd(id, model.Killed, why)], nil
}

// lateEnd is what follows the end of an attempt when its task has already succeeded.
type lateEnd uint8

const (
	loserEnded lateEnd = iota
	rerunning
	exhausted
)

func (t hooks) countLateEnd(id model.AttemptID, end model.End, why model.Termination) lateEnd {
	a := t.noteEnd(id)
	if a != t.winner {
		t.reportAttempt(id, end)
		return loserEnded
	}
	t.winner = nil
	t.set.vertex.Unpublish(id)
	goesOn := t.retry(id, end, why)
	if !goesOn {
		return exhausted
	}
	t.set.vertex.Send(vertex.EventVTaskRescheduled(t.id))
	return rerunning
}

func (t hooks) MarkEnded(_ context.Context, id model.AttemptID) error {
	a := t.noteEnd(id)
	if a.HasExited() {
		a.DiscardData()
	}
	return nil
}

// KILL_WAIT

func (t hooks) DrainAttempt(_ context.Context, id model.AttemptID) (task.DrainAttemptOutcome, error) {
	t.noteEnd(id)
	t.reportAttempt(id, model.Killed)
	if t.live > 0 {
		return task.DrainAttemptWaiting, nil
	}
	t.complete(model.Killed)
	return task.DrainAttemptKilled, nil
}

// AfterStep implements supervisor.Hooks.
func (t hooks) AfterStep(err error) {
	if err != nil {
		t.set.env.DAG.FailInternally(t.String(), err)
	}
	// Only now is the task in its new state, on which the answers depend.
	t.ReviewRequests()
}
