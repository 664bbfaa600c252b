// Package diagram draws a machine as Graphviz DOT or Mermaid text.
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
	// shown holds the states that are drawn, parents included.
	shown map[*machine.State]bool
	edges []*edge
	// inside lists a leaf's arcs back to itself.
	inside map[*machine.State][]label

	between map[[2]*machine.State]*edge
	// decided has the events of each inherited rule in each leaf.
	decided map[ruleIn][]*machine.Event
	shared  map[ruleIn]bool
	lifted  map[liftedArc]bool
}

// edge is all the arcs from one state to another.
type edge struct {
	from, to *machine.State
	labels   []label
}

// label is events that share a hook and its outcomes.
type label struct {
	events   []string
	hook     string
	outcomes []string
	// note marks an arc inside a state that does not simply stay.
	note string
}

// New arranges the view of a machine. It fails if the view names what the machine lacks.
func New(m *machine.Machine, view View) (*Picture, error) {
	resolved, err := view.resolve(m)
	if err != nil {
		return nil, err
	}
	p := &Picture{
		m: m, view: resolved,
		shown: map[*machine.State]bool{}, inside: map[*machine.State][]label{},
		between: map[[2]*machine.State]*edge{}, shared: map[ruleIn]bool{}, lifted: map[liftedArc]bool{},
	}
	p.noteInheritedRules()
	for _, leaf := range m.Leaves {
		if resolved.hides(leaf) {
			continue
		}
		if resolved.focuses(leaf) {
			p.show(leaf)
		}
		for _, d := range m.Decisions(leaf) {
			for _, end := range p.ends(leaf, d) {
				p.add(leaf, d.Rule, end)
			}
		}
	}
	return p, nil
}

func (p *Picture) add(from *machine.State, rule *machine.Rule, end end) {
	if end.to == from {
		p.inside[from] = append(p.inside[from], end.label)
		return
	}
	p.show(from)
	p.show(end.to)
	if box := p.sharingBox(from, rule, end.to); box != from {
		if p.lifted[liftedArc{rule, box, end.to}] {
			return
		}
		from, p.lifted[liftedArc{rule, box, end.to}] = box, true
	}
	key := [2]*machine.State{from, end.to}
	if p.between[key] == nil {
		p.between[key] = &edge{from: from, to: end.to}
		p.edges = append(p.edges, p.between[key])
	}
	p.between[key].labels = append(p.between[key].labels, end.label)
}

// Size returns how many states and edges are drawn.
func (p *Picture) Size() (states, edges int) { return len(p.shown), len(p.edges) }

func (p *Picture) show(s *machine.State) {
	for ; s.Parent != nil && !p.shown[s]; s = s.Parent {
		p.shown[s] = true
	}
}

type end struct {
	to    *machine.State
	label label
}

// ends returns a label for each place that the decision's visible arcs lead to.
func (p *Picture) ends(leaf *machine.State, d machine.Decision) []end {
	events := machine.Names(slices.DeleteFunc(slices.Clone(d.Events), func(e *machine.Event) bool { return p.view.hiddenEvents[e] }))
	if len(events) == 0 {
		return nil
	}
	type place struct {
		to   *machine.State
		note string
	}
	var ends []end
	places := map[place]int{}
	for _, arc := range d.Rule.Arcs(leaf) {
		to, note := arc.To, ""
		if to == nil || arc.Reenters() {
			to, note = leaf, arc.TargetName()
		}
		if p.view.hides(to) || !p.view.focuses(leaf) && !p.view.focuses(to) {
			continue
		}
		i, seen := places[place{to, note}]
		if !seen {
			places[place{to, note}] = len(ends)
			i, ends = len(ends), append(ends, end{to, label{events: events, note: note}})
			if d.Rule.Hook != nil && !p.view.HideHooks {
				ends[i].label.hook = d.Rule.Hook.Name
			}
		}
		if arc.Outcome != "" {
			ends[i].label.outcomes = append(ends[i].label.outcomes, arc.Outcome)
		}
	}
	return ends
}

// multiple reports whether a hook chooses on every arc of the edge.
func (e *edge) multiple() bool {
	return !slices.ContainsFunc(e.labels, func(l label) bool { return l.outcomes == nil })
}

// detail is what a label says after its events: "/ Hook [outcome]".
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

// facts are the lines under a state's name: its stored name, hooks and time-outs.
func (p *Picture) facts(s *machine.State) []string {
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
