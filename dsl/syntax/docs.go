package syntax

import "strings"

// docIndex finds the comment that documents what starts a line.
type docIndex struct {
	// above holds runs of whole-line comments by their last line; beside, the others by their line.
	above, beside map[int][]string
}

func newDocIndex() docIndex {
	return docIndex{map[int][]string{}, map[int][]string{}}
}

func (d docIndex) add(c Comment, startsLine bool) {
	first, last := c.Span.Start.Line, c.Span.End.Line
	if !startsLine {
		d.beside[first] = append(d.beside[first], c.Text)
		return
	}
	run := d.take(first)
	d.above[last] = append(run, c.Text)
}

// take removes and returns the run of comments that leads up to line.
func (d docIndex) take(line int) []string {
	for _, end := range []int{line, line - 1} {
		if run, ok := d.above[end]; ok {
			delete(d.above, end)
			return run
		}
	}
	return nil
}

// claim returns the documentation of line to the first who asks.
func (d docIndex) claim(line int) (doc string, isAbove bool) {
	comments := d.take(line)
	if isAbove = comments != nil; !isAbove {
		comments = d.beside[line]
	}
	delete(d.beside, line)
	var lines []string
	for _, comment := range comments {
		lines = append(lines, withoutMarkers(comment)...)
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n"), isAbove
}

func withoutMarkers(comment string) []string {
	if text, ok := strings.CutPrefix(comment, "//"); ok {
		return []string{strings.TrimRightFunc(strings.TrimPrefix(text, " "), isBlank)}
	}
	lines := strings.Split(comment[2:len(comment)-2], "\n")
	for i, line := range lines {
		if line = strings.TrimFunc(line, isBlank); line == "*" {
			line = ""
		}
		lines[i] = strings.TrimPrefix(line, "* ")
	}
	return lines
}
