package vm

import "errors"

var errNothingSetsCount = errors.New("its task count is deferred, and nothing can set it: " +
	"give it a count, an input with an initializer, a one-to-one source, or a manager that calls SetTasks")

// ImmediateStart schedules every task once the vertex has started and its sources are configured.
type ImmediateStart struct{}

// Check implements Checker.
func (ImmediateStart) Check(v Vertex) error {
	if v.Tasks == Deferred {
		return errNothingSetsCount
	}
	return nil
}

// NewManager implements Plugin.
func (ImmediateStart) NewManager(c *Context) (Manager, error) {
	return reviewer{review: func() error {
		if !c.Ready() {
			return nil
		}
		c.Retire()
		return c.ScheduleAll()
	}}, nil
}

// reviewer is a manager that looks afresh whenever the vertex or a source has moved on.
type reviewer struct {
	Base
	review func() error
}

func (r reviewer) Started() error                         { return r.review() }
func (r reviewer) SourceChanged(*Source) error            { return r.review() }
func (r reviewer) SourceTaskSucceeded(*Source, int) error { return r.review() }
