package lsp

import (
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/assist"
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

const byteOrderMark = "\uFEFF"

// version is a text as the editor has it. It is checked only if that is asked for before the next one comes.
type version struct {
	text    string
	checked func() *document
}

func newVersion(uri string, number int, text string, options dsl.Options) *version {
	return &version{text, sync.OnceValue(func() *document {
		d := &document{Document: assist.Open([]byte(text), options), uri: uri, version: number, typed: syntax.NewLines(text)}
		d.lines, d.isMarked = syntax.NewLines(d.Source), strings.HasPrefix(text, byteOrderMark)
		d.hasPairs = strings.ContainsFunc(text, func(r rune) bool { return utf16.RuneLen(r) == 2 })
		return d
	})}
}

// document turns places between the editor's reckoning and that of the Source.
type document struct {
	*assist.Document
	uri          string
	version      int
	lines, typed *syntax.Lines
	// isMarked says that the editor counts a byte-order mark, and hasPairs that some character takes two code units.
	isMarked, hasPairs bool
}

// offsetIn keeps a position within the text, as the protocol asks.
func offsetIn(lines *syntax.Lines, isMarked bool, p position) int {
	if p.Line >= lines.Count() {
		return lines.Len()
	}
	if p.Line == 0 && isMarked {
		p.Character--
	}
	at := diag.Pos{Line: max(p.Line, 0) + 1, Column: 1}
	for _, r := range lines.Line(at.Line) {
		if p.Character -= utf16.RuneLen(r); p.Character < 0 {
			break
		}
		at.Column++
	}
	return lines.Offset(at)
}

func replace(text string, r textRange, with string) string {
	lines, isMarked := syntax.NewLines(text), strings.HasPrefix(text, byteOrderMark)
	start := offsetIn(lines, isMarked, r.Start)
	end := max(start, offsetIn(lines, isMarked, r.End))
	if r.Start == (position{}) && r.End != r.Start {
		start = 0
	}
	return text[:start] + with + text[end:]
}

func (d *document) offset(p position) int { return offsetIn(d.lines, d.isMarked, p) }

func units(text string) int { return len(utf16.Encode([]rune(text))) }

func (d *document) position(at diag.Pos) position {
	p := position{at.Line - 1, at.Column - 1}
	if d.hasPairs {
		p.Character = units(d.lines.Before(at))
	}
	if p.Line == 0 && d.isMarked {
		p.Character++
	}
	return p
}

func (d *document) textRange(span diag.Span) textRange {
	return textRange{d.position(span.Start), d.position(span.End)}
}

func (d *document) location(span diag.Span) location { return location{d.uri, d.textRange(span)} }

func (d *document) edits(edits []syntax.Edit) []textEdit {
	return each(edits, func(e syntax.Edit) textEdit { return textEdit{d.textRange(e.Span), d.typed.WithLineEnds(e.Text)} })
}

func (d *document) change(edits []syntax.Edit) workspaceEdit {
	return workspaceEdit{map[string][]textEdit{d.uri: d.edits(edits)}}
}

// each never returns nil, which JSON would spell as null.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
