package vm

import "slices"

// RootInput gives a vertex of deferred count one task for each split of its largest input, and at least one if it has sources to read.
type RootInput struct {
	// SlowStart holds tasks back for the vertex's sources, if it has any. By default none is.
	SlowStart Ramp
}

// Check implements Checker.
func (p RootInput) Check(v Vertex) error {
	if v.Tasks == Deferred && len(v.Inputs) == 0 {
		return errNothingSetsCount
	}
	return p.SlowStart.check()
}

// NewManager implements Plugin.
func (p RootInput) NewManager(c *Context) (Manager, error) {
	m := &rootInput{c: c, ramp: p.SlowStart.filledIn(), deferred: c.Tasks() == Deferred, laggards: slices.Clone(c.Sources())}
	m.review = m.scheduleDue
	return m, nil
}

type rootInput struct {
	reviewer
	c         *Context
	ramp      Ramp
	deferred  bool
	scheduled int
	laggards  laggards
}

func (m *rootInput) InputInitialized(_ string, splits [][]byte) ([][]byte, error) {
	if !m.deferred {
		return splits, nil
	}
	return splits, m.c.SetTasks(max(m.c.Tasks(), len(splits), min(len(m.c.Sources()), 1)))
}

func (m *rootInput) scheduleDue() error {
	if !m.c.Ready() {
		return nil
	}
	for due := m.ramp.due(m.laggards.leastDone(), m.c.Tasks()); m.scheduled < due; m.scheduled++ {
		if err := m.c.Schedule(m.scheduled); err != nil {
			return err
		}
	}
	if m.scheduled == m.c.Tasks() {
		m.c.Retire()
	}
	return nil
}
