package dagrun_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// committingTwo is one vertex that commits two outputs of its own.
func committingTwo(t *testing.T) *enginetest.Rig {
	r := enginetest.NewRig(t)
	r.AddVertex("v", 1).Output("o1", r.Sink("o1")).Output("o2", r.Sink("o2"))
	r.Start(engine.CommitPerVertex())
	r.Pass("v/0/0")
	return r
}

// runningGroup has v1 and v2, which share output g and feed v3, which has output o.
func runningGroup(t *testing.T, options ...engine.Option) *enginetest.Rig {
	r := enginetest.NewRig(t)
	group := r.Graph.Group("group", r.AddVertex("v1", 1), r.AddVertex("v2", 1)).Output("g", r.Sink("g"))
	r.Graph.Connect(group, r.AddVertex("v3", 1).Output("o", r.Sink("o")), edge.ScatterGather)
	r.Start(options...)
	return r
}

func committingGroup(t *testing.T, options ...engine.Option) *enginetest.Rig {
	r := runningGroup(t, options...)
	r.Pass("v1/0/0", "v2/0/0", "v3/0/0")
	return r
}

func TestCase20SecondOutputFails(t *testing.T) {
	r := committingTwo(t)
	r.Pass("commit o1")
	assert.Equal(t, []string{"COMMITTING"}, r.States("v"))
	r.Fail("commit o2", enginetest.ErrBoom)
	assert.Equal(t, []string{"FAILED: a commit failed"}, r.States("v"))
	assert.ErrorIs(t, r.Finish(), enginetest.ErrBoom)
	assert.Equal(t, map[string][2]int{"o1": {1, 1}, "o2": {1, 1}}, r.Calls())
	assert.Equal(t, []string{"v"}, r.Recorded(engine.VertexCommitStarted))
	assert.Equal(t, []string{"v"}, r.Recorded(engine.VertexFinished))
}

func TestCase21KilledWhileCommitting(t *testing.T) {
	r := committingTwo(t)
	r.Kill(enginetest.ErrBoom)
	assert.ErrorIs(t, r.Finish(), enginetest.ErrBoom)
	assert.Equal(t, []string{"KILLED: its DAG ended"}, r.States("v"))
	assert.Equal(t, "KILLED: the DAG was killed", r.DAGState())
	assert.Empty(t, r.Vertex("v").WaitingFor(), "no commit is left")
	assert.Equal(t, map[string][2]int{"o1": {1, 1}, "o2": {1, 1}}, r.Calls())
}

func TestCase22DAGModeSuccess(t *testing.T) {
	r := committingGroup(t)
	assert.Equal(t, "COMMITTING", r.DAGState())
	r.Pass("commit g")
	assert.Equal(t, "COMMITTING", r.DAGState())
	r.Pass("commit o")
	assert.Equal(t, "SUCCEEDED", r.DAGState())
	require.NoError(t, r.Finish())
	assert.Equal(t, map[string][2]int{"g": {1, 0}, "o": {1, 0}}, r.Calls())
	assert.Len(t, r.Recorded(engine.DAGCommitStarted), 1)
	assert.Len(t, r.Recorded(engine.DAGFinished), 1)
	assert.Equal(t, []string{"v1", "v2", "v3"}, r.Recorded(engine.VertexFinished))
	for _, kind := range []engine.EntryKind{engine.VertexCommitStarted, engine.GroupCommitStarted, engine.GroupCommitFinished} {
		assert.Empty(t, r.Recorded(kind))
	}
}

func TestCase23GroupFinishesLast(t *testing.T) {
	r := committingGroup(t, engine.CommitPerVertex())
	assert.Equal(t, []string{"SUCCEEDED", "SUCCEEDED", "COMMITTING"}, r.States("v1", "v2", "v3"))
	assert.Equal(t, "RUNNING", r.DAGState())
	r.Pass("commit o")
	assert.Equal(t, []string{"SUCCEEDED"}, r.States("v3"))
	assert.Equal(t, "COMMITTING", r.DAGState())
	r.Pass("commit g")
	require.NoError(t, r.Finish())
	assert.Equal(t, map[string][2]int{"g": {1, 0}, "o": {1, 0}}, r.Calls())
	assert.Equal(t, []string{"group"}, r.Recorded(engine.GroupCommitStarted))
	assert.Equal(t, []string{"group"}, r.Recorded(engine.GroupCommitFinished))
	assert.Equal(t, []string{"v3"}, r.Recorded(engine.VertexCommitStarted))
	assert.Empty(t, r.Recorded(engine.DAGCommitStarted))
}

func TestCase24GroupFailsUnderACommittingVertex(t *testing.T) {
	r := committingGroup(t, engine.CommitPerVertex())
	r.Fail("commit g", enginetest.ErrBoom)
	assert.ErrorIs(t, r.Finish(), enginetest.ErrBoom)
	assert.Equal(t, []string{"KILLED: another vertex failed"}, r.States("v3"))
	assert.Equal(t, "FAILED: a commit failed", r.DAGState())
	assert.Len(t, r.Recorded(engine.GroupCommitStarted), 1)
	assert.Empty(t, r.Recorded(engine.GroupCommitFinished))
	assert.Equal(t, map[string][2]int{"g": {1, 1}, "o": {1, 1}}, r.Calls())
}

