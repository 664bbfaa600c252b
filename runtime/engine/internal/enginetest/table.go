package enginetest

import (
	"cmp"
	"slices"
	"testing"

	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// Table gives the rows of a machine's test table their machines, out of real runs. S and M are the machine's state and type.
type Table[S, M any] struct {
	T *testing.T
	// Machine picks the one under test.
	Machine func(*Rig) M

	// rig is the current row's, and queued is how many events it had waiting before the row's own.
	rig    *Rig
	queued int
}

// At returns a row's Build, which plays scenes on a new rig.
func (tb *Table[S, M]) At(scenes ...Scene) func(S) (M, error) {
	return func(S) (M, error) {
		tb.rig = NewRig(tb.T)
		Then(scenes...)(tb.rig)
		tb.queued = tb.rig.Dispatcher.Stats().Queued
		return tb.Machine(tb.rig), nil
	}
}

// Sends checks that the row's hook has sent these events, among others.
func (tb *Table[S, M]) Sends(events ...string) func(*testing.T) {
	return func(t *testing.T) {
		r := tb.rig
		sent := r.Dispatcher.Stats().Queued - tb.queued
		for range tb.queued {
			r.Dispatcher.Step()
		}
		r.Handled = nil
		for range sent {
			r.Dispatcher.Step()
		}
		for _, event := range events {
			if !slices.Contains(r.Handled, event) {
				t.Errorf("the hook has sent %v, and not %s", r.Handled, event)
			}
		}
	}
}

// Leaves checks what the row's hook has done.
func (tb *Table[S, M]) Leaves(holds func(*Rig) bool) func(*testing.T) {
	return func(t *testing.T) {
		if !holds(tb.rig) {
			t.Error("the hook has not left the run as the row expects")
		}
	}
}

// Scene builds a run, or moves it towards the state that a row starts in.
type Scene func(*Rig)

// Then plays scenes in order.
func Then(scenes ...Scene) Scene {
	return func(r *Rig) {
		for _, s := range scenes {
			s(r)
		}
	}
}

// Pass is the scene of Rig.Pass.
func Pass(gates ...string) Scene { return func(r *Rig) { r.Pass(gates...) } }

// Tell is the scene of Rig.Tell.
func Tell(name string, ev vertex.Event) Scene { return func(r *Rig) { r.Tell(ev, name) } }

// Chain is the graph src -> v -> dst, in which v is under test. src and dst have one task each.
type Chain struct {
	Tasks   int
	Options []engine.VertexOption
	// IsRoot leaves out the edge into v, and IsLeaf the edge out of it.
	IsRoot, IsLeaf bool
	// Router is that of the edge out of v, by default scatter-gather.
	Router edge.Router
	// Extras add to v or to the graph.
	Extras []func(*Rig, *engine.Vertex)
}

// Attached is the scene that builds the chain, with every vertex NEW and a DAG that only counts.
func (c Chain) Attached(r *Rig) {
	src := r.AddVertex("src", 1)
	v := r.AddVertex("v", c.Tasks, append([]engine.VertexOption{engine.ManagedBy(vm.ImmediateStart{})}, c.Options...)...)
	dst := r.AddVertex("dst", 1)
	if !c.IsRoot {
		r.Graph.Connect(src, v, edge.ScatterGather)
	}
	if !c.IsLeaf {
		r.Graph.Connect(v, dst, cmp.Or[edge.Router](c.Router, edge.ScatterGather))
	}
	for _, add := range c.Extras {
		add(r, v)
	}
	r.AttachWithCountingDAG(engine.CommitPerVertex())
}

// WithNewTask is the scene that builds the chain, and runs it until the first task of v has a machine, which is NEW.
func (c Chain) WithNewTask(r *Rig) {
	c.Attached(r)
	r.Tell(vertex.EventVInit(), "src")
	r.Vertex("src").Send(vertex.EventVStart())
	r.Until(func() bool { return len(slices.Collect(r.Vertex("v").Tasks().Made())) > 0 })
}

// UntilTask is the scene that moves until the first task of v is in a state.
func UntilTask(state task.State) Scene {
	return func(r *Rig) { r.Until(func() bool { return r.Task("v").State() == state }) }
}
