package diagram

import (
	"bytes"
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode"

	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/marker"
)

// HeadingSize is the point size from which text is bold.
const HeadingSize = 14

const (
	ink   = "#1f2933"
	faint = "#5b6770"
)

// targetColours tell apart edges that cross. Each edge and its label take the colour of its target.
var targetColours = []string{"#1d4e89", "#8a4b08", "#6b2c91", "#0b6e6e", "#1e6b2e", "#a4161a", "#565b00", "#9c1b64"}

// DOT returns the picture in Graphviz's language. source names the .fsm file.
func (p *Picture) DOT(source string) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, "// %s\ndigraph %q {\n", marker.Line(source), p.m.Name)
	// Graphviz knows Courier's widths without having the font, so text fits its boxes everywhere.
	fmt.Fprintf(&out, "\tgraph [fontname=Courier, fontsize=12, compound=true, nodesep=0.3, ranksep=0.35, pad=0.2, labelloc=t, labeljust=l, label=%s]\n", p.title())
	fmt.Fprintf(&out, "\tnode [fontname=Courier, fontsize=11, shape=box, style=\"rounded,filled\", fillcolor=\"#f4f6f8\", margin=\"0.12,0.06\", penwidth=1.5]\n")
	fmt.Fprintf(&out, "\tedge [fontname=Courier, fontsize=11, arrowsize=0.8]\n")
	if initial := p.m.Initial(); p.shown[initial] {
		fmt.Fprintf(&out, "\t\"(start)\" [shape=point, width=0.15, color=%q, fillcolor=%[1]q]\n", ink)
	}
	p.dotStates(&out, p.m.Root, "\t")
	if initial := p.m.Initial(); p.shown[initial] {
		fmt.Fprintf(&out, "\t\"(start)\" -> %q\n", initial.Name)
	}
	for _, e := range p.edges {
		p.dotEdge(&out, e)
	}
	out.WriteString("}\n")
	return out.Bytes()
}

func (p *Picture) title() string {
	notes := slices.Concat(p.facts(p.m.Root), p.view.caption())
	if slices.ContainsFunc(p.edges, (*edge).multiple) {
		notes = append(notes, "dashed: a hook chooses the [outcome]")
	}
	return htmlLabel(append([]string{heading(p.m.Name, 16, ink)}, textRows(faint, notes...)...))
}

func (p *Picture) dotStates(out *bytes.Buffer, parent *machine.State, indent string) {
	for _, s := range parent.Children {
		if !p.shown[s] {
			continue
		}
		tooltip := ""
		if s.Doc != "" {
			tooltip = `, tooltip="` + tooltipText(s.Doc) + `"`
		}
		if s.IsLeaf() {
			rows := slices.Concat([]string{heading(s.Name, HeadingSize, colour(s))}, textRows(faint, p.facts(s)...), labelRows(ink, p.inside[s]))
			final := ""
			if s.Final {
				final = ", peripheries=2"
			}
			fmt.Fprintf(out, "%s%q [color=%q%s%s, label=%s]\n", indent, s.Name, colour(s), final, tooltip, htmlLabel(rows))
			continue
		}
		rows := append([]string{heading(s.Name, HeadingSize, ink)}, textRows(faint, append(p.facts(s), "initial "+s.Initial.Name)...)...)
		fmt.Fprintf(out, "%ssubgraph %q {\n", indent, "cluster_"+s.Name)
		fmt.Fprintf(out, "%s\tgraph [style=rounded, color=%q, margin=14%s, label=%s]\n", indent, faint, tooltip, htmlLabel(rows))
		p.dotStates(out, s, indent+"\t")
		fmt.Fprintf(out, "%s}\n", indent)
	}
}

func (p *Picture) dotEdge(out *bytes.Buffer, e *edge) {
	tail, extra := e.from, ""
	if !tail.IsLeaf() {
		// An edge from a box starts at a node in it and is cut at its border. The last is nearest the way out.
		for _, leaf := range e.from.Leaves() {
			if p.shown[leaf] {
				tail = leaf
			}
		}
		extra = fmt.Sprintf(", ltail=%q", "cluster_"+e.from.Name)
	}
	if e.multiple() {
		extra += ", style=dashed"
	}
	fmt.Fprintf(out, "\t%q -> %q [color=%q%s, label=%s]\n", tail.Name, e.to.Name, colour(e.to), extra, htmlLabel(labelRows(colour(e.to), e.labels)))
}

func colour(leaf *machine.State) string { return targetColours[leaf.Index%len(targetColours)] }

func labelRows(colour string, labels []label) []string {
	const shortLine = 30
	var rows []string
	for _, l := range labels {
		last, detail := len(l.events)-1, l.detail()
		lines := slices.Clone(l.events)
		for i := range last {
			lines[i] += ","
		}
		if detail != "" && len(lines[last])+len(detail) < shortLine {
			lines[last], detail = lines[last]+" "+detail, ""
		}
		rows = append(rows, textRows(colour, lines...)...)
		if detail != "" {
			rows = append(rows, textRows(faint, "\u00a0"+detail)...)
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

func htmlLabel(rows []string) string {
	return `<<table border="0" cellspacing="0" cellpadding="1"><tr>` + strings.Join(rows, "</tr><tr>") + `</tr></table>>`
}

// labelText also doubles backslashes, which Graphviz would read as \N, \G and the like.
func labelText(text string) string { return strings.ReplaceAll(html.EscapeString(text), `\`, `\\`) }

// tooltipText keeps only what XML can hold.
func tooltipText(doc string) string {
	text := strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, doc)
	return labelText(fmt.Sprintf("%.1000s", text))
}
