package diagram

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/marker"
)

// DOT returns the picture in Graphviz's language, with a node for each state and at most one edge from each state
// to each other. source names the .fsm file.
func (p *Picture) DOT(source string) []byte {
	w := &dotWriter{Picture: p}
	w.line("// %s", marker.Line(source))
	return w.graph()
}

// Drawing returns DOT that lays out better than that of [Picture.DOT], but is harder for people and tools to read.
// Each label is a node halfway along its edge, because Graphviz keeps edges clear of nodes but not of labels.
func (p *Picture) Drawing() []byte {
	if p.outline != "" {
		return (&dotWriter{Picture: p}).graph()
	}
	w := &dotWriter{Picture: p, labelNodes: map[*machine.State][]*edge{}}
	for _, e := range p.edges {
		box := e.from
		for !box.Contains(e.to.state) {
			box = box.Parent
		}
		w.labelNodes[box] = append(w.labelNodes[box], e)
	}
	return w.graph()
}

// Direction is the way in which an outline runs.
type Direction string

// These are Graphviz's values of rankdir.
const (
	Across Direction = "LR"
	Down   Direction = "TB"
)

// Outline returns a picture whose Drawing has only the names of the states and bare arrows. It stays readable where
// labels would not.
func (p *Picture) Outline(direction Direction) *Picture {
	outline := *p
	outline.outline = direction
	return &outline
}

// dotWriter prints a Picture as DOT.
type dotWriter struct {
	*Picture
	out    bytes.Buffer
	indent string
	// labelNodes lists the edges whose labels are nodes, under the innermost box that holds both their ends. It is
	// nil if labels are ordinary edge labels.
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
		if w.outline != "" {
			w.line(`graph [rankdir=%s, label="", nodesep=0.09, ranksep=0.26, pad=0.05]`, w.outline)
		}
		if w.labelNodes != nil || w.outline != "" {
			// Limit the search for node positions, which can otherwise take many minutes when edges are long.
			w.line("graph [nslimit=20]")
		}
		w.line(`node [fontname=Courier, fontsize=11, shape=box, style="rounded,filled", fillcolor="#f4f6f8", margin="0.12,0.06", penwidth=1.5]`)
		if w.outline != "" {
			w.line(`node [margin="0.05,0.04", height=0.16]`)
		}
		w.line("edge [fontname=Courier, fontsize=11, arrowsize=0.8]")
		if w.m.Root.Parallel {
			w.box(w.m.Root)
		} else {
			w.contents(w.m.Root)
		}
		if w.start.state != nil {
			w.line(`"(start)" [shape=circle, label=" ", style=filled, fixedsize=true, width=0.16, color=%q, fillcolor=%[1]q]`, textColour)
			w.arrow("(start)", w.m.Root, w.start)
		}
		if w.showsAnyState() {
			w.line(`%q [style="rounded,dotted", color=%q, fontcolor=%[2]q]`, anyState, noteColour)
			if w.outline != "" {
				w.line(`%q [label="any state\nnot final", fontsize=%d]`, anyState, HeadingSize)
			}
		}
		for _, e := range w.edges {
			w.edge(e)
		}
		for _, b := range w.branches {
			w.branch(b)
		}
	})
	return w.out.Bytes()
}

func (w *dotWriter) title() string {
	notes := w.notes()
	if slices.ContainsFunc(w.edges, (*edge).multiple) {
		dashed := "dashed"
		if w.m.HasRegions() {
			dashed = "dashed arrow" // Regions are dashed too.
		}
		notes = append(notes, dashed+": a hook chooses the [outcome]")
	}
	return htmlLabel(append([]string{heading(w.m.Name, HeadingSize+2, textColour)}, textRows(noteColour, notes...)...))
}

// contents prints the visible children of a state, and the pseudostates and label nodes that belong among them.
func (w *dotWriter) contents(parent *machine.State) {
	for _, s := range parent.Children {
		switch {
		case !w.shown[s]:
		case !s.IsLeaf():
			w.box(s)
		case s.IsRegion():
			w.cluster(s, func() { w.leaf(s) })
		default:
			w.leaf(s)
		}
	}
	for _, v := range w.pseudostates[parent] {
		w.pseudostate(v)
	}
	for _, e := range w.labelNodes[parent] {
		w.textNode(e.name(), labelRows(e.to.colour(), e.labels))
	}
}

func (w *dotWriter) leaf(s *machine.State) {
	colour := vertex{state: s}.colour()
	final := ""
	if s.Final {
		final = ", peripheries=2"
	}
	w.line("%q [color=%q%s%s, label=%s]", s.Name, colour, final, tooltip(s.Doc), htmlLabel(w.stateRows(s, colour)))
}

// stateRows returns the text of a leaf, or the title of a box.
func (w *dotWriter) stateRows(s *machine.State, colour string) []string {
	// The machine's name and annotations are in the title of the whole picture.
	name := "parallel"
	var annotations []string
	if s.Parent != nil {
		name = s.Name
		annotations = w.annotations(s)
	}
	if w.outline != "" {
		return []string{heading(name, HeadingSize, colour)}
	}
	return slices.Concat([]string{heading(name, HeadingSize, colour)}, textRows(noteColour, annotations...), labelRows(textColour, w.inner[s]))
}

// box prints a parent state. The title is a node, so that edges keep clear of it, and has an arrow
// to the initial place.
func (w *dotWriter) box(s *machine.State) {
	w.cluster(s, func() {
		title := vertex{state: s}.node()
		w.textNode(title, w.stateRows(s, textColour))
		w.contents(s)
		if initial, ok := w.initials[s]; ok {
			w.arrow(title, s, initial, "dir=both", "arrowtail=dot", "weight=4")
		}
		for _, v := range w.belowTitle(s) {
			w.line("%q -> %q [style=invis]", title, v.node())
		}
	})
}

