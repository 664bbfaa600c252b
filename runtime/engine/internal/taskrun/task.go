// Package taskrun runs the tasks of a vertex. It holds the hooks of machines/task.fsm, which are all in hooks.go.
//
// A task makes attempts until one succeeds or its budget is spent. It picks the winner, lets one attempt
// at a time commit, and records each attempt's end in history. The tasks of one vertex belong to a Set.
package taskrun

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/attemptrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/failure"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/supervisor"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Task is one share of a vertex's work.
type Task struct {
	supervisor.Driver[task.Event]
	machine task.Machine
	id      model.TaskID
	set     *Set

	// attempts is by number.
	attempts []*trackedAttempt
	// first is the memory for attempt 0 if the task is made from a spare, and otherwise nil.
	first *trackedAttempt
	// live counts the attempts whose end the task has not heard of.
	live   int
	budget budget
	errors []*failure.AttemptError

	// winner is the attempt whose work counts. lastWinner stays when the winner's intermediate data is lost, since its files are still good.
	winner, lastWinner *trackedAttempt
	// grant is the last attempt that was allowed to commit.
	grant *trackedAttempt
	// isStale says that the winner has read records which have since been replaced, and that the task has not ended again.
	isStale bool
}

// trackedAttempt is an attempt, with what its task has noted about it.
type trackedAttempt struct {
	attemptrun.Attempt
	// hasEnded says that the task has heard of its end.
	hasEnded bool
	// wasGranted says that it has got earlier AwaitCommit, in this run or an earlier one.
	wasGranted bool
	// endIsRecorded is set while it replays an ending that history has.
	endIsRecorded bool
}

// init makes t a new task. If t is a spare, it keeps its attachment and the memory of its first attempt.
func (t *Task) init(s *Set, index int) {
	*t = Task{Driver: t.Driver, set: s, id: model.TaskID{Vertex: s.plan.ID, Index: int32(index)}, attempts: t.attempts[:0], first: t.first}
	t.machine = *task.New(hooks{t})
	if !t.IsAttached() {
		t.Attach(s.env.Supervisor, s.env.Supervisor.NameOf(t), &t.machine, hooks{t})
	}
}

// State returns the state of the task's machine.
func (t *Task) State() task.State { return t.machine.State() }

// Index implements exchange.Reader.
func (t *Task) Index() int { return int(t.id.Index) }

func (t *Task) String() string { return fmt.Sprintf("task %s/%d", t.set.plan.Name, t.id.Index) }

// Attempts yields the task's attempts in order.
func (t *Task) Attempts() iter.Seq[*attemptrun.Attempt] {
	return func(yield func(*attemptrun.Attempt) bool) {
		for _, a := range t.attempts {
			if !yield(&a.Attempt) {
				return
			}
		}
	}
}

// Winner returns the attempt whose records count, or nil.
func (t *Task) Winner() *attemptrun.Attempt {
	if t.winner == nil {
		return nil
	}
	return &t.winner.Attempt
}

// LastWinner returns the attempt whose files count, which stays when its records are lost. The task must have succeeded at some time.
func (t *Task) LastWinner() *attemptrun.Attempt { return &t.lastWinner.Attempt }

// Failure returns the errors of the task's attempts so far.
func (t *Task) Failure() error {
	return &failure.TaskError{Task: t.Index(), Attempts: slices.Clone(t.errors)}
}

// NeedsInput implements exchange.Reader. It is false for a task that has ended, or is about to hear of a
// success or failure. A source that ran again for it could find a commit under way, and fail the DAG for nothing.
func (t *Task) NeedsInput() bool {
	for _, a := range t.attempts {
		switch a.State() {
		case attempt.StateSucceeded, attempt.StateFailed, attempt.StateFailInProgress:
			if !a.hasEnded {
				return false
			}
		}
	}
	return t.State() == task.StateScheduled || t.State() == task.StateRunning
}

// NoteLaunch implements attemptrun.Task.
func (t *Task) NoteLaunch(id model.AttemptID) {
	if id.Number == 0 {
		t.set.noteTaskUnderWay()
	}
}

// MayCommit implements attemptrun.Task. The grant goes to the first running attempt that asks.
func (t *Task) MayCommit(id model.AttemptID) bool {
	a := t.attempts[id.Number]
	if t.State() != task.StateRunning || a.State() != attempt.StateRunning || a.IsDismissed() {
		return false
	}
	if !t.grantIsHeld() {
		t.grant = a
		a.wasGranted = true
	}
	return t.grant == a
}

