// Package vm holds vertex managers: the plugins that decide how many tasks a vertex
// has and when each may run. A Host drives one, in the engine and in tests alike.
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

// Manager hears what happens around one vertex, and answers through its Context. Callbacks
// run off the dispatcher, one at a time and in order. An error or panic fails the vertex.
// Embed Base to leave some out.
type Manager interface {
	// Started says that the vertex and all its sources have started. The others can come before it.
	Started() error
	// SourceChanged says that a source is now Configured, or Finished.
	SourceChanged(source *Source) error
	// SourceTaskSucceeded comes once for each task, however often it runs.
	SourceTaskSucceeded(source *Source, task int) error
	// SizesReported gives the partitions that a task of a source has written to, once, before its success.
	SizesReported(source *Source, task int, sizes []model.PartitionSize) error
	// MessageReceived gives what a task has told this manager. A task that runs again tells it again.
	MessageReceived(vertex string, task int, payload []byte) error
	// InputInitialized gets an input's splits, and returns those to use. Of n tasks, task i reads splits i, i+n and so on.
	InputInitialized(input string, splits [][]byte) ([][]byte, error)
}

// TaskWatcher is a Manager that also hears how its own vertex's tasks end, so that it can pace them.
type TaskWatcher interface {
	// TaskEnded comes once for each task, when it has first succeeded or has failed for good. err is nil after a success.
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
	// Restored says that Tasks, and the splits that the inputs will bring, were final in an earlier run.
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
