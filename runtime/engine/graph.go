package engine

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/edge"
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
type DAG struct {
	name     string
	vertices []*Vertex
	groups   []*Group
	edges    []connection
	mistakes []error
	// committing is set during a run that has outputs, since each has but one committer.
	committing atomic.Bool
}

// Vertex is a stage of a DAG: tasks that run the same function.
type Vertex struct {
	node
	id      int
	tasks   int
	code    TaskFunc
	options []VertexOption
	inputs  []input
}

// Group is several vertices that share outputs, or that a consumer reads as one.
type Group struct{ node }

// Producer is a *Vertex or a *Group.
type Producer interface{ asNode() *node }

// node is what vertices and groups have in common. A vertex is its own only member.
type node struct {
	dag     *DAG
	name    string
	isGroup bool
	members []*Vertex
	outputs []output
}

type input struct {
	name       string
	initialize Initializer
}

type output struct {
	name      string
	committer commit.Committer
}

type connection struct {
	from, to *Vertex
	router   edge.Router
	// via names the group or vertex that was connected.
	via string
}

// NewDAG returns an empty DAG. The name is for messages.
func NewDAG(name string) *DAG { return &DAG{name: name} }

// Vertex adds a vertex of so many tasks, which may be 0 or Deferred.
func (g *DAG) Vertex(name string, tasks int, code TaskFunc, options ...VertexOption) *Vertex {
	v := &Vertex{id: len(g.vertices), tasks: tasks, code: code, options: options}
	v.node = node{dag: g, name: name, members: []*Vertex{v}}
	g.vertices = append(g.vertices, v)
	return v
}

// Group adds a group of vertices.
func (g *DAG) Group(name string, members ...*Vertex) *Group {
	group := &Group{node{dag: g, name: name, isGroup: true}}
	listed := map[*Vertex]bool{}
	for _, member := range members {
		if listed[member] {
			g.mistake("%s lists %s twice", group.describe(), member.describe())
		} else if g.owns(member, "a member of "+group.describe()) {
			group.members, listed[member] = append(group.members, member), true
		}
	}
	if len(members) == 0 {
		g.mistake("%s has no members", group.describe())
	}
	g.groups = append(g.groups, group)
	return group
}

// Connect adds an edge from a vertex, or from each member of a group.
func (g *DAG) Connect(from Producer, to *Vertex, router edge.Router) {
	if !g.owns(from, "the source of an edge") || !g.owns(to, "the target of an edge") {
		return
	}
	if router == nil {
		g.mistake("the edge from %q to %q has no router", from.asNode().name, to.name)
		return
	}
	for _, member := range from.asNode().members {
		g.edges = append(g.edges, connection{member, to, router, from.asNode().name})
	}
}

// Input adds an input. Its initializer runs before the vertex starts, and tasks get their share from Task.Splits.
func (v *Vertex) Input(name string, initialize Initializer) *Vertex {
	v.inputs = append(v.inputs, input{name, initialize})
	return v
}

// Output adds an output. Its committer is set up before the vertex starts, and may be a Collector.
// Abort can follow a Commit that succeeded, and should then take the output back.
func (v *Vertex) Output(name string, committer commit.Committer) *Vertex {
	v.outputs = append(v.outputs, output{name, committer})
	return v
}

// Output adds an output that all members write, and that is set up and committed once.
func (g *Group) Output(name string, committer commit.Committer) *Group {
	g.outputs = append(g.outputs, output{name, committer})
	return g
}

func (v *Vertex) asNode() *node {
	if v == nil {
		return nil
	}
	return &v.node
}

func (g *Group) asNode() *node {
	if g == nil {
		return nil
	}
	return &g.node
}

func (n *node) describe() string {
	if n.isGroup {
		return fmt.Sprintf("group %q", n.name)
	}
	return fmt.Sprintf("vertex %q", n.name)
}

func (g *DAG) owns(p Producer, role string) bool {
	switch {
	case p == nil || p.asNode() == nil:
		g.mistake("%s is nil", role)
	case p.asNode().dag != g:
		g.mistake("%s, %s, belongs to another DAG", role, p.asNode().describe())
	default:
		return true
	}
	return false
}

func (g *DAG) mistake(format string, args ...any) {
	g.mistakes = append(g.mistakes, fmt.Errorf(format, args...))
}

// nodes returns the vertices and then the groups.
func (g *DAG) nodes() (nodes []*node) {
	for _, v := range g.vertices {
		nodes = append(nodes, &v.node)
	}
	for _, group := range g.groups {
		nodes = append(nodes, &group.node)
	}
	return nodes
}
