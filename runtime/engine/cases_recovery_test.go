package engine

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// restarted is Tez's graph for recovery, started on a history with these entries. Its initializer never returns.
func restarted(t *testing.T, entries ...Entry) *rig {
	var r *rig
	var history []Entry
	for _, isRestart := range []bool{false, true} {
		r = newRig(t)
		v1, v2, v3 := r.vertex("v1", Deferred).Input("in", r.splits("in", 10)), r.vertex("v2", 1), r.vertex("v3", 1)
		for _, v := range []*Vertex{v1, v2, v3} {
			v.Output("o", r.sink(v.name))
		}
		r.g.Connect(v1, v3, edge.ScatterGather)
		r.g.Connect(v2, v3, edge.ScatterGather)
		if r.history.entries = history; isRestart {
			r.start()
		} else {
			r.attach()
			history = slices.Concat(r.history.entries, entries)
		}
	}
	r.history.entries = r.history.entries[len(history):]
	return r
}

var (
	initializedAt, startedAt = time.Unix(100, 0), time.Unix(200, 0)

	initializedV1 = []Entry{
		{Kind: InputInitialized, Name: "v1", Part: "in", Splits: make([][]byte, 10)},
		{Kind: VertexInitialized, Name: "v1", Time: initializedAt},
	}
	startedV1 = append(slices.Clip(initializedV1), Entry{Kind: VertexConfigured, Name: "v1", Count: 10}, Entry{Kind: VertexStarted, Name: "v1", Time: startedAt})
)

func TestCase38InitializedButNotConfigured(t *testing.T) {
	r := restarted(t, initializedV1...)
	assert.Equal(t, "RUNNING", r.dagState())
	assert.Equal(t, []string{"INITIALIZING", "RUNNING", "INITED"}, r.states("v1", "v2", "v3"))
}

func TestCase39ChangedCountIsRestored(t *testing.T) {
	r := restarted(t, startedV1...)
	assert.Equal(t, []string{"RUNNING", "RUNNING", "RUNNING"}, r.states("v1", "v2", "v3"))
	v1 := r.Status().Vertices[0]
	assert.Equal(t, 10, v1.Tasks)
	assert.Equal(t, []time.Time{initializedAt, startedAt}, []time.Time{v1.Initialized, v1.Started})
}

// An attempt has no launch time here. It keeps its id, which says that it is from before the restart.
func TestCase40AttemptCaughtRunning(t *testing.T) {
	r := restarted(t, append(slices.Clip(startedV1), Entry{Kind: AttemptStarted})...)
	tk := r.byName["v1"].tasks[0]
	require.Len(t, tk.attempts, 2)
	assert.Equal(t, attempt.StateKilled, tk.attempts[0].machine.State())
	assert.Equal(t, model.TerminatedAtRecovery, tk.attempts[0].cause)
	assert.Equal(t, []model.AttemptID{{}, {Number: 1, Restart: 1}}, []model.AttemptID{tk.attempts[0].id, tk.attempts[1].id})
	assert.Zero(t, tk.failures)
	written := map[EntryKind]int{}
	for _, e := range r.history.entries {
		if e.Attempt == (model.AttemptID{}) {
			written[e.Kind]++
		}
	}
	assert.Equal(t, []int{0, 1}, []int{written[AttemptStarted], written[AttemptFinished]})
}
