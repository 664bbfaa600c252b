package syntax

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// Edit replaces a span of a File's Source.
type Edit struct {
	Span diag.Span
	Text string
}

// Apply makes edits to the content that was parsed. They must be in the order of the file.
// Everything else stays as it is, including the encoding and the line ends.
func Apply(content []byte, edits []Edit) ([]byte, error) {
	// A byte-order mark stays in the text, so the codec must not take it away or add one.
	codec := encoding.Nop
	if bytes.HasPrefix(content, []byte{0xFF, 0xFE}) {
		codec = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	} else if bytes.HasPrefix(content, []byte{0xFE, 0xFF}) {
		codec = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	decoded, err := codec.NewDecoder().Bytes(content)
	if err != nil {
		return nil, err
	}
	raw := string(decoded)
	lines := NewLines(raw)
	edited := make([]byte, 0, len(raw))
	// reached has an offset into raw. Going on from it spares a long line a scan for each edit.
	var reached diag.Pos
	moveTo := func(at diag.Pos) int {
		if at.Line != reached.Line {
			reached = diag.Pos{Offset: lines.Start(at.Line), Line: at.Line, Column: 1}
		}
		for ; reached.Column < at.Column; reached.Column++ {
			_, size := utf8.DecodeRuneInString(raw[reached.Offset:])
			reached.Offset += size
		}
		return reached.Offset
	}
	kept := 0
	for _, edit := range edits {
		start := moveTo(edit.Span.Start)
		edited = append(edited, raw[kept:start]...)
		edited = append(edited, lines.WithLineEnds(edit.Text)...)
		kept = moveTo(edit.Span.End)
	}
	return codec.NewEncoder().Bytes(append(edited, raw[kept:]...))
}

// Lines finds places in text as it was saved, with any byte-order mark and line ends.
type Lines struct {
	text   string
	starts []int
	ending string
}

// NewLines indexes a text.
func NewLines(text string) *Lines {
	l := &Lines{text: text, starts: []int{len(text) - len(strings.TrimPrefix(text, "\uFEFF"))}, ending: "\n"}
	for i := 0; i < len(text); i++ {
		if c := text[i]; c == '\n' || c == '\r' {
			start := i
			if strings.HasPrefix(text[i:], "\r\n") {
				i++
			}
			l.starts = append(l.starts, i+1)
			if len(l.starts) == 2 {
				l.ending = text[start : i+1]
			}
		}
	}
	return l
}

// Count returns the number of lines, of which the last may be empty.
func (l *Lines) Count() int { return len(l.starts) }

// Start returns where in the text a line starts. Past the last, that is the end.
func (l *Lines) Start(n int) int {
	if n > len(l.starts) {
		return len(l.text)
	}
	return l.starts[n-1]
}

// WithLineEnds gives new text the line ends of the first line.
func (l *Lines) WithLineEnds(text string) string { return strings.ReplaceAll(text, "\n", l.ending) }
