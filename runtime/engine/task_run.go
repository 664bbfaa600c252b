package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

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
	// exempt counts the attempts that the limit on attempts leaves out, and interruptions those that were killed for causes of their own.
	exempt, interruptions int32
	errors                []*AttemptError
	// lastWinner stays when the winner's intermediate data is lost, since its outputs are still good.
	winner, lastWinner *attemptRun
	// grant is the last attempt that was allowed to commit.
	grant *attemptRun
	// stale says that its winner has read records which have since been replaced.
	stale bool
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

func (t *taskRun) Schedule(context.Context) error {
	t.add(false, 0)
	return nil
}

func (t *taskRun) Speculate(context.Context) error {
	if t.live == 1 && !t.grantIsHeld() && t.add(false, 0) {
		t.vertex.addToTally(model.Tally{Twins: 1})
	}
	return nil
}

// add reports false at the limit on attempts.
func (t *taskRun) add(retry bool, pause time.Duration) bool {
	if limit := t.vertex.maxAttempts; limit > 0 && len(t.attempts)-int(t.exempt) >= limit {
		return false
	}
	a := newAttemptRun(t, retry)
	t.attempts, t.live = append(t.attempts, a), t.live+1
	if pause > 0 && t.pastAttempt(int(a.id.Number)) == nil {
		t.run.shift.delay(a, pause)
	} else {
		a.askForSlot()
	}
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

func (t *taskRun) complete(end model.End) {
	t.clearStale()
	t.vertex.send(vertex.EventVTaskCompleted(t.id, end))
}

func (t *taskRun) AcceptWinner(ctx context.Context, id model.AttemptID) (task.AcceptWinnerOutcome, error) {
	a := t.hearEnd(id)
	if a.stale {
		return task.AcceptWinnerDeclined, nil // Its kill is on the way.
	}
	if t.grant != nil && !t.grant.heard {
		a.askToStop(model.IneffectiveSpeculation)
		return task.AcceptWinnerDeclined, nil
	}
	var messages []model.Message
	if a.product != nil {
		messages = a.messages
	}
	if err := a.replaceEarlierWork(messages); err != nil {
		a.discardData()
		return task.AcceptWinnerDeclined, a.ReportFailed(ctx, model.Termination{Cause: model.OutputChanged, Err: err})
	}
	t.winner, t.lastWinner = a, a
	a.recordEnd(model.Succeeded, model.Termination{})
	t.vertex.publish(id, messages)
	if a.product != nil {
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
