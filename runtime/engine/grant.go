package engine

import (
	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/generated/task"
)

// grantIsHeld stays true until the holder has returned, since one that is told to stop may still be committing.
func (t *taskRun) grantIsHeld() bool { return t.grant != nil && (!t.grant.heard || !t.grant.exited) }

// mayCommit gives the grant to the first running attempt that asks.
func (t *taskRun) mayCommit(a *attemptRun) bool {
	if t.machine.State() != task.StateRunning || a.machine.State() != attempt.StateRunning || a.dismissed {
		return false
	}
	if !t.grantIsHeld() {
		t.grant = a
	}
	return t.grant == a
}

// reviewRequests lets an attempt through that waits for the grant.
func (t *taskRun) reviewRequests() {
	if t.grant != nil {
		for _, a := range t.attempts {
			a.reviewRequest()
		}
	}
}
