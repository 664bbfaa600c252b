package vertexrun_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/completion"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/vertexrun"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// chain is the scene of a chain whose vertex under test, v, has so many tasks.
func chain(tasks int, extras ...func(*enginetest.Rig, *engine.Vertex)) enginetest.Scene {
	return enginetest.Chain{Tasks: tasks, Extras: extras}.Attached
}

// root is chain without an edge into v.
func root(extras ...func(*enginetest.Rig, *engine.Vertex)) enginetest.Scene {
	return enginetest.Chain{Tasks: 2, IsRoot: true, Extras: extras}.Attached
}

func withInput(r *enginetest.Rig, v *engine.Vertex)  { v.Input("in", r.Splits("in", 1)) }
func withOutput(r *enginetest.Rig, v *engine.Vertex) { v.Output("o1", r.Sink("o1")) }
func withSecond(r *enginetest.Rig, v *engine.Vertex) { v.Output("o2", r.Sink("o2")) }

func withSlowSetup(r *enginetest.Rig, v *engine.Vertex) {
	withOutput(r, v)
	r.Sinks["o1"].SlowSetup = true
}

func withTwoSources(r *enginetest.Rig, v *engine.Vertex) {
	r.Graph.Connect(r.AddVertex("other", 1), v, edge.Broadcast)
}

// noPartitions is a router that asks for none.
type noPartitions struct{ edge.Kind }

func (noPartitions) Partitions(int) int { return 0 }

// fire steps v at once, and leaves what that causes in the queue.
func fire(ev vertex.Event) enginetest.Scene {
	return func(r *enginetest.Rig) { require.NoError(r.T, r.Vertex("v").Fire(r.T.Context(), ev)) }
}

func until(holds func(v *vertexrun.Vertex) bool) enginetest.Scene {
	return func(r *enginetest.Rig) { r.Until(func() bool { return holds(r.Vertex("v")) }) }
}

// setupEnds stops before v hears of it.
func setupEnds(err error) enginetest.Scene {
	return enginetest.Then(func(r *enginetest.Rig) { r.Open("set up o1", err) }, until(func(v *vertexrun.Vertex) bool { return v.SetUpHasEnded() }))
}

func managerHasJob(r *enginetest.Rig) bool {
	return slices.Contains(r.Status().WaitingFor, `manage vertex "v"`)
}

// canRead reports whether the first task would get its input from the first source.
func canRead(v *vertexrun.Vertex) bool {
	isReady, err := v.FirstSource().Fill(&engine.Batch{}, v.Tasks().Task(0))
	return isReady || err != nil
}

