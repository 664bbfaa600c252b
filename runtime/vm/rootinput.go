package vm

import "slices"

// RootInput is for a vertex that reads inputs from outside the DAG. If the task count is deferred, it creates one
// task for each split of the largest input, and at least one task if the vertex also has sources.
type RootInput struct {
	// SlowStart delays tasks until the vertex's sources have made progress. By default no task is delayed.
	SlowStart Ramp
}

// Check implements Checker.
func (p RootInput) Check(v Vertex) error {
	if v.Tasks == Deferred && len(v.Inputs) == 0 {
		return errCountNeverSet
	}
	return p.SlowStart.check()
}

// NewManager implements Plugin.
func (p RootInput) NewManager(c *Context) (Manager, error) {
	m := &rootInput{c: c, ramp: p.SlowStart.withDefaults(), deferred: c.Tasks() == Deferred, unfinished: slices.Clone(c.Sources())}
	m.reevaluate = m.scheduleDue
	return m, nil
}

// rootInput is the manager that RootInput makes.
type rootInput struct {
	reevaluator
	c        *Context
	ramp     Ramp
	deferred bool
	// scheduled is the number of tasks scheduled so far, and so the index of the next.
	scheduled  int
	unfinished unfinishedSources
}

func (m *rootInput) InputInitialized(_ string, splits [][]byte) ([][]byte, error) {
	if !m.deferred {
		return splits, nil
	}
	tasks := max(m.c.Tasks(), len(splits))
	if len(m.c.Sources()) > 0 {
		tasks = max(tasks, 1) // Some task must read the sources, even if there are no splits.
	}
	return splits, m.c.SetTasks(tasks)
}

func (m *rootInput) scheduleDue() error {
	if !m.c.Ready() {
		return nil
	}
	due := m.ramp.due(m.unfinished.minProgress(), m.c.Tasks())
	for m.scheduled < due {
		if err := m.c.Schedule(m.scheduled); err != nil {
			return err
		}
		m.scheduled++
	}
	if m.scheduled == m.c.Tasks() {
		m.c.Retire()
	}
	return nil
}
