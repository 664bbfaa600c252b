package vertexrun_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// The numbered cases restate tests of Apache Tez, which docs/tez.md names. Cases 1 to 9, 16 and 19 are in package vm.

func initSix(r *enginetest.Rig) {
	r.AttachWithCountingDAG(engine.CommitPerVertex())
	r.Tell(vertex.EventVInit(), "v1", "v2")
	assert.Equal(r.T, []string{"INITED", "INITED", "INITED", "INITED", "INITED", "INITED"}, r.States("v1", "v2", "v3", "v4", "v5", "v6"))
}

func runningSix(t *testing.T, options ...engine.VertexOption) *enginetest.Rig {
	r := enginetest.NewRig(t)
	r.AddSix(enginetest.CustomScatter{Kind: edge.ScatterGather}, options...)
	initSix(r)
	r.Tell(vertex.EventVStart(), "v1", "v2")
	return r
}

func TestCase10StartGating(t *testing.T) {
	r := enginetest.NewRig(t)
	r.AddSix(enginetest.CustomScatter{Kind: edge.ScatterGather})
	initSix(r)
	r.Tell(vertex.EventVStart(), "v1")
	assert.Equal(t, []string{"INITED"}, r.States("v3"))
	assert.Equal(t, 1, r.Vertex("v3").SourcesStarted())
	r.Tell(vertex.EventVStart(), "v2")
	assert.Equal(t, []string{"RUNNING", "RUNNING"}, r.States("v3", "v6"))
	assert.EqualValues(t, 3, r.Vertex("v6").Distance())
}

func TestCase11StartBeforeInit(t *testing.T) {
	r := enginetest.NewRig(t)
	r.AddSix(enginetest.CustomScatter{Kind: edge.ScatterGather})
	r.AttachWithCountingDAG()
	r.Tell(vertex.EventVStart(), "v2")
	assert.Equal(t, []string{"ERROR: internal error"}, r.States("v2"))
	assert.Equal(t, 1, r.Count("INTERNAL_ERROR"))
	assert.ErrorIs(t, r.Vertex("v2").Why().Err, vertex.ErrRejected)
}

func TestCase12OneFailureDrainsTheRest(t *testing.T) {
	r := runningSix(t)
	r.Fail("v2/0/0", engine.Fatal(enginetest.ErrBoom))
	ends := r.Vertex("v2").Tasks().Ends()
	assert.Equal(t, []model.End{model.Failed, model.Killed}, []model.End{ends.Of(0), ends.Of(1)})
	assert.Equal(t, []string{"FAILED: a task failed"}, r.States("v2"))
}

func TestCase13ExactlyAtTheTolerance(t *testing.T) {
	r := runningSix(t, engine.Tolerate(50), engine.MaxFailures(1))
	r.Pass("v1/0/0", "v2/0/0", "v2/1/0", "v3/0/0", "v3/1/0", "v4/1/0", "v5/1/0")
	r.Fail("v4/0/0", enginetest.ErrBoom)
	r.Fail("v5/0/0", enginetest.ErrBoom)
	assert.Equal(t, []string{"SUCCEEDED", "SUCCEEDED", "RUNNING"}, r.States("v4", "v5", "v6"))
	var sources []*vm.Source
	r.Vertex("v6").Manager().TellEvenIfRetired(func(h *vm.Host) error {
		sources = h.Context().Sources()
		return nil
	})
	r.Settle()
	assert.Equal(t, 4, sources[0].Succeeded+sources[1].Succeeded)
}

func TestCase14RerunAfterSuccess(t *testing.T) {
	r := runningSix(t)
	r.Pass("v2/0/0", "v2/1/0")
	assert.Equal(t, []string{"SUCCEEDED"}, r.States("v2"))
	assert.Equal(t, 1, r.Count("DAG_VERTEX_COMPLETED"))
	r.Withdraw("v2")
	assert.Equal(t, []string{"RUNNING"}, r.States("v2"))
	assert.Equal(t, 1, r.Count("DAG_VERTEX_RERUNNING"))
	r.Pass("v2/0/1")
	assert.Equal(t, []string{"SUCCEEDED"}, r.States("v2"))
	assert.Equal(t, 2, r.Count("DAG_VERTEX_COMPLETED"))
}

// Tez gives the cause as OWN_TASK_FAILURE, though it has this one.
func TestCase15RerunAfterCommit(t *testing.T) {
	r := enginetest.NewRig(t)
	r.AddSix(enginetest.CustomScatter{Kind: edge.ScatterGather})[2].Output("early", r.Sink("early"))
	initSix(r)
	r.Tell(vertex.EventVStart(), "v2")
	r.Pass("v2/0/0", "v2/1/0", "commit early")
	r.Withdraw("v2")
	assert.Equal(t, []string{"FAILED: a vertex re-ran after commit"}, r.States("v2"))
	assert.Equal(t, 2, r.Count("DAG_VERTEX_COMPLETED"))
}

func TestCase17TwoInitializers(t *testing.T) {
	r := enginetest.NewRig(t)
	r.AddVertex("v", engine.Deferred).Input("first", r.Splits("first", 5)).Input("second", r.Splits("second", 0))
	r.AttachWithCountingDAG()
	r.Tell(vertex.EventVInit(), "v")
	r.Pass("input first")
	status := r.Status().Vertices[0]
	assert.Equal(t, vertex.StateInitializing, status.State)
	assert.Equal(t, 5, status.Tasks)
	assert.Equal(t, []string{`the initializer of input "second"`}, status.WaitingFor)
	r.Pass("input second")
	assert.Equal(t, []string{"INITED"}, r.States("v"))
}

func TestCase18NoTasksKilledInTheGap(t *testing.T) {
	r := enginetest.NewRig(t)
	r.AddVertex("v", 0)
	r.AttachWithCountingDAG()
	v := r.Vertex("v")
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
		assert.Equal(t, step.want, v.State())
	}
}
