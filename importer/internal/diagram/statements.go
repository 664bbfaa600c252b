package diagram

import (
	"regexp"
	"strings"
	"sync"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// pattern compiles a regular expression when it is first used, so that other commands do not wait for it.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// linesOf returns the lines of a piece of a source, without space at either end.
func linesOf(source *chart.Source, start, end int) (lines []line) {
	for text := range strings.Lines(source.Text[start:end]) {
		lines = append(lines, line{text, source.At(start)}.trimmed())
		start += len(text)
	}
	return lines
}

func (l line) trimmed() line {
	text := strings.TrimSpace(l.text)
	l.at.Offset += strings.Index(l.text, text)
	return line{text, l.at}
}

// parser reads the statements that Mermaid has taken over from PlantUML.
type parser struct {
	*graph
	// rest has the lines that are still to be read.
	rest []line
	// followsMentions is set for Mermaid, where an arrow inside a box draws its states into that box.
	followsMentions bool
	// comment waits for the next statement.
	comment chart.Comment
	// lastDeclared and lastArrow are what a lone brace and a note on a link refer to.
	lastDeclared *node
	lastArrow    *arrow
}

// readAll passes each line that is not blank to statement.
func (p *parser) readAll(statement func(line) error) error {
	for len(p.rest) > 0 {
		l := p.rest[0]
		p.rest = p.rest[1:]
		if l.text == "" {
			continue
		}
		if err := statement(l); err != nil {
			return err
		}
		if len(p.nodes) > maxNodes {
			return chart.TooManyStates(l.at)
		}
	}
	if box := p.open[len(p.open)-1]; box != p.root {
		return chart.Errorf(diag.Syntax, box.at, "the state %s has no closing brace", chart.Quote(box.id))
	}
	p.root.Absorb(p.takeComment())
	return nil
}

// linesUntil takes the lines of a block that starts at opener, and the line that ends it. It returns those between.
func (p *parser) linesUntil(opener line, isEnd func(string) bool) (texts []string, err error) {
	for i, l := range p.rest {
		if isEnd(l.text) {
			p.rest = p.rest[i+1:]
			return texts, nil
		}
		texts = append(texts, l.text)
	}
	return nil, chart.Errorf(diag.Syntax, opener.at, "nothing ends the block that starts with %s", chart.Quote(opener.text))
}

func (p *parser) takeComment() chart.Comment {
	comment := p.comment
	p.comment = chart.Comment{}
	return comment
}

// cutOutside cuts text at the first of some characters that is outside quotes and brackets.
func cutOutside(text, characters string) (before, after string, found bool) {
	depth := 0
	isQuoted := false
	for i, r := range text {
		switch {
		case r == '"':
			isQuoted = !isQuoted
		case isQuoted:
		case depth == 0 && strings.ContainsRune(characters, r):
			return strings.TrimSpace(text[:i]), strings.TrimSpace(text[i+1:]), true
		case r == '[' || r == '(':
			depth++
		case r == ']' || r == ')':
			depth = max(0, depth-1)
		}
	}
	return strings.TrimSpace(text), "", false
}

// cutKeyword returns what follows a first word, in any case.
func cutKeyword(text, keyword string) (rest string, found bool) {
	if len(text) <= len(keyword) || !strings.EqualFold(text[:len(keyword)], keyword) || !strings.ContainsAny(text[len(keyword):][:1], " \t") {
		return text, false
	}
	return strings.TrimSpace(text[len(keyword):]), true
}

func unquote(text string) string {
	if len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' {
		return text[1 : len(text)-1]
	}
	return text
}

// isID reports whether text can name a state.
func isID(text string) bool {
	if inner := unquote(text); inner != text {
		return inner != "" && !strings.Contains(inner, `"`)
	}
	isOddPhrase := strings.Contains(text, " ") && strings.ContainsAny(text, "<>[]")
	return text != "" && !isOddPhrase && !strings.ContainsAny(text, `|{}"`) && !strings.ContainsAny(text[:1], "[>") && !strings.Contains(text, "->")
}

