package vm

import (
	"slices"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/model"
)

const (
	// Deferred is the task count of a vertex whose count is found as the DAG runs.
	Deferred = -1
	// MaxTasks is the most tasks that a vertex can have, and the most partitions of an edge.
	MaxTasks = 10_000_000
)

// Plugin makes a Manager for each vertex and run that uses it.
type Plugin interface {
	NewManager(c *Context) (Manager, error)
}

// PluginFunc makes a Plugin of a function.
type PluginFunc func(c *Context) (Manager, error)

// NewManager implements Plugin.
func (f PluginFunc) NewManager(c *Context) (Manager, error) { return f(c) }

// Checker is a Plugin that can tell, before anything runs, that it does not suit a vertex.
type Checker interface {
	Check(v Vertex) error
}

// Manager is notified of what happens around one vertex, and acts through its Context. Callbacks run one at a time
// and in order, outside the dispatcher. An error or a panic fails the vertex. Embed Base to implement only some of
// the callbacks.
type Manager interface {
	// Started is called when the vertex and all its sources have started. Other callbacks can come before it.
	Started() error
	// SourceChanged is called when a source becomes Configured, and when it becomes Finished.
	SourceChanged(source *Source) error
	// SourceTaskSucceeded is called once for each task of a source, however often that task runs.
	SourceTaskSucceeded(source *Source, task int) error
	// SizesReported gives the sizes of the partitions that a source's task has written. It is called once for the
	// task, before SourceTaskSucceeded.
	SizesReported(source *Source, task int, sizes []model.PartitionSize) error
	// MessageReceived delivers a message from a task. A task that runs again sends its messages again.
	MessageReceived(vertex string, task int, payload []byte) error
	// InputInitialized receives an input's splits, and returns those to use. With n tasks, task i reads splits i,
	// i+n and so on.
	InputInitialized(input string, splits [][]byte) ([][]byte, error)
}

// TaskWatcher is a Manager that is also notified when its own vertex's tasks end, so that it can limit how many
// run.
type TaskWatcher interface {
	// TaskEnded is called once for each task, when it first succeeds or finally fails. err is nil after a success.
	TaskEnded(task int, err error) error
}

// Base is a Manager that does nothing.
type Base struct{}

// Started implements Manager.
func (Base) Started() error { return nil }

// SourceChanged implements Manager.
func (Base) SourceChanged(*Source) error { return nil }

// SourceTaskSucceeded implements Manager.
func (Base) SourceTaskSucceeded(*Source, int) error { return nil }

// SizesReported implements Manager.
func (Base) SizesReported(*Source, int, []model.PartitionSize) error { return nil }

// MessageReceived implements Manager.
func (Base) MessageReceived(string, int, []byte) error { return nil }

// InputInitialized implements Manager.
func (Base) InputInitialized(_ string, splits [][]byte) ([][]byte, error) { return splits, nil }

// Vertex is a vertex as it was declared.
type Vertex struct {
	Name string
	// Tasks may be Deferred.
	Tasks int
	Edges []Edge
	// Inputs names the inputs that have initializers.
	Inputs []string
	// Restored says that an earlier run has already fixed Tasks and the splits of the inputs.
	Restored bool
}

// Edge is an edge into a vertex.
type Edge struct {
	// From names the source vertex.
	From string
	Kind edge.Kind
}

func (v Vertex) has(kind edge.Kind) bool {
	return slices.ContainsFunc(v.Edges, func(e Edge) bool { return e.Kind == kind })
}

// Default returns the plugin of a vertex that names none.
func Default(v Vertex) Plugin {
	switch {
	case len(v.Inputs) > 0:
		return RootInput{}
	case v.has(edge.OneToOne) && (!v.has(edge.Custom) || v.Tasks == Deferred):
		return InputReady{}
	case v.has(edge.ScatterGather) && !v.has(edge.Custom):
		return Shuffle{}
	}
	return ImmediateStart{}
}
