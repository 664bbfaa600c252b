package engine

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// trio is the vertices a, b and c. a and b share so many outputs.
func trio(outputs int, options ...Option) scene {
	return func(r *rig) {
		group := r.g.Group("group", r.vertex("a", 1), r.vertex("b", 1))
		for _, name := range []string{"o1", "o2"}[:outputs] {
			group.Output(name, r.sink(name))
		}
		r.vertex("c", 1)
		r.attach(options...)
	}
}

// fireDAG steps the DAG at once, and leaves what that causes in the queue.
func fireDAG(ev dag.Event) scene {
	return func(r *rig) { require.NoError(r.t, r.dag.Fire(r.t.Context(), ev)) }
}

func TestDAGArcs(t *testing.T) {
	tb := &table[dag.State, *dag.Machine]{t: t, machine: func(r *rig) *dag.Machine { return r.dag.machine }}
	const (
		fresh, inited, running, committing, terminating = dag.StateNew, dag.StateInited, dag.StateRunning, dag.StateCommitting, dag.StateTerminating
		succeeded, failed, killed, errored              = dag.StateSucceeded, dag.StateFailed, dag.StateKilled, dag.StateError
	)
	terminate := func(cause model.Cause) dag.Event { return dag.EventDagTerminate(model.Termination{Cause: cause}) }
	var (
		landed, notLanded = dag.EventDagCommitCompleted(0, nil), dag.EventDagCommitCompleted(0, errBoom)

		start           = func(r *rig) { r.tellDAG(dag.EventDagInit(), dag.EventDagStart()) }
		lastVertex      = then(start, pass("a/0/0", "b/0/0"))
		finish          = then(lastVertex, pass("c/0/0"))
		groupCommitting = then(trio(1, CommitPerVertex()), lastVertex)
		in              = map[dag.State]scene{
			fresh:       trio(0),
			inited:      then(trio(0), fireDAG(dag.EventDagInit())),
			running:     then(trio(0), start),
			committing:  then(trio(1), finish),
			terminating: then(trio(0), start, pass("a/0/0"), fireDAG(terminate(model.DAGKill))),
			succeeded:   then(trio(0), finish),
			failed:      then(trio(0), lastVertex, func(r *rig) { r.fail("c/0/0", Fatal(errBoom)) }),
			killed:      then(trio(0), lastVertex, func(r *rig) { r.tellDAG(terminate(model.DAGKill)) }),
			errored:     then(trio(0), lastVertex, func(r *rig) { r.tellDAG(dag.EventInternalError(errBoom)) }),
		}
		ends, kills = tb.sends("DAGEnded"), tb.sends("V_TERMINATE")
		cancels     = tb.leaves(func(r *rig) bool { return r.dag.commits[0].job.Context().Err() != nil })
		cases       []DagCase
	)
	row := func(from dag.State, ev dag.Event, outcome string, want dag.State, check func(*testing.T), scenes ...scene) {
		if scenes == nil {
			scenes = []scene{in[from]}
		}
		cases = append(cases, DagCase{From: from, Event: ev, Outcome: outcome, Want: want, Check: check, Build: tb.at(scenes...)})
	}
	after := func(e Entry) scene { return func(r *rig) { r.past = past{restarts: 1, ending: e} } }

	row(fresh, dag.EventDagInit(), "", inited, tb.leaves(func(r *rig) bool { return len(r.recorded(DAGStarted)) == 1 }))
	row(fresh, dag.EventDagRecover(), "replaying", fresh, tb.sends("DAG_INIT", "DAG_START"), trio(0), after(Entry{}))
	for end, want := range []dag.State{succeeded, failed, killed, errored} {
		row(fresh, dag.EventDagRecover(), "", want, tb.sends("V_RECOVER", "DAGEnded"), trio(0), after(Entry{End: model.End(end + 1)}))
	}
	for _, from := range []dag.State{fresh, inited} {
		row(from, terminate(model.DAGKill), "killed", killed, tb.sends("V_TERMINATE", "DAGEnded"))
		row(from, terminate(model.Stalled), "failed", failed, tb.sends("V_TERMINATE", "DAGEnded"))
	}
	row(inited, dag.EventDagStart(), "", running, tb.sends("V_INIT", "V_START"))

	row(running, vertexEnded(0, model.Succeeded), "waiting", running, tb.leaves(func(r *rig) bool { return r.dag.vertices.unfinished() == 2 }))
	row(running, vertexEnded(2, model.Succeeded), "committing", committing, tb.leaves(func(r *rig) bool { return len(r.dag.commits) == 2 }), trio(2), lastVertex)
	row(running, vertexEnded(2, model.Succeeded), "succeeded", succeeded, ends, trio(0), lastVertex)
	row(running, vertexEnded(0, model.Failed), "draining", terminating, kills)
	row(running, vertexEnded(2, model.Failed), "failed", failed, ends, trio(0), lastVertex)
	row(running, dag.EventDagVertexRerunning(0), "waiting", running, tb.leaves(func(r *rig) bool { return r.dag.vertices.unfinished() == 2 }), trio(1), lastVertex)
	row(running, dag.EventDagVertexRerunning(0), "draining", terminating, cancels, groupCommitting)
	row(running, landed, "waiting", running, tb.leaves(func(r *rig) bool { return len(r.recorded(GroupCommitFinished)) == 1 }), groupCommitting)
	row(running, notLanded, "draining", terminating, kills, groupCommitting)
	row(running, terminate(model.DAGKill), "", terminating, kills)
	for _, from := range []dag.State{running, committing} {
		row(from, dag.EventDagSchedulerUpdate(model.AttemptID{}), "", from, tb.sends("TA_SCHEDULE"))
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
		row(from, dag.EventDagCounterUpdate(model.Tally{Twins: 7}), "", from, tb.leaves(func(r *rig) bool { return r.Status().Attempts.Twins == 7 }))
		if from != errored {
			row(from, dag.EventInternalError(errBoom), "", errored, ends)
			row(from, dag.EventDagDiagnosticUpdate("hm"), "", from, tb.leaves(func(r *rig) bool { return slices.Contains(r.Status().Diagnostics, "hm") }))
		}
	}
	RunDagCases(t, nil, cases)
}
