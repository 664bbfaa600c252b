package diag

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Text prints the findings for a person: each with its source line and fix.
// source is the decoded text that the positions refer to.
func (l *List) Text(file, source string) []byte {
	var out bytes.Buffer
	for _, d := range *l {
		fmt.Fprintf(&out, "%s:%d:%d: %s: %s [%s]\n",
			file, d.Span.Start.Line, d.Span.Start.Column, d.Severity, printable(d.Message), d.Code)
		excerpt(&out, source, d.Span, "")
		if d.Other != nil {
			excerpt(&out, source, d.Other.Span, " "+d.Other.Message)
		}
		if d.Fix != "" {
			fmt.Fprintf(&out, "  fix: %s\n", printable(d.Fix))
		}
	}
	return out.Bytes()
}

// JSON prints one object a line.
func (l *List) JSON(file string) []byte {
	type record struct {
		File     string   `json:"file"`
		Line     int      `json:"line"`
		Column   int      `json:"column"`
		Severity Severity `json:"severity"`
		Code     Code     `json:"code"`
		Message  string   `json:"message"`
		Fix      string   `json:"fix,omitempty"`
		State    string   `json:"state,omitempty"`
		Events   []string `json:"events,omitempty"`
	}
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	for _, d := range *l {
		at := d.Span.Start
		// Strings and numbers into a buffer cannot fail.
		_ = enc.Encode(record{file, at.Line, at.Column, d.Severity, d.Code, d.Message, d.Fix, d.State, d.Events})
	}
	return out.Bytes()
}

// excerptReach is how many bytes of a long line are shown each side of a finding.
const excerptReach = 120

// excerpt prints the source line of a span, and under it a row of carets with the label.
func excerpt(out *bytes.Buffer, source string, at Span, label string) {
	if source == "" {
		return
	}
	start := min(at.Start.Offset, len(source))
	from, to := max(0, start-excerptReach), min(len(source), start+excerptReach)
	for from < start && !utf8.RuneStart(source[from]) {
		from++
	}
	for to < len(source) && to > start && !utf8.RuneStart(source[to]) {
		to--
	}
	before := source[from:start]
	if i := strings.LastIndexByte(before, '\n'); i >= 0 {
		before = before[i+1:]
	} else if from > 0 {
		before = "..." + before
	}
	after, _, whole := strings.Cut(source[start:to], "\n")
	marked := after[:max(0, min(len(after), at.End.Offset-start))]
	if !whole && to < len(source) {
		after += "..."
	}
	before = strings.TrimLeft(printable(before), " ")
	number := strconv.Itoa(at.Start.Line)
	fmt.Fprintf(out, "  %s | %s\n", number, strings.TrimRight(before+printable(after), " "))
	fmt.Fprintf(out, "  %*s | %*s%s%s\n", len(number), "", cells(before), "", strings.Repeat("^", max(1, cells(marked))), label)
}

// printable keeps a file's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// cells returns how many columns text takes in a terminal.
func cells(text string) int {
	n := 0
	for _, r := range text {
		kind := width.LookupRune(r).Kind()
		switch {
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
