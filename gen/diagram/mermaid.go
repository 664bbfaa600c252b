package diagram

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/marker"
)

// Mermaid returns the picture as a Mermaid state diagram. source names the .fsm file.
func (p *Picture) Mermaid(source string) []byte {
	// States get plain ids, since Mermaid has keywords of its own.
	w := &mermaidWriter{Picture: p, ids: map[*machine.State]string{}}
	for i, s := range p.m.States {
		w.ids[s] = fmt.Sprintf("s%d", i+1)
	}
	fmt.Fprintf(&w.out, "%%%% %s\nstateDiagram-v2\n", marker.Line(strings.ReplaceAll(source, "%", "_")))
	if notes := slices.Concat(p.annotations(p.m.Root), p.view.caption()); notes != nil {
		fmt.Fprintf(&w.out, "    state \"%s\" as caption\n", mermaidText(append([]string{p.m.Name}, notes...)))
	}
	w.ids[p.m.Root] = "s0"
	if p.showsAnyState() {
		fmt.Fprintf(&w.out, "    state %q as s0\n", anyState)
	}
	w.states(p.m.Root, "    ")
	for _, e := range p.edges {
		fmt.Fprintf(&w.out, "    %s --> %s : %s\n", w.ids[e.from], w.ids[e.to], mermaidText(labelLines(e.labels)))
	}
	return w.out.Bytes()
}

// mermaidWriter prints a Picture as Mermaid.
type mermaidWriter struct {
	*Picture
	out bytes.Buffer
	ids map[*machine.State]string
}

func (w *mermaidWriter) states(parent *machine.State, indent string) {
	for _, s := range parent.Children {
		if !w.shown[s] {
			continue
		}
		id := w.ids[s]
		lines := append(w.annotations(s), labelLines(w.selfArcs[s])...)
		if !s.IsLeaf() {
			// Mermaid allows only one line in the title of a box.
			title := strings.Join(append([]string{s.Name}, lines...), ", ")
			fmt.Fprintf(&w.out, "%sstate \"%s\" as %s {\n", indent, mermaidText([]string{title}), id)
			w.states(s, indent+"    ")
			fmt.Fprintf(&w.out, "%s}\n", indent)
			continue
		}
		fmt.Fprintf(&w.out, "%sstate \"%s\" as %s\n", indent, mermaidText([]string{s.Name}), id)
		if lines != nil {
			fmt.Fprintf(&w.out, "%s%s : %s\n", indent, id, mermaidText(lines))
		}
		if s.Final {
			fmt.Fprintf(&w.out, "%s%s --> [*]\n", indent, id)
		}
	}
	for _, initial := range parent.Initial {
		if w.shown[initial.State] {
			fmt.Fprintf(&w.out, "%s[*] --> %s\n", indent, w.ids[initial.State])
		}
	}
}

func labelLines(labels []label) []string {
	var lines []string
	for _, l := range labels {
		lines = append(lines, strings.TrimSpace(strings.Join(l.events, ", ")+" "+l.detail()))
	}
	return lines
}

// mermaidText joins lines, and escapes any character that Mermaid, Markdown or HTML might interpret.
func mermaidText(lines []string) string {
	var out strings.Builder
	for i, line := range lines {
		if i > 0 {
			out.WriteString("<br/>")
		}
		runes := []rune(line)
		isWord := func(i int) bool {
			return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
		}
		for i, r := range runes {
			// Mermaid treats any line that contains "direction LR" as a setting, so that space is escaped.
			setting := r == ' ' && strings.EqualFold(string(runes[max(0, i-len("direction")):i]), "direction")
			if isWord(i) || r == '_' && isWord(i-1) && isWord(i+1) || strings.ContainsRune(" ,/", r) && !setting {
				out.WriteRune(r)
			} else {
				fmt.Fprintf(&out, "#%d;", r)
			}
		}
	}
	return out.String()
}
