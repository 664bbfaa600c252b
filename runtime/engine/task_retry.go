package engine

import (
	"context"
	"math"
	"time"

	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// retry follows an attempt that has not succeeded, and reports whether the task goes on.
func (t *taskRun) retry(id model.AttemptID, end model.End, why model.Termination) bool {
	t.hearEnd(id).recordEnd(end, why)
	t.report(id, end)
	t.errors = append(t.errors, &AttemptError{int(id.Number), why.Cause, why.Err})
	if pause := t.count(id, end, why.Cause); !why.Fatal && t.failures < t.vertex.maxFailures && (t.live > 0 || t.add(true, pause)) {
		return true
	}
	t.stopAll(model.TwinFailed)
	t.complete(model.Failed)
	return false
}

// freeInterruptions is how many are retried at once. After that the pause doubles from a millisecond to 8 s, so that no task spins.
const freeInterruptions = 3

// count charges an attempt to the task's budget, which is fresh in each run. It returns how long to wait before the next attempt.
func (t *taskRun) count(id model.AttemptID, end model.End, cause model.Cause) (pause time.Duration) {
	switch {
	case id.Restart < t.run.past.restarts || cause == model.OutputReleased || cause == model.InputChanged:
		t.exempt++
	case end == model.Failed:
		if t.failures++; cause != model.OutputLost {
			return min(t.vertex.retryPause, math.MaxInt64>>11) << min(t.failures-1, 10)
		}
	case cause == model.Interrupted || cause == model.InputLost:
		if t.interruptions++; t.interruptions > freeInterruptions {
			return time.Millisecond << min(t.interruptions-freeInterruptions-1, 13)
		}
	}
	return 0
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
