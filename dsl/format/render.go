package format

import (
	"strings"
	"unicode/utf8"
)

// line is one line of the output, with any comment that ends it kept apart.
type line struct {
	indent        int
	code, comment string
	afterBlank    bool
}

// render writes out items whose gaps have been chosen.
func render(items []item) []byte {
	var lines []line
	for first := 0; first < len(items); {
		end := first + 1
		for end < len(items) && items[end].gap < newLine {
			end++
		}
		lines = append(lines, newLineOf(items[first:], end-first))
		first = end
	}
	var out []byte
	for first := 0; first < len(lines); {
		run, width := alignedRun(lines[first:])
		for _, l := range run {
			if l.afterBlank {
				out = append(out, '\n')
			}
			out = append(out, strings.Repeat("\t", l.indent)...)
			out = append(out, l.code...)
			if l.comment != "" {
				out = append(out, strings.Repeat(" ", 1+width-utf8.RuneCountInString(l.code))...)
				out = append(out, l.comment...)
			}
			out = append(out, '\n')
		}
		first += len(run)
	}
	return out
}

// newLineOf makes a line of the first n items.
func newLineOf(items []item, n int) line {
	l := line{indent: indentOf(&items[0]), afterBlank: items[0].gap == blankLine}
	// A comment in the middle of a statement is as deep as what follows it.
	for i := 1; items[0].role == comment && i < min(len(items), maxCommentRun); i++ {
		if items[i].role == rest && items[i].text != ")" {
			l.indent = indentOf(&items[i])
		}
		if items[i].role != comment {
			break
		}
	}
	if n > 1 && strings.HasPrefix(items[n-1].text, "//") {
		l.comment = items[n-1].text
		n--
	}
	var code strings.Builder
	// lastCode is the last item that is no comment, on this line.
	lastCode := -1
	for i := range n {
		if items[i].role == start && lastCode >= 0 && items[lastCode].role != opening {
			code.WriteByte(';')
		}
		if i > 0 {
			code.WriteString(space(&items[i-1], &items[i]))
		}
		code.WriteString(items[i].text)
		if items[i].role != comment {
			lastCode = i
		}
	}
	l.code = code.String()
	return l
}

// maxCommentRun bounds the look past a run of comments, which would otherwise take quadratic time.
const maxCommentRun = 100

// alignedRun returns the lines whose comments line up with the first one's, and the width of their code.
func alignedRun(lines []line) (run []line, width int) {
	aligns := func(l line) bool {
		return l.comment != "" && !strings.Contains(l.code, "\n") && utf8.RuneCountInString(l.code) <= maxWidth
	}
	n := 1
	for aligns(lines[0]) && n < len(lines) && aligns(lines[n]) && !lines[n].afterBlank && lines[n].indent == lines[0].indent {
		n++
	}
	for _, l := range lines[:n] {
		width = max(width, utf8.RuneCountInString(l.code))
	}
	return lines[:n], width
}
