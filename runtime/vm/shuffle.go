package vm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/model"
)

const mebibyte = 1 << 20

// Shuffle schedules the readers of scatter-gather edges as their sources get on, those
// with the most data first. The zero value has Tez's defaults.
type Shuffle struct {
	// SlowStart defaults to DefaultRamp.
	SlowStart *Ramp
	// AutoParallelism shrinks the vertex, once, so that each task reads about BytesPerTask.
	AutoParallelism bool
	// BytesPerTask defaults to 100 MiB, and MinTasks to 1.
	BytesPerTask int64
	MinTasks     int
	// ExactSizes orders tasks by their whole MiB. By default each report counts as 1, 10, 100 or 1,000 MiB.
	ExactSizes bool
}

// Check implements Checker.
func (p Shuffle) Check(v Vertex) error {
	switch {
	case v.Tasks == Deferred:
		return fmt.Errorf("%w; auto-parallelism only lowers a count", errNothingSetsCount)
	case !v.has(edge.ScatterGather):
		return errors.New("the shuffle manager needs a scatter-gather source")
	case p.BytesPerTask < 0:
		return fmt.Errorf("BytesPerTask cannot be %d", p.BytesPerTask)
	}
	return p.ramp().check()
}

func (p Shuffle) ramp() Ramp {
	if p.SlowStart == nil {
		return DefaultRamp()
	}
	return p.SlowStart.filledIn()
}

// NewManager implements Plugin.
func (p Shuffle) NewManager(c *Context) (Manager, error) {
	m := &shuffle{Shuffle: p, c: c, undecided: p.AutoParallelism && !c.Restored(), pending: upTo(c.Tasks()), merged: 1}
	m.review, m.sizes, m.volumes = m.scheduleDue, make([]int64, c.Tasks()), map[*Source]volume{}
	for _, s := range c.Sources() {
		if s.Kind == edge.ScatterGather {
			m.sources, m.laggards = append(m.sources, s), append(m.laggards, s)
		}
	}
	if m.undecided {
		return m, c.PlanReconfiguration()
	}
	return m, nil
}

type shuffle struct {
	Shuffle
	reviewer
	c *Context
	// sources holds only the scatter-gather ones.
	sources  []*Source
	laggards laggards
	// reported sums the bytes of volumes.
	reported  int64
	volumes   map[*Source]volume
	undecided bool

	// pending holds the tasks not yet scheduled, and unsorted says that sizes have changed under it.
	pending  []int
	unsorted bool
	// sizes has each task's known input in MiB. A task reads merged partitions.
	sizes  []int64
	merged int
}

func (m *shuffle) SizesReported(source *Source, _ int, sizes []model.PartitionSize) error {
	if source.Kind != edge.ScatterGather {
		return nil
	}
	v := m.volumes[source]
	v.reports++
	for _, size := range sizes {
		v.bytes, m.reported = v.bytes+size.Bytes, m.reported+size.Bytes
		// A vertex of no tasks still has a partition.
		if task := size.Partition / m.merged; task < len(m.sizes) {
			m.sizes[task] += m.rounded(size.Bytes)
			m.unsorted = true
		}
	}
	m.volumes[source] = v
	return nil
}

func (m *shuffle) rounded(bytes int64) int64 {
	size := (bytes + mebibyte - 1) / mebibyte
	for bucket := int64(1000); bucket > 0 && !m.ExactSizes; bucket /= 10 {
		if size >= bucket {
			return bucket
		}
	}
	return size
}

func (m *shuffle) scheduleDue() error {
	if !m.c.Ready() {
		return nil
	}
	done := m.laggards.leastDone()
	if m.undecided {
		if err := m.decideCount(done); err != nil || m.undecided {
			return err
		}
	}
	due := m.ramp().due(done, m.c.Tasks()) - (m.c.Tasks() - len(m.pending))
	if due <= 0 {
		return nil
	}
	if m.unsorted {
		slices.SortStableFunc(m.pending, func(a, b int) int { return cmp.Compare(m.sizes[b], m.sizes[a]) })
		m.unsorted = false
	}
	batch := m.pending[:due]
	if m.pending = m.pending[due:]; len(m.pending) == 0 {
		m.c.Retire()
	}
	return m.c.Schedule(batch...)
}