func TestVertexArcs(t *testing.T) {
	tb := &enginetest.Table[vertex.State, *vertex.Machine]{T: t, Machine: func(r *enginetest.Rig) *vertex.Machine { return r.Vertex("v").Machine.(*vertex.Machine) }}
	has := func(holds func(v *vertexrun.Vertex) bool) func(*testing.T) {
		return tb.Leaves(func(r *enginetest.Rig) bool { return holds(r.Vertex("v")) })
	}
	var (
		task0, task1 = model.TaskID{Vertex: 1}, model.TaskID{Vertex: 1, Index: 1}
		ended        = vertex.EventVTaskCompleted
		terminate    = vertex.EventVTerminate(model.DAGTerminated)
		splits       = vertex.EventVInputDataInformation("in", nil)
		landed       = vertex.EventVCommitCompleted(0, nil)
		notLanded    = vertex.EventVCommitCompleted(0, enginetest.ErrBoom)

		initSource = enginetest.Tell("src", vertex.EventVInit())
		start      = enginetest.Then(initSource, enginetest.Tell("src", vertex.EventVStart()))
		finish     = enginetest.Then(start, enginetest.Pass("v/0/0", "v/1/0"))
		// startEmpty stops with V_COMPLETED in the queue.
		startEmpty = enginetest.Then(initSource, enginetest.Pass("input in"), func(r *enginetest.Rig) { r.Vertex("src").Send(vertex.EventVStart()) },
			until(func(v *vertexrun.Vertex) bool { return v.EmptyCompletionIsSent() }))
		in = map[vertex.State]enginetest.Scene{
			vertex.StateNew:          chain(2),
			vertex.StateInitializing: enginetest.Then(chain(2, withInput), initSource),
			vertex.StateInited:       enginetest.Then(chain(2), initSource),
			vertex.StateRunning:      enginetest.Then(chain(2), start),
			vertex.StateSucceeded:    enginetest.Then(chain(2), finish),
			vertex.StateCommitting:   enginetest.Then(chain(2, withOutput), finish),
			vertex.StateTerminating:  enginetest.Then(chain(2), start, enginetest.Pass("v/0/0"), fire(terminate)),
			vertex.StateFailed:       enginetest.Then(chain(2), start, enginetest.Pass("v/0/0"), enginetest.Tell("v", vertex.EventVManagerUserCodeError(enginetest.ErrBoom))),
			vertex.StateKilled:       enginetest.Then(chain(2), start, enginetest.Pass("v/0/0"), enginetest.Tell("v", terminate)),
			vertex.StateError:        enginetest.Then(chain(2), start, enginetest.Pass("v/0/0"), enginetest.Tell("v", vertex.EventVInternalError(enginetest.ErrBoom))),
		}
		completes, breaks, kills = tb.Sends("DAG_VERTEX_COMPLETED"), tb.Sends("INTERNAL_ERROR"), tb.Sends("T_TERMINATE")
		cases                    []vertexrun.VertexCase
	)
	row := func(from vertex.State, ev vertex.Event, outcome string, want vertex.State, check func(*testing.T), scenes ...enginetest.Scene) {
		if scenes == nil {
			scenes = []enginetest.Scene{in[from]}
		}
		cases = append(cases, vertexrun.VertexCase{From: from, Event: ev, Outcome: outcome, Want: want, Check: check, Build: tb.At(scenes...)})
	}
	const (
		fresh, initializing, inited, running = vertex.StateNew, vertex.StateInitializing, vertex.StateInited, vertex.StateRunning
		committing, terminating              = vertex.StateCommitting, vertex.StateTerminating
		succeeded, failed, killed, errored   = vertex.StateSucceeded, vertex.StateFailed, vertex.StateKilled, vertex.StateError
	)

	row(fresh, vertex.EventVInit(), "waiting", fresh, tb.Leaves(func(r *enginetest.Rig) bool { return !managerHasJob(r) }), chain(2, withTwoSources))
	row(fresh, vertex.EventVInit(), "deferred", initializing, tb.Sends("V_INIT"), root(withInput))
	row(fresh, vertex.EventVInit(), "ready", inited, tb.Sends("V_INIT"), root())
	row(fresh, vertex.EventVInit(), "failed", failed, completes, enginetest.Chain{Tasks: 2, Router: noPartitions{}}.Attached)
	for end, want := range []vertex.State{succeeded, failed, killed, errored} {
		row(fresh, vertex.EventVRecover(model.End(end+1)), "", want, has(func(v *vertexrun.Vertex) bool { return v.Tasks().Ends().Count(model.End(end+1)) == 2 }))
	}

	for _, from := range []vertex.State{fresh, initializing, inited} {
		row(from, vertex.EventVSourceVertexStarted(0, 4), "", from, has(func(v *vertexrun.Vertex) bool { return v.IsStartDue() && v.Distance() == 5 }))
		row(from, terminate, "", killed, completes)
	}
	for _, from := range []vertex.State{initializing, inited} {
		row(from, vertex.EventVRootInputFailed("in", enginetest.ErrBoom), "", failed, has(func(v *vertexrun.Vertex) bool { return v.Why().Cause == model.RootInputInitFailure }))
		row(from, vertex.EventVManagerUserCodeError(enginetest.ErrBoom), "", failed, completes)
	}
	managerHears := tb.Leaves(func(r *enginetest.Rig) bool { return managerHasJob(r) || r.Vertex("v").Manager().Backlog() > 0 })
	for _, from := range []vertex.State{fresh, initializing, inited} {
		row(from, vertex.EventVSourceTaskAttemptCompleted(model.AttemptID{}, model.Succeeded), "", from, managerHears)
		row(from, vertex.EventVRouteEvent([]model.Message{{Kind: model.ForManager}}), "", from, managerHears)
	}
	row(initializing, vertex.EventVRootInputInitialized("in", nil), "", initializing, managerHears)
	row(initializing, vertex.EventVStart(), "", initializing, has(func(v *vertexrun.Vertex) bool { return v.IsStartDue() }),
		root(withInput), enginetest.Tell("v", vertex.EventVInit()))
	settingUp := enginetest.Then(chain(2, withSlowSetup), start)
	row(initializing, splits, "waiting", initializing, has(func(v *vertexrun.Vertex) bool { return v.KnowsTaskCount() }), chain(2, withInput, withSlowSetup), start)
	row(initializing, splits, "ready", inited, tb.Sends("V_START"), chain(2, withInput), start)
	row(initializing, splits, "failed", failed, completes, chain(2, withInput, withSlowSetup), start, setupEnds(enginetest.ErrBoom))
	row(initializing, vertex.EventVNullEdgeInitialized(), "waiting", initializing, nil, settingUp)
	for _, ev := range []vertex.Event{vertex.EventVNullEdgeInitialized(), vertex.EventVReadyToInit()} {
		row(initializing, ev, "ready", inited, tb.Sends("V_START"), settingUp, setupEnds(nil))
		row(initializing, ev, "failed", failed, completes, settingUp, setupEnds(enginetest.ErrBoom))
	}
	row(inited, vertex.EventVStart(), "", running, tb.Sends("V_SOURCE_VERTEX_STARTED"))

	lastTask := enginetest.Then(in[running], enginetest.Pass("v/0/0"))
	row(running, ended(task0, model.Succeeded), "waiting", running, has(func(v *vertexrun.Vertex) bool { return v.Tasks().Ends().Count(completion.Unfinished) == 1 }))
	row(running, ended(task1, model.Succeeded), "succeeded", succeeded, tb.Sends("DAG_VERTEX_COMPLETED", "V_DELETE_SHUFFLE_DATA"), lastTask)
	row(running, ended(task1, model.Succeeded), "committing", committing, has(func(v *vertexrun.Vertex) bool { return v.Commits().Len() == 1 }),
		chain(2, withOutput), start, enginetest.Pass("v/0/0"), func(r *enginetest.Rig) { r.Open("v/1/0", nil) },
		until(func(v *vertexrun.Vertex) bool { return v.Tasks().Task(1).Winner() != nil }))
	row(running, ended(task0, model.Failed), "draining", terminating, kills)
	row(running, ended(task1, model.Failed), "failed", failed, completes, lastTask)
	row(running, ended(task1, model.Killed), "errored", errored, breaks, lastTask)
	row(running, vertex.EventVCompleted(), "succeeded", succeeded, completes, chain(0), startEmpty)
	row(running, vertex.EventVCompleted(), "committing", committing, nil, chain(0, withOutput), startEmpty)
	row(running, vertex.EventVCompleted(), "failed", failed, completes, chain(0, withInput), startEmpty)
	row(running, vertex.EventVTaskRescheduled(task0), "", running, has(func(v *vertexrun.Vertex) bool { return v.Tasks().Ends().Count(completion.Unfinished) == 2 }), lastTask)
	row(running, vertex.EventVSourceTaskAttemptCompleted(model.AttemptID{}, model.Succeeded), "", running, managerHears,
		in[inited], fire(vertex.EventVStart()))
	for _, ev := range []vertex.Event{vertex.EventVRootInputFailed("in", enginetest.ErrBoom), vertex.EventVManagerUserCodeError(enginetest.ErrBoom), terminate} {
		row(running, ev, "", terminating, kills)
	}
	for _, from := range []vertex.State{running, succeeded, committing} {
		row(from, vertex.EventVTaskAttemptCompleted(model.AttemptID{Task: task0}, model.Killed), "", from, tb.Sends("V_SOURCE_TASK_ATTEMPT_COMPLETED"))
		row(from, vertex.EventVRouteEvent([]model.Message{{Kind: model.InputFailed}}), "", from,
			has(func(v *vertexrun.Vertex) bool { return !canRead(v) }), in[from], enginetest.Pass("src/0/0"),
			func(r *enginetest.Rig) { require.True(t, canRead(r.Vertex("v"))) })
		row(from, vertex.EventVDeleteShuffleData(2), "", from, nil)
	}

	row(succeeded, vertex.EventVTaskRescheduled(task0), "rerunning", running, tb.Sends("DAG_VERTEX_RERUNNING"))
	row(succeeded, vertex.EventVTaskRescheduled(task0), "failed", failed, kills, in[committing], enginetest.Pass("commit o1"))
	row(succeeded, ended(task0, model.Failed), "failed", failed, completes)
	row(succeeded, ended(task0, model.Killed), "errored", errored, breaks)

	committingTwo := enginetest.Then(chain(2, withOutput, withSecond), finish)
	cancels := has(func(v *vertexrun.Vertex) bool { return enginetest.FirstIsCancelled(v.Commits()) })
	row(committing, landed, "waiting", committing, has(func(v *vertexrun.Vertex) bool { return v.Commits().Len() == 1 }), committingTwo)
	row(committing, landed, "succeeded", succeeded, completes)
	row(committing, notLanded, "draining", terminating, cancels, committingTwo)
	row(committing, notLanded, "failed", failed, completes)
	for _, ev := range []vertex.Event{vertex.EventVTaskRescheduled(task0), ended(task0, model.Failed), vertex.EventVManagerUserCodeError(enginetest.ErrBoom), terminate} {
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
		row(from, vertex.EventVInternalError(enginetest.ErrBoom), "", errored, breaks)
	}
	vertexrun.RunVertexCases(t, nil, cases)
}
