package vm

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/edge"
)

// ErrTooLate is the error for a change to a vertex that others already rely on.
var ErrTooLate = errors.New("too late")

// Context is a manager's view of its vertex, and the means by which it acts. Use it only in NewManager and in
// callbacks. Decisions take effect when the callback returns.
type Context struct {
	vertex  Vertex
	sources []*Source
	byName  map[string]*Source
	// unconfigured counts the sources that are not yet configured, and pendingInputs the inputs that have no
	// splits yet.
	unconfigured, pendingInputs int

	// created is set when NewManager has returned, and started when the vertex has started.
	created, started bool
	// planned is true from PlanReconfiguration until DoneReconfiguring.
	planned   bool
	scheduled taskSet
	decided   Decisions
}

func newContext(v Vertex) *Context {
	c := &Context{
		vertex:        v,
		byName:        map[string]*Source{},
		unconfigured:  len(v.Edges),
		pendingInputs: len(v.Inputs),
		decided:       Decisions{Tasks: v.Tasks},
	}
	for _, e := range v.Edges {
		source := &Source{Edge: e, Tasks: Deferred}
		c.byName[e.From] = source
		c.sources = append(c.sources, source)
	}
	return c
}

// Name returns the vertex's name.
func (c *Context) Name() string { return c.vertex.Name }

// Tasks returns the vertex's task count, or Deferred.
func (c *Context) Tasks() int { return c.decided.Tasks }

// Inputs names the inputs that have initializers.
func (c *Context) Inputs() []string { return c.vertex.Inputs }

// Sources returns the vertices that feed this one, in the order that they were connected.
func (c *Context) Sources() []*Source { return c.sources }

// Restored reports whether an earlier run has already fixed the task count and the splits. If so, SetTasks and the
// result of InputInitialized have no effect, and Tasks gives the count. Routers are not restored, so the manager
// must set the same ones again.
func (c *Context) Restored() bool { return c.vertex.Restored }

// Ready reports whether the vertex has started and every source is Configured.
func (c *Context) Ready() bool { return c.started && c.unconfigured == 0 }

// Schedule lets tasks run, in the given order, once the vertex has started. It ignores tasks that are already
// scheduled. Once any task is scheduled, the task count and the routers cannot change.
func (c *Context) Schedule(tasks ...int) error {
	for _, task := range tasks {
		if c.Tasks() == Deferred {
			return fmt.Errorf("cannot schedule task %d before the task count is set", task)
		}
		if task < 0 || task >= c.Tasks() {
			return fmt.Errorf("cannot schedule task %d of a vertex of %d tasks", task, c.Tasks())
		}
	}
	c.decided.Scheduled = slices.Grow(c.decided.Scheduled, len(tasks))
	for _, task := range tasks {
		if !c.scheduled.has(task) {
			c.scheduled.add(task)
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

// SetTasks sets the task count. The count becomes final, and the vertex configured, when a callback returns with a
// count set, every input initialized and no reconfiguration planned. Scheduling a task also makes it final.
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
	c.updateConfigured()
	return nil
}

// Retire says that the manager has nothing left to decide, and wants no more callbacks.
func (c *Context) Retire() { c.decided.Retired = true }

// updateConfigured works out whether the task count is final.
func (c *Context) updateConfigured() {
	mayStillChange := c.planned && !c.Restored() && len(c.scheduled) == 0
	c.decided.Configured = c.Tasks() != Deferred && c.pendingInputs == 0 && !mayStillChange
}

func (c *Context) source(name string) (*Source, error) {
	if source := c.byName[name]; source != nil {
		return source, nil
	}
	return nil, fmt.Errorf("vertex %q has no source %q", c.Name(), name)
}

// upTo returns the numbers from 0 to n-1.
func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// Source is what a manager knows about a vertex that has an edge into its own. A manager must not change it.
type Source struct {
	Edge
	// Configured says that Tasks is final. Until then Tasks is Deferred.
	Configured bool
	Tasks      int
	// Succeeded counts the tasks that have succeeded at least once, or whose failure is tolerated.
	Succeeded int
	// Finished says that the vertex has succeeded.
	Finished bool

	// These hold the tasks whose success and sizes the manager has been told, so that the Host can drop repeats.
	succeeded, reported taskSet
}

// TaskSucceeded reports whether a task is among those that Succeeded counts.
func (s *Source) TaskSucceeded(task int) bool { return s.succeeded.has(task) }

func (s *Source) complete() bool { return s.Configured && s.Succeeded >= s.Tasks }

// taskSet is a set of task indexes. It is empty until the first add.
type taskSet []bool

func (s taskSet) has(task int) bool { return task >= 0 && task < len(s) && s[task] }

// add puts a task in the set.
func (s *taskSet) add(task int) {
	if missing := task + 1 - len(*s); missing > 0 {
		*s = append(*s, make([]bool, missing)...)
	}
	(*s)[task] = true
}