// bracketOrSeparator reads a line that only opens a box, closes one, or separates two regions.
func (p *parser) bracketOrSeparator(l line) (isRead bool, err error) {
	switch {
	case l.text == "}":
		return true, p.closeBox(l.at)
	case l.text == "{" && p.lastDeclared != nil:
		return true, p.openBox(p.lastDeclared, l.at)
	case len(l.text) >= 2 && (strings.Trim(l.text, "-") == "" || strings.Trim(l.text, "|") == ""):
		p.nextRegion(l.at)
		return true, nil
	}
	return false, nil
}

var (
	stereotype = pattern(`<<\s*([^<>]*?)\s*>>|\[\[(fork|join|choice)\]\]`)
	alias      = pattern(`^(".*"|\S+)\s+(?i:as)\s+(".*"|\S+)$`)
)

// kindsByStereotype reads the points on a box's border as choices, because arrows only pass through them.
var kindsByStereotype = map[string]nodeKind{
	"choice": choiceNode, "junction": choiceNode, "fork": barNode, "join": barNode, "start": startNode, "end": endNode,
	"history": historyNode, "history*": deepHistoryNode, "entrypoint": choiceNode, "exitpoint": choiceNode,
	"inputpin": choiceNode, "outputpin": choiceNode, "expansioninput": choiceNode, "expansionoutput": choiceNode,
}

// cutStereotypes removes each <<word>> from text, and returns the kind of node that they ask for.
func cutStereotypes(text string) (rest string, kind nodeKind) {
	if !strings.Contains(text, "<<") && !strings.Contains(text, "[[") {
		return text, stateNode
	}
	for _, match := range stereotype().FindAllStringSubmatch(text, -1) {
		kind = max(kind, kindsByStereotype[strings.ToLower(match[1]+match[2])])
	}
	return strings.TrimSpace(stereotype().ReplaceAllString(text, "")), kind
}

// declaration reads what follows the word `state`: a name, and then a description or an opening brace.
func (p *parser) declaration(head, description string, at chart.Pos) error {
	head, opensBox := strings.CutSuffix(head, "{")
	id, kind := cutStereotypes(strings.TrimSpace(head))
	title := ""
	if match := alias().FindStringSubmatch(id); match != nil {
		title, id = match[1], match[2]
		if unquote(id) != id {
			title, id = id, title
		}
	}
	if !isID(id) {
		return chart.Errorf(diag.Syntax, at, "expected a state's name, as in `state Idle` or `state \"Long name\" as Idle`, but found %s", chart.Quote(head))
	}
	strength := byInnerDeclaration
	if p.followsMentions && p.isAtTop() {
		strength = byMention
		if opensBox {
			strength = byOuterDeclaration
		}
	}
	n := p.mention(unquote(id), at, strength)
	n.kind = max(n.kind, kind)
	if title != "" {
		n.title = plainLines(unquote(title))
	}
	p.describe(n, description, at)
	p.lastDeclared = n
	if !opensBox {
		return nil
	}
	n.kind = stateNode
	return p.openBox(n, at)
}

// describe adds lines under a state's name.
func (p *parser) describe(n *node, description string, at chart.Pos) {
	n.Absorb(p.takeComment())
	texts := plainLines(description)
	if len(texts) > 1 && strings.HasSuffix(texts[0], "{") {
		texts = []string{strings.Join(texts, " ")} // This is one block of code.
	}
	for _, text := range texts {
		n.descriptions = append(n.descriptions, line{text, at})
	}
}

