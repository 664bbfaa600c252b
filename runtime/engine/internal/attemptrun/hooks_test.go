package attemptrun_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/attemptrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
	"github.com/fsmgen/fsmgen/runtime/model"
)

func firstAttempt(r *enginetest.Rig) *attemptrun.Attempt { return enginetest.Attempts(r.Task("v"))[0] }

func TestAttemptArcs(t *testing.T) {
	tb := &enginetest.Table[attempt.State, *attempt.Machine]{T: t, Machine: func(r *enginetest.Rig) *attempt.Machine { return firstAttempt(r).Machine.(*attempt.Machine) }}
	const (
		fresh, waiting, submitted, running = attempt.StateNew, attempt.StateStartWait, attempt.StateSubmitted, attempt.StateRunning
		killing, failing                   = attempt.StateKillInProgress, attempt.StateFailInProgress
		succeeded, failed, killed          = attempt.StateSucceeded, attempt.StateFailed, attempt.StateKilled
	)
	reachIn := func(chain enginetest.Chain, state attempt.State) enginetest.Scene {
		chain.Tasks = 1
		return enginetest.Then(chain.WithNewTask, enginetest.UntilTask(task.StateScheduled), func(r *enginetest.Rig) { r.Open("v/0/0", nil) },
			func(r *enginetest.Rig) { r.Until(func() bool { return firstAttempt(r).State() == state }) })
	}
	reach := func(state attempt.State) enginetest.Scene { return reachIn(enginetest.Chain{}, state) }
	fired := func(ev attempt.Event) enginetest.Scene {
		return enginetest.Then(reach(running), func(r *enginetest.Rig) { require.NoError(t, firstAttempt(r).Fire(t.Context(), ev)) })
	}
	has := func(holds func(a *attemptrun.Attempt) bool) func(*testing.T) {
		return tb.Leaves(func(r *enginetest.Rig) bool { return holds(firstAttempt(r)) })
	}
	// The task of src, which still runs, stands in for a reader.
	complaint := func(certain bool) attempt.Event {
		return attempt.EventTaOutputFailed(&model.ReadError{Certain: certain, Err: enginetest.ErrBoom})
	}
	var (
		why                  = model.Termination{Cause: model.Interrupted}
		wins, fails, reports = tb.Sends("T_ATTEMPT_SUCCEEDED"), tb.Sends("T_ATTEMPT_FAILED"), tb.Sends("T_ATTEMPT_KILLED")
		stops                = has(func(a *attemptrun.Attempt) bool { return a.JobIsCancelled() })
		crowded              = func(r *enginetest.Rig) { r.Vertex("src").Tasks().Group().PretendLaunched(20) }
		cases                []attemptrun.AttemptCase
	)
	row := func(from attempt.State, ev attempt.Event, outcome string, want attempt.State, check func(*testing.T), scenes ...enginetest.Scene) {
		if scenes == nil {
			scenes = []enginetest.Scene{reach(from)}
		}
		cases = append(cases, attemptrun.AttemptCase{From: from, Event: ev, Outcome: outcome, Want: want, Check: check, Build: tb.At(scenes...)})
	}

	row(fresh, attempt.EventTaSchedule(false), "requested", waiting, tb.Sends("TA_SUBMITTED"))
	row(fresh, attempt.EventTaSchedule(false), "replaying", fresh, tb.Sends("TA_KILLED"),
		func(r *enginetest.Rig) {
			r.Earlier = []engine.Entry{
				{Kind: engine.VertexConfigured, Name: "v", Count: 1},
				{Kind: engine.AttemptStarted, Attempt: model.AttemptID{Task: model.TaskID{Vertex: 1}}},
			}
		}, reach(fresh))
	row(fresh, attempt.EventTaDone(), "", succeeded, wins)
	row(fresh, attempt.EventTaFailed(why), "", failed, fails)
	row(fresh, attempt.EventTaKilled(why), "", killed, reports)
	row(fresh, attempt.EventTaKillRequest(why), "", killed, reports)
	row(waiting, attempt.EventTaSubmitted(), "", submitted, tb.Sends("T_ATTEMPT_LAUNCHED"))
	row(waiting, attempt.EventTaKilled(why), "", killed, has(func(a *attemptrun.Attempt) bool { return !a.HasSlot() }))
	row(waiting, attempt.EventTaKillRequest(why), "", killing, tb.Sends("T_ATTEMPT_KILLED", "TA_CONTAINER_TERMINATED"))
	row(waiting, attempt.EventTaContainerTerminated(why), "", failed, fails)
	row(submitted, attempt.EventTaStartedRemotely(), "", running, nil)
	for _, from := range []attempt.State{submitted, running} {
		row(from, attempt.EventTaStatusUpdate(0.5), "", from, tb.Leaves(func(r *enginetest.Rig) bool { return r.Status().Vertices[1].Progress == 0.5 }))
		row(from, attempt.EventTaTezEventUpdate([]model.Message{{Kind: model.Wrote}}), "", from, has(func(a *attemptrun.Attempt) bool { return len(a.Work().Messages) == 1 }),
			reach(from), func(r *enginetest.Rig) { firstAttempt(r).ExpectMessages() })
		row(from, attempt.EventTaDone(), "", succeeded, wins)
		row(from, attempt.EventTaFailed(why), "", failing, fails)
		row(from, attempt.EventTaTimedOut(why), "", failing, stops)
		row(from, attempt.EventTaContainerTerminated(why), "", failed, fails)
		row(from, attempt.EventTaKillRequest(why), "", killing, stops)
		row(from, attempt.EventTaKilled(why), "", killed, reports)
		row(from, complaint(true), "lost", failing, stops)
	}
	for _, from := range []attempt.State{submitted, running, succeeded} {
		row(from, complaint(false), "kept", from, has(func(a *attemptrun.Attempt) bool { return a.Complaints() == 1 }), reach(from), crowded)
	}
	row(succeeded, complaint(true), "lost", failed, fails, reach(succeeded), crowded)
	row(succeeded, complaint(false), "lost", failed, fails, reach(succeeded), crowded, func(r *enginetest.Rig) { firstAttempt(r).SetComplaints(2) })
	for _, ev := range []attempt.Event{attempt.EventTaKilled(why), attempt.EventTaKillRequest(why)} {
		row(succeeded, ev, "withdrawn", killed, reports)
		row(succeeded, ev, "kept", succeeded, nil, reachIn(enginetest.Chain{IsLeaf: true}, succeeded))
	}
	row(killing, attempt.EventTaContainerTerminated(why), "", killed, nil, fired(attempt.EventTaKillRequest(why)))
	row(failing, attempt.EventTaContainerTerminated(why), "", failed, nil, fired(attempt.EventTaFailed(why)))
	attemptrun.RunAttemptCases(t, nil, cases)
}
