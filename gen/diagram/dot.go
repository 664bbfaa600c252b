package diagram

import (
	"bytes"
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode"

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
		if w.labelNodes != nil {
			// Limit the search for node positions, which can otherwise take many minutes when edges are long.
			w.line("graph [nslimit=20]")
		}
		w.line(`node [fontname=Courier, fontsize=11, shape=box, style="rounded,filled", fillcolor="#f4f6f8", margin="0.12,0.06", penwidth=1.5]`)
		w.line("edge [fontname=Courier, fontsize=11, arrowsize=0.8]")
		w.states(w.m.Root)
		if w.shown[w.initial] {
			w.line(`"(start)" [shape=circle, label=" ", style=filled, fixedsize=true, width=0.16, color=%q, fillcolor=%[1]q]`, textColour)
			w.line(`"(start)" -> %q`, w.initial.Name)
		}
		if w.showsAnyState() {
			w.line(`%q [style="rounded,dotted", color=%q, fontcolor=%[2]q]`, anyState, noteColour)
		}
		for _, e := range w.edges {
			w.edge(e)
		}
	})
	return w.out.Bytes()
}

func (w *dotWriter) title() string {
	notes := slices.Concat(w.annotations(w.m.Root), w.view.caption())
	if slices.ContainsFunc(w.edges, (*edge).multiple) {
		notes = append(notes, "dashed: a hook chooses the [outcome]")
	}
	return htmlLabel(append([]string{heading(w.m.Name, HeadingSize+2, textColour)}, textRows(noteColour, notes...)...))
}

// states prints the visible children of a state, and the label nodes that belong among them.
func (w *dotWriter) states(parent *machine.State) {
	for _, s := range parent.Children {
		switch {
		case !w.shown[s]:
		case s.IsLeaf():
			rows := slices.Concat([]string{heading(s.Name, HeadingSize, colour(s))}, textRows(noteColour, w.annotations(s)...), labelRows(textColour, w.selfArcs[s]))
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

// box prints the contents of a parent state. The title is a node, so that edges keep clear of it, and has an arrow
// to the initial child.
func (w *dotWriter) box(s *machine.State) {
	w.line(`graph [style=rounded, color=%q, label="", margin=12%s]`, noteColour, tooltip(s.Doc))
	w.textNode(s.Name, append([]string{heading(s.Name, HeadingSize, textColour)}, textRows(noteColour, w.annotations(s)...)...))
	w.states(s)
	for _, initial := range s.Initial {
		if w.shown[initial.State] {
			w.line("%q -> %q [dir=both, arrowtail=dot, weight=4]", s.Name, initial.State.Name)
		}
	}
}

func (w *dotWriter) textNode(name string, rows []string) {
	w.line(`%q [shape=plaintext, style=solid, margin="0.05,0.02", width=0, height=0, label=%s]`, name, htmlLabel(rows))
}

func clusterName(parent *machine.State) string { return "cluster_" + parent.Name }

// name returns the name of the node that holds the edge's label.
func (e *edge) name() string {
	return fmt.Sprintf("%s to %s (%d)", e.from.Name, e.to.Name, e.from.Depth)
}

func (w *dotWriter) edge(e *edge) {
	style := fmt.Sprintf("color=%q", colour(e.to))
	if e.multiple() {
		style += ", style=dashed"
	}
	tail := e.from.Name
	var cutTail, cutHead string // These attributes clip either end of an edge at the border of a box.
	if e.from == w.m.Root {
		tail = anyState
	} else if !e.from.IsLeaf() {
		// Graphviz has no edges from boxes, so start at a leaf inside and clip the edge at the border.
		// The last leaf is drawn lowest, which is where the edge leaves the box.
		for _, leaf := range e.from.Leaves() {
			if w.shown[leaf] {
				tail = leaf.Name
			}
		}
		box := clusterName(e.from)
		cutTail = fmt.Sprintf(", ltail=%q", box)
		cutHead = fmt.Sprintf(", lhead=%q", box)
	}
	if w.labelNodes == nil {
		w.line("%q -> %q [%s%s, label=%s]", tail, e.to.Name, style, cutTail, htmlLabel(labelRows(colour(e.to), e.labels)))
		return
	}
	// The label is a node, so the edge has two halves that meet there.
	if e.to == w.initial {
		// Write this edge backwards, so that it does not push the initial state down the page.
		w.line("%q -> %q [%s, dir=back]", e.to.Name, e.name(), style)
		w.line("%q -> %q [%s%s, arrowhead=none, weight=2]", e.name(), tail, style, cutHead)
		return
	}
	w.line("%q -> %q [%s%s, arrowhead=none, weight=2]", tail, e.name(), style, cutTail)
	w.line("%q -> %q [%s]", e.name(), e.to.Name, style)
}

// HeadingSize is the point size of a state's name. Text of this size or larger is bold, which lets a renderer
// choose its font by size.
const HeadingSize = 14

const (
	textColour = "#1f2933"
	noteColour = "#5b6770"
)

// targetColours help to tell apart edges that cross. An edge and its label take the colour of the target state.
var targetColours = []string{"#1d4e89", "#8a4b08", "#6b2c91", "#0b6e6e", "#1e6b2e", "#a4161a", "#565b00", "#9c1b64"}

func colour(leaf *machine.State) string { return targetColours[leaf.Index%len(targetColours)] }

// labelRows returns the table cells for labels: a row for each event, and then the hook and outcomes, which share
// the last event's row if they are short.
func labelRows(colour string, labels []label) []string {
	const shortLine = 30
	var rows []string
	for _, l := range labels {
		last := len(l.events) - 1
		detail := l.detail()
		lines := slices.Clone(l.events)
		for i := range last {
			lines[i] += ","
		}
		if detail != "" && len(lines[last])+len(detail) < shortLine {
			lines[last] += " " + detail
			detail = ""
		}
		rows = append(rows, textRows(colour, lines...)...)
		if detail != "" {
			rows = append(rows, textRows(noteColour, "\u00a0"+detail)...)
		}
	}
	return rows
}

func heading(text string, size int, colour string) string {
	return fmt.Sprintf(`<td><font point-size="%d" color="%s"><b>%s</b></font></td>`, size, colour, labelText(text))
}

func textRows(colour string, lines ...string) []string {
	rows := make([]string, len(lines))
	for i, line := range lines {
		rows[i] = `<td align="left"><font color="` + colour + `">` + labelText(line) + `</font></td>`
	}
	return rows
}

// htmlLabel makes a Graphviz HTML-like label with one cell in each row.
func htmlLabel(rows []string) string {
	return `<<table border="0" cellspacing="0" cellpadding="1"><tr>` + strings.Join(rows, "</tr><tr>") + `</tr></table>>`
}

// labelText escapes text for an HTML-like label. It also doubles backslashes, which Graphviz would read as \N, \G
// and the like.
func labelText(text string) string { return strings.ReplaceAll(html.EscapeString(text), `\`, `\\`) }

// tooltip returns a comment as a tooltip attribute to append to others. It replaces characters that XML cannot
// hold.
func tooltip(doc string) string {
	if doc == "" {
		return ""
	}
	text := strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, doc)
	// Graphviz unescapes a tooltip twice, so its backslashes are doubled again.
	return `, tooltip="` + strings.ReplaceAll(labelText(fmt.Sprintf("%.1000s", text)), `\`, `\\`) + `"`
}
