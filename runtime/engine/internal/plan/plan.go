// Package plan turns the Graph that a user has declared into a Plan: the same DAG, checked,
// with its defaults filled in and its parts linked to each other.
//
// A Plan never changes, so any goroutine may read it. What changes during a run is kept elsewhere.
package plan

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// ErrInvalid is wrapped by the error for a DAG or options that are wrong.
var ErrInvalid = errors.New("invalid DAG")

// Options are those of a run that the plan depends on.
type Options struct {
	Slots           int
	CommitPerVertex bool
	// Defaults apply to every vertex, before its own options.
	Defaults []func(*Settings)
	// Mistakes are those that the caller has found in other options. They are reported with the graph's.
	Mistakes []error
}

// Plan is a DAG that is ready to run.
type Plan struct {
	Name            string
	CommitPerVertex bool
	// Vertices, Edges and Outputs are each in the order of their ids.
	Vertices []*Vertex
	Edges    []*Edge
	Outputs  []*Output
	// Owners has the vertices that have outputs of their own, and then the groups that have.
	Owners []*Owner

	byName map[string]*Vertex
	byEnds map[edgeEnds]*Edge
}

// Vertex is one stage of the DAG.
type Vertex struct {
	Settings
	ID   model.VertexID
	Name string
	// Tasks is the declared count, which may be vm.Deferred.
	Tasks int
	// PlannedTasks is the count that sources partition their data for, or vm.Deferred if the run has yet to decide that.
	PlannedTasks     int
	Inputs           []Input
	Sources, Targets []*Edge
	// Outputs has the vertex's own outputs, and then those of its groups.
	Outputs []*Output

	// edges holds all those of the plan.
	edges map[edgeEnds]*Edge
}

type edgeEnds struct{ from, to model.VertexID }

// Edge joins two vertices. A connection from a group has one for each member.
type Edge struct {
	ID       int
	From, To *Vertex
	// Via names the group or vertex that was connected.
	Via string
	// Kind and Router are as declared. A manager may set another router.
	Kind   edge.Kind
	Router edge.Router
	// SourceIndex is the edge's place in To.Sources, and TargetIndex its place in From.Targets.
	SourceIndex, TargetIndex int
	// HoldsTasks says that the target's tasks wait until the source has succeeded.
	HoldsTasks bool
}

// Owner is a vertex or group that has outputs.
type Owner struct {
	Name    string
	IsGroup bool
	Members []*Vertex
	Outputs []*Output
}

// Output is something that the DAG publishes.
type Output struct {
	ID        model.OutputID
	Name      string
	Committer commit.Committer
	Owner     *Owner
}

// New checks a graph. Its error names every mistake.
func New(g *Graph, options Options) (*Plan, error) {
	p := &Plan{
		Name:            g.name,
		CommitPerVertex: options.CommitPerVertex,
		Vertices:        make([]*Vertex, 0, len(g.vertices)),
		Edges:           make([]*Edge, 0, len(g.edges)),
		byName:          make(map[string]*Vertex, len(g.vertices)),
		byEnds:          make(map[edgeEnds]*Edge, len(g.edges)),
	}
	for _, declared := range g.vertices {
		p.addVertex(declared, options.Defaults)
	}
	for _, declared := range g.edges {
		p.addEdge(declared)
	}
	for _, declared := range slices.Concat(g.vertices, g.groups) {
		p.addOutputs(declared)
	}
	mistakes := check(g, p, options)
	if len(mistakes) > 0 {
		return nil, fmt.Errorf("%w %q: %w", ErrInvalid, g.name, errors.Join(mistakes...))
	}
	return p, nil
}

func (p *Plan) addVertex(declared *Node, defaults []func(*Settings)) {
	v := &Vertex{
		Settings:     newSettings(slices.Concat(defaults, declared.options)),
		ID:           declared.id,
		Name:         declared.name,
		Tasks:        declared.tasks,
		PlannedTasks: declared.tasks,
		Inputs:       declared.inputs,
		edges:        p.byEnds,
	}
	p.Vertices = append(p.Vertices, v)
	p.byName[v.Name] = v
}

