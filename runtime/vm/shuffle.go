package vm

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/model"
)

const mebibyte = 1 << 20

// Shuffle is for a vertex that reads scatter-gather edges. It schedules tasks as the sources progress, starting
// with the tasks that have the most input. The zero value has Tez's defaults.
type Shuffle struct {
	// SlowStart defaults to DefaultRamp.
	SlowStart *Ramp
	// AutoParallelism shrinks the vertex, once, so that each task reads about BytesPerTask.
	AutoParallelism bool
	// BytesPerTask defaults to 100 MiB, and MinTasks to 1.
	BytesPerTask int64
	MinTasks     int
	// ExactSizes orders tasks by their input in whole MiB. By default each reported size is rounded to 1, 10, 100
	// or 1,000 MiB.
	ExactSizes bool
}

// Check implements Checker.
func (p Shuffle) Check(v Vertex) error {
	switch {
	case v.Tasks == Deferred:
		return fmt.Errorf("%w; auto-parallelism only lowers a count", errCountNeverSet)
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
	return p.SlowStart.withDefaults()
}

// NewManager implements Plugin.
func (p Shuffle) NewManager(c *Context) (Manager, error) {
	m := &shuffle{
		Shuffle:           p,
		c:                 c,
		stats:             map[*Source]sourceStats{},
		undecided:         p.AutoParallelism && !c.Restored(),
		pending:           upTo(c.Tasks()),
		sizes:             make([]int64, c.Tasks()),
		partitionsPerTask: 1,
	}
	m.reevaluate = m.scheduleDue
	for _, s := range c.Sources() {
		if s.Kind == edge.ScatterGather {
			m.sources = append(m.sources, s)
		}
	}
	m.unfinished = slices.Clone(m.sources)
	if m.undecided {
		return m, c.PlanReconfiguration()
	}
	return m, nil
}

// shuffle is the manager that Shuffle makes.
type shuffle struct {
	Shuffle
	reevaluator
	c *Context
	// sources holds the scatter-gather sources. Other sources do not affect slow start.
	sources    []*Source
	unfinished unfinishedSources

	// undecided is true while auto-parallelism has yet to choose the task count.
	undecided bool
	// stats holds what each source has reported, and reported is the sum of their bytes.
	stats    map[*Source]sourceStats
	reported int64

	// pending holds the tasks that are not yet scheduled, largest input first unless unsorted is set.
	pending  []int
	unsorted bool
	// sizes holds each task's known input, in MiB.
	sizes []int64
	// partitionsPerTask is 1 until auto-parallelism lowers the task count.
	partitionsPerTask int
}

func (m *shuffle) SizesReported(source *Source, _ int, sizes []model.PartitionSize) error {
	if source.Kind != edge.ScatterGather {
		return nil
	}
	v := m.stats[source]
	v.reports++
	for _, size := range sizes {
		v.bytes += size.Bytes
		m.reported += size.Bytes
		// A vertex with no tasks still has one partition, which belongs to no task.
		if task := size.Partition / m.partitionsPerTask; task < len(m.sizes) {
			m.sizes[task] += m.rounded(size.Bytes)
			m.unsorted = true
		}
	}
	m.stats[source] = v
	return nil
}

// rounded converts a size to MiB, rounding up. Unless ExactSizes is set, it then rounds down to 1, 10, 100 or
// 1,000.
func (m *shuffle) rounded(bytes int64) int64 {
	size := (bytes + mebibyte - 1) / mebibyte
	for bucket := int64(1000); bucket > 0 && !m.ExactSizes; bucket /= 10 {
		if size >= bucket {
			return bucket
		}
	}
	return size
}

// scheduleDue schedules the tasks that slow start allows, after auto-parallelism has chosen the task count.
func (m *shuffle) scheduleDue() error {
	if !m.c.Ready() {
		return nil
	}
	progress := m.unfinished.minProgress()
	if m.undecided {
		err := m.decideCount(progress)
		if err != nil || m.undecided {
			return err
		}
	}
	scheduled := m.c.Tasks() - len(m.pending)
	due := m.ramp().due(progress, m.c.Tasks()) - scheduled
	if due <= 0 {
		return nil
	}
	if m.unsorted {
		slices.SortStableFunc(m.pending, func(a, b int) int { return cmp.Compare(m.sizes[b], m.sizes[a]) })
		m.unsorted = false
	}
	batch := m.pending[:due]
	m.pending = m.pending[due:]
	if len(m.pending) == 0 {
		m.c.Retire()
	}
	return m.c.Schedule(batch...)
}

const defaultBytesPerTask = 100 * mebibyte

// sourceStats is what one source has reported so far.
type sourceStats struct{ bytes, reports int64 }

// decideCount chooses the task count for auto-parallelism, given the sources' progress.
// It leaves m.undecided set if it is too early to choose.
func (m *shuffle) decideCount(progress float32) error {
	if progress < 1 && m.ramp().due(progress, m.c.Tasks()) == 0 {
		return nil // No task is due yet, so the decision can wait for more reports.
	}
	perTask := cmp.Or(m.BytesPerTask, defaultBytesPerTask)
	switch {
	case len(m.stats) == 0 && slices.ContainsFunc(m.sources, func(s *Source) bool { return s.Tasks > 0 }):
		// No source has reported its sizes, so the count stays as it is.
	case m.reported < perTask && progress < m.ramp().Max:
		return nil // Too little has been reported for a good estimate.
	default:
		wanted := max(m.tasksNeeded(perTask), m.MinTasks, 1)
		if err := m.merge(m.c.Tasks() / wanted); err != nil {
			return err
		}
	}
	m.undecided = false
	return m.c.DoneReconfiguring()
}

// tasksNeeded estimates how many tasks are needed for each to read perTask bytes. It assumes that a source's
// remaining tasks will write as much, on average, as those that have reported. The products can overflow int64.
func (m *shuffle) tasksNeeded(perTask int64) int {
	total := big.NewInt(perTask - 1) // This makes the division round up.
	for source, v := range m.stats {
		expected := new(big.Int).Mul(big.NewInt(v.bytes), big.NewInt(int64(source.Tasks)))
		total.Add(total, expected.Div(expected, big.NewInt(v.reports)))
	}
	total.Div(total, big.NewInt(perTask))
	if total.Cmp(big.NewInt(MaxTasks)) > 0 {
		return MaxTasks
	}
	return int(total.Int64())
}

// merge lowers the task count so that each task reads at most the given number of partitions.
func (m *shuffle) merge(partitions int) error {
	if partitions <= 1 {
		return nil
	}
	sizes := make([]int64, (len(m.sizes)+partitions-1)/partitions)
	partitions = edge.Shape{Targets: len(sizes), Partitions: len(m.sizes)}.PartitionsPerTask()
	for partition, size := range m.sizes {
		sizes[partition/partitions] += size
	}
	m.sizes = sizes
	m.partitionsPerTask = partitions
	m.pending = upTo(len(sizes))
	return m.c.SetTasks(len(sizes))
}
