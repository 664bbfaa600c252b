package vm

import (
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/edge"
)

// InputReady takes the task count of the vertex's one-to-one sources. It schedules a task when
// its counterpart in each of those has succeeded, and every task of every other source.
type InputReady struct{}

// Check implements Checker.
func (InputReady) Check(v Vertex) error {
	if v.Tasks == Deferred && !v.has(edge.OneToOne) {
		return errNothingSetsCount
	}
	return nil
}

// NewManager implements Plugin.
func (InputReady) NewManager(c *Context) (Manager, error) {
	m := &inputReady{c: c}
	for _, s := range c.Sources() {
		if s.Kind == edge.OneToOne {
			m.paired = append(m.paired, s)
		} else {
			m.others = append(m.others, s)
		}
	}
	if m.review = m.open; m.paired == nil {
		return m, nil
	}
	return m, c.PlanReconfiguration()
}

type inputReady struct {
	reviewer
	c      *Context
	paired []*Source
	others laggards
	// sized counts the paired sources that are configured.
	sized int
	// opened is set once tasks wait only for their counterparts.
	opened bool
}

// SourceChanged does not wait for the other sources, which may need this count to partition their data.
func (m *inputReady) SourceChanged(changed *Source) error {
	if changed.Kind != edge.OneToOne || changed.Finished {
		return m.open()
	}
	if m.sized++; m.sized < len(m.paired) {
		return nil
	}
	for _, s := range m.paired {
		if s.Tasks != changed.Tasks {
			return fmt.Errorf("its one-to-one sources differ in size: %q has %d tasks and %q has %d", s.From, s.Tasks, changed.From, changed.Tasks)
		}
	}
	if err := m.c.SetTasks(changed.Tasks); err != nil {
		return err
	}
	if err := m.c.DoneReconfiguring(); err != nil {
		return err
	}
	return m.open()
}

func (m *inputReady) SourceTaskSucceeded(source *Source, task int) error {
	if m.opened && source.Kind == edge.OneToOne {
		return m.scheduleIfPaired(task)
	}
	return m.open()
}

func (m *inputReady) open() error {
	if m.opened || !m.c.Ready() || m.others.leastDone() < 1 {
		return nil
	}
	m.opened = true
	for task := range m.c.Tasks() {
		if err := m.scheduleIfPaired(task); err != nil {
			return err
		}
	}
	return nil
}

func (m *inputReady) scheduleIfPaired(task int) error {
	if slices.ContainsFunc(m.paired, func(s *Source) bool { return !s.TaskSucceeded(task) }) {
		return nil
	}
	return m.c.Schedule(task)
}
