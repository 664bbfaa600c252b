package diagram

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Picture is the part of a machine that a view shows, arranged for drawing.
type Picture struct {
	m    *machine.Machine
	view *resolvedView
	// outline is empty unless the labels are left out.
	outline Direction
	// shown holds the states that are drawn, parents included.
	shown map[*machine.State]bool
	// start is where a new machine starts. It is the zero vertex if the machine is parallel, or that place is not drawn.
	start vertex
	// initials holds the initial place of each box, and of the root, if that place is drawn.
	initials map[*machine.State]vertex
	// edges is in the order of drawing, and edgeByEnds finds an edge by its two ends.
	edges      []*edge
	edgeByEnds map[[2]vertex]*edge
	// inner holds the labels that are listed inside each source: its arcs back to itself, and its rules without arcs.
	inner map[*machine.State][]label

	// These are for history marks and forks. See vertex.go.

	// pseudostates lists the marks and forks that are drawn in each box, and isDrawn holds all of them.
	pseudostates map[*machine.State][]vertex
	isDrawn      map[vertex]bool
	// branches are the lines that lead on from them.
	branches []branch

	// These are for lifting arcs from sources to boxes. See lift.go.

	// inheritedTriggers lists what sets off each inherited rule in each source.
	inheritedTriggers map[ruleInState][]trigger
	// shared caches the results of isShared.
	shared map[ruleInState]bool
	// lifted holds the arcs that have already been drawn from a box.
	lifted map[liftedArc]bool
}

// edge stands for all the arcs from one state to one vertex.
type edge struct {
	from   *machine.State
	to     vertex
	labels []label
}

// New applies a view to a machine. It fails if the view names a state or event that the machine lacks, or hides
// every state in focus.
func New(m *machine.Machine, view View) (*Picture, error) {
	resolved, err := view.resolve(m)
	if err != nil {
		return nil, err
	}
	p := &Picture{
		m:            m,
		view:         resolved,
		shown:        map[*machine.State]bool{},
		initials:     map[*machine.State]vertex{},
		edgeByEnds:   map[[2]vertex]*edge{},
		inner:        map[*machine.State][]label{},
		pseudostates: map[*machine.State][]vertex{},
		isDrawn:      map[vertex]bool{},
		shared:       map[ruleInState]bool{},
		lifted:       map[liftedArc]bool{},
	}
	p.indexInheritedRules()
	for _, source := range m.Sources {
		if !resolved.hides(source) {
			p.addSource(source)
		}
	}
	p.addInitials()
	return p, nil
}

// addSource draws a source's row of the table.
func (p *Picture) addSource(source *machine.State) {
	if source.IsLeaf() && p.view.inFocus(source) {
		p.show(source)
	}
	for _, d := range p.m.Decisions(source) {
		triggers := p.view.visible(triggersOf(source, d))
		if len(triggers) == 0 {
			continue
		}
		// Most pairs are ignored or rejected, so those are drawn only where a guard can keep an arc from being taken.
		isNotable := d.Rule.Kind == machine.Defer || d.Rule.If != nil
		if d.Rule.Targets == nil && isNotable && p.view.overlapsFocus(source) {
			p.inner[source] = append(p.inner[source], arclessLabels(d.Rule, triggers)...)
		}
		for _, dest := range p.destinations(source, d.Rule, triggers) {
			p.addArc(source, d.Rule, dest)
		}
	}
}

// addArc draws an arc from a source: inside the source, from a box around it, or as an edge of its own.
func (p *Picture) addArc(from *machine.State, rule *machine.Rule, dest destination) {
	to := vertexOf(dest.places)
	if to == (vertex{state: from}) {
		p.inner[from] = append(p.inner[from], dest.label)
		return
	}
	p.show(from)
	p.showPlaces(dest.places)
	if box := p.outermostSharingBox(from, rule, dest); box != from {
		arc := liftedArc{rule: rule, box: box, to: to, note: dest.label.note}
		if p.lifted[arc] {
			return
		}
		p.lifted[arc] = true
		from = box
	}
	key := [2]vertex{{state: from}, to}
	e := p.edgeByEnds[key]
	if e == nil {
		e = &edge{from: from, to: to}
		p.edgeByEnds[key] = e
		p.edges = append(p.edges, e)
	}
	e.labels = append(e.labels, dest.label)
}

// addInitials marks where the machine and each box start. A view draws no state just for that.
func (p *Picture) addInitials() {
	isShown := func(place machine.Place) bool { return p.shown[place.State] }
	for _, s := range p.m.Scopes() {
		if slices.ContainsFunc(s.Initial, isShown) {
			p.showPlaces(s.Initial)
			p.initials[s] = vertexOf(s.Initial)
		}
	}
	entry := p.m.Root.Enters(nil)
	if slices.ContainsFunc(entry.States, func(s *machine.State) bool { return s.Parallel }) || entry.Histories != nil {
		p.start = p.initials[p.m.Root]
	} else if leaf := entry.Leaves()[0]; p.shown[leaf] {
		p.start = vertex{state: leaf}
	}
}

// Size returns how many states and edges are drawn. History marks and forks count as states.
func (p *Picture) Size() (states, edges int) {
	return len(p.shown) + len(p.isDrawn), len(p.edges) + len(p.branches)
}

// show marks a state and its ancestors as drawn.
func (p *Picture) show(s *machine.State) {
	for ; s.Parent != nil && !p.shown[s]; s = s.Parent {
		p.shown[s] = true
	}
}

// destination is where a rule leads, and the label of the arcs that go there.
type destination struct {
	places      machine.Places
	endsInFocus bool
	label       label
}

// destinations groups the visible arcs of a rule by where they lead, with one label for each group.
func (p *Picture) destinations(source *machine.State, rule *machine.Rule, triggers []trigger) []destination {
	// Arcs that stay, re-enter and reject all end in the source, and their notes tell them apart.
	type group struct {
		to   vertex
		note string
	}
	var found []destination
	indexes := map[group]int{}
	for i, arc := range rule.Arcs(source) {
		places := endOf(arc)
		endsInFocus := p.view.endsInFocus(arc)
		if p.view.hidesAll(places) || !p.view.overlapsFocus(source) && !endsInFocus {
			continue
		}
		g := group{to: vertexOf(places)}
		switch {
		case arc.To == nil:
			g.note = "reject"
		case rule.IsExternal(i) && rule.Holder != source:
			g.note = "reenter from " + rule.Holder.Name
		case rule.IsExternal(i) || arc.Reenters() && g.to == (vertex{state: source}):
			g.note = "reenter"
		}
		index, seen := indexes[g]
		if !seen {
			index = len(found)
			indexes[g] = index
			found = append(found, destination{places: places, endsInFocus: endsInFocus, label: p.arcLabel(rule, triggers, g.note)})
		}
		if arc.Outcome != "" {
			found[index].label.outcomes = append(found[index].label.outcomes, arc.Outcome)
		}
	}
	return found
}

// endOf returns the places that an arc is drawn to. An arc that leaves no state ends in its source.
func endOf(arc machine.Arc) machine.Places {
	switch {
	case arc.Keeps():
		return machine.Places{{State: arc.From}}
	case arc.To.IsLeaf():
		return machine.Places{{State: arc.To}}
	}
	return arc.Places()
}

// multiple reports whether every arc of the edge is an outcome that a hook chooses. Such an edge is dashed.
func (e *edge) multiple() bool {
	return !slices.ContainsFunc(e.labels, func(l label) bool { return l.outcomes == nil })
}
