package syntax

import (
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

type parser struct {
	file  *File
	found diag.List
	docs  docIndex

	// lostText is set when an unclosed string or comment may have swallowed braces.
	lostText   bool
	unclosed   *phrase
	extraClose *token
}

// Parse reads one file. It always returns a File, which after a mistake holds
// what could be made out.
func Parse(content []byte) (*File, diag.List) {
	p := &parser{file: &File{}, docs: newDocIndex()}
	if len(content) > MaxFileSize {
		p.found.Add(diag.Limit, diag.FileStart, "the file is too large: the limit is 16 MiB").
			Suggest("check the file name, or split it into smaller machines")
	} else if p.decode(content) {
		p.parseFile(p.scan())
	}
	if p.gaveUp() {
		p.file.Machine = nil
		p.found.Add(diag.Limit, p.found[len(p.found)-1].Span, "stopped here: the limit is 1,000 syntax errors a file").
			Suggest("fix those above and run again")
	}
	return p.file, p.found
}

func (p *parser) parseFile(tokens []token) {
	root := p.outline(tokens)
	if root == nil || p.gaveUp() {
		return
	}
	i := slices.IndexFunc(root.inner, meansMachine)
	if i < 0 {
		p.reportNoMachine(root)
		return
	}
	if p.paired() && !p.withinLimits(root.inner[i]) {
		return
	}
	for _, stmt := range p.parseBlock(root.inner, inFile) {
		switch stmt := stmt.(type) {
		case *Import:
			p.file.Imports = append(p.file.Imports, stmt)
		case *Bad:
			p.file.Broken = append(p.file.Broken, stmt)
		case *Machine:
			p.setMachine(stmt)
		}
	}
	p.reportBraces(root)
}

// paired reports whether the braces can be trusted to say where a statement stands.
func (p *parser) paired() bool { return !p.lostText && p.unclosed == nil && p.extraClose == nil }

func meansMachine(ph *phrase) bool { return diag.Closest(ph.keyword(), []string{"machine"}) != "" }

func (p *parser) reportNoMachine(root *phrase) {
	if n := len(root.inner); n > 0 && strings.HasPrefix(root.inner[n-1].keyword(), "/*") {
		return // The machine may be inside the comment that was not closed.
	}
	message, at := "the file declares no machine", diag.FileStart
	switch {
	case len(root.inner) > 0:
		at = root.inner[0].first().span()
	case len(p.file.Comments) > 0:
		message = "the file holds only comments, and no machine"
	default:
		message = "the file is empty"
	}
	p.found = nil // Whatever this file is, its quotes are not the problem.
	p.found.Add(diag.NoMachine, at, "%s", message).
		Suggest("a .fsm file holds one machine: `machine Door { initial Shut; event Push; state Shut { ignore Push } }`")
}

func (p *parser) setMachine(m *Machine) {
	switch first := p.file.Machine; {
	case !p.paired():
	case first == nil:
		p.file.Machine = m
	default:
		p.found.Add(diag.Misplaced, m.Span, "a file holds one machine, and %s is a second", m.Name.Text).
			See(first.Span, "the first").Suggest("move %s to a file of its own", m.Name.Text)
	}
}

func (p *parser) parseBlock(phrases []*phrase, where place) []Stmt {
	stmts := make([]Stmt, 0, len(phrases))
	for _, ph := range phrases {
		if p.gaveUp() {
			break
		}
		stmts = append(stmts, p.parseStmt(ph, where))
	}
	return stmts
}

func (p *parser) parseStmt(ph *phrase, where place) Stmt {
	if !p.paired() {
		where = anywhere
	}
	f := formOf(ph, where)
	stmt := p.parseHead(ph, f, where)
	inner := anywhere
	if stmt == nil {
		// FIN-WAIT-1 may be what is elsewhere FIN_WAIT_1.
		undashed := strings.ReplaceAll(p.file.Source[ph.span().Start.Offset:ph.span().End.Offset], "-", "_")
		stmt = &Bad{Words: ph.words(strings.FieldsFunc(undashed, func(r rune) bool { return !inWord(r) }))}
	}
	if f != nil && f.holds != 0 {
		inner = f.holds
	}
	node := stmt.Info()
	node.Span = ph.span()
	var isAbove bool
	node.Doc, isAbove = p.docs.claim(node.Span.Start.Line)
	if events, ok := stmt.(*Events); ok {
		p.documentEvents(events, isAbove)
	}
	// A comment in the middle of this statement is not about the next one on its last line.
	last := node.Span.End.Line
	if ph.open != nil {
		last = int(ph.open.line)
	}
	if last > node.Span.Start.Line {
		p.docs.take(last)
	}
	if ph.open != nil {
		node.Block = &Block{Open: ph.open.span(), Stmts: p.parseBlock(ph.inner, inner)}
		if ph.close != nil {
			node.Block.Close = ph.close.span()
		}
	}
	return stmt
}

// parseHead parses a statement up to its block, or reports why not and returns nil.
func (p *parser) parseHead(ph *phrase, f *form, where place) Stmt {
	if slices.ContainsFunc(ph.tokens, func(t token) bool { return t.kind == brokenToken }) {
		return nil
	}
	if f == nil {
		// What the block of a broken statement was meant to hold is not known.
		if where != anywhere || !p.paired() {
			p.reportUnknownStatement(ph, where)
		}
		return nil
	}
	stmt, stoppedAt := f.parse(ph.tokens)
	switch {
	case stmt == nil:
		p.reportUnexpected(ph, f, stoppedAt)
	case where == inOutcomes && f == forms["on"]:
		p.found.Add(diag.Misplaced, ph.span(), "`on` cannot stand %s", where).Suggest("write an outcome as `name -> State`, without `on`")
	case f.standsIn&where == 0:
		p.found.Add(diag.Misplaced, ph.span(), "`%s` cannot stand %s", ph.keyword(), where).Suggest("%s", f.belongs)
	case ph.open != nil && f.holds == 0:
		p.found.Add(diag.Syntax, ph.open.span(), "`%s` takes no { }", p.quote(ph)).Suggest("write %s", f.example)
	case ph.open == nil && f.holds == inMachine && p.paired():
		p.found.Add(diag.Syntax, ph.span(), "the machine has no { }").Suggest("write %s", f.example)
	default:
		return stmt
	}
	return nil
}

// documentEvents gives each event of a list the comment of its own line, or else the list's. One above
// the list goes on until an event has its own, so that it does not matter where the list is wrapped.
func (p *parser) documentEvents(events *Events, isAbove bool) {
	for _, e := range events.List {
		line := e.Name.Span.Start.Line
		if e.Doc, _ = p.docs.claim(line); e.Doc != "" {
			isAbove = false
		} else if isAbove || line == events.Span.Start.Line {
			e.Doc = events.Doc
		}
	}
}

// words appends the names in ph and its block.
func (ph *phrase) words(list []string) []string {
	for _, t := range ph.tokens {
		if t.kind == identToken {
			list = append(list, t.text)
		}
	}
	for _, inner := range ph.inner {
		list = inner.words(list)
	}
	return list
}
