package syntax

import "strings"

// attachDocs gives a statement the comment above it, or else the one beside it.
func (p *parser) attachDocs(stmt Stmt, raw *rawStmt) {
	node := stmt.Info()
	doc, isAbove := p.docs.claim(node.Span.Start.Line)
	node.Doc = doc
	if events, ok := stmt.(*Events); ok {
		p.attachEventDocs(events, isAbove)
	}
	// A comment in the middle of this statement is not about the next one on its last line.
	lastLine := node.Span.End.Line
	if raw.open != nil {
		lastLine = int(raw.open.line)
	}
	if lastLine > node.Span.Start.Line {
		p.docs.take(lastLine)
	}
}

// attachEventDocs gives each event of a list the comment of its own line, or else the list's.
// A comment above the list applies until an event has its own, so it does not matter where the list is wrapped.
func (p *parser) attachEventDocs(events *Events, isAbove bool) {
	for _, e := range events.List {
		line := e.Name.Span.Start.Line
		e.Doc, _ = p.docs.claim(line)
		if e.Doc != "" {
			isAbove = false
		} else if isAbove || line == events.Span.Start.Line {
			e.Doc = events.Doc
		}
	}
}

// docIndex finds the comment that documents what starts a line.
type docIndex struct {
	// above holds runs of whole-line comments by their last line; beside, the others by their line.
	above, beside map[int][]string
}

func newDocIndex() docIndex {
	return docIndex{map[int][]string{}, map[int][]string{}}
}

// add files a comment. lastCodeLine is the line of the latest code before it, or 0.
func (d docIndex) add(c Comment, startsLine bool, lastCodeLine int) {
	first, last := c.Span.Start.Line, c.Span.End.Line
	if !startsLine {
		d.beside[first] = append(d.beside[first], c.Text)
		return
	}
	// A comment that has code after it on its line is about that code, and does not run on into this one.
	var run []string
	if lastCodeLine != first-1 || d.above[first] != nil {
		run = d.take(first)
	}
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

// claim returns the comment that documents a line, and removes it, so that only the first statement there gets it.
func (d docIndex) claim(line int) (doc string, isAbove bool) {
	comments := d.take(line)
	isAbove = comments != nil
	if !isAbove {
		comments = d.beside[line]
	}
	delete(d.beside, line)
	var lines []string
	for _, comment := range comments {
		lines = append(lines, withoutMarkers(comment)...)
	}
	return strings.Trim(strings.Join(lines, "\n"), "\n"), isAbove
}

// withoutMarkers returns the lines of a comment without //, /* and */, or the stars that line a block up.
func withoutMarkers(comment string) []string {
	if text, ok := strings.CutPrefix(comment, "//"); ok {
		return []string{strings.TrimRightFunc(strings.TrimPrefix(text, " "), isBlank)}
	}
	lines := strings.Split(comment[2:len(comment)-2], "\n")
	for i, line := range lines {
		line = strings.TrimFunc(line, isBlank)
		if line == "*" {
			line = ""
		}
		lines[i] = strings.TrimPrefix(line, "* ")
	}
	return lines
}