// arrow reads an arrow, given the text at each of its ends.
func (p *parser) arrow(from, to, label string, at chart.Pos) error {
	sourceClaim, targetClaim := byMention, byMention
	switch {
	case from == "[*]" && !p.isAtTop():
		targetClaim = byInnerStart
	case !p.followsMentions:
	case from == "[*]":
		targetClaim = byOuterDeclaration
	case !p.isAtTop():
		sourceClaim, targetClaim = byInnerSource, byInnerTarget
	}
	source, err := p.end(from, startNode, at, sourceClaim)
	if err != nil {
		return err
	}
	target, err := p.end(to, endNode, at, targetClaim)
	if err != nil {
		return err
	}
	p.lastArrow = &arrow{Comment: p.takeComment(), from: source, to: target, label: plainLines(label), at: at}
	if source.kind != noteNode && target.kind != noteNode {
		p.lastArrow.connect()
	}
	return nil
}

// end returns the node at one end of an arrow. star is what [*] means there.
func (p *parser) end(text string, star nodeKind, at chart.Pos, c claim) (*node, error) {
	text, kind := cutStereotypes(text)
	if text == "[*]" {
		return p.markIn(p.scope(), star, at), nil
	}
	for suffix, history := range map[string]nodeKind{"[H]": historyNode, "[H*]": deepHistoryNode} {
		owner, isHistory := strings.CutSuffix(text, suffix)
		switch {
		case isHistory && owner == "":
			return p.markIn(p.scope(), history, at), nil
		case isHistory && isID(owner):
			return p.markIn(p.mention(unquote(owner), at, byMention), history, at), nil
		}
	}
	if strings.HasPrefix(text, "==") {
		text, kind = strings.Trim(text, "= "), barNode
	}
	if !isID(text) {
		return nil, chart.Errorf(diag.Syntax, at, "expected a state at each end of the arrow, as in `A --> B : label`, but found %s", chart.Quote(text))
	}
	// In PlantUML, Run.Slow is the state Slow inside Run.
	if i := strings.LastIndexByte(text, '.'); !p.followsMentions && i > 0 && p.byID[text] == nil && p.byID[text[:i]] != nil {
		p.open = append(p.open, p.byID[text[:i]])
		defer func() { p.open = p.open[:len(p.open)-1] }()
		text, c = text[i+1:], byInnerStart
	}
	n := p.mention(unquote(text), at, c)
	n.kind = max(n.kind, kind)
	return n, nil
}

var (
	notePlace = pattern(`^(?i:left|right|top|bottom|over)\s+(?:of\s+)?(.+)$`)
	noteAlias = pattern(`^(?:"(.*)"\s+)?as\s+(\S+)$`)
)

func endsNote(text string) bool {
	text = strings.ToLower(strings.Join(strings.Fields(text), ""))
	return text == "endnote" || text == "endnote;"
}

// note reads what follows the word `note`. Its text becomes a comment on the state or arrow that it stands beside.
func (p *parser) note(head, text string, isOneLine bool, l line) error {
	comment := &p.root.Comment
	place := notePlace().FindStringSubmatch(head)
	floating := noteAlias().FindStringSubmatch(head)
	switch {
	case floating != nil:
		if other := p.byID[floating[2]]; other != nil && (other.in != nil || other.out != nil) {
			return chart.Errorf(diag.DuplicateName, l.at, "this note has the same name as the state %s", chart.Quote(other.id))
		}
		p.mention(floating[2], l.at, byMention).kind = noteNode
		if floating[1] != "" {
			text, isOneLine = floating[1], true
		}
	case (strings.HasSuffix(head, "on link") || place == nil) && p.lastArrow != nil:
		comment = &p.lastArrow.Comment
	case place != nil && isID(place[1]):
		comment = &p.mention(unquote(place[1]), l.at, byMention).Comment
	}
	if !isOneLine {
		texts, err := p.linesUntil(l, endsNote)
		if err != nil {
			return err
		}
		text = strings.Join(texts, "\n")
	}
	comment.Absorb(p.takeComment())
	comment.AddDoc(strings.Join(plainLines(text), "\n"))
	return nil
}
