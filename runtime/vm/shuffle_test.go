package vm

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/edge"
)

// The numbered cases restate tests of Apache Tez, which docs/tez.md names.

func auto(low, high float32) Shuffle {
	return Shuffle{SlowStart: &Ramp{low, high}, AutoParallelism: true}
}

func TestCase01DefaultRampWithARepeat(t *testing.T) {
	r := started(t, Shuffle{AutoParallelism: true}, abc(3), 4, 4, 2)
	r.succeed("A0", "B1")
	assert.Equal(t, 3, r.pending())
	r.succeed("B1")
	assert.Equal(t, 2, r.counted())
	assert.Len(t, r.succeed("A1", "B0"), 2)
	assert.Len(t, r.succeed("A2", "B2"), 1)
	assert.Empty(t, r.succeed("A3"))
	assert.Equal(t, 7, r.counted())
	assert.Equal(t, []int{3}, r.counts)
}

func TestCase02EqualFractions(t *testing.T) {
	r := started(t, auto(0.25, 0.25), abc(3), 2, 2, 2)
	r.succeed("C0")
	assert.Zero(t, r.counted())
	r.succeed("B0")
	assert.Equal(t, 3, r.pending())
	assert.Len(t, r.succeed("A0"), 3)
}

func TestCase03EndsOfTheRange(t *testing.T) {
	assert.Len(t, started(t, auto(0, 0), abc(3), 2, 2, 2).scheduled, 3)
	r := started(t, auto(1, 1), abc(3), 2, 2, 2)
	assert.Empty(t, r.succeed("A0", "A1", "B0"))
	assert.Len(t, r.succeed("B1"), 3)
}

// Tez finds the missing scatter-gather source only at the start. Here all of these are refused before anything runs.
func TestCase04BadSettings(t *testing.T) {
	for _, ramp := range []Ramp{{-0.1, 0}, {0, 95}, {0.5, 0.3}, {float32(math.NaN()), 1}} {
		_, err := NewHost(Shuffle{SlowStart: &ramp}, abc(3))
		assert.ErrorContains(t, err, "0 <= Min <= Max <= 1")
	}
	_, err := NewHost(Shuffle{}, Vertex{Tasks: 3, Edges: []Edge{{"C", edge.Broadcast}}})
	assert.ErrorContains(t, err, "needs a scatter-gather source")
}

func halved(t *testing.T) *rig {
	r := started(t, auto(0.5, 0.5), abc(4), 2, 2, 2)
	r.report("A", 0, 50*mebibyte)
	r.succeed("A0", "A0")
	assert.Equal(t, 1, r.counted())
	assert.Equal(t, 4, r.pending())
	r.report("B", 1, 50*mebibyte)
	r.succeed("B1")
	return r
}

// No edge is replaced, since a scatter-gather edge merges by itself.
func TestCase05Halving(t *testing.T) {
	r := halved(t)
	assert.Equal(t, []int{0, 1}, r.scheduled)
	r.succeed("B0")
	assert.Equal(t, []int{4, 2}, r.counts)
}

// Inputs have no numbers here. A task's list of (source task, partition) is in the order of Tez's numbers.
func TestCase06RoutingAfterHalving(t *testing.T) {
	router := edge.ScatterGather
	shape := edge.Shape{Sources: 2, Targets: halved(t).c.Tasks(), Partitions: router.Partitions(4)}
	assert.Equal(t, 4, shape.Partitions)
	inputs := make([][][2]int, 2)
	for target := range inputs {
		sources := router.Sources(shape, target)
		for source := sources.First; source < sources.End; source++ {
			for p := router.Reads(shape, target, source); p.First < p.End; p.First++ {
				inputs[target] = append(inputs[target], [2]int{source, p.First})
			}
		}
	}
	assert.Equal(t, [][][2]int{{{0, 0}, {0, 1}, {1, 0}, {1, 1}}, {{0, 2}, {0, 3}, {1, 2}, {1, 3}}}, inputs)
}

func TestCase07EmptySources(t *testing.T) {
	r := newRig(t, auto(0.1, 0.1), abc(4))
	r.configure(0, 0, 1)
	assert.False(t, r.configured)
	assert.Equal(t, []int{4}, r.counts)
	assert.Equal(t, []int{0}, r.after(r.Start()))
	assert.True(t, r.configured)
	assert.Equal(t, []int{4, 1}, r.counts)
}

func TestCase08BroadcastSourceHoldsThingsUp(t *testing.T) {
	plugin := auto(0.1, 0.1)
	plugin.BytesPerTask = 1000
	r := started(t, plugin, abc(4))
	r.report("A", 0, 5000)
	r.configure(2, 2)
	r.succeed("A0", "B0")
	assert.False(t, r.configured)
	assert.Len(t, r.after(r.SourceConfigured("C", 2)), 4)
	assert.True(t, r.configured)
	assert.Equal(t, []int{4}, r.counts)
}

func TestCase09SizeBuckets(t *testing.T) {
	for exact, want := range map[bool][]int64{false: {0, 1, 100, 10}, true: {0, 1, 964, 48}} {
		r := started(t, Shuffle{ExactSizes: exact}, abc(4), 2, 0, 0)
		m, ok := r.manager.(*shuffle)
		require.True(t, ok)
		for range 2 {
			r.report("A", 0, 0, mebibyte, 964*mebibyte, 48*mebibyte)
			assert.Equal(t, want, m.sizes)
			assert.EqualValues(t, 1, m.stats[r.c.byName["A"]].reports)
		}
		assert.Equal(t, []int{2, 3, 1, 0}, r.succeed("A0", "A1"), "the largest go first")
	}
}

func TestAutoParallelismChoosesTheCount(t *testing.T) {
	for name, c := range map[string]struct {
		tasks, minTasks int
		bytes           int64
		want            int
	}{
		"it may exceed what is needed": {tasks: 10, bytes: 150, want: 4},
		"it keeps to MinTasks":         {tasks: 10, minTasks: 5, bytes: 1, want: 5},
		"it never grows":               {tasks: 3, bytes: 1000, want: 3},
		"it does not overflow":         {tasks: 10, bytes: math.MaxInt64 - mebibyte, want: 10},
		"no tasks stay none":           {tasks: 0, bytes: 1, want: 0},
	} {
		r := started(t, Shuffle{AutoParallelism: true, BytesPerTask: 100, MinTasks: c.minTasks}, abc(c.tasks), 2, 0, 0)
		r.report("A", 0, c.bytes)
		r.succeed("A0", "A1")
		assert.Equal(t, c.want, r.c.Tasks(), name)
		assert.Len(t, r.scheduled, c.want, name)
		assert.True(t, r.configured, name)
	}
}

func TestAutoParallelismWaitsForEnoughData(t *testing.T) {
	r := started(t, Shuffle{AutoParallelism: true}, abc(8), 4, 0, 0)
	r.report("A", 0, 10)
	assert.Empty(t, r.succeed("A0", "A1"))
	assert.Equal(t, []int{0}, r.succeed("A2"))
}
