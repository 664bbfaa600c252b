package vm

import (
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/edge"
)

// InputReady gives a vertex the task count of its one-to-one sources. It schedules a task when the task of the
// same index has succeeded in each of those sources, and all tasks have succeeded in every other source.
type InputReady struct{}

// Check implements Checker.
func (InputReady) Check(v Vertex) error {
	if v.Tasks == Deferred && !v.has(edge.OneToOne) {
		return errCountNeverSet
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
	m.reevaluate = m.releaseIfReady
	if m.paired == nil {
		return m, nil
	}
	return m, c.PlanReconfiguration()
}

// inputReady is the manager that InputReady makes.
type inputReady struct {
	reevaluator
	c *Context
	// paired holds the one-to-one sources, and others holds the rest.
	paired []*Source
	others unfinishedSources
	// configuredPaired counts the paired sources that are configured.
	configuredPaired int
	// released is set once the other sources are complete, so that tasks wait only for the paired sources.
	released bool
}

// SourceChanged sets the task count as soon as all paired sources are configured. It does not wait for the other
// sources, because they may need this count to partition their data.
func (m *inputReady) SourceChanged(changed *Source) error {
	if changed.Kind != edge.OneToOne || changed.Finished {
		return m.releaseIfReady()
	}
	m.configuredPaired++
	if m.configuredPaired < len(m.paired) {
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
	return m.releaseIfReady()
}

func (m *inputReady) SourceTaskSucceeded(source *Source, task int) error {
	if m.released && source.Kind == edge.OneToOne {
		return m.scheduleIfPaired(task)
	}
	return m.releaseIfReady()
}

// releaseIfReady checks whether the other sources are complete. The first time that they are, it schedules the
// tasks whose paired tasks have already succeeded.
func (m *inputReady) releaseIfReady() error {
	if m.released || !m.c.Ready() {
		return nil
	}
	progress := m.others.minProgress()
	if progress < 1 {
		return nil
	}
	m.released = true
	for task := range m.c.Tasks() {
		if err := m.scheduleIfPaired(task); err != nil {
			return err
		}
	}
	return nil
}

// scheduleIfPaired schedules a task if the task of the same index has succeeded in every paired source.
func (m *inputReady) scheduleIfPaired(task int) error {
	if slices.ContainsFunc(m.paired, func(s *Source) bool { return !s.TaskSucceeded(task) }) {
		return nil
	}
	return m.c.Schedule(task)
}
