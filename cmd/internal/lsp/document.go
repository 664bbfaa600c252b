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

// version is one version of a document's text, as the editor has it.
type version struct {
	text string
	// compiled compiles the text on its first call. A version that is replaced before then is never compiled.
	compiled func() *document
}

func newVersion(uri string, number int, text string, options dsl.Options, client *clientCapabilities) *version {
	compile := func() *document {
		d := &document{
			Document:    assist.Open([]byte(text), options),
			client:      client,
			uri:         uri,
			version:     number,
			editorLines: syntax.NewLines(text),
			hasBOM:      strings.HasPrefix(text, byteOrderMark),
		}
		d.lines = syntax.NewLines(d.Source)
		for offset, r := range d.Source {
			if utf16.RuneLen(r) == 2 {
				d.surrogatePairs = append(d.surrogatePairs, offset)
			}
		}
		return d
	}
	return &version{text: text, compiled: sync.OnceValue(compile)}
}

// document is a compiled version. It converts positions between the editor's text and Source, which has no
// byte-order mark.
type document struct {
	*assist.Document
	client  *clientCapabilities
	uri     string
	version int
	// lines indexes Source. editorLines indexes the editor's text, and knows which line ends it uses.
	lines, editorLines *syntax.Lines
	// hasBOM says that the editor's text starts with a byte-order mark, which it counts as a character.
	hasBOM bool
	// surrogatePairs holds the offsets of the characters that take two UTF-16 code units.
	surrogatePairs []int
}

// byteOffset converts a column in UTF-16 code units to a byte offset in the line. A column beyond the line gives
// the offset of its line end.
func byteOffset(line string, units int) int {
	for offset, r := range line {
		units -= utf16.RuneLen(r)
		if units < 0 || r == '\r' || r == '\n' {
			return offset
		}
	}
	return len(line)
}

// offset converts a protocol position to a byte offset in Source. It clamps the position to the text, as the
// protocol requires.
func (d *document) offset(p position) int {
	if p.Line == 0 && d.hasBOM {
		p.Character--
	}
	start := d.lines.Start(max(p.Line, 0) + 1)
	return start + byteOffset(d.Source[start:], p.Character)
}

// position converts a position in Source to the protocol's form.
func (d *document) position(at diag.Pos) position {
	// Each surrogate pair earlier on the line adds one code unit to the column.
	pairs := sort.SearchInts(d.surrogatePairs, at.Offset) - sort.SearchInts(d.surrogatePairs, d.lines.Start(at.Line))
	p := position{Line: at.Line - 1, Character: at.Column - 1 + pairs}
	if p.Line == 0 && d.hasBOM {
		p.Character++
	}
	return p
}

// sourcePos returns the position of a byte offset that lies on the given line, counted from 1.
func (d *document) sourcePos(line, offset int) diag.Pos {
	line = max(1, min(line, d.lines.Count()))
	return diag.Pos{Offset: offset, Line: line, Column: 1 + utf8.RuneCountInString(d.Source[d.lines.Start(line):offset])}
}

func (d *document) textRange(span diag.Span) textRange {
	return textRange{d.position(span.Start), d.position(span.End)}
}

func (d *document) location(span diag.Span) location { return location{d.uri, d.textRange(span)} }

// edits converts edits to the protocol's form, with the line ends that the editor's text uses.
func (d *document) edits(edits []syntax.Edit) []textEdit {
	return mapSlice(edits, func(e syntax.Edit) textEdit { return textEdit{d.textRange(e.Span), d.editorLines.WithLineEnds(e.Text)} })
}

func (d *document) change(edits []syntax.Edit) workspaceEdit {
	return workspaceEdit{map[string][]textEdit{d.uri: d.edits(edits)}}
}

// mapSlice converts each item of a list. It never returns nil, which JSON would encode as null.
func mapSlice[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