// belowTitle returns what an invisible edge must keep below the title of a box, since no initial arrow does.
func (w *dotWriter) belowTitle(s *machine.State) []vertex {
	below := slices.Clone(w.pseudostates[s])
	initial, hasInitial := w.initials[s]
	for _, child := range s.Children {
		holdsInitial := hasInitial && child != initial.state && child.Contains(initial.state)
		if w.shown[child] && (s.Parallel || holdsInitial) {
			below = append(below, vertex{state: child})
		}
	}
	return below
}

// cluster prints the border of a parent, or the dashed border of a region.
func (w *dotWriter) cluster(s *machine.State, body func()) {
	style := "rounded"
	if s.Parent != nil && s.IsRegion() {
		style = `"rounded,dashed"`
	}
	w.block(fmt.Sprintf("subgraph %q", clusterName(s)), func() {
		w.line(`graph [style=%s, color=%q, label="", margin=12%s]`, style, noteColour, tooltip(s.Doc))
		body()
	})
}

func (w *dotWriter) pseudostate(v vertex) {
	if v.isFork() {
		w.line(`%q [label=" ", style=filled, fixedsize=true, width=0.7, height=0.07, color=%q, fillcolor=%[2]q]`, v.node(), textColour)
		return
	}
	w.line(`%q [shape=circle, style=filled, fixedsize=true, width=0.38, fontsize=%d, color=%q, label=%q]`, v.node(), HeadingSize, textColour, v.symbol())
}

func (w *dotWriter) textNode(name string, rows []string) {
	w.line(`%q [shape=plaintext, style=solid, margin="0.05,0.02", width=0, height=0, label=%s]`, name, htmlLabel(rows))
}

// node returns the name of the vertex's node, which for a box is its title. A state may have the machine's name.
func (v vertex) node() string {
	switch {
	case v.isPseudostate():
		return v.target
	case v.state.Parent == nil:
		return "(machine)"
	}
	return v.state.Name
}

func clusterName(s *machine.State) string { return "cluster_" + vertex{state: s}.node() }

// name returns the name of the node that holds the edge's label.
func (e *edge) name() string {
	return fmt.Sprintf("%s to %s (%d)", e.from.Name, e.to.node(), e.from.Depth)
}

// arrow prints a line that stands for no arc. Its tail is a node in the box from.
func (w *dotWriter) arrow(tail string, from *machine.State, to vertex, attributes ...string) {
	if cluster := borderTo(from, to); cluster != "" {
		attributes = append(attributes, fmt.Sprintf("lhead=%q", cluster))
	}
	if attributes == nil {
		w.line("%q -> %q", tail, to.node())
		return
	}
	w.line("%q -> %q [%s]", tail, to.node(), strings.Join(attributes, ", "))
}

func (w *dotWriter) branch(b branch) {
	attributes := []string{fmt.Sprintf("color=%q", b.to.colour())}
	if !b.from.isFork() {
		attributes = append(attributes, `label=" else"`)
	}
	w.arrow(b.from.node(), b.from.state, b.to, attributes...)
}

// borderTo returns the cluster at whose border a line to a box ends. It returns "" if the line ends at a node, as
// one from inside the box does.
func borderTo(from *machine.State, to vertex) string {
	if !to.isBox() || to.state.Contains(from) {
		return ""
	}
	return clusterName(to.state)
}

// tail returns the node at which an edge starts, and the cluster at whose border it comes into view, if any.
func (w *dotWriter) tail(e *edge) (node, cluster string) {
	node = vertex{state: e.from}.node()
	switch {
	case e.from == w.m.Root && !e.from.Parallel:
		return anyState, ""
	case e.from.IsLeaf() || e.from.Contains(e.to.state):
		return node, ""
	}
	// Graphviz has no edges from boxes, so start at a leaf inside and clip the edge at the border.
	// The last leaf is drawn lowest, which is where the edge leaves the box.
	for _, leaf := range e.from.Leaves() {
		if w.shown[leaf] {
			node = leaf.Name
		}
	}
	return node, clusterName(e.from)
}

// clip returns the attribute lhead or ltail, to append to others. It returns "" if there is no cluster.
func clip(attribute, cluster string) string {
	if cluster == "" {
		return ""
	}
	return fmt.Sprintf(", %s=%q", attribute, cluster)
}

func (w *dotWriter) edge(e *edge) {
	style := fmt.Sprintf("color=%q", e.to.colour())
	if e.multiple() {
		style += ", style=dashed"
	}
	tail, tailCluster := w.tail(e)
	head := e.to.node()
	headCluster := borderTo(e.from, e.to)
	if w.outline != "" {
		w.line("%q -> %q [%s%s%s]", tail, head, style, clip("ltail", tailCluster), clip("lhead", headCluster))
		return
	}
	if w.labelNodes == nil {
		label := htmlLabel(labelRows(e.to.colour(), e.labels))
		w.line("%q -> %q [%s%s%s, label=%s]", tail, head, style, clip("ltail", tailCluster), clip("lhead", headCluster), label)
		return
	}
	// The label is a node, so the edge has two halves that meet there.
	if e.to == w.start {
		// Write this edge backwards, so that it does not push the initial state down the page.
		w.line("%q -> %q [%s%s, dir=back]", head, e.name(), style, clip("ltail", headCluster))
		w.line("%q -> %q [%s%s, arrowhead=none, weight=2]", e.name(), tail, style, clip("lhead", tailCluster))
		return
	}
	w.line("%q -> %q [%s%s, arrowhead=none, weight=2]", tail, e.name(), style, clip("ltail", tailCluster))
	w.line("%q -> %q [%s%s]", e.name(), head, style, clip("lhead", headCluster))
}
