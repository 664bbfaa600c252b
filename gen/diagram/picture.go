package diagram

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Picture is the part of a machine that a view shows, arranged for drawing.
type Picture struct {
	m    *machine.Machine
	view *resolvedView
	// initial is the leaf that a new machine starts in.
	initial *machine.State
	// shown holds the states that are drawn, parents included.
	shown map[*machine.State]bool
	// edges is in the order of drawing, and edgeByEnds finds an edge by its two states.
	edges      []*edge
	edgeByEnds map[[2]*machine.State]*edge
	// selfArcs holds the labels of each leaf's arcs back to itself.
	selfArcs map[*machine.State][]label

	// These are for lifting arcs from leaves to boxes. See lift.go.

	// inheritedEvents lists the events that each inherited rule decides in each leaf.
	inheritedEvents map[ruleInState][]*machine.Event
	// shared caches the results of isShared.
	shared map[ruleInState]bool
	// lifted holds the arcs that have already been drawn from a box.
	lifted map[liftedArc]bool
}

// edge stands for all the arcs from one state to another.
type edge struct {
	from, to *machine.State
	labels   []label
}

// label describes events that share a hook and its outcomes.
type label struct {
	events   []string
	hook     string
	outcomes []string
	// note is "reenter" or "reject" for such an arc inside a state, and is otherwise empty.
	note string
}

// New applies a view to a machine. It fails if the view names a state or event that the machine lacks, or hides
// every state in focus.
func New(m *machine.Machine, view View) (*Picture, error) {
	resolved, err := view.resolve(m)
	if err != nil {
		return nil, err
	}
	p := &Picture{
		m:          m,
		view:       resolved,
		initial:    m.Initial(),
		shown:      map[*machine.State]bool{},
		edgeByEnds: map[[2]*machine.State]*edge{},
		selfArcs:   map[*machine.State][]label{},
		shared:     map[ruleInState]bool{},
		lifted:     map[liftedArc]bool{},
	}
	p.indexInheritedRules()
	for _, leaf := range m.Leaves {
		if resolved.hides(leaf) {
			continue
		}
		if resolved.inFocus(leaf) {
			p.show(leaf)
		}
		for _, d := range m.Decisions(leaf) {
			for _, dest := range p.destinations(leaf, d) {
				p.addArc(leaf, d.Rule, dest)
			}
		}
	}
	return p, nil
}

// addArc draws an arc from a leaf: inside the leaf, from a box around it, or as an edge of its own.
func (p *Picture) addArc(from *machine.State, rule *machine.Rule, dest destination) {
	if dest.to == from {
		p.selfArcs[from] = append(p.selfArcs[from], dest.label)
		return
	}
	p.show(from)
	p.show(dest.to)
	if box := p.outermostSharingBox(from, rule, dest.to); box != from {
		arc := liftedArc{rule: rule, box: box, to: dest.to}
		if p.lifted[arc] {
			return
		}
		p.lifted[arc] = true
		from = box
	}
	key := [2]*machine.State{from, dest.to}
	e := p.edgeByEnds[key]
	if e == nil {
		e = &edge{from: from, to: dest.to}
		p.edgeByEnds[key] = e
		p.edges = append(p.edges, e)
	}
	e.labels = append(e.labels, dest.label)
}

// Size returns how many states and edges are drawn.
func (p *Picture) Size() (states, edges int) { return len(p.shown), len(p.edges) }

// show marks a state and its ancestors as drawn.
func (p *Picture) show(s *machine.State) {
	for ; s.Parent != nil && !p.shown[s]; s = s.Parent {
		p.shown[s] = true
	}
}

// destination is a state that a decision leads to, and the label of the arcs that go there.
type destination struct {
	to    *machine.State
	label label
}

// destinations groups the visible arcs of a decision by where they lead, with one label for each group.
func (p *Picture) destinations(leaf *machine.State, d machine.Decision) []destination {
	var events []string
	for _, e := range d.Events {
		if !p.view.hiddenEvents[e] {
			events = append(events, e.Name)
		}
	}
	if len(events) == 0 {
		return nil
	}
	hook := ""
	if d.Rule.Hook != nil && !p.view.HideHooks {
		hook = d.Rule.Hook.Name
	}
	// Arcs that stay, re-enter and reject all end in the leaf, and their notes tell them apart.
	type group struct {
		to   *machine.State
		note string
	}
	var found []destination
	indexes := map[group]int{}
	for _, arc := range d.Rule.Arcs(leaf) {
		g := group{to: arc.To}
		if arc.To == nil || arc.Reenters() {
			g = group{to: leaf, note: arc.TargetName()}
		}
		if p.view.hides(g.to) || !p.view.inFocus(leaf) && !p.view.inFocus(g.to) {
			continue
		}
		i, seen := indexes[g]
		if !seen {
			i = len(found)
			indexes[g] = i
			found = append(found, destination{to: g.to, label: label{events: events, hook: hook, note: g.note}})
		}
		if arc.Outcome != "" {
			found[i].label.outcomes = append(found[i].label.outcomes, arc.Outcome)
		}
	}
	return found
}

// multiple reports whether every arc of the edge is an outcome that a hook chooses. Such an edge is dashed.
func (e *edge) multiple() bool {
	return !slices.ContainsFunc(e.labels, func(l label) bool { return l.outcomes == nil })
}

// detail returns what a label says after its events, such as "/ Hook [outcome]".
func (l label) detail() string {
	var parts []string
	if l.hook != "" {
		parts = append(parts, "/ "+l.hook)
	}
	if l.outcomes != nil {
		parts = append(parts, "["+strings.Join(l.outcomes, ", ")+"]")
	}
	if l.note != "" && !slices.Equal(l.outcomes, []string{l.note}) {
		parts = append(parts, "("+l.note+")")
	}
	return strings.Join(parts, " ")
}

// annotations returns the lines under a state's name: its stored name, hooks and time-outs.
func (p *Picture) annotations(s *machine.State) []string {
	var lines []string
	if s.As != s.Name {
		lines = append(lines, "as "+strconv.Quote(s.As))
	}
	if !p.view.HideHooks {
		for _, use := range s.Enter {
			lines = append(lines, "enter / "+use.Hook.Name)
		}
		for _, use := range s.Exit {
			lines = append(lines, "exit / "+use.Hook.Name)
		}
	}
	for _, t := range s.Timeouts {
		if !p.view.hiddenEvents[t.Event] {
			lines = append(lines, t.String())
		}
	}
	return lines
}
