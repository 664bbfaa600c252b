package engine

import (
	"context"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/worker"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// Deferred is a task count that is left to an initializer, a one-to-one source or the vertex's manager.
const Deferred = vm.Deferred

// TaskFunc is the code of a vertex's tasks. It may run more than once for a task,
// even at the same time, and should return soon after ctx ends.
type TaskFunc func(ctx context.Context, t *Task) error

// Initializer cuts an input into splits: short descriptions of a share of the work, such as a file's name.
type Initializer func(ctx context.Context) (splits [][]byte, err error)

// DAG is a graph of work. Its methods note mistakes, and Start reports them all.
type DAG plan.Graph

// Vertex is a stage of a DAG: tasks that run the same function.
type Vertex plan.Node

// Group is several vertices that share outputs, or that a consumer reads as one.
type Group plan.Node

// Producer is a *Vertex or a *Group.
type Producer interface{ node() *plan.Node }

func (g *DAG) graph() *plan.Graph  { return (*plan.Graph)(g) }
func (v *Vertex) node() *plan.Node { return (*plan.Node)(v) }
func (g *Group) node() *plan.Node  { return (*plan.Node)(g) }

// NewDAG returns an empty DAG. The name is for messages.
func NewDAG(name string) *DAG { return (*DAG)(plan.NewGraph(name)) }

// Vertex adds a vertex of so many tasks, which may be 0 or Deferred.
func (g *DAG) Vertex(name string, tasks int, code TaskFunc, options ...VertexOption) *Vertex {
	var call worker.Func
	if code != nil {
		call = func(ctx context.Context, t *worker.Task) error { return code(ctx, (*Task)(t)) }
	}
	return (*Vertex)(g.graph().AddVertex(name, tasks, call, asSetters(options)))
}

// Group adds a group of vertices.
func (g *DAG) Group(name string, members ...*Vertex) *Group {
	nodes := make([]*plan.Node, len(members))
	for i, member := range members {
		nodes[i] = member.node()
	}
	return (*Group)(g.graph().AddGroup(name, nodes))
}

// Connect adds an edge from a vertex, or from each member of a group.
func (g *DAG) Connect(from Producer, to *Vertex, router edge.Router) {
	var source *plan.Node
	if from != nil {
		source = from.node()
	}
	g.graph().Connect(source, to.node(), router)
}

// Input adds an input. Its initializer runs before the vertex starts, and tasks get their share from Task.Splits.
func (v *Vertex) Input(name string, initialize Initializer) *Vertex {
	v.node().AddInput(plan.Input{Name: name, Initialize: plan.Initializer(initialize)})
	return v
}

// Output adds an output. Its committer is set up before the vertex starts, and may be a Collector.
// Abort can follow a Commit that succeeded, and should then take the output back.
func (v *Vertex) Output(name string, committer commit.Committer) *Vertex {
	v.node().AddOutput(name, committer)
	return v
}

// Output adds an output that all members write, and that is set up and committed once.
func (g *Group) Output(name string, committer commit.Committer) *Group {
	g.node().AddOutput(name, committer)
	return g
}
