package vm

import "errors"

var errCountNeverSet = errors.New("its task count is deferred, and nothing can set it: " +
	"give it a count, an input with an initializer, a one-to-one source, or a manager that calls SetTasks")

// ImmediateStart schedules every task once the vertex has started and its sources are configured.
type ImmediateStart struct{}

// Check implements Checker.
func (ImmediateStart) Check(v Vertex) error {
	if v.Tasks == Deferred {
		return errCountNeverSet
	}
	return nil
}

// NewManager implements Plugin.
func (ImmediateStart) NewManager(c *Context) (Manager, error) {
	return reevaluator{reevaluate: func() error {
		if !c.Ready() {
			return nil
		}
		c.Retire()
		return c.ScheduleAll()
	}}, nil
}

// reevaluator is embedded by the built-in managers. It calls one function whenever the vertex starts or a source
// makes progress, and that function decides from the current state of the Context.
type reevaluator struct {
	Base
	reevaluate func() error
}

func (r reevaluator) Started() error                         { return r.reevaluate() }
func (r reevaluator) SourceChanged(*Source) error            { return r.reevaluate() }
func (r reevaluator) SourceTaskSucceeded(*Source, int) error { return r.reevaluate() }
