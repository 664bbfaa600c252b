package attemptrun

import (
	"context"
	"fmt"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// hooks implements the hooks of machines/attempt.fsm, in the order of that file.
// At the end are the calls that the supervisor and the slot pool make.
type hooks struct{ *Attempt }

// NEW

func (a hooks) RequestSlot(_ context.Context, isRetry bool) (attempt.RequestSlotOutcome, error) {
	isReplaying := a.task.Replay(a.id)
	if isReplaying {
		return attempt.RequestSlotReplaying, nil
	}
	a.ticket.Request(isRetry)
	return attempt.RequestSlotRequested, nil
}

func (a hooks) Succeed(context.Context) error {
	a.task.Send(task.EventTAttemptSucceeded(a.id))
	return nil
}

func (a hooks) ReportFailed(_ context.Context, why model.Termination) error {
	a.reportFailed(why)
	return nil
}

func (a hooks) ReportKilled(_ context.Context, why model.Termination) error {
	a.reportKilled(why)
	return nil
}

// START_WAIT

func (a hooks) Launch(context.Context) error {
	a.task.Send(task.EventTAttemptLaunched(a.id))
	a.startJob()
	a.task.NoteLaunch(a.id)
	return nil
}

func (a hooks) KillWaiting(_ context.Context, why model.Termination) error {
	a.exit()
	// There is no job whose end would send this.
	a.Send(attempt.EventTaContainerTerminated(model.Termination{}))
	a.reportKilled(why)
	return nil
}

func (a hooks) FailWaiting(_ context.Context, why model.Termination) error {
	a.exit()
	a.reportFailed(why)
	return nil
}

// LAUNCHED. The job may have returned by the time that its earlier events are handled.

func (a hooks) RecordStatus(_ context.Context, progress float32) error {
	if a.job != nil {
		a.job.progress = max(a.job.progress, progress)
	}
	return nil
}

func (a hooks) KeepMessages(_ context.Context, messages []model.Message) error {
	a.product.keepMessages(messages)
	return nil
}

func (a hooks) FailLaunched(_ context.Context, why model.Termination) error {
	a.stopJob()
	a.reportFailed(why)
	return nil
}

func (a hooks) KillLaunched(_ context.Context, why model.Termination) error {
	a.stopJob()
	a.reportKilled(why)
	return nil
}

// An output counts as lost when this many attempts have failed to read it, or more than this share of those running.
const (
	maxComplaints     = 10
	maxComplaintShare = 0.1
)

func (a hooks) JudgeOutput(_ context.Context, report *model.ReadError) (attempt.JudgeOutputOutcome, error) {
	reader := a.group.vertex.FindAttempt(report.Reporter)
	if !reader.task.NeedsInput() {
		return attempt.JudgeOutputKept, nil
	}
	// If the engine has dropped the data, or a restart has not kept it whole, the task runs again without a failure.
	if a.IsReleased() || a.id.Restart < a.group.env.Restarts {
		if !a.IsReleased() {
			a.group.vertex.CheckData()
		}
		a.Remake()
		return attempt.JudgeOutputKept, nil
	}
	a.complaints++
	readers := len(reader.group.launched) + 1 // This reader has returned, so it is not among those launched.
	if !report.Certain && a.complaints < maxComplaints && float64(a.complaints) <= maxComplaintShare*float64(readers) {
		return attempt.JudgeOutputKept, nil
	}
	a.DiscardData()
	a.group.vertex.CheckData()
	a.stopJob()
	a.reportFailed(model.Termination{Cause: model.OutputLost, Err: fmt.Errorf("its output was lost: %v: %w", reader, report.Err)})
	return attempt.JudgeOutputLost, nil
}

func (a hooks) NoteStart(context.Context) error {
	if a.job != nil {
		a.job.heardAt = a.group.now()
	}
	return nil
}

// KILL_IN_PROGRESS and FAIL_IN_PROGRESS

// NoteExit discards the work of an attempt whose code has returned success after the attempt had lost.
func (a hooks) NoteExit(context.Context, model.Termination) error {
	a.DiscardData()
	return nil
}

// SUCCEEDED

func (a hooks) WithdrawOutput(_ context.Context, why model.Termination) (attempt.WithdrawOutputOutcome, error) {
	if len(a.group.plan.Targets) == 0 && why.Cause != model.InputChanged {
		return attempt.WithdrawOutputKept, nil
	}
	a.DiscardData()
	a.reportKilled(why)
	return attempt.WithdrawOutputWithdrawn, nil
}

// AfterStep implements supervisor.Hooks.
func (a hooks) AfterStep(err error) {
	if err != nil {
		a.group.env.DAG.FailInternally(a.String(), err)
	}
}

// IsCancelled implements supervisor.Paused.
func (a hooks) IsCancelled() bool { return a.IsDismissed() }

// EndPause implements supervisor.Paused.
func (a hooks) EndPause(hasPassed bool) {
	a.group.pausing--
	if hasPassed {
		a.RequestSchedule(0)
	}
}

// Admitted implements slots.Holder.
func (a hooks) Admitted() { a.Send(attempt.EventTaSubmitted()) }
