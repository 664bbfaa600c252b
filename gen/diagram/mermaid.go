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
	w := &mermaidWriter{Picture: p, ids: map[vertex]string{}}
	for _, s := range p.m.Scopes() {
		w.ids[vertex{state: s}] = fmt.Sprintf("s%d", s.Order)
		for i, v := range p.pseudostates[s] {
			w.ids[v] = fmt.Sprintf("s%dp%d", s.Order, i+1)
		}
	}
	w.line("%%%% %s\nstateDiagram-v2", marker.Line(strings.ReplaceAll(source, "%", "_")))
	w.indent = mermaidIndent
	if notes := p.notes(); notes != nil {
		w.line(`state "%s" as caption`, mermaidText(append([]string{p.m.Name}, notes...)))
	}
	if p.showsAnyState() {
		w.line("state %q as s0", anyState)
	}
	if p.m.Root.Parallel {
		w.box(p.m.Root)
	} else {
		w.contents(p.m.Root)
	}
	for _, e := range p.edges {
		w.line("%s --> %s : %s", w.id(e.from), w.ids[e.to], mermaidText(labelLines(e.labels)))
	}
	for _, b := range p.branches {
		if b.from.isFork() {
			w.line("%s --> %s", w.ids[b.from], w.ids[b.to])
		} else {
			w.line("%s --> %s : else", w.ids[b.from], w.ids[b.to])
		}
	}
	return w.out.Bytes()
}

const mermaidIndent = "    "

// mermaidWriter prints a Picture as Mermaid.
type mermaidWriter struct {
	*Picture
	out    bytes.Buffer
	indent string
	ids    map[vertex]string
}

func (w *mermaidWriter) line(format string, args ...any) {
	fmt.Fprintf(&w.out, w.indent+format+"\n", args...)
}

func (w *mermaidWriter) id(s *machine.State) string { return w.ids[vertex{state: s}] }

// contents prints what is inside a state.
func (w *mermaidWriter) contents(parent *machine.State) {
	// Mermaid puts a state in the last box that mentions it, so an arrow to a deeper state must come before that state.
	initial, hasInitial := w.initials[parent]
	isDeep := hasInitial && (initial.isPseudostate() || initial.state.Parent != parent)
	if isDeep {
		w.line("[*] --> %s", w.ids[initial])
	}
	if !parent.Parallel {
		w.pseudostatesOf(parent)
	}
	isFirst := true
	for _, s := range parent.Children {
		if !w.shown[s] {
			continue
		}
		if parent.Parallel && !isFirst {
			w.line("--")
		}
		isFirst = false
		if s.IsLeaf() {
			w.leaf(s)
		} else {
			w.box(s)
		}
	}
	if hasInitial && !isDeep {
		w.line("[*] --> %s", w.ids[initial])
	}
}

func (w *mermaidWriter) leaf(s *machine.State) {
	id := w.id(s)
	w.line(`state "%s" as %s`, mermaidText([]string{s.Name}), id)
	if lines := append(w.annotations(s), labelLines(w.inner[s])...); lines != nil {
		w.line("%s : %s", id, mermaidText(lines))
	}
	if s.Final {
		w.line("%s --> [*]", id)
	}
}

func (w *mermaidWriter) box(s *machine.State) {
	if s.Parallel {
		// Mermaid has no room in a parallel state outside its regions.
		w.pseudostatesOf(s)
	}
	title := []string{s.Name}
	if s.Parent != nil {
		title = append(title, w.annotations(s)...) // The machine's own are in the caption.
	}
	title = append(title, labelLines(w.inner[s])...)
	// Mermaid allows only one line in the title of a box. The parts have commas of their own.
	text := mermaidText([]string{strings.Join(title, "; ")})
	if !slices.ContainsFunc(s.Children, func(child *machine.State) bool { return w.shown[child] }) {
		w.line(`state "%s" as %s`, text, w.id(s))
		if !s.Parallel {
			w.pseudostatesOf(s)
		}
		return
	}
	w.line(`state "%s" as %s {`, text, w.id(s))
	w.indent += mermaidIndent
	w.contents(s)
	w.indent = w.indent[len(mermaidIndent):]
	w.line("}")
}

// pseudostatesOf prints a state's forks and history marks. Mermaid has no history marks, so those are plain states.
func (w *mermaidWriter) pseudostatesOf(s *machine.State) {
	for _, v := range w.pseudostates[s] {
		if v.isFork() {
			w.line("state %s <<fork>>", w.ids[v])
		} else {
			w.line(`state "%s" as %s`, mermaidText([]string{v.symbol() + " of " + s.Name}), w.ids[v])
		}
	}
}

func labelLines(labels []label) []string {
	var lines []string
	for _, l := range labels {
		triggers := strings.Join(l.triggers, ", ")
		if triggers == "enter" || triggers == "exit" || triggers == "parallel" {
			triggers = "on " + triggers // An event with such a name would look like an annotation.
		}
		lines = append(lines, strings.TrimSpace(triggers+" "+l.detail()))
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
