package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// committingTwo is one vertex that commits two outputs of its own.
func committingTwo(t *testing.T) *rig {
	r := newRig(t)
	r.vertex("v", 1).Output("o1", r.sink("o1")).Output("o2", r.sink("o2"))
	r.start(CommitPerVertex())
	r.pass("v/0/0")
	return r
}

// runningGroup has v1 and v2, which share output g and feed v3, which has output o.
func runningGroup(t *testing.T, options ...Option) *rig {
	r := newRig(t)
	group := r.g.Group("group", r.vertex("v1", 1), r.vertex("v2", 1)).Output("g", r.sink("g"))
	r.g.Connect(group, r.vertex("v3", 1).Output("o", r.sink("o")), edge.ScatterGather)
	r.start(options...)
	return r
}

func committingGroup(t *testing.T, options ...Option) *rig {
	r := runningGroup(t, options...)
	r.pass("v1/0/0", "v2/0/0", "v3/0/0")
	return r
}

func TestCase20SecondOutputFails(t *testing.T) {
	r := committingTwo(t)
	r.pass("commit o1")
	assert.Equal(t, []string{"COMMITTING"}, r.states("v"))
	r.fail("commit o2", errBoom)
	assert.Equal(t, []string{"FAILED: a commit failed"}, r.states("v"))
	assert.ErrorIs(t, r.finish(), errBoom)
	assert.Equal(t, map[string][2]int{"o1": {1, 1}, "o2": {1, 1}}, r.calls())
	assert.Equal(t, []string{"v"}, r.recorded(VertexCommitStarted))
	assert.Equal(t, []string{"v"}, r.recorded(VertexFinished))
}

func TestCase21KilledWhileCommitting(t *testing.T) {
	r := committingTwo(t)
	r.Kill(errBoom)
	assert.ErrorIs(t, r.finish(), errBoom)
	assert.Equal(t, []string{"KILLED: its DAG ended"}, r.states("v"))
	assert.Equal(t, "KILLED: the DAG was killed", r.dagState())
	assert.Empty(t, r.byName["v"].commits)
	assert.Equal(t, map[string][2]int{"o1": {1, 1}, "o2": {1, 1}}, r.calls())
}

func TestCase22DAGModeSuccess(t *testing.T) {
	r := committingGroup(t)
	assert.Equal(t, "COMMITTING", r.dagState())
	r.pass("commit g")
	assert.Equal(t, "COMMITTING", r.dagState())
	r.pass("commit o")
	assert.Equal(t, "SUCCEEDED", r.dagState())
	require.NoError(t, r.finish())
	assert.Equal(t, map[string][2]int{"g": {1, 0}, "o": {1, 0}}, r.calls())
	assert.Len(t, r.recorded(DAGCommitStarted), 1)
	assert.Len(t, r.recorded(DAGFinished), 1)
	assert.Equal(t, []string{"v1", "v2", "v3"}, r.recorded(VertexFinished))
	for _, kind := range []EntryKind{VertexCommitStarted, GroupCommitStarted, GroupCommitFinished} {
		assert.Empty(t, r.recorded(kind))
	}
}

func TestCase23GroupFinishesLast(t *testing.T) {
	r := committingGroup(t, CommitPerVertex())
	assert.Equal(t, []string{"SUCCEEDED", "SUCCEEDED", "COMMITTING"}, r.states("v1", "v2", "v3"))
	assert.Equal(t, "RUNNING", r.dagState())
	r.pass("commit o")
	assert.Equal(t, []string{"SUCCEEDED"}, r.states("v3"))
	assert.Equal(t, "COMMITTING", r.dagState())
	r.pass("commit g")
	require.NoError(t, r.finish())
	assert.Equal(t, map[string][2]int{"g": {1, 0}, "o": {1, 0}}, r.calls())
	assert.Equal(t, []string{"group"}, r.recorded(GroupCommitStarted))
	assert.Equal(t, []string{"group"}, r.recorded(GroupCommitFinished))
	assert.Equal(t, []string{"v3"}, r.recorded(VertexCommitStarted))
	assert.Empty(t, r.recorded(DAGCommitStarted))
}

func TestCase24GroupFailsUnderACommittingVertex(t *testing.T) {
	r := committingGroup(t, CommitPerVertex())
	r.fail("commit g", errBoom)
	assert.ErrorIs(t, r.finish(), errBoom)
	assert.Equal(t, []string{"KILLED: another vertex failed"}, r.states("v3"))
	assert.Equal(t, "FAILED: a commit failed", r.dagState())
	assert.Len(t, r.recorded(GroupCommitStarted), 1)
	assert.Empty(t, r.recorded(GroupCommitFinished))
	assert.Equal(t, map[string][2]int{"g": {1, 1}, "o": {1, 1}}, r.calls())
}