func TestCase25CancelledBeforeRunning(t *testing.T) {
	r := runningGroup(t)
	r.Pass("v1/0/0", "v2/0/0")
	r.Frozen = true
	r.Pass("v3/0/0")
	assert.Equal(t, "COMMITTING", r.DAGState())
	assert.Equal(t, 2, r.DAG.Commits().Len())
	r.Kill(nil)
	r.Settle()
	assert.Equal(t, "KILLED: the DAG was killed", r.DAGState())
	r.Frozen = false
	assert.Error(t, r.Finish())
	assert.Equal(t, map[string][2]int{"g": {0, 1}, "o": {0, 1}}, r.Calls())
}

func TestCase26StartRecordCannotBeWritten(t *testing.T) {
	r := runningGroup(t)
	r.History.Fails = func() bool { return true }
	r.Pass("v1/0/0", "v2/0/0", "v3/0/0")
	assert.ErrorIs(t, r.Finish(), engine.ErrHistory)
	assert.Equal(t, "FAILED: history failed", r.DAGState())
	assert.Equal(t, map[string][2]int{"g": {0, 1}, "o": {0, 1}}, r.Calls())
	assert.Empty(t, r.Recorded(engine.DAGFinished), "Tez records the failure, which here would keep the next run from going on")
}

func tellDAG(r *enginetest.Rig, events ...dag.Event) {
	for _, ev := range events {
		r.DAG.Send(ev)
		r.Settle()
	}
}

func vertexEnded(id model.VertexID, end model.End) dag.Event {
	return dag.EventDagVertexCompleted(id, end, model.NoCause)
}

func TestCase27MemberRerunsBeforeTheGroupIsWhole(t *testing.T) {
	r := runningGroup(t, engine.CommitPerVertex())
	r.Pass("commit g")
	tellDAG(r, vertexEnded(0, model.Succeeded), dag.EventDagVertexRerunning(0), vertexEnded(1, model.Succeeded))
	assert.Zero(t, r.Sinks["g"].Commits)
	tellDAG(r, vertexEnded(0, model.Succeeded))
	assert.Equal(t, 1, r.Sinks["g"].Commits)
	assert.Equal(t, 2, r.DAG.Ends().Count(model.Succeeded))
}

func TestCase28FailureKillsTheRest(t *testing.T) {
	r := enginetest.NewRig(t)
	r.AddSix(edge.ScatterGather)
	r.Start()
	tellDAG(r, vertexEnded(0, model.Succeeded), vertexEnded(1, model.Succeeded), vertexEnded(2, model.Failed))
	assert.Equal(t, "FAILED: a vertex failed", r.DAGState())
	assert.Equal(t, 2, r.DAG.Ends().Count(model.Succeeded))
	killed := "KILLED: another vertex failed"
	assert.Equal(t, []string{killed, killed, killed}, r.States("v4", "v5", "v6"))
}

func TestCase29AbortReachesFinishedVertices(t *testing.T) {
	r := enginetest.NewRig(t)
	var last *engine.Vertex
	for _, name := range []string{"a", "b", "c"} {
		v := r.AddVertex(name, 1).Output("o", r.Sink(name))
		if last != nil {
			r.Graph.Connect(last, v, edge.ScatterGather)
		}
		last = v
	}
	r.Start()
	r.Pass("a/0/0", "b/0/0")
	r.Tell(vertex.EventVInternalError(enginetest.ErrBoom), "c")
	assert.ErrorIs(t, r.Finish(), enginetest.ErrBoom)
	assert.Equal(t, []string{"ERROR: internal error"}, r.States("c"))
	assert.Equal(t, "ERROR: internal error", r.DAGState())
	assert.Equal(t, map[string][2]int{"a": {0, 1}, "b": {0, 1}, "c": {0, 1}}, r.Calls())
}

func TestVertexThatRerunsUnderItsGroupsCommitHasTheDAGsCause(t *testing.T) {
	for _, options := range [][]engine.Option{nil, {engine.CommitPerVertex()}} {
		r := committingGroup(t, options...)
		r.Withdraw("v1")
		assert.ErrorContains(t, r.Finish(), `vertex "v1" must run a task again`)
		assert.Equal(t, "FAILED: a vertex re-ran during commit", r.DAGState())
		assert.Equal(t, []string{"FAILED: a vertex re-ran during commit"}, r.States("v1"))
	}
}

func TestVertexKilledByAFailureOfHistoryBlamesNoOtherVertex(t *testing.T) {
	r := runningGroup(t, engine.CommitPerVertex())
	r.History.Fails = func() bool { return true }
	r.Pass("v1/0/0", "v2/0/0")
	assert.ErrorIs(t, r.Finish(), engine.ErrHistory)
	assert.Equal(t, "FAILED: history failed", r.DAGState())
	assert.Equal(t, []string{"KILLED: its DAG ended"}, r.States("v3"))
}
