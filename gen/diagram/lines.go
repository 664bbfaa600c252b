package diagram

import "github.com/fsmgen/fsmgen/dsl/machine"

// Line is a line of text in [Picture.Drawing] that stands for arcs.
type Line struct {
	// Node is the name of the node that has the line, and Index counts that node's lines from 0.
	Node  string
	Index int
	// From is the source of the arcs, or a box whose members all have them.
	From *machine.State
	Rule *machine.Rule
	// Event is nil for an always rule.
	Event *machine.Event
	// Outcomes is nil for a single arc.
	Outcomes []string
}

// Lines lists the lines of the drawing that name an event of some arcs.
func (p *Picture) Lines() (lines []Line) {
	for _, s := range p.m.Sources {
		// A state's name and annotations come first. The machine's own annotations are in the picture's title.
		first := 1
		if s.Parent != nil {
			first += len(p.annotations(s))
		}
		lines = appendLines(lines, Line{Node: vertex{state: s}.node(), Index: first, From: s}, p.inner[s])
	}
	for _, e := range p.edges {
		lines = appendLines(lines, Line{Node: e.name(), From: e.from}, e.labels)
	}
	return lines
}

// appendLines appends the lines of labels. next has the node, the source, and the index of the first line.
func appendLines(lines []Line, next Line, labels []label) []Line {
	for _, l := range labels {
		for i, event := range l.events {
			lines = append(lines, Line{next.Node, next.Index + i, next.From, l.rule, event, l.outcomes})
		}
		triggers, detail := l.lines()
		next.Index += len(triggers)
		if detail != "" {
			next.Index++
		}
	}
	return lines
}