func TestCase25CancelledBeforeRunning(t *testing.T) {
	r := runningGroup(t)
	r.pass("v1/0/0", "v2/0/0")
	r.frozen = true
	r.pass("v3/0/0")
	assert.Equal(t, "COMMITTING", r.dagState())
	assert.Len(t, r.dag.commits, 2)
	r.Kill(nil)
	r.settle()
	assert.Equal(t, "KILLED: the DAG was killed", r.dagState())
	r.frozen = false
	assert.Error(t, r.finish())
	assert.Equal(t, map[string][2]int{"g": {0, 1}, "o": {0, 1}}, r.calls())
}

func TestCase26StartRecordCannotBeWritten(t *testing.T) {
	r := runningGroup(t)
	r.history.fails = func() bool { return true }
	r.pass("v1/0/0", "v2/0/0", "v3/0/0")
	assert.ErrorIs(t, r.finish(), ErrHistory)
	assert.Equal(t, "FAILED: history failed", r.dagState())
	assert.Equal(t, map[string][2]int{"g": {0, 1}, "o": {0, 1}}, r.calls())
	assert.Empty(t, r.recorded(DAGFinished), "Tez records the failure, which here would keep the next run from going on")
}

func (r *rig) tellDAG(events ...dag.Event) {
	for _, ev := range events {
		r.dag.send(ev)
		r.settle()
	}
}

func vertexEnded(id model.VertexID, end model.End) dag.Event {
	return dag.EventDagVertexCompleted(id, end, model.NoCause)
}

func TestCase27MemberRerunsBeforeTheGroupIsWhole(t *testing.T) {
	r := runningGroup(t, CommitPerVertex())
	r.pass("commit g")
	r.tellDAG(vertexEnded(0, model.Succeeded), dag.EventDagVertexRerunning(0), vertexEnded(1, model.Succeeded))
	assert.Zero(t, r.sinks["g"].commits)
	r.tellDAG(vertexEnded(0, model.Succeeded))
	assert.Equal(t, 1, r.sinks["g"].commits)
	assert.Equal(t, 2, r.dag.vertices.counts[model.Succeeded])
}

func TestCase28FailureKillsTheRest(t *testing.T) {
	r := newRig(t)
	r.six(edge.ScatterGather)
	r.start()
	r.tellDAG(vertexEnded(0, model.Succeeded), vertexEnded(1, model.Succeeded), vertexEnded(2, model.Failed))
	assert.Equal(t, "FAILED: a vertex failed", r.dagState())
	assert.Equal(t, 2, r.dag.vertices.counts[model.Succeeded])
	killed := "KILLED: another vertex failed"
	assert.Equal(t, []string{killed, killed, killed}, r.states("v4", "v5", "v6"))
}

func TestCase29AbortReachesFinishedVertices(t *testing.T) {
	r := newRig(t)
	var last *Vertex
	for _, name := range []string{"a", "b", "c"} {
		v := r.vertex(name, 1).Output("o", r.sink(name))
		if last != nil {
			r.g.Connect(last, v, edge.ScatterGather)
		}
		last = v
	}
	r.start()
	r.pass("a/0/0", "b/0/0")
	r.tell(vertex.EventVInternalError(errBoom), "c")
	assert.ErrorIs(t, r.finish(), errBoom)
	assert.Equal(t, []string{"ERROR: internal error"}, r.states("c"))
	assert.Equal(t, "ERROR: internal error", r.dagState())
	assert.Equal(t, map[string][2]int{"a": {0, 1}, "b": {0, 1}, "c": {0, 1}}, r.calls())
}

func TestVertexThatRerunsUnderItsGroupsCommitHasTheDAGsCause(t *testing.T) {
	for _, options := range [][]Option{nil, {CommitPerVertex()}} {
		r := committingGroup(t, options...)
		r.withdraw("v1")
		assert.ErrorContains(t, r.finish(), `vertex "v1" must run a task again`)
		assert.Equal(t, "FAILED: a vertex re-ran during commit", r.dagState())
		assert.Equal(t, []string{"FAILED: a vertex re-ran during commit"}, r.states("v1"))
	}
}

func TestVertexKilledByAFailureOfHistoryBlamesNoOtherVertex(t *testing.T) {
	r := runningGroup(t, CommitPerVertex())
	r.history.fails = func() bool { return true }
	r.pass("v1/0/0", "v2/0/0")
	assert.ErrorIs(t, r.finish(), ErrHistory)
	assert.Equal(t, "FAILED: history failed", r.dagState())
	assert.Equal(t, []string{"KILLED: its DAG ended"}, r.states("v3"))
}
