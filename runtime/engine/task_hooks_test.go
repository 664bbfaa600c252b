package engine

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/model"
)

func (r *rig) firstTask() *taskRun { return r.byName["v"].task(0) }

// newTask leaves task 0 of a running vertex v NEW.
func newTask(options ...VertexOption) scene {
	return then(chain(1, func(_ *rig, v *Vertex) { v.options = append(v.options, options...) }), tell("src", vertex.EventVInit()),
		func(r *rig) { r.byName["src"].send(vertex.EventVStart()) },
		until(func(v *vertexRun) bool { return v.tasks[0] != nil }))
}

func untilTask(state task.State) scene {
	return until(func(v *vertexRun) bool { return v.tasks[0].machine.State() == state })
}

// fireTask steps the task at once, and leaves what that causes in the queue.
func fireTask(ev task.Event) scene {
	return func(r *rig) { require.NoError(r.t, r.firstTask().Fire(r.t.Context(), ev)) }
}

func TestTaskArcs(t *testing.T) {
	tb := &table[task.State, *task.Machine]{t: t, machine: func(r *rig) *task.Machine { return &r.firstTask().machine }}
	const (
		fresh, scheduled, running, killWait = task.StateNew, task.StateScheduled, task.StateRunning, task.StateKillWait
		succeeded, failed, killed           = task.StateSucceeded, task.StateFailed, task.StateKilled
	)
	var (
		first, second = model.AttemptID{Task: model.TaskID{Vertex: 1}}, model.AttemptID{Task: model.TaskID{Vertex: 1}, Number: 1}
		why, fatal    = model.Termination{Cause: model.TaskCodeFailure}, model.Termination{Fatal: true}
		terminate     = task.EventTTerminate(why)

		settle   scene = (*rig).settle
		twins          = then(newTask(), settle, fireTask(task.EventTAddSpecAttempt()), settle)
		granted        = func(r *rig) { r.firstTask().grant = r.firstTask().attempts[1] }
		retries        = tb.sends("DAG_SCHEDULER_UPDATE", "V_TASK_ATTEMPT_COMPLETED")
		reruns         = tb.sends("DAG_SCHEDULER_UPDATE", "V_ROUTE_EVENT", "V_TASK_RESCHEDULED")
		finishes       = tb.sends("V_TASK_COMPLETED")
		noneLive       = tb.leaves(func(r *rig) bool { return r.firstTask().live == 0 })
		cases    []TaskCase
	)
	row := func(from task.State, ev task.Event, outcome string, want task.State, check func(*testing.T), scenes ...scene) {
		cases = append(cases, TaskCase{From: from, Event: ev, Outcome: outcome, Want: want, Check: check, Build: tb.at(scenes...)})
	}

	row(fresh, task.EventTSchedule(), "", scheduled, tb.sends("DAG_SCHEDULER_UPDATE"), newTask())
	row(fresh, terminate, "", killed, finishes, newTask())
	row(scheduled, task.EventTAttemptLaunched(first), "", running, nil, newTask(), untilTask(scheduled))
	row(running, task.EventTAddSpecAttempt(), "", running, tb.sends("DAG_SCHEDULER_UPDATE", "DAG_COUNTER_UPDATE"), newTask(), settle)
	for _, from := range []task.State{scheduled, running} {
		row(from, task.EventTAttemptSucceeded(first), "won", succeeded, tb.sends("V_ROUTE_EVENT", "V_TASK_COMPLETED"), newTask(), untilTask(from))
		row(from, task.EventTAttemptSucceeded(first), "declined", running, tb.sends("TA_KILL_REQUEST"),
			newTask(), untilTask(from), func(r *rig) { r.firstTask().add(false, 0) }, granted)
		row(from, task.EventTAttemptFailed(first, why), "retrying", from, retries, newTask(), untilTask(from))
		row(from, task.EventTAttemptFailed(first, fatal), "exhausted", failed, finishes, newTask(), untilTask(from))
		row(from, task.EventTAttemptKilled(first, why), "retrying", from, retries, newTask(MaxFailures(1)), untilTask(from))
		row(from, task.EventTAttemptKilled(first, why), "exhausted", failed, finishes, newTask(MaxAttempts(1)), untilTask(from))
		row(from, terminate, "", killWait, tb.sends("TA_KILL_REQUEST"), newTask(), untilTask(from))
	}

	firstWon := then(twins, fireTask(task.EventTAttemptSucceeded(first)))
	row(succeeded, task.EventTAttemptSucceeded(second), "", succeeded, noneLive, firstWon)
	for _, end := range []func(model.AttemptID, model.Termination) task.Event{task.EventTAttemptFailed, task.EventTAttemptKilled} {
		row(succeeded, end(second, why), "loser", succeeded, noneLive, firstWon)
		row(succeeded, end(first, why), "rerunning", scheduled, reruns, newTask(), pass("v/0/0"))
		row(succeeded, end(first, why), "exhausted", failed, finishes, newTask(MaxAttempts(1)), pass("v/0/0"))
	}
	for _, ev := range []task.Event{task.EventTAttemptSucceeded(second), task.EventTAttemptFailed(second, why), task.EventTAttemptKilled(second, why)} {
		row(failed, ev, "", failed, noneLive, twins, fireTask(task.EventTAttemptFailed(first, fatal)))
		row(killWait, ev, "waiting", killWait, tb.sends("V_TASK_ATTEMPT_COMPLETED"), twins, fireTask(terminate))
		row(killWait, ev, "killed", killed, finishes, twins, fireTask(terminate), fireTask(task.EventTAttemptKilled(first, why)))
	}
	RunTaskCases(t, nil, cases)
}
