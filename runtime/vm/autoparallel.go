package vm

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/edge"
)

const defaultBytesPerTask = 100 * mebibyte

// volume is what one source has reported so far.
type volume struct{ bytes, reports int64 }

// decideCount leaves m.undecided set while it is too early to tell.
func (m *shuffle) decideCount(done float32) error {
	if done < 1 && m.ramp().due(done, m.c.Tasks()) == 0 {
		return nil
	}
	perTask := cmp.Or(m.BytesPerTask, defaultBytesPerTask)
	switch {
	case len(m.volumes) == 0 && slices.ContainsFunc(m.sources, func(s *Source) bool { return s.Tasks > 0 }):
		// With nothing to go by, the count stays.
	case m.reported < perTask && done < m.ramp().Max:
		return nil
	default:
		if err := m.merge(m.c.Tasks() / max(m.tasksNeeded(perTask), m.MinTasks, 1)); err != nil {
			return err
		}
	}
	m.undecided = false
	return m.c.DoneReconfiguring()
}

// tasksNeeded takes each source's other tasks to be like those that have reported.
func (m *shuffle) tasksNeeded(perTask int64) int {
	total := big.NewInt(perTask - 1)
	for source, v := range m.volumes {
		expected := new(big.Int).Mul(big.NewInt(v.bytes), big.NewInt(int64(source.Tasks)))
		total.Add(total, expected.Div(expected, big.NewInt(v.reports)))
	}
	if total.Div(total, big.NewInt(perTask)); total.Cmp(big.NewInt(MaxTasks)) > 0 {
		return MaxTasks
	}
	return int(total.Int64())
}

// merge gives each task up to so many partitions.
func (m *shuffle) merge(partitions int) error {
	if partitions <= 1 {
		return nil
	}
	sizes := make([]int64, (len(m.sizes)+partitions-1)/partitions)
	partitions = edge.Shape{Targets: len(sizes), Partitions: len(m.sizes)}.PartitionsPerTask()
	for partition, size := range m.sizes {
		sizes[partition/partitions] += size
	}
	m.sizes, m.merged, m.pending = sizes, partitions, upTo(len(sizes))
	return m.c.SetTasks(len(sizes))
}
