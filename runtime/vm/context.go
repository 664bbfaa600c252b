package vm

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/edge"
)

// ErrTooLate is the error for a change to a vertex that others already rely on.
var ErrTooLate = errors.New("too late")

// Context is a manager's view of its vertex. Use it only in NewManager and in
// callbacks: what they decide takes effect when they return.
type Context struct {
	vertex  Vertex
	sources []*Source
	byName  map[string]*Source
	// unconfigured counts sources, and inputsAwaited the inputs that have no splits yet.
	unconfigured, inputsAwaited int

	created, started, planned bool
	scheduled                 taskSet
	decided                   Decisions
}

// Name returns the vertex's name.
func (c *Context) Name() string { return c.vertex.Name }

// Tasks returns the vertex's task count, or Deferred.
func (c *Context) Tasks() int { return c.decided.Tasks }

// Inputs names the inputs that have initializers.
func (c *Context) Inputs() []string { return c.vertex.Inputs }

// Sources returns the vertices that feed this one, in the order that they were connected.
func (c *Context) Sources() []*Source { return c.sources }

// Restored reports whether an earlier run has fixed the task count and the splits. Then
// SetTasks and what InputInitialized returns change nothing, so go by Tasks. Set the same routers again.
func (c *Context) Restored() bool { return c.vertex.Restored }

// Ready reports whether the vertex has started and every source is Configured.
func (c *Context) Ready() bool { return c.started && c.unconfigured == 0 }

// Schedule lets tasks run, in this order, once the vertex has started. Repeats are passed
// over. From then on, the task count and the routers cannot change.
func (c *Context) Schedule(tasks ...int) error {
	for _, task := range tasks {
		if c.Tasks() == Deferred {
			return fmt.Errorf("cannot schedule task %d before the task count is set", task)
		} else if task < 0 || task >= c.Tasks() {
			return fmt.Errorf("cannot schedule task %d of a vertex of %d tasks", task, c.Tasks())
		}
	}
	c.decided.Scheduled = slices.Grow(c.decided.Scheduled, len(tasks))
	for _, task := range tasks {
		if c.scheduled.add(task) {
			c.decided.Scheduled = append(c.decided.Scheduled, task)
		}
	}
	return nil
}

// ScheduleAll schedules every task.
func (c *Context) ScheduleAll() error {
	if c.Tasks() == Deferred {
		return errors.New("cannot schedule tasks before the task count is set")
	}
	return c.Schedule(upTo(c.Tasks())...)
}

// SetTasks sets the task count. That is final, and the vertex is configured, when a callback returns with a
// count set, every input initialized and no reconfiguration planned, or when a task is scheduled.
func (c *Context) SetTasks(n int) error {
	switch {
	case n < 0 || n > MaxTasks:
		return fmt.Errorf("a vertex has from 0 to %d tasks, not %d", MaxTasks, n)
	case c.Restored():
		return nil
	case len(c.scheduled) > 0:
		return fmt.Errorf("%w to set the task count: a task is scheduled", ErrTooLate)
	case c.decided.Configured:
		return fmt.Errorf("%w to set the task count: the vertex is configured; PlanReconfiguration holds that back", ErrTooLate)
	}
	c.decided.Tasks = n
	return nil
}

// SetRouter replaces the router of the edge from a source. Unless the edge was
// declared as edge.Custom, the new router must ask for as many partitions as the old.
func (c *Context) SetRouter(source string, router edge.Router) error {
	if _, err := c.source(source); err != nil {
		return err
	}
	switch {
	case router == nil || router == edge.Router(edge.Custom):
		return fmt.Errorf("no router is given for the edge from %q", source)
	case len(c.scheduled) > 0:
		return fmt.Errorf("%w to set a router: a task is scheduled", ErrTooLate)
	}
	c.decided.Routers = append(c.decided.Routers, Routing{source, router})
	return nil
}

// PlanReconfiguration keeps the task count open until DoneReconfiguring. Only NewManager can call it.
func (c *Context) PlanReconfiguration() error {
	if c.created {
		return fmt.Errorf("%w to plan a reconfiguration: only NewManager can", ErrTooLate)
	}
	c.planned = true
	return nil
}

// DoneReconfiguring ends what PlanReconfiguration began.
func (c *Context) DoneReconfiguring() error {
	if !c.planned {
		return errors.New("no reconfiguration is planned")
	}
	c.planned = false
	c.settle()
	return nil
}

// Retire says that the manager has nothing left to decide, and wants no more callbacks.
func (c *Context) Retire() { c.decided.Retired = true }

func (c *Context) settle() {
	c.decided.Configured = c.Tasks() != Deferred && c.inputsAwaited == 0 && (!c.planned || c.Restored() || len(c.scheduled) > 0)
}

func (c *Context) source(name string) (*Source, error) {
	if source := c.byName[name]; source != nil {
		return source, nil
	}
	return nil, fmt.Errorf("vertex %q has no source %q", c.Name(), name)
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
