package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// The numbered cases restate tests of Apache Tez, which docs/tez.md names. Cases 1 to 9, 16 and 19 are in package vm.

// six adds Tez's graph of six vertices. v3 feeds v5 through this router.
func (r *rig) six(router edge.Router, options ...VertexOption) (v [7]*Vertex) {
	for i, name := range []string{"v1", "v2", "v3", "v4", "v5", "v6"} {
		v[i+1] = r.vertex(name, min(i+1, 2), options...)
	}
	for _, e := range [][2]int{{1, 3}, {2, 3}, {3, 4}, {4, 6}, {5, 6}} {
		r.g.Connect(v[e[0]], v[e[1]], edge.ScatterGather)
	}
	r.g.Connect(v[3], v[5], router)
	v[6].Output("o", r.sink("o"))
	return v
}

func (r *rig) tell(ev vertex.Event, vertices ...string) {
	for _, name := range vertices {
		r.byName[name].send(ev)
		r.settle()
	}
}

func (r *rig) initSix() {
	r.attachWithCountingDAG(CommitPerVertex())
	r.tell(vertex.EventVInit(), "v1", "v2")
	assert.Equal(r.t, []string{"INITED", "INITED", "INITED", "INITED", "INITED", "INITED"}, r.states("v1", "v2", "v3", "v4", "v5", "v6"))
}

func runningSix(t *testing.T, options ...VertexOption) *rig {
	r := newRig(t)
	r.six(customScatter{edge.ScatterGather}, options...)
	r.initSix()
	r.tell(vertex.EventVStart(), "v1", "v2")
	return r
}

func TestCase10StartGating(t *testing.T) {
	r := newRig(t)
	r.six(customScatter{edge.ScatterGather})
	r.initSix()
	r.tell(vertex.EventVStart(), "v1")
	assert.Equal(t, []string{"INITED"}, r.states("v3"))
	assert.Equal(t, 1, r.byName["v3"].starts)
	r.tell(vertex.EventVStart(), "v2")
	assert.Equal(t, []string{"RUNNING", "RUNNING"}, r.states("v3", "v6"))
	assert.EqualValues(t, 3, r.byName["v6"].distance)
}

func TestCase11StartBeforeInit(t *testing.T) {
	r := newRig(t)
	r.six(customScatter{edge.ScatterGather})
	r.attachWithCountingDAG()
	r.tell(vertex.EventVStart(), "v2")
	assert.Equal(t, []string{"ERROR: internal error"}, r.states("v2"))
	assert.Equal(t, 1, r.count("INTERNAL_ERROR"))
	assert.ErrorIs(t, r.byName["v2"].why.Err, vertex.ErrRejected)
}

func TestCase12OneFailureDrainsTheRest(t *testing.T) {
	r := runningSix(t)
	r.fail("v2/0/0", Fatal(errBoom))
	assert.Equal(t, []model.End{model.Failed, model.Killed}, r.byName["v2"].ledger.ends)
	assert.Equal(t, []string{"FAILED: a task failed"}, r.states("v2"))
}

func TestCase13ExactlyAtTheTolerance(t *testing.T) {
	r := runningSix(t, Tolerate(50), MaxFailures(1))
	r.pass("v1/0/0", "v2/0/0", "v2/1/0", "v3/0/0", "v3/1/0", "v4/1/0", "v5/1/0")
	r.fail("v4/0/0", errBoom)
	r.fail("v5/0/0", errBoom)
	assert.Equal(t, []string{"SUCCEEDED", "SUCCEEDED", "RUNNING"}, r.states("v4", "v5", "v6"))
	sources := r.byName["v6"].manager.host.Context().Sources()
	assert.Equal(t, 4, sources[0].Succeeded+sources[1].Succeeded)
}

func TestCase14RerunAfterSuccess(t *testing.T) {
	r := runningSix(t)
	r.pass("v2/0/0", "v2/1/0")
	assert.Equal(t, []string{"SUCCEEDED"}, r.states("v2"))
	assert.Equal(t, 1, r.count("DAG_VERTEX_COMPLETED"))
	r.withdraw("v2")
	assert.Equal(t, []string{"RUNNING"}, r.states("v2"))
	assert.Equal(t, 1, r.count("DAG_VERTEX_RERUNNING"))
	r.pass("v2/0/1")
	assert.Equal(t, []string{"SUCCEEDED"}, r.states("v2"))
	assert.Equal(t, 2, r.count("DAG_VERTEX_COMPLETED"))
}

// Tez gives the cause as OWN_TASK_FAILURE, though it has this one.
func TestCase15RerunAfterCommit(t *testing.T) {
	r := newRig(t)
	r.six(customScatter{edge.ScatterGather})[2].Output("early", r.sink("early"))
	r.initSix()
	r.tell(vertex.EventVStart(), "v2")
	r.pass("v2/0/0", "v2/1/0", "commit early")
	r.withdraw("v2")
	assert.Equal(t, []string{"FAILED: a vertex re-ran after commit"}, r.states("v2"))
	assert.Equal(t, 2, r.count("DAG_VERTEX_COMPLETED"))
}

func TestCase17TwoInitializers(t *testing.T) {
	r := newRig(t)
	r.vertex("v", Deferred).Input("first", r.splits("first", 5)).Input("second", r.splits("second", 0))
	r.attachWithCountingDAG()
	r.tell(vertex.EventVInit(), "v")
	r.pass("input first")
	status := r.Status().Vertices[0]
	assert.Equal(t, vertex.StateInitializing, status.State)
	assert.Equal(t, 5, status.Tasks)
	assert.Equal(t, []string{`the initializer of input "second"`}, status.WaitingFor)
	r.pass("input second")
	assert.Equal(t, []string{"INITED"}, r.states("v"))
}

func TestCase18NoTasksKilledInTheGap(t *testing.T) {
	r := newRig(t)
	r.vertex("v", 0)
	r.attachWithCountingDAG()
	v := r.byName["v"]
	for _, step := range []struct {
		ev   vertex.Event
		want vertex.State
	}{
		{vertex.EventVInit(), vertex.StateInited},
		{vertex.EventVStart(), vertex.StateRunning},
		{vertex.EventVTerminate(model.OtherVertexFailure), vertex.StateTerminating},
		{vertex.EventVCompleted(), vertex.StateKilled},
	} {
		assert.NoError(t, v.Fire(t.Context(), step.ev))
		assert.Equal(t, step.want, v.machine.State())
	}
}
