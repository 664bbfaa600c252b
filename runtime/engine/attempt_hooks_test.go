package engine

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/runtime/model"
)

func (r *rig) firstAttempt() *attemptRun { return r.firstTask().attempts[0] }

func TestAttemptArcs(t *testing.T) {
	tb := &table[attempt.State, *attempt.Machine]{t: t, machine: func(r *rig) *attempt.Machine { return &r.firstAttempt().machine }}
	const (
		fresh, waiting, submitted, running = attempt.StateNew, attempt.StateStartWait, attempt.StateSubmitted, attempt.StateRunning
		killing, failing                   = attempt.StateKillInProgress, attempt.StateFailInProgress
		succeeded, failed, killed          = attempt.StateSucceeded, attempt.StateFailed, attempt.StateKilled
	)
	reach := func(state attempt.State) scene {
		return then(newTask(), untilTask(task.StateScheduled), func(r *rig) { r.open("v/0/0", nil) },
			func(r *rig) { r.until(func() bool { return r.firstAttempt().machine.State() == state }) })
	}
	fired := func(ev attempt.Event) scene {
		return then(reach(running), func(r *rig) { require.NoError(t, r.firstAttempt().Fire(t.Context(), ev)) })
	}
	has := func(holds func(a *attemptRun) bool) func(*testing.T) {
		return tb.leaves(func(r *rig) bool { return holds(r.firstAttempt()) })
	}
	// The task of src, which still runs, stands in for a reader.
	complaint := func(certain bool) attempt.Event {
		return attempt.EventTaOutputFailed(&model.ReadError{Certain: certain, Err: errBoom})
	}
	var (
		why                  = model.Termination{Cause: model.Interrupted}
		wins, fails, reports = tb.sends("T_ATTEMPT_SUCCEEDED"), tb.sends("T_ATTEMPT_FAILED"), tb.sends("T_ATTEMPT_KILLED")
		stops                = has(func(a *attemptRun) bool { return a.job.Context().Err() != nil })
		crowded              = func(r *rig) { r.byName["src"].launched = append(r.byName["src"].launched, make([]*attemptRun, 20)...) }
		cases                []AttemptCase
	)
	row := func(from attempt.State, ev attempt.Event, outcome string, want attempt.State, check func(*testing.T), scenes ...scene) {
		if scenes == nil {
			scenes = []scene{reach(from)}
		}
		cases = append(cases, AttemptCase{From: from, Event: ev, Outcome: outcome, Want: want, Check: check, Build: tb.at(scenes...)})
	}

	row(fresh, attempt.EventTaSchedule(false), "requested", waiting, tb.sends("TA_SUBMITTED"))
	row(fresh, attempt.EventTaSchedule(false), "replaying", fresh, tb.sends("TA_KILLED"),
		reach(fresh), func(r *rig) { r.byName["v"].past.tasks = [][]pastAttempt{{{}}} })
	row(fresh, attempt.EventTaDone(), "", succeeded, wins)
	row(fresh, attempt.EventTaFailed(why), "", failed, fails)
	row(fresh, attempt.EventTaKilled(why), "", killed, reports)
	row(fresh, attempt.EventTaKillRequest(why), "", killed, reports)
	row(waiting, attempt.EventTaSubmitted(), "", submitted, tb.sends("T_ATTEMPT_LAUNCHED"))
	row(waiting, attempt.EventTaKilled(why), "", killed, has(func(a *attemptRun) bool { return !a.hasSlot }))
	row(waiting, attempt.EventTaKillRequest(why), "", killing, tb.sends("T_ATTEMPT_KILLED", "TA_CONTAINER_TERMINATED"))
	row(waiting, attempt.EventTaContainerTerminated(why), "", failed, fails)
	row(submitted, attempt.EventTaStartedRemotely(), "", running, nil)
	for _, from := range []attempt.State{submitted, running} {
		row(from, attempt.EventTaStatusUpdate(0.5), "", from, tb.leaves(func(r *rig) bool { return r.Status().Vertices[1].Progress == 0.5 }))
		row(from, attempt.EventTaTezEventUpdate([]model.Message{{Kind: model.Wrote}}), "", from, has(func(a *attemptRun) bool { return len(a.wrote) == 1 }),
			reach(from), func(r *rig) { r.firstAttempt().product = &product{} })
		row(from, attempt.EventTaDone(), "", succeeded, wins)
		row(from, attempt.EventTaFailed(why), "", failing, fails)
		row(from, attempt.EventTaTimedOut(why), "", failing, stops)
		row(from, attempt.EventTaContainerTerminated(why), "", failed, fails)
		row(from, attempt.EventTaKillRequest(why), "", killing, stops)
		row(from, attempt.EventTaKilled(why), "", killed, reports)
		row(from, complaint(true), "lost", failing, stops)
	}
	for _, from := range []attempt.State{submitted, running, succeeded} {
		row(from, complaint(false), "kept", from, has(func(a *attemptRun) bool { return a.complaints == 1 }), reach(from), crowded)
	}
	row(succeeded, complaint(true), "lost", failed, fails, reach(succeeded), crowded)
	row(succeeded, complaint(false), "lost", failed, fails, reach(succeeded), crowded, func(r *rig) { r.firstAttempt().complaints = 2 })
	for _, ev := range []attempt.Event{attempt.EventTaKilled(why), attempt.EventTaKillRequest(why)} {
		row(succeeded, ev, "withdrawn", killed, reports)
		row(succeeded, ev, "kept", succeeded, nil, reach(succeeded), func(r *rig) { r.byName["v"].targets = nil })
	}
	row(killing, attempt.EventTaContainerTerminated(why), "", killed, nil, fired(attempt.EventTaKillRequest(why)))
	row(failing, attempt.EventTaContainerTerminated(why), "", failed, nil, fired(attempt.EventTaFailed(why)))
	RunAttemptCases(t, nil, cases)
}