func (p *Plan) addEdge(declared connection) {
	from := p.Vertices[declared.from.id]
	to := p.Vertices[declared.to.id]
	kind := edge.KindOf(declared.router)
	e := &Edge{
		ID:          len(p.Edges),
		From:        from,
		To:          to,
		Via:         declared.via,
		Kind:        kind,
		Router:      declared.router,
		SourceIndex: len(to.Sources),
		TargetIndex: len(from.Targets),
		HoldsTasks:  kind == edge.After || kind == edge.Broadcast && to.awaitsBroadcasts(),
	}
	p.Edges = append(p.Edges, e)
	from.Targets = append(from.Targets, e)
	to.Sources = append(to.Sources, e)
	p.byEnds[edgeEnds{from.ID, to.ID}] = e
}

func (p *Plan) addOutputs(declared *Node) {
	if len(declared.outputs) == 0 {
		return
	}
	owner := &Owner{Name: declared.name, IsGroup: declared.isGroup}
	for _, o := range declared.outputs {
		output := &Output{ID: model.OutputID(len(p.Outputs)), Name: o.name, Committer: o.committer, Owner: owner}
		p.Outputs = append(p.Outputs, output)
		owner.Outputs = append(owner.Outputs, output)
	}
	for _, member := range declared.members {
		v := p.Vertices[member.id]
		v.Outputs = append(v.Outputs, owner.Outputs...)
		owner.Members = append(owner.Members, v)
	}
	p.Owners = append(p.Owners, owner)
}

// Vertex returns the vertex of a name, or nil.
func (p *Plan) Vertex(name string) *Vertex { return p.byName[name] }

// EdgeTo returns the edge from a vertex to the vertex of a name, or nil.
func (p *Plan) EdgeTo(from *Vertex, name string) *Edge {
	to := p.byName[name]
	if to == nil {
		return nil
	}
	return to.EdgeFrom(from.ID)
}

// SweepInterval is the longest that the run may go without looking for silent or slow attempts.
func (p *Plan) SweepInterval() time.Duration {
	interval := time.Duration(math.MaxInt64)
	for _, v := range p.Vertices {
		interval = min(interval, v.sweepInterval())
	}
	return interval
}

// CheckMessages returns an error unless an attempt of the vertex can have made these messages.
// They come from a worker or a journal, either of which may have another idea of the DAG.
func (p *Plan) CheckMessages(v *Vertex, messages []model.Message) error {
	for _, m := range messages {
		fits := false
		switch m.Kind {
		case model.ForManager:
			fits = p.Vertex(m.To) != nil
		case model.Data:
			fits = p.EdgeTo(v, m.To) != nil
		case model.Wrote:
			hasOutput := slices.ContainsFunc(v.Outputs, func(o *Output) bool { return o.Name == m.To })
			fits = hasOutput && filepath.IsLocal(string(m.Payload))
		}
		if !fits {
			return fmt.Errorf("its result has a message for %q that does not fit the DAG", m.To)
		}
	}
	return nil
}

// EdgeFrom returns the edge from a source vertex, or nil.
func (v *Vertex) EdgeFrom(source model.VertexID) *Edge { return v.edges[edgeEnds{source, v.ID}] }

// ForManager describes the vertex as its manager sees it.
func (v *Vertex) ForManager() vm.Vertex {
	described := vm.Vertex{Name: v.Name, Tasks: v.Tasks}
	for _, in := range v.Inputs {
		described.Inputs = append(described.Inputs, in.Name)
	}
	for _, e := range v.Sources {
		described.Edges = append(described.Edges, vm.Edge{From: e.From.Name, Kind: e.Kind})
	}
	return described
}

func (v *Vertex) String() string { return describeOwner(v.Name, false) }

// IsShared reports whether several target tasks may read the same records.
func (e *Edge) IsShared() bool { return e.Kind == edge.Broadcast || e.Kind == edge.Custom }

func (e *Edge) String() string { return fmt.Sprintf("the edge from %q to %q", e.From.Name, e.To.Name) }

// SizeMismatch is the error for a one-to-one edge whose ends have different task counts.
func (e *Edge) SizeMismatch(sources, targets int) error {
	return fmt.Errorf("the one-to-one edge from %q to %q joins %d tasks to %d", e.From.Name, e.To.Name, sources, targets)
}

func (o *Owner) String() string { return describeOwner(o.Name, o.IsGroup) }

func (o *Output) String() string { return fmt.Sprintf("output %q of %s", o.Name, o.Owner) }
