package syntax

import (
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// parser holds the state of one call of Parse or Guess.
type parser struct {
	file    *File
	found   diag.List
	docs    docIndex
	outline *outline
	// lostBraces is set when an unclosed string or comment may have swallowed braces.
	lostBraces bool
}

// Parse reads one file. It always returns a File, which after a mistake holds
// what could be made out.
func Parse(content []byte) (*File, diag.List) {
	p := &parser{file: &File{}, docs: newDocIndex()}
	tokens := p.tokenize(content)
	if tokens != nil {
		p.parseFile(tokens)
	}
	if tooManyErrors(p.found) {
		p.file.Machine = nil
		p.found.Add(diag.Limit, p.found[len(p.found)-1].Span, "stopped here: the limit is 1,000 syntax errors a file").
			Suggest("fix those above and run again")
	}
	return p.file, p.found
}

// Guess is Parse for a file that is being typed. Where the braces do not pair up, it goes by
// indentation. Its tree is good for finding things in the file, and not for checking it.
func Guess(content []byte) *File {
	p := &parser{file: &File{}, docs: newDocIndex()}
	tokens := p.tokenize(content)
	if tokens == nil {
		return p.file
	}
	p.lostBraces = false
	// A brace that is guessed at the very end needs a byte to stand on.
	p.file.Source += " "
	p.parseFile(pairBraces(tokens))
	if p.file.Machine == nil {
		return p.file
	}
	for stmt := range Walk(p.file.Machine) {
		// A brace that was only guessed takes no room.
		block := stmt.Info().Block
		if block != nil && !strings.HasPrefix(p.file.Source[block.Close.Start.Offset:], "}") {
			block.Close.End = block.Close.Start
		}
	}
	return p.file
}

// tokenize sets the file's Source and Comments, and returns the other tokens, of which
// the last is an endToken. It returns nil if the content is not text, or is too large.
func (p *parser) tokenize(content []byte) tokenList {
	source, ok := Decode(content, &p.found)
	p.file.Source = source
	if !ok {
		return nil
	}
	s := newScanner(source, &p.found)
	tokens := make(tokenList, 0, len(source)/5+1)
	lastLine := 0
	lastCodeLine := 0
	startsLine := true
	for !tooManyErrors(p.found) {
		kind, text, span := s.next()
		if kind == endToken {
			break
		}
		startsLine = startsLine || span.Start.Line > lastLine
		lastLine = span.End.Line
		if kind == commentToken {
			p.file.Comments = append(p.file.Comments, Comment{span, text})
			p.docs.add(Comment{span, text}, startsLine, lastCodeLine)
			startsLine = startsLine || span.End.Line > span.Start.Line
			continue
		}
		tokens = append(tokens, newToken(kind, text, span.Start, startsLine))
		startsLine = startsLine && text == ";"
		if text != ";" {
			lastCodeLine = lastLine
		}
	}
	p.lostBraces = s.lostBraces
	return append(tokens, newToken(endToken, "", s.at, true))
}

func (p *parser) parseFile(tokens tokenList) {
	p.outline = newOutline(tokens, &p.found)
	if p.outline == nil || tooManyErrors(p.found) {
		return
	}
	outermost := p.outline.root.inner
	i := slices.IndexFunc(outermost, meansMachine)
	if i < 0 {
		p.reportNoMachine(outermost)
		return
	}
	if p.bracesPair() {
		withinLimits := checkLimits(outermost[i], &p.found)
		if !withinLimits {
			return
		}
	}
	for _, stmt := range p.parseBlock(outermost, InFile) {
		switch stmt := stmt.(type) {
		case *Import:
			p.file.Imports = append(p.file.Imports, stmt)
		case *Bad:
			p.file.Broken = append(p.file.Broken, stmt)
		case *Machine:
			p.setMachine(stmt)
		}
	}
	p.reportBraces()
}

// bracesPair reports whether the braces can be trusted to say where a statement stands.
func (p *parser) bracesPair() bool {
	return !p.lostBraces && p.outline.unclosed == nil && p.outline.extraClose == nil
}

// meansMachine reports whether a statement declares the machine, or would but for a misspelt keyword.
func meansMachine(raw *rawStmt) bool {
	misspeltModifier := raw.spec == nil && len(raw.tokens) == 3 && raw.tokens[1].text == "machine" && raw.open != nil
	return raw.spec == machineSpec || misspeltModifier || diag.Closest(raw.firstWord(), machineSpec.keywords) != ""
}

func (p *parser) reportNoMachine(outermost []*rawStmt) {
	n := len(outermost)
	if n > 0 && strings.HasPrefix(outermost[n-1].firstWord(), "/*") {
		return // The machine may be inside the comment that was not closed.
	}
	at := diag.FileStart
	var message string
	switch {
	case n > 0:
		at = outermost[0].first().span()
		message = "the file declares no machine"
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
	if !p.bracesPair() {
		return
	}
	if p.file.Machine != nil {
		p.found.Add(diag.Misplaced, m.Span, "a file holds one machine, and %s is a second", m.Name.Text).
			See(p.file.Machine.Span, "the first").Suggest("move %s to a file of its own", m.Name.Text)
		return
	}
	p.file.Machine = m
}

func (p *parser) parseBlock(block []*rawStmt, where Place) []Stmt {
	if !p.bracesPair() {
		where = anywhere
	}
	stmts := make([]Stmt, 0, len(block))
	for len(block) > 0 && !tooManyErrors(p.found) {
		stmt, taken := p.parseNext(block, where)
		stmts = append(stmts, stmt)
		block = block[taken:]
	}
	return stmts
}

// parseNext parses the first statement of a block, and returns how many of the block's it has dealt with.
// That is more than one if a single mistake spoils them all.
func (p *parser) parseNext(block []*rawStmt, where Place) (stmt Stmt, taken int) {
	first := block[0]
	if isRegionSeparator(first) {
		// What follows was meant for another region, and would clash with what came before.
		p.reportUnknownStatement(first, where)
		return p.badOf(block), len(block)
	}
	if n := countWronglyWrapped(block, where); n > 0 {
		p.reportWronglyWrapped(block[1])
		return p.badOf(block[:n]), n
	}
	return p.parseStmt(first, where), 1
}

// badOf returns one Bad that stands for several statements and their blocks.
func (p *parser) badOf(raws []*rawStmt) *Bad {
	all := &rawStmt{inner: raws}
	span := diag.Span{Start: raws[0].span().Start, End: raws[len(raws)-1].span().End}
	return &Bad{Node: Node{Span: span}, Words: all.appendNames(nil)}
}

// parseStmt parses a statement and its block. After a mistake it returns a Bad, whose block is still parsed.
func (p *parser) parseStmt(raw *rawStmt, where Place) Stmt {
	s := specAt(raw, where)
	stmt := p.parseHead(raw, s, where)
	if stmt == nil {
		stmt = p.newBad(raw)
	}
	node := stmt.Info()
	node.Span = raw.span()
	p.attachDocs(stmt, raw)
	if events, ok := stmt.(*Events); ok {
		p.setTypeTexts(events)
	}
	if raw.open == nil {
		return stmt
	}
	node.Block = &Block{Open: raw.open.span()}
	if !opensForeignObject(raw) {
		node.Block.Stmts = p.parseBlock(raw.inner, s.inside())
	}
	if raw.close != nil {
		node.Block.Close = raw.close.span()
	}
	return stmt
}

// specAt returns the entry to parse a statement with, or nil. An outcome may be named like a keyword.
func specAt(raw *rawStmt, where Place) *spec {
	if where&InOutcomes != 0 && raw.looksLikeOutcome() || where == InOutcomes && raw.spec == nil && len(raw.tokens) > 0 {
		return outcomeSpec
	}
	return raw.spec
}

// parseHead parses a statement up to its block, or reports why it cannot and returns nil.
func (p *parser) parseHead(raw *rawStmt, s *spec, where Place) Stmt {
	if slices.ContainsFunc(raw.tokens, func(t token) bool { return t.kind == brokenToken }) {
		return nil
	}
	if s == nil {
		// In the block of an unknown statement, there is no telling what may stand.
		if where != anywhere || !p.bracesPair() {
			p.reportUnknownStatement(raw, where)
		}
		return nil
	}
	stmt, stoppedAt := s.parse(raw.tokens)
	switch {
	case stmt == nil:
		p.reportUnexpected(raw, s, stoppedAt, where)
	case s.standsIn&where == 0:
		p.reportMisplaced(raw, s, where)
	case raw.open != nil && s.opens == 0:
		p.found.Add(diag.Syntax, raw.open.span(), "`%s` takes no { }", p.quote(raw)).Suggest("%s", s.usageHint())
	case raw.open == nil && s.opens == InMachine && p.bracesPair():
		p.found.Add(diag.Syntax, raw.span(), "the machine has no { }").Suggest("%s", s.usageHint())
	default:
		return stmt
	}
	return nil
}

func (p *parser) newBad(raw *rawStmt) *Bad {
	// FIN-WAIT-1 may be what is elsewhere FIN_WAIT_1.
	undashed := strings.ReplaceAll(p.text(raw.span()), "-", "_")
	words := strings.FieldsFunc(undashed, func(r rune) bool { return !inWord(r) })
	return &Bad{Words: raw.appendNames(words)}
}

// setTypeTexts copies each type from the source, which the grammar does not see.
func (p *parser) setTypeTexts(events *Events) {
	for _, e := range events.List {
		for _, param := range e.Params {
			if param.Type != nil {
				param.Type.Text = p.text(param.Type.Span)
			}
		}
	}
}

func (p *parser) text(span diag.Span) string { return p.file.Source[span.Start.Offset:span.End.Offset] }
