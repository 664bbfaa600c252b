package supervisor

import (
	"context"
	"time"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/lifecycle"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// hooks implements the hooks of lifecycle/supervisor.fsm, in the order of that file.
type hooks struct{ *Supervisor }

func (s hooks) Continue(_ context.Context, next func()) error {
	next()
	return nil
}

func (s hooks) TakeResult(_ context.Context, id model.AttemptID) error {
	s.run.TakeResult(id)
	return nil
}

func (s hooks) TickInterval(context.Context) time.Duration { return s.timers.nextInterval(s.Uptime()) }

func (s hooks) Sweep(context.Context) error {
	now := s.Uptime()
	s.timers.endPauses(now)
	s.run.Sweep(now)
	return nil
}

func (s hooks) FailIfStalled(context.Context) error {
	isIdle := s.idle.takeResult()
	if isIdle {
		s.run.HandleStall()
	}
	return nil
}

// StopJobs does not leave the stopping to the other machines, which may be broken.
func (s hooks) StopJobs(context.Context) error {
	s.jobs.stopWork()
	s.run.StopAttempts()
	return nil
}

func (s hooks) CleanUp(context.Context) (lifecycle.SupervisorCleanUpOutcome, error) {
	isIdle := s.idle.takeResult()
	if !isIdle {
		return lifecycle.SupervisorCleanUpBusy, nil
	}
	hasBegun := s.run.CleanUp()
	if !hasBegun {
		return lifecycle.SupervisorCleanUpBusy, nil
	}
	return lifecycle.SupervisorCleanUpBegun, nil
}

func (s hooks) Finish(context.Context) (lifecycle.SupervisorFinishOutcome, error) {
	isIdle := s.idle.takeResult()
	if !isIdle {
		return lifecycle.SupervisorFinishBusy, nil
	}
	hasFinished := s.run.Finish()
	if !hasFinished {
		return lifecycle.SupervisorFinishBusy, nil
	}
	return lifecycle.SupervisorFinishFinished, nil
}

// AfterStep implements Hooks.
func (s hooks) AfterStep(err error) {
	if err != nil {
		s.run.FailInternally("the run", err)
	}
}

// idleCheck finds out whether any of the run's events are queued, on a dispatcher that others may share.
// It sends an event of its own. The queue is first in, first out, so if that event is the run's very next step, no other is left.
type idleCheck struct {
	// steps counts those of all the run's machines.
	steps uint64
	// sentAfter is the value of steps when the queued IdleCheck was sent, or 0 if none is queued.
	sentAfter uint64
}

// takeResult reports whether the run is idle. It is for the step of an IdleCheck.
func (c *idleCheck) takeResult() bool {
	isIdle := c.steps == c.sentAfter
	c.sentAfter = 0
	return isIdle
}

// countStep follows each step. It sends an IdleCheck if nothing but queued events can move the run on.
func (s *Supervisor) countStep() {
	s.idle.steps++
	if s.jobs.areWorking() || s.idle.sentAfter != 0 {
		return
	}
	switch s.machine.State() {
	case lifecycle.SupervisorStateDone:
		return
	case lifecycle.SupervisorStateWorking:
		if len(s.timers.pauses) > 0 || s.run.HasSlotsInUse() {
			return
		}
	}
	s.idle.sentAfter = s.idle.steps
	s.driver.Send(lifecycle.SupervisorEventIdleCheck())
}
