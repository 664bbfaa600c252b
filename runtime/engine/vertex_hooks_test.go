package engine

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// chain is src -> v -> dst, attached and NEW, with a DAG that only counts. The vertex under test is v.
func chain(tasks int, changes ...func(*rig, *Vertex)) scene {
	return func(r *rig) {
		src, v := r.vertex("src", 1), r.vertex("v", tasks, ManagedBy(vm.ImmediateStart{}))
		r.g.Connect(src, v, edge.ScatterGather)
		r.g.Connect(v, r.vertex("dst", 1), edge.ScatterGather)
		for _, change := range changes {
			change(r, v)
		}
		r.attachWithCountingDAG(CommitPerVertex())
	}
}

func withInput(r *rig, v *Vertex)  { v.Input("in", r.splits("in", 1)) }
func withOutput(r *rig, v *Vertex) { v.Output("o1", r.sink("o1")) }
func withSecond(r *rig, v *Vertex) { v.Output("o2", r.sink("o2")) }
func asRoot(r *rig, _ *Vertex)     { r.g.edges = r.g.edges[1:] }

func withSlowSetup(r *rig, v *Vertex) {
	withOutput(r, v)
	r.sinks["o1"].slowSetup = true
}

func withTwoSources(r *rig, v *Vertex) { r.g.Connect(r.vertex("other", 1), v, edge.Broadcast) }

// withBadRouter asks for no partitions.
func withBadRouter(r *rig, _ *Vertex) { r.g.edges[1].router = noPartitions{} }

type noPartitions struct{ edge.Kind }

func (noPartitions) Partitions(int) int { return 0 }

func tell(name string, ev vertex.Event) scene { return func(r *rig) { r.tell(ev, name) } }

// fire steps v at once, and leaves what that causes in the queue.
func fire(ev vertex.Event) scene {
	return func(r *rig) { require.NoError(r.t, r.byName["v"].Fire(r.t.Context(), ev)) }
}

func until(holds func(v *vertexRun) bool) scene {
	return func(r *rig) { r.until(func() bool { return holds(r.byName["v"]) }) }
}

// setupEnds stops before v hears of it.
func setupEnds(err error) scene {
	return then(func(r *rig) { r.open("set up o1", err) }, until(func(v *vertexRun) bool { return v.outputs[0].isSetUp || v.setupError() != nil }))
}

