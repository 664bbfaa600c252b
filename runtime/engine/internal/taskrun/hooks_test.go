package taskrun_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/taskrun"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// newTask leaves task 0 of a running vertex v NEW.
func newTask(options ...engine.VertexOption) enginetest.Scene {
	return enginetest.Chain{Tasks: 1, Options: options}.WithNewTask
}

// fireTask steps the task at once, and leaves what that causes in the queue.
func fireTask(ev task.Event) enginetest.Scene {
	return func(r *enginetest.Rig) { require.NoError(r.T, r.Task("v").Fire(r.T.Context(), ev)) }
}

func TestTaskArcs(t *testing.T) {
	tb := &enginetest.Table[task.State, *task.Machine]{T: t, Machine: func(r *enginetest.Rig) *task.Machine { return r.Task("v").Machine.(*task.Machine) }}
	const (
		fresh, scheduled, running, killWait = task.StateNew, task.StateScheduled, task.StateRunning, task.StateKillWait
		succeeded, failed, killed           = task.StateSucceeded, task.StateFailed, task.StateKilled
	)
	var (
		first, second = model.AttemptID{Task: model.TaskID{Vertex: 1}}, model.AttemptID{Task: model.TaskID{Vertex: 1}, Number: 1}
		why, fatal    = model.Termination{Cause: model.TaskCodeFailure}, model.Termination{Fatal: true}
		terminate     = task.EventTTerminate(why)

		settle   enginetest.Scene = (*enginetest.Rig).Settle
		racing                    = enginetest.Then(newTask(), settle, fireTask(task.EventTAddSpecAttempt()), settle)
		granted                   = func(r *enginetest.Rig) { r.Task("v").AddGrantedAttempt() }
		retries                   = tb.Sends("DAG_SCHEDULER_UPDATE", "V_TASK_ATTEMPT_COMPLETED")
		reruns                    = tb.Sends("DAG_SCHEDULER_UPDATE", "V_ROUTE_EVENT", "V_TASK_RESCHEDULED")
		finishes                  = tb.Sends("V_TASK_COMPLETED")
		noneLive                  = tb.Leaves(func(r *enginetest.Rig) bool { return r.Task("v").Live() == 0 })
		cases    []taskrun.TaskCase
	)
	row := func(from task.State, ev task.Event, outcome string, want task.State, check func(*testing.T), scenes ...enginetest.Scene) {
		cases = append(cases, taskrun.TaskCase{From: from, Event: ev, Outcome: outcome, Want: want, Check: check, Build: tb.At(scenes...)})
	}

	row(fresh, task.EventTSchedule(), "", scheduled, tb.Sends("DAG_SCHEDULER_UPDATE"), newTask())
	row(fresh, terminate, "", killed, finishes, newTask())
	row(scheduled, task.EventTAttemptLaunched(first), "", running, nil, newTask(), enginetest.UntilTask(scheduled))
	row(running, task.EventTAddSpecAttempt(), "", running, tb.Sends("DAG_SCHEDULER_UPDATE", "DAG_COUNTER_UPDATE"), newTask(), settle)
	for _, from := range []task.State{scheduled, running} {
		row(from, task.EventTAttemptSucceeded(first), "won", succeeded, tb.Sends("V_ROUTE_EVENT", "V_TASK_COMPLETED"), newTask(), enginetest.UntilTask(from))
		row(from, task.EventTAttemptSucceeded(first), "declined", running, tb.Sends("TA_KILL_REQUEST"),
			newTask(), enginetest.UntilTask(from), granted)
		row(from, task.EventTAttemptFailed(first, why), "retrying", from, retries, newTask(), enginetest.UntilTask(from))
		row(from, task.EventTAttemptFailed(first, fatal), "exhausted", failed, finishes, newTask(), enginetest.UntilTask(from))
		row(from, task.EventTAttemptKilled(first, why), "retrying", from, retries, newTask(engine.MaxFailures(1)), enginetest.UntilTask(from))
		row(from, task.EventTAttemptKilled(first, why), "exhausted", failed, finishes, newTask(engine.MaxAttempts(1)), enginetest.UntilTask(from))
		row(from, terminate, "", killWait, tb.Sends("TA_KILL_REQUEST"), newTask(), enginetest.UntilTask(from))
	}

	firstWon := enginetest.Then(racing, fireTask(task.EventTAttemptSucceeded(first)))
	row(succeeded, task.EventTAttemptSucceeded(second), "", succeeded, noneLive, firstWon)
	for _, end := range []func(model.AttemptID, model.Termination) task.Event{task.EventTAttemptFailed, task.EventTAttemptKilled} {
		row(succeeded, end(second, why), "loser", succeeded, noneLive, firstWon)
		row(succeeded, end(first, why), "rerunning", scheduled, reruns, newTask(), enginetest.Pass("v/0/0"))
		row(succeeded, end(first, why), "exhausted", failed, finishes, newTask(engine.MaxAttempts(1)), enginetest.Pass("v/0/0"))
	}
	for _, ev := range []task.Event{task.EventTAttemptSucceeded(second), task.EventTAttemptFailed(second, why), task.EventTAttemptKilled(second, why)} {
		row(failed, ev, "", failed, noneLive, racing, fireTask(task.EventTAttemptFailed(first, fatal)))
		row(killWait, ev, "waiting", killWait, tb.Sends("V_TASK_ATTEMPT_COMPLETED"), racing, fireTask(terminate))
		row(killWait, ev, "killed", killed, finishes, racing, fireTask(terminate), fireTask(task.EventTAttemptKilled(first, why)))
	}
	taskrun.RunTaskCases(t, nil, cases)
}
