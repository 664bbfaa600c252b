package diagram

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/marker"
)

// DOT returns the picture in Graphviz's language, with a node for each state and
// an edge for each pair of them. source names the .fsm file.
func (p *Picture) DOT(source string) []byte {
	w := &dotWriter{Picture: p}
	w.line("// %s", marker.Line(source))
	return w.graph()
}

// Drawing returns DOT that is meant only to be laid out. Each label is a node
// halfway along its edge, because Graphviz keeps edges clear of nodes but not of labels.
func (p *Picture) Drawing() []byte {
	w := &dotWriter{Picture: p, labelNodes: map[*machine.State][]*edge{}}
	for _, e := range p.edges {
		box := cmp.Or(e.from.Parent, e.from)
		for !box.Contains(e.to) {
			box = box.Parent
		}
		w.labelNodes[box] = append(w.labelNodes[box], e)
	}
	return w.graph()
}

type dotWriter struct {
	*Picture
	out    bytes.Buffer
	indent string
	// labelNodes lists the edges whose labels are nodes, by the box that holds both their ends.
	labelNodes map[*machine.State][]*edge
}

func (w *dotWriter) line(format string, args ...any) {
	fmt.Fprintf(&w.out, w.indent+format+"\n", args...)
}

func (w *dotWriter) block(head string, body func()) {
	w.line("%s {", head)
	w.indent += "\t"
	body()
	w.indent = w.indent[1:]
	w.line("}")
}

func (w *dotWriter) graph() []byte {
	w.block(fmt.Sprintf("digraph %q", w.m.Name), func() {
		// Graphviz knows Courier's widths without having the font, so text fits its boxes everywhere.
		w.line("graph [fontname=Courier, fontsize=11, compound=true, nodesep=0.3, ranksep=0.4, pad=0.2, labelloc=t, label=%s]", w.title())
		if w.labelNodes != nil {
			// Left to find the very best places, it can take many minutes over long edges.
			w.line("graph [nslimit=20]")
		}
		w.line(`node [fontname=Courier, fontsize=11, shape=box, style="rounded,filled", fillcolor="#f4f6f8", margin="0.12,0.06", penwidth=1.5]`)
		w.line("edge [fontname=Courier, fontsize=11, arrowsize=0.8]")
		w.states(w.m.Root)
		if initial := w.m.Initial(); w.shown[initial] {
			w.line(`"(start)" [shape=circle, label=" ", style=filled, fixedsize=true, width=0.16, color=%q, fillcolor=%[1]q]`, ink)
			w.line(`"(start)" -> %q`, initial.Name)
		}
		if w.showsAnyState() {
			w.line(`%q [style="rounded,dotted", color=%q, fontcolor=%[2]q]`, anyState, faint)
		}
		for _, e := range w.edges {
			w.edge(e)
		}
	})
	return w.out.Bytes()
}

func (w *dotWriter) title() string {
	notes := slices.Concat(w.facts(w.m.Root), w.view.caption())
	if slices.ContainsFunc(w.edges, (*edge).multiple) {
		notes = append(notes, "dashed: a hook chooses the [outcome]")
	}
	return htmlLabel(append([]string{heading(w.m.Name, HeadingSize+2, ink)}, textRows(faint, notes...)...))
}

func (w *dotWriter) states(parent *machine.State) {
	for _, s := range parent.Children {
		switch {
		case !w.shown[s]:
		case s.IsLeaf():
			rows := slices.Concat([]string{heading(s.Name, HeadingSize, colour(s))}, textRows(faint, w.facts(s)...), labelRows(ink, w.inside[s]))
			final := ""
			if s.Final {
				final = ", peripheries=2"
			}
			w.line("%q [color=%q%s%s, label=%s]", s.Name, colour(s), final, tooltip(s.Doc), htmlLabel(rows))
		default:
			w.block(fmt.Sprintf("subgraph %q", clusterName(s)), func() { w.box(s) })
		}
	}
	for _, e := range w.labelNodes[parent] {
		w.textNode(e.name(), labelRows(colour(e.to), e.labels))
	}
}

// box draws a parent's title as a node, so that edges keep clear of it, with an arrow to its initial state.
func (w *dotWriter) box(s *machine.State) {
	w.line(`graph [style=rounded, color=%q, label="", margin=12%s]`, faint, tooltip(s.Doc))
	w.textNode(s.Name, append([]string{heading(s.Name, HeadingSize, ink)}, textRows(faint, w.facts(s)...)...))
	w.states(s)
	if w.shown[s.Initial] {
		w.line("%q -> %q [dir=both, arrowtail=dot, weight=4]", s.Name, s.Initial.Name)
	}
}

func (w *dotWriter) textNode(name string, rows []string) {
	w.line(`%q [shape=plaintext, style=solid, margin="0.05,0.02", width=0, height=0, label=%s]`, name, htmlLabel(rows))
}

func clusterName(parent *machine.State) string { return "cluster_" + parent.Name }

func (e *edge) name() string {
	return fmt.Sprintf("%s to %s (%d)", e.from.Name, e.to.Name, e.from.Depth)
}

func (w *dotWriter) edge(e *edge) {
	look := fmt.Sprintf("color=%q", colour(e.to))
	if e.multiple() {
		look += ", style=dashed"
	}
	tail, cutTail, cutHead := e.from.Name, "", ""
	if e.from == w.m.Root {
		tail = anyState
	} else if !e.from.IsLeaf() {
		// An edge from a box starts at a node in it and is cut at its border. The last is nearest the way out.
		for _, leaf := range e.from.Leaves() {
			if w.shown[leaf] {
				tail = leaf.Name
			}
		}
		box := clusterName(e.from)
		cutTail, cutHead = fmt.Sprintf(", ltail=%q", box), fmt.Sprintf(", lhead=%q", box)
	}
	if w.labelNodes == nil {
		w.line("%q -> %q [%s%s, label=%s]", tail, e.to.Name, look, cutTail, htmlLabel(labelRows(colour(e.to), e.labels)))
		return
	}
	if e.to == w.m.Initial() {
		// Written backwards, it cannot push the initial state down the page.
		w.line("%q -> %q [%s, dir=back]", e.to.Name, e.name(), look)
		w.line("%q -> %q [%s%s, arrowhead=none, weight=2]", e.name(), tail, look, cutHead)
		return
	}
	w.line("%q -> %q [%s%s, arrowhead=none, weight=2]", tail, e.name(), look, cutTail)
	w.line("%q -> %q [%s]", e.name(), e.to.Name, look)
}
