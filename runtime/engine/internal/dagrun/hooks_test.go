package dagrun_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/completion"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/dagrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// trio is the vertices a, b and c. a and b share so many outputs.
func trio(outputs int, options ...engine.Option) enginetest.Scene {
	return func(r *enginetest.Rig) {
		group := r.Graph.Group("group", r.AddVertex("a", 1), r.AddVertex("b", 1))
		for _, name := range []string{"o1", "o2"}[:outputs] {
			group.Output(name, r.Sink(name))
		}
		r.AddVertex("c", 1)
		r.Attach(options...)
	}
}

// fireDAG steps the DAG at once, and leaves what that causes in the queue.
func fireDAG(ev dag.Event) enginetest.Scene {
	return func(r *enginetest.Rig) { require.NoError(r.T, r.DAG.Fire(r.T.Context(), ev)) }
}

func TestDAGArcs(t *testing.T) {
	tb := &enginetest.Table[dag.State, *dag.Machine]{T: t, Machine: func(r *enginetest.Rig) *dag.Machine { return r.DAG.Machine.(*dag.Machine) }}
	const (
		fresh, inited, running, committing, terminating = dag.StateNew, dag.StateInited, dag.StateRunning, dag.StateCommitting, dag.StateTerminating
		succeeded, failed, killed, errored              = dag.StateSucceeded, dag.StateFailed, dag.StateKilled, dag.StateError
	)
	terminate := func(cause model.Cause) dag.Event { return dag.EventDagTerminate(model.Termination{Cause: cause}) }
	var (
		landed, notLanded = dag.EventDagCommitCompleted(0, nil), dag.EventDagCommitCompleted(0, enginetest.ErrBoom)

		start           = func(r *enginetest.Rig) { tellDAG(r, dag.EventDagInit(), dag.EventDagStart()) }
		lastVertex      = enginetest.Then(start, enginetest.Pass("a/0/0", "b/0/0"))
		finish          = enginetest.Then(lastVertex, enginetest.Pass("c/0/0"))
		groupCommitting = enginetest.Then(trio(1, engine.CommitPerVertex()), lastVertex)
		in              = map[dag.State]enginetest.Scene{
			fresh:       trio(0),
			inited:      enginetest.Then(trio(0), fireDAG(dag.EventDagInit())),
			running:     enginetest.Then(trio(0), start),
			committing:  enginetest.Then(trio(1), finish),
			terminating: enginetest.Then(trio(0), start, enginetest.Pass("a/0/0"), fireDAG(terminate(model.DAGKill))),
			succeeded:   enginetest.Then(trio(0), finish),
			failed:      enginetest.Then(trio(0), lastVertex, func(r *enginetest.Rig) { r.Fail("c/0/0", engine.Fatal(enginetest.ErrBoom)) }),
			killed:      enginetest.Then(trio(0), lastVertex, func(r *enginetest.Rig) { tellDAG(r, terminate(model.DAGKill)) }),
			errored:     enginetest.Then(trio(0), lastVertex, func(r *enginetest.Rig) { tellDAG(r, dag.EventInternalError(enginetest.ErrBoom)) }),
		}
		ends, kills = tb.Sends("DAGEnded"), tb.Sends("V_TERMINATE")
		cancels     = tb.Leaves(func(r *enginetest.Rig) bool { return enginetest.FirstIsCancelled(r.DAG.Commits()) })
		cases       []dagrun.DagCase
	)
	row := func(from dag.State, ev dag.Event, outcome string, want dag.State, check func(*testing.T), scenes ...enginetest.Scene) {
		if scenes == nil {
			scenes = []enginetest.Scene{in[from]}
		}
		cases = append(cases, dagrun.DagCase{From: from, Event: ev, Outcome: outcome, Want: want, Check: check, Build: tb.At(scenes...)})
	}
	after := func(e engine.Entry) enginetest.Scene { return func(r *enginetest.Rig) { r.DAG.SetPastEnding(e) } }

	row(fresh, dag.EventDagInit(), "", inited, tb.Leaves(func(r *enginetest.Rig) bool { return len(r.Recorded(engine.DAGStarted)) == 1 }))
	row(fresh, dag.EventDagRecover(), "replaying", fresh, tb.Sends("DAG_INIT", "DAG_START"), trio(0), after(engine.Entry{}))
	for end, want := range []dag.State{succeeded, failed, killed, errored} {
		row(fresh, dag.EventDagRecover(), "", want, tb.Sends("V_RECOVER", "DAGEnded"), trio(0), after(engine.Entry{End: model.End(end + 1)}))
	}
	for _, from := range []dag.State{fresh, inited} {
		row(from, terminate(model.DAGKill), "killed", killed, tb.Sends("V_TERMINATE", "DAGEnded"))
		row(from, terminate(model.Stalled), "failed", failed, tb.Sends("V_TERMINATE", "DAGEnded"))
	}
	row(inited, dag.EventDagStart(), "", running, tb.Sends("V_INIT", "V_START"))

	row(running, vertexEnded(0, model.Succeeded), "waiting", running, tb.Leaves(func(r *enginetest.Rig) bool { return r.DAG.Ends().Count(completion.Unfinished) == 2 }))
	row(running, vertexEnded(2, model.Succeeded), "committing", committing, tb.Leaves(func(r *enginetest.Rig) bool { return r.DAG.Commits().Len() == 2 }), trio(2), lastVertex)
	row(running, vertexEnded(2, model.Succeeded), "succeeded", succeeded, ends, trio(0), lastVertex)
	row(running, vertexEnded(0, model.Failed), "draining", terminating, kills)
	row(running, vertexEnded(2, model.Failed), "failed", failed, ends, trio(0), lastVertex)
	row(running, dag.EventDagVertexRerunning(0), "waiting", running, tb.Leaves(func(r *enginetest.Rig) bool { return r.DAG.Ends().Count(completion.Unfinished) == 2 }), trio(1), lastVertex)
	row(running, dag.EventDagVertexRerunning(0), "draining", terminating, cancels, groupCommitting)
	row(running, landed, "waiting", running, tb.Leaves(func(r *enginetest.Rig) bool { return len(r.Recorded(engine.GroupCommitFinished)) == 1 }), groupCommitting)
	row(running, notLanded, "draining", terminating, kills, groupCommitting)
	row(running, terminate(model.DAGKill), "", terminating, kills)
	for _, from := range []dag.State{running, committing} {
		row(from, dag.EventDagSchedulerUpdate(model.AttemptID{}), "", from, tb.Sends("TA_SCHEDULE"))
	}

	row(committing, landed, "waiting", committing, nil, trio(2), finish)
	row(committing, landed, "succeeded", succeeded, ends)
	row(committing, notLanded, "draining", terminating, cancels, trio(2), finish)
	row(committing, notLanded, "failed", failed, ends)
	for _, ev := range []dag.Event{dag.EventDagVertexRerunning(0), vertexEnded(0, model.Failed), terminate(model.DAGKill)} {
		row(committing, ev, "", terminating, cancels)
	}

	row(terminating, vertexEnded(1, model.Killed), "waiting", terminating, nil)
	row(terminating, landed, "waiting", terminating, nil, trio(2), finish, fireDAG(terminate(model.DAGKill)))
	for cause, want := range map[model.Cause]dag.State{model.Stalled: failed, model.DAGKill: killed, model.InternalError: errored} {
		row(terminating, vertexEnded(2, model.Succeeded), "", want, ends, trio(0), lastVertex, fireDAG(terminate(cause)))
		row(terminating, landed, "", want, ends, in[committing], fireDAG(terminate(cause)))
	}
	for _, from := range []dag.State{terminating, succeeded, failed, killed, errored} {
		row(from, dag.EventDagVertexRerunning(0), "", from, kills)
	}
	for _, from := range dag.States() {
		row(from, dag.EventDagCounterUpdate(model.Tally{Twins: 7}), "", from, tb.Leaves(func(r *enginetest.Rig) bool { return r.Status().Attempts.Twins == 7 }))
		if from != errored {
			row(from, dag.EventInternalError(enginetest.ErrBoom), "", errored, ends)
			row(from, dag.EventDagDiagnosticUpdate("hm"), "", from, tb.Leaves(func(r *enginetest.Rig) bool { return slices.Contains(r.Status().Diagnostics, "hm") }))
		}
	}
	dagrun.RunDagCases(t, nil, cases)
}
