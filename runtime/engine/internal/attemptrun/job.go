package attemptrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/lifecycle"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/protocol"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/timeline"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// job is an attempt's code while it runs. It is also the attempt's protocol.Link.
type job struct {
	// Off the dispatcher, attempt may be used only under mu.
	attempt *Attempt
	group   *Group
	spec    protocol.Spec
	handle  *commit.Job

	// The job's goroutine writes these, and the dispatcher reads them once it has returned.
	result protocol.Result
	err    error

	// These are for any goroutine. Each heartbeat sets isAlive, and each check of heartbeats clears it.
	isAlive atomic.Bool
	// reportedPercent is the last progress that was sent as an event.
	reportedPercent atomic.Int32
	// mu guards these two. hasStarted is set by the first heartbeat, and isOver when the attempt lets go of the job.
	mu                 sync.Mutex
	hasStarted, isOver bool

	// The rest belongs to the dispatcher.

	progress float32
	// index is the attempt's place among those that its group has launched.
	index   int
	heardAt time.Duration
	// began is when the job started, moved on by the time that it has waited for the engine.
	began time.Duration
	// requests is nil until the job has made one.
	requests *requests
	// spans is nil unless the run keeps a timeline.
	spans *timeline.Attempt
}

// Run implements supervisor.AttemptJob.
func (j *job) Run(ctx context.Context) (struct{}, error) {
	var err error
	j.result, err = j.group.env.Launcher.Launch(ctx, j.spec, j)
	return struct{}{}, err
}

// Exit implements supervisor.AttemptJob.
func (j *job) Exit(err error) model.AttemptID {
	j.err = err
	return j.spec.Attempt
}

// end cuts the job off from its attempt.
func (j *job) end() {
	j.mu.Lock()
	j.isOver = true
	j.mu.Unlock()
	j.requests.dropAll()
}

// HasExited reports whether the attempt's code is certainly not running, and never will.
func (a *Attempt) HasExited() bool { return a.container.State() == lifecycle.ContainerStateExited }

// IsStopping reports whether the attempt's job has been cancelled and has yet to return.
func (a *Attempt) IsStopping() bool { return a.container.State() == lifecycle.ContainerStateStopping }

// IsWaiting reports whether the attempt's code waits for input, for the commit grant, or for its slot.
func (a *Attempt) IsWaiting() bool { return a.job != nil && a.job.requests.areOpen() }

// Progress returns what a launched attempt has reported, from 0 to 1.
func (a *Attempt) Progress() float64 { return float64(a.job.progress) }

// Elapsed returns how long a launched attempt has worked, without the time that it has waited.
func (a *Attempt) Elapsed(now time.Duration) time.Duration { return now - a.job.began }

// isServed reports whether the attempt has a job that the engine still answers.
func (a *Attempt) isServed() bool { return a.job != nil && !a.IsStopping() }

// moveContainer steps the container's machine. A reject is a fault in the engine, so it panics, and the run ends with an internal error.
func (a *Attempt) moveContainer(ev lifecycle.ContainerEvent) {
	if err := a.container.Fire(context.Background(), ev); err != nil {
		panic(err)
	}
}

func (a *Attempt) startJob() {
	g := a.group
	if g.env.Log.IsKept() {
		g.env.Log.Record(history.Entry{Kind: history.AttemptStarted, Attempt: a.id})
	}
	a.moveContainer(lifecycle.ContainerEventLaunch())
	now := g.now()
	a.job = &job{attempt: a, group: g, spec: g.vertex.Spec(a.id), began: now, heardAt: now}
	a.job.spans = g.env.Timeline.Launch(a.id)
	g.addLaunched(a)
	a.job.handle = g.env.Supervisor.Launch(a.job)
	if g.env.Slots.IsClosed() {
		a.stopJob() // The DAG has ended since the attempt got its slot.
	}
}

func (a *Attempt) stopJob() {
	if !a.isServed() {
		return
	}
	a.moveContainer(lifecycle.ContainerEventStop())
	a.job.heardAt = a.group.now()
	a.job.handle.Cancel()
	a.job.requests.dropAll()
}

// exit frees all that the attempt holds, once its job has returned or if it never had one.
func (a *Attempt) exit() {
	a.moveContainer(lifecycle.ContainerEventExit())
	a.release()
}

