package plan

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/worker"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Initializer cuts an input into splits.
type Initializer func(ctx context.Context) (splits [][]byte, err error)

// Input is an input of a vertex.
type Input struct {
	Name       string
	Initialize Initializer
}

// Graph is a DAG as the user has declared it. Its methods note mistakes, and New reports them all.
type Graph struct {
	name     string
	vertices []*Node
	groups   []*Node
	edges    []connection
	mistakes []error
	// outputsInUse is set during a run that has outputs, since each output has only one committer.
	outputsInUse atomic.Bool
}

// Node is a vertex or a group, as declared.
type Node struct {
	graph   *Graph
	name    string
	isGroup bool
	// members has the vertices of a group. A vertex is its own only member.
	members []*Node
	outputs []declaredOutput

	// The rest is for vertices only.
	id      model.VertexID
	tasks   int
	code    worker.Func
	options []func(*Settings)
	inputs  []Input
}

type declaredOutput struct {
	name      string
	committer commit.Committer
}

type connection struct {
	from, to *Node
	router   edge.Router
	// via names the group or vertex that was connected.
	via string
}

// NewGraph returns an empty graph.
func NewGraph(name string) *Graph { return &Graph{name: name} }

// Name returns the DAG's name.
func (g *Graph) Name() string { return g.name }

// AddVertex adds a vertex of so many tasks.
func (g *Graph) AddVertex(name string, tasks int, code worker.Func, options []func(*Settings)) *Node {
	v := &Node{graph: g, name: name, id: model.VertexID(len(g.vertices)), tasks: tasks, code: code, options: options}
	v.members = []*Node{v}
	g.vertices = append(g.vertices, v)
	return v
}

// AddGroup adds a group of vertices.
func (g *Graph) AddGroup(name string, members []*Node) *Node {
	group := &Node{graph: g, name: name, isGroup: true}
	if len(members) == 0 {
		g.noteMistake(fmt.Errorf("%s has no members", group))
	}
	listed := map[*Node]bool{}
	for _, member := range members {
		err := g.checkOwn(member, "a member of "+group.String())
		if listed[member] {
			err = fmt.Errorf("%s lists %s twice", group, member)
		}
		if err != nil {
			g.noteMistake(err)
			continue
		}
		listed[member] = true
		group.members = append(group.members, member)
	}
	g.groups = append(g.groups, group)
	return group
}

// Connect adds an edge from a vertex, or from each member of a group.
func (g *Graph) Connect(from, to *Node, router edge.Router) {
	err := cmp.Or(g.checkOwn(from, "the source of an edge"), g.checkOwn(to, "the target of an edge"))
	if err == nil && router == nil {
		err = fmt.Errorf("the edge from %q to %q has no router", from.name, to.name)
	}
	if err != nil {
		g.noteMistake(err)
		return
	}
	for _, member := range from.members {
		g.edges = append(g.edges, connection{from: member, to: to, router: router, via: from.name})
	}
}

// checkOwn returns an error unless the node belongs to this graph. role says what it was given as.
func (g *Graph) checkOwn(n *Node, role string) error {
	switch {
	case n == nil:
		return fmt.Errorf("%s is nil", role)
	case n.graph != g:
		return fmt.Errorf("%s, %s, belongs to another DAG", role, n)
	}
	return nil
}

func (g *Graph) noteMistake(err error) { g.mistakes = append(g.mistakes, err) }

// LocalLauncher returns the launcher that calls the graph's functions in this process.
func (g *Graph) LocalLauncher() *worker.Launcher {
	code := make(map[string]worker.Func, len(g.vertices))
	for _, v := range g.vertices {
		code[v.name] = v.code
	}
	return worker.NewLauncher(g.name, code)
}

// ClaimOutputs reserves the graph's committers for one run. It reports false if another run has them.
func (g *Graph) ClaimOutputs() bool { return !g.outputsInUse.Swap(true) }

// ReleaseOutputs undoes ClaimOutputs.
func (g *Graph) ReleaseOutputs() { g.outputsInUse.Store(false) }

// AddInput adds an input to a vertex.
func (n *Node) AddInput(in Input) { n.inputs = append(n.inputs, in) }

// AddOutput adds an output to a vertex or group.
func (n *Node) AddOutput(name string, committer commit.Committer) {
	n.outputs = append(n.outputs, declaredOutput{name: name, committer: committer})
}

func (n *Node) String() string { return describeOwner(n.name, n.isGroup) }

func describeOwner(name string, isGroup bool) string {
	if isGroup {
		return fmt.Sprintf("group %q", name)
	}
	return fmt.Sprintf("vertex %q", name)
}
