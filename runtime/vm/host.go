package vm

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Host drives one manager: it keeps the Context up to date, drops repeats, and collects what the
// manager decides. The engine has one for each vertex, and a test can use one with no engine.
// Each method that tells it something returns the error of the manager's callback.
type Host struct {
	c       *Context
	manager Manager
	// initialized names the inputs that have their splits.
	initialized []string
	ended       taskSet
}

// Decisions is what a manager has decided.
type Decisions struct {
	// Tasks is the task count, or Deferred, and Configured says that it is final.
	Tasks      int
	Configured bool
	Retired    bool

	// These hold only what is new since the last call of Host.Decisions.
	Routers   []Routing
	Splits    []InputSplits
	Scheduled []int
}

// Routing is a new router for the edge from a source.
type Routing struct {
	Source string
	Router edge.Router
}

// InputSplits is the splits of an input, as the manager has left them.
type InputSplits struct {
	Input  string
	Splits [][]byte
}

// Check returns why a plugin does not suit a vertex, if it is a Checker.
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
	c := &Context{vertex: v, byName: map[string]*Source{}, unconfigured: len(v.Edges), inputsAwaited: len(v.Inputs), decided: Decisions{Tasks: v.Tasks}}
	for _, e := range v.Edges {
		c.byName[e.From] = &Source{Edge: e, Tasks: Deferred}
		c.sources = append(c.sources, c.byName[e.From])
	}
	manager, err := plugin.NewManager(c)
	if err != nil {
		return nil, err
	} else if manager == nil {
		return nil, errors.New("the plugin made no manager")
	}
	c.created = true
	c.settle()
	return &Host{c: c, manager: manager}, nil
}

// Context returns the manager's own.
func (h *Host) Context() *Context { return h.c }

// Decisions hands over what the manager has decided. It holds scheduled tasks back until Start.
func (h *Host) Decisions() Decisions {
	kept := &h.c.decided
	given := *kept
	if kept.Routers, kept.Splits = nil, nil; h.c.started {
		kept.Scheduled = nil
	} else {
		given.Scheduled = nil
	}
	return given
}

// Start says that the vertex has started.
func (h *Host) Start() error {
	h.c.started = true
	return h.settled(h.listener().Started())
}

// SourceConfigured gives a source's final task count.
func (h *Host) SourceConfigured(name string, tasks int) error {
	source, err := h.c.source(name)
	if err != nil || source.Configured {
		return err
	}
	source.Configured, source.Tasks = true, tasks
	h.c.unconfigured--
	return h.settled(h.listener().SourceChanged(source))
}

// SourceFinished says that a source has succeeded.
func (h *Host) SourceFinished(name string) error {
	source, err := h.c.source(name)
	if err != nil || source.Finished {
		return err
	}
	source.Finished = true
	return h.settled(h.listener().SourceChanged(source))
}

// SourceTaskSucceeded says that an attempt of a source's task has succeeded.
func (h *Host) SourceTaskSucceeded(name string, task int) error {
	source, err := h.c.source(name)
	if err != nil || !source.succeeded.add(task) {
		return err
	}
	source.Succeeded++
	return h.settled(h.listener().SourceTaskSucceeded(source, task))
}

// ReportSizes gives the sizes of what an attempt of a source's task has written for this vertex.
func (h *Host) ReportSizes(name string, task int, sizes []model.PartitionSize) error {
	source, err := h.c.source(name)
	if err != nil || !source.reported.add(task) {
		return err
	}
	return h.settled(h.listener().SizesReported(source, task, sizes))
}

// TaskEnded says that one of the vertex's own tasks has succeeded, or has failed for good with this error.
func (h *Host) TaskEnded(task int, failure error) error {
	watcher, watches := h.listener().(TaskWatcher)
	if !watches || !h.ended.add(task) {
		return nil
	}
	return h.settled(watcher.TaskEnded(task, failure))
}

// Tell gives a message from a task of any vertex.
func (h *Host) Tell(vertex string, task int, payload []byte) error {
	return h.settled(h.listener().MessageReceived(vertex, task, payload))
}

// InputInitialized gives the splits that an input's initializer has returned.
func (h *Host) InputInitialized(input string, splits [][]byte) error {
	if !slices.Contains(h.c.Inputs(), input) || slices.Contains(h.initialized, input) {
		return fmt.Errorf("vertex %q awaits no input %q", h.c.Name(), input)
	}
	chosen, err := h.listener().InputInitialized(input, slices.Clone(splits))
	if !h.c.Restored() {
		splits = chosen
	}
	h.initialized = append(h.initialized, input)
	h.c.inputsAwaited--
	h.c.decided.Splits = append(h.c.decided.Splits, InputSplits{input, splits})
	return h.settled(err)
}

func (h *Host) listener() Manager {
	if h.c.decided.Retired {
		return Base{}
	}
	return h.manager
}

func (h *Host) settled(err error) error {
	h.c.settle()
	return err
}
