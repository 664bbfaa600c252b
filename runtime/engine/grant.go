package engine

import (
	"slices"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/generated/task"
)

// grantIsHeld stays true until the holder has returned, since one that is told to stop may still be committing.
func (t *taskRun) grantIsHeld() bool {
	return t.grant != nil && (!t.grant.heard || !t.grant.exited || t.grant.givenUp)
}

// mayCommit gives the grant to the first running attempt that asks.
func (t *taskRun) mayCommit(a *attemptRun) bool {
	if t.machine.State() != task.StateRunning || a.machine.State() != attempt.StateRunning || a.dismissed {
		return false
	}
	if !t.grantIsHeld() {
		t.grant = a
		a.granted = true
	}
	return t.grant == a
}

// reviewRequests follows a change that may free the grant, or show that the task still needs its input.
func (t *taskRun) reviewRequests() {
	// The live ones are the last, but for a straggler among many twins.
	for i, left := len(t.attempts)-1, t.live; left > 0; i-- {
		if a := t.attempts[i]; !a.heard {
			if left--; a.container != nil && len(a.requests) > 0 {
				reviewAll(slices.Clone(a.requests))
			}
		}
	}
}
