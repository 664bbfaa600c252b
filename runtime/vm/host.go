package vm

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Host drives one manager. It keeps the Context up to date, drops repeated notifications, and collects the
// manager's decisions. The engine has one for each vertex, and a test can use one without an engine. Each method
// that notifies the manager returns the error of the manager's callback.
type Host struct {
	c       *Context
	manager Manager
	// initialized names the inputs that have their splits.
	initialized []string
	// ended holds the vertex's own tasks whose end the manager has been told.
	ended taskSet
}

// Decisions is what a manager has decided.
type Decisions struct {
	// Tasks is the task count, or Deferred, and Configured says that it is final.
	Tasks      int
	Configured bool
	Retired    bool

	// These lists hold only what is new since the last call of Host.Decisions.
	Routers   []Routing
	Splits    []InputSplits
	Scheduled []int
}

// Routing is a new router for the edge from a source.
type Routing struct {
	Source string
	Router edge.Router
}

// InputSplits holds the splits that the manager has chosen for an input.
type InputSplits struct {
	Input  string
	Splits [][]byte
}

// Check returns an error if the plugin is a Checker and does not suit the vertex.
func Check(plugin Plugin, v Vertex) error {
	if checker, ok := plugin.(Checker); ok {
		return checker.Check(v)
	}
	return nil
}

// NewHost checks the plugin, and has it make a manager for the vertex.
func NewHost(plugin Plugin, v Vertex) (*Host, error) {
	if err := Check(plugin, v); err != nil {
		return nil, err
	}
	c := newContext(v)
	manager, err := plugin.NewManager(c)
	if err != nil {
		return nil, err
	}
	if manager == nil {
		return nil, errors.New("the plugin made no manager")
	}
	c.created = true
	c.updateConfigured()
	return &Host{c: c, manager: manager}, nil
}

// Context returns the Context that the manager was given.
func (h *Host) Context() *Context { return h.c }

// Decisions returns what the manager has decided, and clears the lists of new decisions.
// It withholds scheduled tasks until Start has been called.
func (h *Host) Decisions() Decisions {
	decisions := h.c.decided
	h.c.decided.Routers = nil
	h.c.decided.Splits = nil
	if h.c.started {
		h.c.decided.Scheduled = nil
	} else {
		decisions.Scheduled = nil
	}
	return decisions
}

// Start says that the vertex has started.
func (h *Host) Start() error {
	h.c.started = true
	return h.afterCallback(h.activeManager().Started())
}

// SourceConfigured gives a source's final task count.
func (h *Host) SourceConfigured(name string, tasks int) error {
	source, err := h.c.source(name)
	if err != nil || source.Configured {
		return err
	}
	source.Configured = true
	source.Tasks = tasks
	h.c.unconfigured--
	return h.afterCallback(h.activeManager().SourceChanged(source))
}

// SourceFinished says that a source has succeeded.
func (h *Host) SourceFinished(name string) error {
	source, err := h.c.source(name)
	if err != nil || source.Finished {
		return err
	}
	source.Finished = true
	return h.afterCallback(h.activeManager().SourceChanged(source))
}

// SourceTaskSucceeded says that an attempt of a source's task has succeeded.
func (h *Host) SourceTaskSucceeded(name string, task int) error {
	source, err := h.c.source(name)
	if err != nil || source.succeeded.has(task) {
		return err
	}
	source.succeeded.add(task)
	source.Succeeded++
	return h.afterCallback(h.activeManager().SourceTaskSucceeded(source, task))
}

// ReportSizes gives the sizes of what an attempt of a source's task has written for this vertex.
func (h *Host) ReportSizes(name string, task int, sizes []model.PartitionSize) error {
	source, err := h.c.source(name)
	if err != nil || source.reported.has(task) {
		return err
	}
	source.reported.add(task)
	return h.afterCallback(h.activeManager().SizesReported(source, task, sizes))
}

// TaskEnded says that one of the vertex's own tasks has succeeded, or has failed for good with this error.
func (h *Host) TaskEnded(task int, failure error) error {
	watcher, watches := h.activeManager().(TaskWatcher)
	if !watches || h.ended.has(task) {
		return nil
	}
	h.ended.add(task)
	return h.afterCallback(watcher.TaskEnded(task, failure))
}

// Tell delivers a message from a task of any vertex.
func (h *Host) Tell(vertex string, task int, payload []byte) error {
	return h.afterCallback(h.activeManager().MessageReceived(vertex, task, payload))
}

// InputInitialized gives the splits that an input's initializer has returned.
func (h *Host) InputInitialized(input string, splits [][]byte) error {
	if !slices.Contains(h.c.Inputs(), input) || slices.Contains(h.initialized, input) {
		return fmt.Errorf("vertex %q awaits no input %q", h.c.Name(), input)
	}
	chosen, err := h.activeManager().InputInitialized(input, slices.Clone(splits))
	if !h.c.Restored() {
		splits = chosen
	}
	h.initialized = append(h.initialized, input)
	h.c.pendingInputs--
	h.c.decided.Splits = append(h.c.decided.Splits, InputSplits{input, splits})
	return h.afterCallback(err)
}

// activeManager returns the manager, or one that does nothing if the manager has retired.
func (h *Host) activeManager() Manager {
	if h.c.decided.Retired {
		return Base{}
	}
	return h.manager
}

// afterCallback applies what a callback has decided about the task count, and passes the callback's error through.
func (h *Host) afterCallback(err error) error {
	h.c.updateConfigured()
	return err
}
