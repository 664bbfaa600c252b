package plan

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/committer"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/failure"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// checker collects the mistakes in a plan.
type checker struct{ mistakes []error }

func (c *checker) refuse(format string, args ...any) {
	c.mistakes = append(c.mistakes, fmt.Errorf(format, args...))
}

// check returns every mistake. On the way it fills in what follows from the
// edges: each vertex's default manager, and task counts that one-to-one edges hand down.
func check(g *Graph, p *Plan, options Options) []error {
	c := &checker{mistakes: slices.Clone(g.mistakes)}
	if len(p.Vertices) == 0 {
		c.refuse("it has no vertices")
	}
	if options.Slots < 1 {
		c.refuse("it needs at least 1 slot, not %d", options.Slots)
	}
	c.mistakes = append(c.mistakes, options.Mistakes...)

	var nodeNames []string
	for _, n := range slices.Concat(g.vertices, g.groups) {
		nodeNames = append(nodeNames, n.name)
	}
	c.checkNames(nodeNames, "vertices or groups")
	c.checkCommitters(p.Outputs)
	c.checkFolders(p.Outputs)
	for _, v := range p.Vertices {
		c.checkInputsAndOutputs(v)
		c.checkSources(v)
		if v.Plugin == nil {
			v.Plugin = vm.Default(v.ForManager())
		}
		c.checkVertex(v, g.vertices[v.ID].code != nil)
	}

	order, cycle := sortByNeeds(p.Vertices, (*Vertex).sourceVertices)
	if cycle != nil {
		var names []string
		for _, v := range slices.Backward(cycle) {
			names = append(names, strconv.Quote(v.Name))
		}
		c.refuse("it has a cycle: %s", strings.Join(names, " -> "))
		return c.mistakes
	}
	for _, v := range order {
		c.matchOneToOne(v)
	}
	c.checkCountsCanBeKnown(p.Vertices)
	return c.mistakes
}

// checkNames refuses a name that is empty, is not UTF-8 or is repeated. what says whose names they are.
func (c *checker) checkNames(names []string, what string) {
	taken := map[string]bool{}
	for _, name := range names {
		switch {
		case name == "":
			c.refuse("one of the %s has no name", what)
		case !utf8.ValidString(name):
			c.refuse("one of the %s has the name %q, which is not UTF-8", what, name)
		case taken[name]:
			c.refuse("two %s are named %q", what, name)
		}
		taken[name] = true
	}
}

func (c *checker) checkCommitters(outputs []*Output) {
	users := map[commit.Committer]*Owner{}
	for _, o := range outputs {
		if o.Committer == nil {
			c.refuse("%s has no committer", o)
			continue
		}
		// Only pointers tell one committer from an equal one, and those to empty types may all be the same.
		t := reflect.TypeOf(o.Committer)
		if t.Kind() != reflect.Pointer || t.Elem().Size() == 0 {
			continue
		}
		if other := users[o.Committer]; other != nil {
			c.refuse("%s has a committer that %s already uses; to share an output, give it to a group", o, other)
		}
		users[o.Committer] = o.Owner
	}
}

// checkFolders refuses folders that overlap, which would otherwise fail only at the commit, after all the work.
func (c *checker) checkFolders(outputs []*Output) {
	var paths []string
	taken := map[string]bool{}
	for _, o := range outputs {
		path, isFolder := committer.FolderOf(o.Committer)
		switch {
		case !isFolder:
		case taken[path]:
			c.refuse("two outputs are the folder %s", path)
		default:
			taken[path] = true
			paths = append(paths, path)
		}
	}
	for _, path := range paths {
		for outer := path; outer != filepath.Dir(outer); {
			outer = filepath.Dir(outer)
			if taken[outer] {
				c.refuse("the output folder %s is inside the output folder %s", path, outer)
			}
		}
	}
}

func (c *checker) checkInputsAndOutputs(v *Vertex) {
	var inputs, outputs []string
	for _, in := range v.Inputs {
		inputs = append(inputs, in.Name)
		if in.Initialize == nil {
			c.refuse("input %q of %s has no initializer", in.Name, v)
		}
	}
	for _, o := range v.Outputs {
		outputs = append(outputs, o.Name)
	}
	if len(inputs)+len(outputs) > 0 {
		c.checkNames(inputs, "inputs of "+v.String())
		c.checkNames(outputs, "outputs of "+v.String())
	}
}

func (c *checker) checkSources(v *Vertex) {
	for _, e := range v.Sources {
		if v.EdgeFrom(e.From.ID) != e {
			c.refuse("there are two edges from %q to %q", e.From.Name, v.Name)
		}
		if e.Kind < edge.OneToOne || e.Kind > edge.After {
			c.refuse("%s is of no known kind: %v", e, e.Kind)
		}
		if e.Router == edge.Router(edge.Custom) && v.HasBuiltInManager() {
			c.refuse("nothing can set the router of %s: give it one, or give the target a manager that calls SetRouter", e)
		}
	}
}

func (c *checker) checkVertex(v *Vertex, hasCode bool) {
	if !hasCode {
		c.refuse("%s: it has no function", v)
	} else if v.Tasks < vm.Deferred || v.Tasks > vm.MaxTasks {
		c.refuse("%s: its task count must be Deferred or from 0 to %d, not %d", v, vm.MaxTasks, v.Tasks)
	}
	if err := v.check(); err != nil {
		c.refuse("%s: %w", v, err)
	}
	if err := failure.Guard(func() error { return vm.Check(v.Plugin, v.ForManager()) }); err != nil {
		c.refuse("%s: %w", v, err)
	}
}

// matchOneToOne gives a deferred vertex the count of its one-to-one sources, and refuses counts that differ.
// The vertex's sources must have been through it already.
func (c *checker) matchOneToOne(v *Vertex) {
	for _, e := range v.Sources {
		sources := e.From.PlannedTasks
		switch {
		case e.Kind != edge.OneToOne || sources == vm.Deferred:
		case v.PlannedTasks == vm.Deferred && v.followsOneToOneSources():
			v.PlannedTasks = sources
		case v.PlannedTasks != vm.Deferred && v.PlannedTasks != sources:
			c.mistakes = append(c.mistakes, e.SizeMismatch(sources, v.PlannedTasks))
		}
	}
}

// checkCountsCanBeKnown refuses a DAG in which a vertex needs a task count to start, and that count can be known only after it has run.
func (c *checker) checkCountsCanBeKnown(vertices []*Vertex) {
	if !slices.ContainsFunc(vertices, (*Vertex).initializesAfterSources) {
		return
	}
	var milestones []milestone
	for _, v := range vertices {
		milestones = append(milestones, milestone{vertex: v}, milestone{vertex: v, isCount: true})
	}
	_, cycle := sortByNeeds(milestones, milestone.needs)
	if cycle == nil {
		return
	}
	var steps []string
	for _, m := range cycle[1:] {
		steps = append(steps, m.String())
	}
	c.refuse("a task count can never be known: %s waits for %s", cycle[0], strings.Join(steps, ", which waits for "))
}