// HoldsGrant implements attemptrun.Task.
func (t *Task) HoldsGrant(id model.AttemptID) bool { return t.grant == t.attempts[id.Number] }

// grantIsHeld stays true until the holder has returned, since one that is told to stop may still be committing.
func (t *Task) grantIsHeld() bool {
	return t.grant != nil && (!t.grant.hasEnded || !t.grant.HasExited())
}

// ReviewRequests implements attemptrun.Task. It also follows a step, which may show that the task still needs its input.
func (t *Task) ReviewRequests() {
	// The live attempts are usually the last ones, so the search starts there and stops when it has seen them all.
	left := t.live
	for i := len(t.attempts) - 1; left > 0; i-- {
		if a := t.attempts[i]; !a.hasEnded {
			left--
			a.ReviewRequests()
		}
	}
}

// addAttempt reports false, and adds none, at the limit on attempts.
func (t *Task) addAttempt(isRetry bool, pause time.Duration) bool {
	number := len(t.attempts)
	if !t.budget.allowsAttempt(&t.set.plan.Settings, number) {
		return false
	}
	id := model.AttemptID{Task: t.id, Number: int32(number), Restart: t.set.env.Restarts}
	if earlier := t.set.recovered.Find(t.Index(), number); earlier != nil {
		id.Restart = earlier.Restart
		pause = 0
	}
	a := t.first
	t.first = nil
	if a == nil {
		a = &trackedAttempt{}
	}
	a.Init(t.set.group, t, id, isRetry)
	t.attempts = append(t.attempts, a)
	t.live++
	a.RequestSchedule(pause)
	return true
}

// noteEnd returns the attempt that has ended. It may hear of one twice, since a success can be taken back.
func (t *Task) noteEnd(id model.AttemptID) *trackedAttempt {
	a := t.attempts[id.Number]
	if !a.hasEnded {
		a.hasEnded = true
		t.live--
	}
	return a
}

// replaceEarlierWork lets a success take the place of any earlier one. If it cannot, the attempt fails, and the result is false.
func (t *Task) replaceEarlierWork(a *trackedAttempt, messages []model.Message) bool {
	if a.endIsRecorded {
		return true // It replays the very work that history knows.
	}
	err := t.set.vertex.ReplaceWork(t.Index(), messages)
	if err != nil {
		a.RefuseSuccess(model.Termination{Cause: model.OutputChanged, Err: err})
	}
	return err == nil
}

// retry follows an attempt that has not succeeded. If the task cannot go on, it fails the task and reports false.
func (t *Task) retry(id model.AttemptID, end model.End, why model.Termination) bool {
	t.recordEnd(t.noteEnd(id), end, why)
	t.reportAttempt(id, end)
	t.errors = append(t.errors, &failure.AttemptError{Attempt: int(id.Number), Cause: why.Cause, Err: why.Err})
	settings := &t.set.plan.Settings
	isOfEarlierRun := id.Restart < t.set.env.Restarts
	pause := t.budget.charge(settings, end, why.Cause, isOfEarlierRun)

	goesOn := !why.Fatal && t.budget.failures < settings.MaxFailures
	if goesOn && t.live == 0 {
		goesOn = t.addAttempt(true, pause)
	}
	if !goesOn {
		t.dismissLive(model.TwinFailed)
		t.complete(model.Failed)
	}
	if goesOn && end == model.Failed && !isOfEarlierRun {
		t.set.env.LogRetry(id, why)
	}
	return goesOn
}

func (t *Task) dismissLive(cause model.Cause) {
	for _, a := range t.attempts {
		if !a.hasEnded {
			a.Dismiss(cause)
		}
	}
}

// reportAttempt tells the vertex of an attempt's end, for it to pass on to its targets.
func (t *Task) reportAttempt(id model.AttemptID, end model.End) {
	if len(t.set.plan.Targets) > 0 {
		t.set.vertex.Send(vertex.EventVTaskAttemptCompleted(id, end))
	}
}

func (t *Task) complete(end model.End) {
	t.setStale(false)
	t.set.vertex.Send(vertex.EventVTaskCompleted(t.id, end))
}

func (t *Task) detach() {
	t.Detach()
	for _, a := range t.attempts {
		a.Detach()
	}
}
