package engine

import (
	"context"
	"fmt"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// An output counts as lost when this many attempts have failed to read it, or more than this share of those running.
const (
	maxComplaints     = 10
	maxComplaintShare = 0.1
)

// attemptRun is the hooks of an attempt machine.
type attemptRun struct {
	driven[attempt.Event]
	machine attempt.Machine
	task    *taskRun
	id      model.AttemptID
	retry   bool
	// heard says that its task has heard of its end, and dismissed that the task has asked for that.
	heard, dismissed bool
	// exited says that it has no job, and never will again.
	exited bool
	// givenUp says that its job may yet be running.
	givenUp bool
	// endIsRecorded is set while it replays an ending from history.
	endIsRecorded bool
	// hasResult says that it has returned success, or replays that. stale says that it has read records which have since been replaced.
	hasResult, stale bool
	// granted says that it has got past AwaitCommit.
	granted bool
	seat
	// released says that the engine has dropped its intermediate data, and recalled that this is wanted again.
	released, recalled bool
	cause              model.Cause
	complaints         int32
	// container is nil unless it has a job.
	*container
	// product is nil unless it has made something.
	*product
}

// product is what an attempt has made.
type product struct {
	// messages wait for it to win. wrote holds those about files of outputs, and files names its intermediate ones.
	messages, wrote []model.Message
	files           []dataFile
	// wasReadThrough says that the engine has checked every byte of those files.
	wasReadThrough bool
}

func newAttemptRun(t *taskRun, retry bool) *attemptRun {
	a := &attemptRun{task: t, id: model.AttemptID{Task: t.id, Number: int32(len(t.attempts)), Restart: t.run.past.restarts}, retry: retry}
	if p := t.pastAttempt(len(t.attempts)); p != nil {
		a.id.Restart = p.restart
	}
	a.machine = *attempt.New(a)
	a.drive(t.run, t.run.nameIfWatched(a), &a.machine, a)
	return a
}

func (r *Run) attempt(id model.AttemptID) *attemptRun {
	return r.vertices[id.Task.Vertex].tasks[id.Task.Index].attempts[id.Number]
}

// nameIfWatched spares a run of many tasks the names that nobody could see.
func (r *Run) nameIfWatched(s fmt.Stringer) string {
	if r.ownsDispatcher && r.monitors == nil {
		return ""
	}
	return s.String()
}

func (a *attemptRun) String() string {
	return fmt.Sprintf("attempt %s/%d/%d", a.task.vertex.name, a.id.Task.Index, a.id.Number)
}

func (a *attemptRun) stepped(err error) {
	if err != nil {
		a.run.dag.stepFailed(a.String(), err)
	}
}

func (a *attemptRun) askForSlot() { a.run.dag.send(dag.EventDagSchedulerUpdate(a.id)) }

func (a *attemptRun) askToStop(cause model.Cause) {
	a.dismissed = true
	a.send(attempt.EventTaKillRequest(model.Termination{Cause: cause}))
}

func (a *attemptRun) RequestSlot(_ context.Context, retry bool) (attempt.RequestSlotOutcome, error) {
	if p := a.task.pastAttempt(int(a.id.Number)); p != nil {
		a.replay(p)
		return attempt.RequestSlotReplaying, nil
	}
	a.run.pool.request(a, retry)
	return attempt.RequestSlotRequested, nil
}

func (a *attemptRun) Launch(context.Context) error {
	a.task.send(task.EventTAttemptLaunched(a.id))
	a.startJob()
	a.leaveFeed()
	return nil
}

func (a *attemptRun) NoteStart(context.Context) error {
	if a.container != nil {
		a.heardAt = a.task.vertex.now()
	}
	return nil
}

func (a *attemptRun) RecordStatus(_ context.Context, progress float32) error {
	if a.container != nil {
		a.progress = max(a.progress, progress)
	}
	return nil
}

func (a *attemptRun) KeepMessages(_ context.Context, messages []model.Message) error {
	a.keep(messages)
	return nil
}

func (p *product) keep(messages []model.Message) {
	p.messages = messages
	for _, m := range messages {
		if m.Kind == model.Wrote {
			p.wrote = append(p.wrote, m)
		}
	}
}

func (a *attemptRun) Succeed(context.Context) error {
	a.task.send(task.EventTAttemptSucceeded(a.id))
	return nil
}

func (a *attemptRun) ReportFailed(_ context.Context, why model.Termination) error {
	a.cause = why.Cause
	a.task.vertex.addToTally(model.Tally{Failed: 1})
	a.task.send(task.EventTAttemptFailed(a.id, why))
	return nil
}

func (a *attemptRun) ReportKilled(_ context.Context, why model.Termination) error {
	a.cause = why.Cause
	a.task.vertex.addToTally(model.Tally{Killed: 1})
	a.task.send(task.EventTAttemptKilled(a.id, why))
	return nil
}

func (a *attemptRun) KillWaiting(ctx context.Context, why model.Termination) error {
	a.leave()
	// It has no job to say so.
	a.send(attempt.EventTaContainerTerminated(model.Termination{}))
	return a.ReportKilled(ctx, why)
}

func (a *attemptRun) FailWaiting(ctx context.Context, why model.Termination) error {
	a.leave()
	return a.ReportFailed(ctx, why)
}

func (a *attemptRun) FailLaunched(ctx context.Context, why model.Termination) error {
	a.stopJob()
	return a.ReportFailed(ctx, why)
}

func (a *attemptRun) KillLaunched(ctx context.Context, why model.Termination) error {
	a.stopJob()
	return a.ReportKilled(ctx, why)
}

// NoteExit discards what an attempt has made that returned success after it had lost.
func (a *attemptRun) NoteExit(context.Context, model.Termination) error {
	a.discardData()
	return nil
}

func (a *attemptRun) WithdrawOutput(ctx context.Context, why model.Termination) (attempt.WithdrawOutputOutcome, error) {
	if a.task.vertex.targets == nil && why.Cause != model.InputChanged {
		return attempt.WithdrawOutputKept, nil
	}
	a.discardData()
	return attempt.WithdrawOutputWithdrawn, a.ReportKilled(ctx, why)
}

func (a *attemptRun) JudgeOutput(ctx context.Context, report *model.ReadError) (attempt.JudgeOutputOutcome, error) {
	reader := a.run.attempt(report.Reporter)
	if !reader.task.needsInput() {
		return attempt.JudgeOutputKept, nil
	}
	// Data that a restart has not kept whole is no fault of its task.
	if a.released || a.id.Restart < a.run.past.restarts {
		if !a.released {
			a.task.vertex.checkData()
		}
		a.recall()
		return attempt.JudgeOutputKept, nil
	}
	// The reader has returned, so it is not among those launched.
	running := len(reader.task.vertex.launched) + 1
	if a.complaints++; !report.Certain && a.complaints < maxComplaints && float64(a.complaints) <= maxComplaintShare*float64(running) {
		return attempt.JudgeOutputKept, nil
	}
	a.discardData()
	a.task.vertex.checkData()
	err := fmt.Errorf("its output was lost: %v: %w", reader, report.Err)
	return attempt.JudgeOutputLost, a.FailLaunched(ctx, model.Termination{Cause: model.OutputLost, Err: err})
}

// needsInput is false for a task that has ended, or is about to hear of a success or failure. A source
// that ran again for it could find a commit under way, and fail the DAG for nothing.
func (t *taskRun) needsInput() bool {
	for _, a := range t.attempts {
		if state := a.machine.State(); !a.heard && (state == attempt.StateSucceeded || state == attempt.StateFailed || state == attempt.StateFailInProgress) {
			return false
		}
	}
	return t.machine.State() == task.StateScheduled || t.machine.State() == task.StateRunning
}
