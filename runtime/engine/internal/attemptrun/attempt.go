// Package attemptrun runs the attempts of a task. It holds the hooks of machines/attempt.fsm, which are all in hooks.go.
//
// An attempt waits for a slot, has the launcher run its code in a job, answers what that code asks
// of the engine, and keeps what the code has made. Its task decides whether that counts.
// The attempts of one vertex belong to a Group.
package attemptrun

import (
	"fmt"
	"time"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/exchange"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/lifecycle"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/slots"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/supervisor"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Task is the task that an attempt belongs to.
type Task interface {
	exchange.Reader
	Send(ev task.Event)
	// Replay gives an attempt the ending that history has for it. It reports false if history has no such attempt.
	Replay(id model.AttemptID) bool
	// NoteLaunch follows the launch of an attempt.
	NoteLaunch(id model.AttemptID)
	// MayCommit gives a running attempt the commit grant if that is free, and reports whether the attempt holds it.
	MayCommit(id model.AttemptID) bool
	// HoldsGrant reports whether the attempt was the last to be given the grant.
	HoldsGrant(id model.AttemptID) bool
	// ReviewRequests follows a change that may free the grant.
	ReviewRequests()
}

// Attempt is one run of a task.
type Attempt struct {
	supervisor.Driver[attempt.Event]
	machine attempt.Machine
	id      model.AttemptID
	task    Task
	group   *Group
	isRetry bool
	ticket  slots.Ticket

	// container says whether the attempt's code is running, and job is nil unless it is.
	container lifecycle.ContainerMachine
	job       *job

	demand demand
	data   dataState
	// product is nil unless the attempt has made something.
	product *product
	// cause is why it has failed or been killed.
	cause model.Cause
	// complaints counts the readers that could not read its data.
	complaints int32
}

// demand says whether the task still wants an attempt.
type demand uint8

const (
	wanted demand = iota
	// dismissed has been sent a request to stop.
	dismissed
	// stale is dismissed because it has read records that have since been replaced.
	stale
)

// Init makes a new attempt of a task, and attaches its machine. A retry goes before its vertex's other attempts.
// The Attempt may be one that has ended and gets no more events. Then it keeps its attachment.
func (a *Attempt) Init(g *Group, t Task, id model.AttemptID, isRetry bool) {
	*a = Attempt{Driver: a.Driver, id: id, task: t, group: g, isRetry: isRetry, ticket: g.queue.NewTicket(hooks{a})}
	a.container = *lifecycle.NewContainerMachine(nil)
	a.machine = *attempt.New(hooks{a})
	if !a.IsAttached() {
		a.Attach(g.env.Supervisor, g.env.Supervisor.NameOf(a), &a.machine, hooks{a})
	}
}

// ID returns the attempt's id.
func (a *Attempt) ID() model.AttemptID { return a.id }

// State returns the state of its machine.
func (a *Attempt) State() attempt.State { return a.machine.State() }

// Cause returns why it has failed or been killed.
func (a *Attempt) Cause() model.Cause { return a.cause }

func (a *Attempt) String() string {
	return fmt.Sprintf("attempt %s/%d/%d", a.group.plan.Name, a.id.Task.Index, a.id.Number)
}

// RequestSchedule asks the DAG's scheduler to let the attempt go, after a pause that may be 0.
func (a *Attempt) RequestSchedule(pause time.Duration) {
	if pause == 0 {
		a.group.env.DAG.Send(dag.EventDagSchedulerUpdate(a.id))
		return
	}
	a.group.pausing++
	a.group.env.Supervisor.Pause(hooks{a}, pause)
}

// Schedule is the scheduler's answer to RequestSchedule.
func (a *Attempt) Schedule() { a.Send(attempt.EventTaSchedule(a.isRetry)) }

// Dismiss asks the attempt to stop, or to withdraw its success.
func (a *Attempt) Dismiss(cause model.Cause) {
	a.demand = max(a.demand, dismissed)
	a.ticket.Cancel()
	a.Send(attempt.EventTaKillRequest(model.Termination{Cause: cause}))
}

// DismissAsStale is Dismiss for an attempt that has read records which have since been replaced.
func (a *Attempt) DismissAsStale() {
	a.demand = stale
	a.Dismiss(model.InputChanged)
}

// IsDismissed reports whether the attempt has been asked to stop.
func (a *Attempt) IsDismissed() bool { return a.demand != wanted }

// IsStale reports whether it has read records that have since been replaced.
func (a *Attempt) IsStale() bool { return a.demand == stale }

// ClearStale is for the last attempt of a task that is left out. Whatever it has read, it has written nothing that could be stale.
func (a *Attempt) ClearStale() { a.demand = min(a.demand, dismissed) }

// RefuseSuccess turns a success whose work cannot count into a failure.
func (a *Attempt) RefuseSuccess(why model.Termination) {
	a.DiscardData()
	a.reportFailed(why)
}

// ReplaySuccess ends the attempt as history says that it ended in an earlier run.
func (a *Attempt) ReplaySuccess(messages []model.Message, dataIsMissing bool) {
	a.moveContainer(lifecycle.ContainerEventExit())
	a.keepProduct(messages)
	a.data = dataAvailable
	if dataIsMissing {
		a.data = dataReleased
	}
	a.Send(attempt.EventTaDone())
}

// ReplayEnd is ReplaySuccess for an attempt that failed or was killed.
func (a *Attempt) ReplayEnd(end model.End, why model.Termination) {
	a.moveContainer(lifecycle.ContainerEventExit())
	if end == model.Failed {
		a.Send(attempt.EventTaFailed(why))
	} else {
		a.Send(attempt.EventTaKilled(why))
	}
}

// noteOutcome tells the timeline of an end that comes while the attempt's code is still running.
func (a *Attempt) noteOutcome(end model.End, why model.Termination) {
	if a.job != nil {
		a.job.spans.SetOutcome(end, why)
	}
}

func (a *Attempt) reportFailed(why model.Termination) {
	a.cause = why.Cause
	a.noteOutcome(model.Failed, why)
	a.group.failures.Add(a.id, why)
	a.group.Count(model.Tally{Failed: 1})
	a.task.Send(task.EventTAttemptFailed(a.id, why))
}

func (a *Attempt) reportKilled(why model.Termination) {
	a.cause = why.Cause
	a.noteOutcome(model.Killed, why)
	a.group.Count(model.Tally{Killed: 1})
	a.task.Send(task.EventTAttemptKilled(a.id, why))
}
