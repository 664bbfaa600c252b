package taskrun_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/enginetest"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// restarted is Tez's graph for recovery, started on a history with these entries. Its initializer never returns.
func restarted(t *testing.T, entries ...engine.Entry) *enginetest.Rig {
	r := enginetest.NewRig(t)
	v1 := r.AddVertex("v1", engine.Deferred).Input("in", r.Splits("in", 10)).Output("o", r.Sink("v1"))
	v2 := r.AddVertex("v2", 1).Output("o", r.Sink("v2"))
	v3 := r.AddVertex("v3", 1).Output("o", r.Sink("v3"))
	r.Graph.Connect(v1, v3, edge.ScatterGather)
	r.Graph.Connect(v2, v3, edge.ScatterGather)
	r.Earlier = entries
	r.Start()
	// Only the entries of the restart are left for the test to look at.
	r.History.Entries = r.History.Entries[1+len(entries):]
	return r
}

var (
	initializedAt, startedAt = time.Unix(100, 0), time.Unix(200, 0)

	initializedV1 = []engine.Entry{
		{Kind: engine.InputInitialized, Name: "v1", Part: "in", Splits: make([][]byte, 10)},
		{Kind: engine.VertexInitialized, Name: "v1", Time: initializedAt},
	}
	startedV1 = append(slices.Clip(initializedV1), engine.Entry{Kind: engine.VertexConfigured, Name: "v1", Count: 10}, engine.Entry{Kind: engine.VertexStarted, Name: "v1", Time: startedAt})
)

func TestCase38InitializedButNotConfigured(t *testing.T) {
	r := restarted(t, initializedV1...)
	assert.Equal(t, "RUNNING", r.DAGState())
	assert.Equal(t, []string{"INITIALIZING", "RUNNING", "INITED"}, r.States("v1", "v2", "v3"))
}

func TestCase39ChangedCountIsRestored(t *testing.T) {
	r := restarted(t, startedV1...)
	assert.Equal(t, []string{"RUNNING", "RUNNING", "RUNNING"}, r.States("v1", "v2", "v3"))
	v1 := r.Status().Vertices[0]
	assert.Equal(t, 10, v1.Tasks)
	assert.Equal(t, []time.Time{initializedAt, startedAt}, []time.Time{v1.Initialized, v1.Started})
}

// An attempt has no launch time here. It keeps its id, which says that it is from before the restart.
func TestCase40AttemptCaughtRunning(t *testing.T) {
	r := restarted(t, append(slices.Clip(startedV1), engine.Entry{Kind: engine.AttemptStarted})...)
	tk := r.Task("v1")
	require.Len(t, enginetest.Attempts(tk), 2)
	assert.Equal(t, attempt.StateKilled, enginetest.Attempts(tk)[0].State())
	assert.Equal(t, model.TerminatedAtRecovery, enginetest.Attempts(tk)[0].Cause())
	assert.Equal(t, []model.AttemptID{{}, {Number: 1, Restart: 1}}, []model.AttemptID{enginetest.Attempts(tk)[0].ID(), enginetest.Attempts(tk)[1].ID()})
	assert.Zero(t, tk.Failures())
	written := map[engine.EntryKind]int{}
	for _, e := range r.History.Entries {
		if e.Attempt == (model.AttemptID{}) {
			written[e.Kind]++
		}
	}
	assert.Equal(t, []int{0, 1}, []int{written[engine.AttemptStarted], written[engine.AttemptFinished]})
}