// giveUp lets the run go on without a job that does not return.
func (a *Attempt) giveUp() {
	a.moveContainer(lifecycle.ContainerEventGiveUp())
	a.group.env.Supervisor.GiveUpAttempt()
	a.release()
	a.group.env.Warn(fmt.Sprintf("%v did not return when it was stopped, and may still be running", a))
	a.Send(attempt.EventTaContainerTerminated(model.Termination{Cause: model.HeartbeatTimeout}))
	if a.task.HoldsGrant(a.id) {
		err := errors.New("it was allowed to commit and has not returned, so no other attempt can be")
		a.task.Send(task.EventTAttemptFailed(a.id, model.Termination{Cause: model.HeartbeatTimeout, Err: err, Fatal: true}))
	}
}

func (a *Attempt) release() {
	if a.job != nil {
		a.job.end()
		a.job.spans.Exit()
		a.group.removeLaunched(a)
		a.job = nil
	}
	a.ticket.Release()
	a.task.ReviewRequests()
}

// TakeResult turns the end of the attempt's job into events for its machine.
func (a *Attempt) TakeResult() {
	j := a.job
	if j == nil {
		return // It was given up.
	}
	wasUndisturbed := a.container.State() == lifecycle.ContainerStateRunning && !a.IsDismissed()
	wasStopping := a.IsStopping()
	a.group.env.Supervisor.AttemptReturned()
	launchErr := cmp.Or(j.err, a.checkResult(j.result))
	if j.spans != nil {
		j.spans.SetOutcome(a.outcomeOf(j.result.Fault, launchErr))
	}
	a.exit()

	if launchErr != nil {
		a.Send(attempt.EventTaContainerTerminated(model.Termination{Cause: model.LauncherFailure, Err: launchErr}))
		return
	}
	if j.result.Messages != nil {
		a.product = &product{files: a.group.env.DataFiles(a.id, j.result.Messages)}
	}
	if j.result.Fault != nil {
		a.reportFault(j.result.Fault, wasStopping)
	} else {
		a.reportSuccess(j)
	}
	// An attempt that succeeds undisturbed goes straight to SUCCEEDED, and does not wait to hear of its container.
	if j.result.Fault != nil || !wasUndisturbed {
		a.Send(attempt.EventTaContainerTerminated(model.Termination{}))
	}
}

// outcomeOf says, for the timeline, how the events that TakeResult sends will end the attempt.
func (a *Attempt) outcomeOf(fault *protocol.Fault, launchErr error) (model.End, model.Termination) {
	switch {
	case a.IsDismissed():
		return model.Killed, model.Termination{Err: protocol.ErrStopped} // The request to stop is ahead in the queue.
	case launchErr != nil:
		return model.Failed, model.Termination{Err: launchErr}
	case fault == nil:
		return model.Succeeded, model.Termination{}
	case fault.Lost != nil || fault.Killed:
		return model.Killed, model.Termination{Err: fault}
	}
	return model.Failed, model.Termination{Err: fault}
}

// checkResult refuses the result of a worker that has another idea of the DAG.
func (a *Attempt) checkResult(result protocol.Result) error {
	if fault := result.Fault; fault != nil && fault.Lost != nil && !a.group.vertex.CanHaveRead(*fault.Lost) {
		return fmt.Errorf("it reports as lost the data of %v, which it cannot have read", *fault.Lost)
	}
	return a.group.env.Plan.CheckMessages(a.group.plan, result.Messages)
}

func (a *Attempt) reportSuccess(j *job) {
	a.data = dataAvailable
	if j.result.Messages != nil {
		a.Send(attempt.EventTaTezEventUpdate(j.result.Messages))
	}
	a.group.timeSuccess(j.began)
	a.Send(attempt.EventTaDone())
}

func (a *Attempt) reportFault(fault *protocol.Fault, wasStopping bool) {
	switch {
	case fault.Lost != nil:
		// An attempt that was told to stop no longer needs its input.
		if !wasStopping {
			complaint := &model.ReadError{Reporter: a.id, Certain: fault.Certain, Err: fault}
			a.group.vertex.FindAttempt(*fault.Lost).Send(attempt.EventTaOutputFailed(complaint))
		}
		a.Send(attempt.EventTaKilled(model.Termination{Cause: model.InputLost, Err: fault}))
	case fault.Killed:
		a.Send(attempt.EventTaKilled(model.Termination{Cause: model.Interrupted, Err: fault}))
	default:
		a.Send(attempt.EventTaFailed(model.Termination{Cause: model.TaskCodeFailure, Err: fault, Fatal: fault.Fatal}))
	}
}
