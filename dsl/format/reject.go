package format

import (
	"strings"
	"unicode/utf8"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/limit"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// Fixer writes undecided events into their states, and keeps all else.
type Fixer struct {
	file      *syntax.File
	states    map[diag.Pos]*syntax.State
	commented map[int]bool
	// docEnds has the lines that end a comment which would document a statement below it.
	docEnds map[int]bool
}

// NewFixer is for a file that has a machine.
func NewFixer(file *syntax.File) *Fixer {
	f := &Fixer{file, map[diag.Pos]*syntax.State{}, map[int]bool{}, map[int]bool{}}
	for stmt := range syntax.Walk(file.Machine) {
		if state, ok := stmt.(*syntax.State); ok {
			f.states[state.Name.Span.Start] = state
		}
	}
	for _, c := range file.Comments {
		f.commented[c.Span.Start.Line], f.commented[c.Span.End.Line] = true, true
		if _, startsLine := f.indentAt(c.Span.Start); startsLine {
			f.docEnds[c.Span.End.Line] = true
		}
	}
	return f
}

// RejectAll is Decide for several findings, which are in the order of the file.
func (f *Fixer) RejectAll(missing diag.List) (edits []syntax.Edit) {
	for _, found := range missing {
		edits = append(edits, f.Decide(found, "reject")...)
	}
	return edits
}

// Decide returns the edits, in order, that give the events of a missing-pair finding to a verb: reject or ignore.
func (f *Fixer) Decide(missing *diag.Diagnostic, verb string) []syntax.Edit {
	state := f.states[missing.Span.Start]
	events := missing.Events
	if verb == "reject" {
		events = missing.Rejectable
	}
	if len(events) == 0 {
		return nil
	}
	block, head, stmt := state.Block, state.Span, verb+" "+strings.Join(events, ", ")
	between := func(start, end diag.Pos, text string) syntax.Edit {
		return syntax.Edit{Span: diag.Span{Start: start, End: end}, Text: text}
	}
	outer, headStartsLine := f.indentAt(head.Start)
	inner := outer + "\t"
	if outer != "" && !strings.Contains(outer, "\t") {
		inner = outer + outer[:min(len(outer), tabWidth)]
	}
	if block != nil {
		if len(block.Stmts) > 0 {
			if indent, startsLine := f.indentAt(block.Stmts[0].Info().Span.Start); startsLine {
				inner = indent
			}
		}
		if indent, startsLine := f.indentAt(block.Close.Start); startsLine {
			at := block.Close.Start
			at.Offset, at.Column = at.Offset-len(indent), 1
			gap := ""
			if f.docEnds[at.Line-1] {
				gap = "\n"
			}
			return []syntax.Edit{between(at, at, gap+wrapped(inner, verb, events)+"\n")}
		}
	}
	// The state ends in the middle of a line. It gets more lines only if that can move no comment and no other statement.
	end := head.End
	if block != nil {
		end = block.Close.End
	}
	mayBreak := headStartsLine && end.Line == head.Start.Line && !f.commented[end.Line]
	lines := "\n" + wrapped(inner, verb, events) + "\n" + outer
	if len(state.Body()) == 0 {
		body := " " + stmt + " "
		if mayBreak && widthOf(outer+f.file.Source[head.Start.Offset:head.End.Offset]+" {"+body+"}") > maxWidth {
			body = lines
		}
		if block == nil {
			return []syntax.Edit{between(end, end, " {"+body+"}")}
		} else if strings.TrimSpace(f.file.Source[block.Open.End.Offset:block.Close.Start.Offset]) == "" {
			return []syntax.Edit{between(block.Open.End, block.Close.Start, body)}
		}
		return []syntax.Edit{between(block.Close.Start, block.Close.Start, stmt+" ")}
	}
	first, last := block.Stmts[0].Info(), block.Stmts[len(block.Stmts)-1].Info()
	lastEnd := last.Span.End
	if last.Block != nil {
		lastEnd = last.Block.Close.End
	}
	if !mayBreak {
		return []syntax.Edit{between(lastEnd, lastEnd, "; "+stmt)}
	}
	return []syntax.Edit{between(block.Open.End, first.Span.Start, "\n"+inner), between(lastEnd, block.Close.Start, lines)}
}

// indentAt returns the blanks before a place, and whether they are all that its line has before it.
func (f *Fixer) indentAt(at diag.Pos) (indent string, startsLine bool) {
	before := strings.TrimRight(f.file.Source[:at.Offset], " \t")
	if before != "" && !strings.HasSuffix(before, "\n") {
		return "", false
	}
	return f.file.Source[len(before):at.Offset], true
}

func widthOf(text string) int {
	return utf8.RuneCountInString(text) + (tabWidth-1)*strings.Count(text, "\t")
}

// wrapped lays one statement out as Source would.
func wrapped(indent, verb string, events []string) string {
	depth := int8(min(widthOf(indent)/tabWidth, limit.Depth+1))
	items := []item{{text: verb, role: start, depth: depth}}
	for _, event := range events {
		items = append(items, item{text: event, depth: depth}, item{text: ",", depth: depth})
	}
	items = items[:len(items)-1]
	wrap(items)
	deeper := "\n" + indent + "\t"
	if strings.HasSuffix(indent, " ") {
		deeper = "\n" + indent + strings.Repeat(" ", tabWidth)
	}
	var text strings.Builder
	text.WriteString(indent + verb)
	for i := 1; i < len(items); i++ {
		if items[i].gap == newLine {
			text.WriteString(deeper + items[i].text)
		} else {
			text.WriteString(space(&items[i-1], &items[i]) + items[i].text)
		}
	}
	return text.String()
}