func TestVertexArcs(t *testing.T) {
	tb := &table[vertex.State, *vertex.Machine]{t: t, machine: func(r *rig) *vertex.Machine { return r.byName["v"].machine }}
	has := func(holds func(v *vertexRun) bool) func(*testing.T) {
		return tb.leaves(func(r *rig) bool { return holds(r.byName["v"]) })
	}
	var (
		task0, task1 = model.TaskID{Vertex: 1}, model.TaskID{Vertex: 1, Index: 1}
		ended        = vertex.EventVTaskCompleted
		terminate    = vertex.EventVTerminate(model.DAGTerminated)
		splits       = vertex.EventVInputDataInformation("in", nil)
		landed       = vertex.EventVCommitCompleted(0, nil)
		notLanded    = vertex.EventVCommitCompleted(0, errBoom)

		initSource = tell("src", vertex.EventVInit())
		start      = then(initSource, tell("src", vertex.EventVStart()))
		finish     = then(start, pass("v/0/0", "v/1/0"))
		// startEmpty stops with V_COMPLETED in the queue.
		startEmpty = then(initSource, pass("input in"), func(r *rig) { r.byName["src"].send(vertex.EventVStart()) },
			until(func(v *vertexRun) bool { return v.completionSent }))
		in = map[vertex.State]scene{
			vertex.StateNew:          chain(2),
			vertex.StateInitializing: then(chain(2, withInput), initSource),
			vertex.StateInited:       then(chain(2), initSource),
			vertex.StateRunning:      then(chain(2), start),
			vertex.StateSucceeded:    then(chain(2), finish),
			vertex.StateCommitting:   then(chain(2, withOutput), finish),
			vertex.StateTerminating:  then(chain(2), start, pass("v/0/0"), fire(terminate)),
			vertex.StateFailed:       then(chain(2), start, pass("v/0/0"), tell("v", vertex.EventVManagerUserCodeError(errBoom))),
			vertex.StateKilled:       then(chain(2), start, pass("v/0/0"), tell("v", terminate)),
			vertex.StateError:        then(chain(2), start, pass("v/0/0"), tell("v", vertex.EventVInternalError(errBoom))),
		}
		completes, breaks, kills = tb.sends("DAG_VERTEX_COMPLETED"), tb.sends("INTERNAL_ERROR"), tb.sends("T_TERMINATE")
		cases                    []VertexCase
	)
	row := func(from vertex.State, ev vertex.Event, outcome string, want vertex.State, check func(*testing.T), scenes ...scene) {
		if scenes == nil {
			scenes = []scene{in[from]}
		}
		cases = append(cases, VertexCase{From: from, Event: ev, Outcome: outcome, Want: want, Check: check, Build: tb.at(scenes...)})
	}
	const (
		fresh, initializing, inited, running = vertex.StateNew, vertex.StateInitializing, vertex.StateInited, vertex.StateRunning
		committing, terminating              = vertex.StateCommitting, vertex.StateTerminating
		succeeded, failed, killed, errored   = vertex.StateSucceeded, vertex.StateFailed, vertex.StateKilled, vertex.StateError
	)

	row(fresh, vertex.EventVInit(), "waiting", fresh, has(func(v *vertexRun) bool { return !v.manager.created }), chain(2, withTwoSources))
	row(fresh, vertex.EventVInit(), "deferred", initializing, tb.sends("V_INIT"), chain(2, asRoot, withInput))
	row(fresh, vertex.EventVInit(), "ready", inited, tb.sends("V_INIT"), chain(2, asRoot))
	row(fresh, vertex.EventVInit(), "failed", failed, completes, chain(2, withBadRouter))
	for end, want := range []vertex.State{succeeded, failed, killed, errored} {
		row(fresh, vertex.EventVRecover(model.End(end+1)), "", want, has(func(v *vertexRun) bool { return v.ledger.counts[end+1] == 2 }))
	}

	for _, from := range []vertex.State{fresh, initializing, inited} {
		row(from, vertex.EventVSourceVertexStarted(0, 4), "", from, has(func(v *vertexRun) bool { return v.startPending && v.distance == 5 }))
		row(from, terminate, "", killed, completes)
	}
	for _, from := range []vertex.State{initializing, inited} {
		row(from, vertex.EventVRootInputFailed("in", errBoom), "", failed, has(func(v *vertexRun) bool { return v.why.Cause == model.RootInputInitFailure }))
		row(from, vertex.EventVManagerUserCodeError(errBoom), "", failed, completes)
	}
	managerHears := has(func(v *vertexRun) bool { return v.manager.busy || v.manager.backlog != nil })
	for _, from := range []vertex.State{fresh, initializing, inited} {
		row(from, vertex.EventVSourceTaskAttemptCompleted(model.AttemptID{}, model.Succeeded), "", from, managerHears)
		row(from, vertex.EventVRouteEvent([]model.Message{{Kind: model.ForManager}}), "", from, managerHears)
	}
	row(initializing, vertex.EventVRootInputInitialized("in", nil), "", initializing, managerHears)
	row(initializing, vertex.EventVStart(), "", initializing, has(func(v *vertexRun) bool { return v.startPending }),
		chain(2, asRoot, withInput), tell("v", vertex.EventVInit()))
	settingUp := then(chain(2, withSlowSetup), start)
	row(initializing, splits, "waiting", initializing, has(func(v *vertexRun) bool { return v.countKnown() }), chain(2, withInput, withSlowSetup), start)
	row(initializing, splits, "ready", inited, tb.sends("V_START"), chain(2, withInput), start)
	row(initializing, splits, "failed", failed, completes, chain(2, withInput, withSlowSetup), start, setupEnds(errBoom))
	row(initializing, vertex.EventVNullEdgeInitialized(), "waiting", initializing, nil, settingUp)
	for _, ev := range []vertex.Event{vertex.EventVNullEdgeInitialized(), vertex.EventVReadyToInit()} {
		row(initializing, ev, "ready", inited, tb.sends("V_START"), settingUp, setupEnds(nil))
		row(initializing, ev, "failed", failed, completes, settingUp, setupEnds(errBoom))
	}
	row(inited, vertex.EventVStart(), "", running, tb.sends("V_SOURCE_VERTEX_STARTED"))

	lastTask := then(in[running], pass("v/0/0"))
	row(running, ended(task0, model.Succeeded), "waiting", running, has(func(v *vertexRun) bool { return v.ledger.unfinished() == 1 }))
	row(running, ended(task1, model.Succeeded), "succeeded", succeeded, tb.sends("DAG_VERTEX_COMPLETED", "V_DELETE_SHUFFLE_DATA"), lastTask)
	row(running, ended(task1, model.Succeeded), "committing", committing, has(func(v *vertexRun) bool { return len(v.commits) == 1 }),
		chain(2, withOutput), start, pass("v/0/0"))
	row(running, ended(task0, model.Failed), "draining", terminating, kills)
	row(running, ended(task1, model.Failed), "failed", failed, completes, lastTask)
	row(running, ended(task1, model.Killed), "errored", errored, breaks, lastTask)
	row(running, vertex.EventVCompleted(), "succeeded", succeeded, completes, chain(0), startEmpty)
	row(running, vertex.EventVCompleted(), "committing", committing, nil, chain(0, withOutput), startEmpty)
	row(running, vertex.EventVCompleted(), "failed", failed, completes, chain(0, withInput), startEmpty)
	row(running, vertex.EventVTaskRescheduled(task0), "", running, has(func(v *vertexRun) bool { return v.ledger.unfinished() == 2 }), lastTask)
	row(running, vertex.EventVSourceTaskAttemptCompleted(model.AttemptID{}, model.Succeeded), "", running, managerHears,
		in[inited], fire(vertex.EventVStart()))
	for _, ev := range []vertex.Event{vertex.EventVRootInputFailed("in", errBoom), vertex.EventVManagerUserCodeError(errBoom), terminate} {
		row(running, ev, "", terminating, kills)
	}
	for _, from := range []vertex.State{running, succeeded, committing} {
		row(from, vertex.EventVTaskAttemptCompleted(model.AttemptID{Task: task0}, model.Killed), "", from, tb.sends("V_SOURCE_TASK_ATTEMPT_COMPLETED"))
		row(from, vertex.EventVRouteEvent([]model.Message{{Kind: model.InputFailed}}), "", from,
			has(func(v *vertexRun) bool { return v.sources[0].made[0].by == nil }), in[from], pass("src/0/0"))
		row(from, vertex.EventVDeleteShuffleData(2), "", from, nil)
	}

	row(succeeded, vertex.EventVTaskRescheduled(task0), "rerunning", running, tb.sends("DAG_VERTEX_RERUNNING"))
	row(succeeded, vertex.EventVTaskRescheduled(task0), "failed", failed, kills, in[committing], pass("commit o1"))
	row(succeeded, ended(task0, model.Failed), "failed", failed, completes)
	row(succeeded, ended(task0, model.Killed), "errored", errored, breaks)

	committingTwo := then(chain(2, withOutput, withSecond), finish)
	cancels := has(func(v *vertexRun) bool { return v.commits[0].job.Context().Err() != nil })
	row(committing, landed, "waiting", committing, has(func(v *vertexRun) bool { return len(v.commits) == 1 }), committingTwo)
	row(committing, landed, "succeeded", succeeded, completes)
	row(committing, notLanded, "draining", terminating, cancels, committingTwo)
	row(committing, notLanded, "failed", failed, completes)
	for _, ev := range []vertex.Event{vertex.EventVTaskRescheduled(task0), ended(task0, model.Failed), vertex.EventVManagerUserCodeError(errBoom), terminate} {
		row(committing, ev, "", terminating, cancels)
	}

	row(terminating, ended(task0, model.Killed), "waiting", terminating, nil)
	row(terminating, landed, "waiting", terminating, nil, committingTwo, fire(terminate))
	for _, c := range []struct {
		cause model.Cause
		want  vertex.State
		check func(*testing.T)
	}{{model.CommitFailure, failed, completes}, {model.DAGTerminated, killed, completes}, {model.InternalError, errored, breaks}} {
		because := fire(vertex.EventVTerminate(c.cause))
		row(terminating, ended(task1, model.Succeeded), "", c.want, c.check, lastTask, because)
		row(terminating, vertex.EventVCompleted(), "", c.want, c.check, chain(0), startEmpty, because)
		row(terminating, landed, "", c.want, c.check, in[committing], because)
	}
	for _, from := range []vertex.State{terminating, failed, killed, errored} {
		row(from, vertex.EventVTaskRescheduled(task0), "", from, kills)
	}
	for _, from := range slices.DeleteFunc(vertex.States(), func(s vertex.State) bool { return s == errored }) {
		row(from, vertex.EventVInternalError(errBoom), "", errored, breaks)
	}
	RunVertexCases(t, nil, cases)
}
