package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/runtime/model"
)

func (v *vertexRun) checkHeartbeats(now time.Duration) {
	if v.heartbeatTimeout == 0 {
		return
	}
	for _, a := range slices.Clone(v.launched) {
		switch {
		case a.alive.Swap(false) || len(a.requests) > 0:
			a.heardAt = now
		case now-a.heardAt < v.heartbeatTimeout:
		case !a.stopped:
			a.timedOut = true
			err := fmt.Errorf("no sign of life for %v", v.heartbeatTimeout)
			a.send(attempt.EventTaTimedOut(model.Termination{Cause: model.HeartbeatTimeout, Err: err}))
		default:
			a.giveUp()
		}
	}
}

func (a *attemptRun) giveUp() {
	a.givenUp = true
	a.leave()
	a.run.shift.givenUp++
	a.run.dag.send(dag.EventDagDiagnosticUpdate(fmt.Sprintf("%v did not return when it was stopped, and may still be running", a)))
	a.send(attempt.EventTaContainerTerminated(model.Termination{Cause: model.HeartbeatTimeout}))
	if a.task.grant == a {
		err := errors.New("it was allowed to commit and has not returned, so no other attempt can be")
		a.task.send(task.EventTAttemptFailed(a.id, model.Termination{Cause: model.HeartbeatTimeout, Err: err, Fatal: true}))
	}
}
