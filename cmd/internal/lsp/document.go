package lsp

import (
	"sort"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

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

func newVersion(uri string, number int, text string, options dsl.Options, client *clientCapabilities) *version {
	return &version{text, sync.OnceValue(func() *document {
		d := &document{Document: assist.Open([]byte(text), options), client: client, uri: uri, version: number, typed: syntax.NewLines(text)}
		d.lines, d.isMarked = syntax.NewLines(d.Source), strings.HasPrefix(text, byteOrderMark)
		for offset, r := range d.Source {
			if utf16.RuneLen(r) == 2 {
				d.pairs = append(d.pairs, offset)
			}
		}
		return d
	})}
}

// document turns places between the editor's reckoning and that of the Source.
type document struct {
	*assist.Document
	client       *clientCapabilities
	uri          string
	version      int
	lines, typed *syntax.Lines
	// isMarked says that the editor counts a byte-order mark.
	isMarked bool
	// pairs has the offsets of the characters that take two code units.
	pairs []int
}

// bytesIn returns how much of a line comes before a count of code units, or all but its end.
func bytesIn(line string, units int) int {
	for offset, r := range line {
		if units -= utf16.RuneLen(r); units < 0 || r == '\r' || r == '\n' {
			return offset
		}
	}
	return len(line)
}

// offset keeps a position within the text, as the protocol asks.
func (d *document) offset(p position) int {
	if p.Line == 0 && d.isMarked {
		p.Character--
	}
	start := d.lines.Start(max(p.Line, 0) + 1)
	return start + bytesIn(d.Source[start:], p.Character)
}

func (d *document) position(at diag.Pos) position {
	p := position{at.Line - 1, at.Column - 1 + sort.SearchInts(d.pairs, at.Offset) - sort.SearchInts(d.pairs, d.lines.Start(at.Line))}
	if p.Line == 0 && d.isMarked {
		p.Character++
	}
	return p
}

// place is for an offset on a line, which is counted from 1.
func (d *document) place(line, offset int) diag.Pos {
	line = max(1, min(line, d.lines.Count()))
	return diag.Pos{Offset: offset, Line: line, Column: 1 + utf8.RuneCountInString(d.Source[d.lines.Start(line):offset])}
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
