package vm

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// rig drives a manager alone, and keeps all that it has decided.
type rig struct {
	*Host
	t         *testing.T
	scheduled []int
	// counts lists each task count that the vertex has had.
	counts     []int
	configured bool
}

// abc has the scatter-gather sources A and B and the broadcast source C.
func abc(tasks int) Vertex {
	return Vertex{Name: "v", Tasks: tasks, Edges: []Edge{{"A", edge.ScatterGather}, {"B", edge.ScatterGather}, {"C", edge.Broadcast}}}
}

func newRig(t *testing.T, plugin Plugin, v Vertex) *rig {
	t.Helper()
	host, err := NewHost(plugin, v)
	require.NoError(t, err)
	r := &rig{Host: host, t: t, counts: []int{v.Tasks}}
	r.after(nil)
	return r
}

// started is a rig whose vertex has started, with sources A, B and so on of these sizes.
func started(t *testing.T, plugin Plugin, v Vertex, sizes ...int) *rig {
	t.Helper()
	r := newRig(t, plugin, v)
	r.configure(sizes...)
	r.after(r.Start())
	return r
}

func (r *rig) configure(sizes ...int) {
	for i, size := range sizes {
		r.after(r.SourceConfigured(string(rune('A'+i)), size))
	}
}

// after returns the tasks that a callback has scheduled.
func (r *rig) after(err error) []int {
	r.t.Helper()
	require.NoError(r.t, err)
	d := r.Decisions()
	r.scheduled, r.configured = append(r.scheduled, d.Scheduled...), d.Configured
	if d.Tasks != r.counts[len(r.counts)-1] {
		r.counts = append(r.counts, d.Tasks)
	}
	return d.Scheduled
}

// succeed takes tasks such as A0, and returns those that are scheduled for them.
func (r *rig) succeed(tasks ...string) (scheduled []int) {
	r.t.Helper()
	for _, name := range tasks {
		index, err := strconv.Atoi(name[1:])
		require.NoError(r.t, err)
		scheduled = append(scheduled, r.after(r.SourceTaskSucceeded(name[:1], index))...)
	}
	return scheduled
}

// report gives the bytes of partitions 0, 1 and so on.
func (r *rig) report(source string, task int, bytes ...int64) {
	r.t.Helper()
	var sizes []model.PartitionSize
	for partition, n := range bytes {
		if n > 0 {
			sizes = append(sizes, model.PartitionSize{Partition: partition, Bytes: n})
		}
	}
	require.Empty(r.t, r.after(r.ReportSizes(source, task, sizes)))
}

func (r *rig) pending() int { return r.c.Tasks() - len(r.scheduled) }

// counted is the scatter-gather completions.
func (r *rig) counted() int { return r.c.byName["A"].Succeeded + r.c.byName["B"].Succeeded }
