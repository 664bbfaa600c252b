package chart

import (
	"fmt"
	"path/filepath"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// Source is a file that was read.
type Source struct {
	Path string
	// Text is UTF-8, with \n for line ends.
	Text string

	// lineStarts is filled in when the first line number is needed.
	lineStarts []int
	// last is the latest position whose column was counted. Counting on from it keeps one long line cheap.
	last diag.Pos
}

// At returns the position of a byte of Text.
func (s *Source) At(offset int) Pos { return Pos{s, min(max(offset, 0), len(s.Text))} }

// Stem returns the file's name without its folder and extensions.
func (s *Source) Stem() string {
	stem, _, _ := strings.Cut(strings.TrimLeft(filepath.Base(s.Path), "."), ".")
	return stem
}

// Pos is a place in a Source.
type Pos struct {
	Source *Source
	Offset int
}

// Line returns the number of the line, starting from 1.
func (p Pos) Line() int {
	s := p.Source
	if s.lineStarts == nil {
		start := 0
		for line := range strings.SplitSeq(s.Text, "\n") {
			s.lineStarts = append(s.lineStarts, start)
			start += len(line) + 1
		}
	}
	return sort.SearchInts(s.lineStarts, p.Offset+1)
}

// String returns text such as "door.go:12". It leaves the folder out, so that a result is the same wherever it is made.
func (p Pos) String() string { return fmt.Sprintf("%s:%d", filepath.Base(p.Source.Path), p.Line()) }

// longestMark bounds the bytes that a finding underlines.
const longestMark = 60

// Span reaches from the position toward the end of its line. It is quickest for positions in ascending order.
func (p Pos) Span() diag.Span {
	s := p.Source
	line := p.Line()
	if s.last.Line != line || s.last.Offset > p.Offset {
		s.last = diag.Pos{Offset: s.lineStarts[line-1], Line: line, Column: 1}
	}
	start := diag.Pos{Offset: p.Offset, Line: line, Column: s.last.Column + utf8.RuneCountInString(s.Text[s.last.Offset:p.Offset])}
	s.last = start
	marked, _, _ := strings.Cut(s.Text[p.Offset:min(len(s.Text), p.Offset+longestMark)], "\n")
	marked = strings.TrimSpace(strings.ToValidUTF8(marked, ""))
	return diag.Span{Start: start, End: diag.Pos{Offset: p.Offset + len(marked), Line: line, Column: start.Column + utf8.RuneCountInString(marked)}}
}

// Finding is an error or a warning about a place in a Source.
type Finding struct {
	Code    diag.Code
	At      Pos
	Message string
}

// Errorf returns a finding.
func Errorf(code diag.Code, at Pos, format string, args ...any) *Finding {
	return &Finding{Code: code, At: at, Message: fmt.Sprintf(format, args...)}
}

func (f *Finding) Error() string { return f.At.String() + ": " + f.Message }
