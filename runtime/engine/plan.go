package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// ErrInvalid is what Start's error wraps when the DAG or its options are wrong. Nothing has run.
var ErrInvalid = errors.New("invalid DAG")

// plan is a DAG that has been checked, with its defaults filled in.
type plan struct {
	vertices []vertexPlan
	mistakes []error
}

type vertexPlan struct {
	settings
	declared vm.Vertex
	// planned is the task count that sources partition their data for, or Deferred while that is unknown.
	planned int
	// awaitsBroadcasts holds its tasks back until its broadcast sources have succeeded.
	awaitsBroadcasts bool
}

func (p *plan) refuse(format string, args ...any) {
	p.mistakes = append(p.mistakes, fmt.Errorf(format, args...))
}

func newPlan(g *DAG, c config) (*plan, error) {
	p := &plan{mistakes: slices.Clone(g.mistakes)}
	if len(g.vertices) == 0 {
		p.refuse("it has no vertices")
	}
	if c.slots < 1 {
		p.refuse("it needs at least 1 slot, not %d", c.slots)
	}
	if c.dispatcher != nil && c.monitors != nil {
		p.refuse("WithMonitor cannot change the dispatcher of WithDispatcher")
	}
	p.checkNames(g)
	p.checkDirectories(g)
	into := make([][]connection, len(g.vertices))
	for _, e := range g.edges {
		into[e.to.id] = append(into[e.to.id], e)
	}
	for _, v := range g.vertices {
		p.addVertex(v, into[v.id], c.defaults)
	}
	if order, cycle := sortVertices(g, into); cycle != nil {
		p.refuse("it has a cycle: %s", strings.Join(cycle, " -> "))
	} else {
		p.matchOneToOne(order, into)
	}
	if p.mistakes != nil {
		return nil, fmt.Errorf("%w %q: %w", ErrInvalid, g.name, errors.Join(p.mistakes...))
	}
	return p, nil
}

func (p *plan) addVertex(v *Vertex, edges []connection, defaults []VertexOption) {
	planned := vertexPlan{settings: newSettings(defaults, v.options), declared: vm.Vertex{Name: v.name, Tasks: v.tasks}, planned: v.tasks}
	inputs, sources := names{}, map[*Vertex]bool{}
	for _, in := range v.inputs {
		if inputs.claim(p, in.name, "inputs of "+v.describe()); in.initialize == nil {
			p.refuse("input %q of %s has no initializer", in.name, v.describe())
		}
		planned.declared.Inputs = append(planned.declared.Inputs, in.name)
	}
	for _, e := range edges {
		if sources[e.from] {
			p.refuse("there are two edges from %q to %q", e.from.name, v.name)
		}
		if kind := edge.KindOf(e.router); kind < edge.OneToOne || kind > edge.After {
			p.refuse("the edge from %q to %q is of no known kind: %v", e.from.name, v.name, kind)
		}
		if e.router == edge.Router(edge.Custom) && isBuiltIn(planned.plugin) {
			p.refuse("nothing can set the router of the edge from %q to %q: give it one, or give the target a manager that calls SetRouter", e.from.name, v.name)
		}
		sources[e.from] = true
		planned.declared.Edges = append(planned.declared.Edges, vm.Edge{From: e.from.name, Kind: edge.KindOf(e.router)})
	}
	planned.awaitsBroadcasts = awaitsBroadcasts(planned.plugin)
	if planned.plugin == nil {
		planned.plugin = vm.Default(planned.declared)
	}
	for _, err := range []error{v.check(), planned.check(), guarded(func() error { return vm.Check(planned.plugin, planned.declared) })} {
		if err != nil {
			p.refuse("%s: %w", v.describe(), err)
		}
	}
	p.vertices = append(p.vertices, planned)
}

// awaitsBroadcasts is false for a vertex that names ImmediateStart or a plugin of the user's, which then decides alone.
func awaitsBroadcasts(named vm.Plugin) bool {
	switch named.(type) {
	case vm.ImmediateStart, *vm.ImmediateStart:
		return false
	}
	return isBuiltIn(named)
}

func isBuiltIn(plugin vm.Plugin) bool {
	switch plugin.(type) {
	case nil, vm.ImmediateStart, vm.RootInput, vm.InputReady, vm.Shuffle, *vm.ImmediateStart, *vm.RootInput, *vm.InputReady, *vm.Shuffle:
		return true
	}
	return false
}

func (v *Vertex) check() error {
	switch {
	case v.code == nil:
		return errors.New("it has no function")
	case v.tasks < Deferred || v.tasks > vm.MaxTasks:
		return fmt.Errorf("its task count must be Deferred or from 0 to %d, not %d", vm.MaxTasks, v.tasks)
	}
	return nil
}

func (s settings) check() error {
	switch {
	case s.maxFailures < 1:
		return fmt.Errorf("MaxFailures must be at least 1, not %d", s.maxFailures)
	case !(s.tolerance >= 0 && s.tolerance <= 100):
		return fmt.Errorf("the percentage of Tolerate must be from 0 to 100, not %v", s.tolerance)
	case s.maxAttempts < 0 || s.concurrency < 0 || s.retryPause < 0 || s.heartbeatTimeout < 0:
		return errors.New("MaxAttempts, Concurrency, RetryPause and HeartbeatTimeout cannot be negative")
	case s.speculation != nil && min(s.speculation.Every, s.speculation.Pause, s.speculation.Alone) < 0:
		return errors.New("the times of Speculation cannot be negative")
	}
	return nil
}

// matchOneToOne hands declared counts down one-to-one edges, and refuses those that meet a different one.
func (p *plan) matchOneToOne(order []*Vertex, into [][]connection) {
	for _, v := range order {
		target := &p.vertices[v.id]
		_, follows := target.plugin.(vm.InputReady)
		for _, e := range into[v.id] {
			switch source := p.vertices[e.from.id].planned; {
			case edge.KindOf(e.router) != edge.OneToOne || source == Deferred:
			case target.planned == Deferred && follows:
				target.planned = source
			case target.planned != Deferred && target.planned != source:
				p.refuse("the one-to-one edge from %q to %q joins %d tasks to %d", e.from.name, v.name, source, target.planned)
			}
		}
	}
}
