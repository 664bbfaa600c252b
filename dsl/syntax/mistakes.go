package syntax

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// This file words the messages for statements that do not parse. It knows the punctuation
// that all statements share, and takes the rest from their entries in the table.

// These fixes are given in several places.
const (
	commentHint   = "comments start with //"
	arrowHint     = "write the arrow as ->"
	joinLinesHint = "move it to the end of the line above; a line may break after a comma, ->, |, + or ("
	argumentHint  = "a hook's parentheses hold only names, as in `Hook(amount, from, event)`; types stand only in `event`"
	asFirstHint   = "put `as` before `was`"
)

func (p *parser) reportUnknownStatement(raw *rawStmt, where Place) {
	first := raw.first()
	p.found.Add(diag.Syntax, first.span(), "a statement cannot start with %s", describe(first)).Suggest("%s", unknownStatementHint(raw, where))
}

// reportWronglyWrapped is for a line that continues the statement above it.
func (p *parser) reportWronglyWrapped(raw *rawStmt) {
	first := raw.first()
	p.found.Add(diag.Syntax, first.span(), "a statement cannot start with %s", describe(first)).
		Suggest("%s", cmp.Or(table.clauses[first.text].ownLineHint, joinLinesHint))
}

func unknownStatementHint(raw *rawStmt, where Place) string {
	word := raw.first().text
	keywords := firstWords(where)
	slices.Sort(keywords)
	closest := diag.Closest(word, keywords)
	foreign := foreignStatementHint(raw.tokens.words())
	switch {
	case word == ",":
		return joinLinesHint
	case table.clauses[word].ownLineHint != "":
		return table.clauses[word].ownLineHint
	case foreign != "":
		return foreign
	case closest != "":
		return "did you mean `" + closest + "`?"
	case raw.tokens.words().has(arrowClause.word):
		return arcInStateHint
	}
	return "start it with " + diag.Join(keywords, "or")
}

func (p *parser) reportMisplaced(raw *rawStmt, s *spec, where Place) {
	hint := s.moveHint
	if where == s.opens && s.nestedHint != "" {
		hint = s.nestedHint
	}
	name := raw.firstWord()
	if k, ok := keywordOf(raw.tokens.words()); ok && (sharesFirstWord(name) || isModifier(name)) {
		// The first word alone does not say which statement this is.
		name = strings.Join(k.words, " ")
	}
	p.found.Add(diag.Misplaced, raw.span(), "`%s` cannot stand %s", name, where.describe()).Suggest("%s", hint)
}

// reportUnexpected explains why token i, or the end of the statement if there is none, cannot come next.
func (p *parser) reportUnexpected(raw *rawStmt, s *spec, i int, where Place) {
	tokens := raw.tokens
	if i == 0 {
		// Any other statement starts with its keyword.
		p.found.Add(diag.Syntax, tokens[0].span(), "expected an outcome name, found %s", describe(tokens[0])).Suggest("%s", s.usageHint())
		return
	}
	last := tokens[i-1]
	if startsStoredName(tokens, i-1) {
		// The grammar has taken the keyword for a name, and stopped at the string.
		p.found.Add(diag.Syntax, last.span(), "%s cannot stand here", describe(last)).Suggest("%s", storedNameHint(tokens, i-1, s))
		return
	}
	at := diag.Span{Start: last.span().End, End: last.span().End}
	rest := strings.TrimLeft(p.file.Source[at.End.Offset:], " \t")
	found := endOfLine
	sofar := s.read(tokens[:i].words())
	hint := sofar.usageHint()
	switch {
	case i < len(tokens):
		at = tokens[i].span()
		found = describe(tokens[i])
		hint = cmp.Or(storedNameHint(tokens, i, s), mistake{sofar, tokens[:i], tokens[i], tokens[i+1:].words()}.hint(), hint)
	case raw.open != nil:
		at = raw.open.span()
		found = "{"
	case strings.HasPrefix(rest, ";") || strings.HasPrefix(rest, "}"):
		found = rest[:1]
	}
	p.found.Add(diag.Syntax, at, "expected %s after %s, found %s", s.expected(tokens[:i], where), describe(last), found).Suggest("%s", hint)
}

// expected says what could follow the tokens of a statement so far.
func (s *spec) expected(before tokenList, where Place) string {
	if text := s.expectedAtStart(before, where); text != "" {
		return text
	}
	p := s.read(before.words())
	switch {
	case p.inParens():
		return s.expectedInParens(before)
	case p.clause.word != "" && len(p.rest) == 0:
		return p.clause.expects
	case p.rest.last() == "|" || p.rest.last() == "+":
		return targetState
	case p.endsInTargetWord(historyWord):
		return "the name of a parent state"
	case p.endsInTargetWord(elseWord):
		return "a state name"
	case p.rest.last() == "," && p.clause.word == ifClause.word:
		return ifClause.expects
	case p.rest.last() == ",":
		return cmp.Or(s.listItem, eventName)
	case s == outcomeSpec:
		return s.later
	case s.expects != nil:
		return cmp.Or(s.expects(before), p.clause.then, s.later)
	}
	return cmp.Or(p.clause.then, s.later)
}

// expectedAtStart is for a statement that has got no further than its keyword. For any other it returns "".
func (s *spec) expectedAtStart(before tokenList, where Place) string {
	if s == outcomeSpec {
		if len(before) == 1 {
			return s.first
		}
		return ""
	}
	words := before.words()
	if k, ok := keywordOf(words); ok && len(k.words) == len(words) {
		return s.first
	}
	var quoted []string
	for _, word := range nextKeywords(words, where) {
		quoted = append(quoted, "`"+word+"`")
	}
	return diag.Join(quoted, "or")
}

func (s *spec) expectedInParens(before tokenList) string {
	precedesParam := func(t token) bool { return t.text == "(" || t.text == "," }
	switch {
	case precedesParam(before.last()):
		return "a parameter name or )"
	case s.typedParams && precedesParam(before.secondLast()):
		return "a Go type or )"
	}
	return "a comma or )"
}

// mistake is a token that a statement's grammar could not take.
type mistake struct {
	// partial and before both hold the statement up to the token. There is at least one word.
	partial
	before tokenList
	found  token
	// after has the words that follow the token.
	after wordList
}

// hint recognises what people bring along from other languages and from word processors. It may return "".
func (m mistake) hint() string {
	if m.found.text == "#" && m.before.last().text != arrowClause.word {
		return commentHint
	}
	if isOneOf(m.found.text, "'“”‘’„«") {
		return `use straight double quotes: "..."`
	}
	if m.spec.hint != nil {
		if hint := m.spec.hint(m); hint != "" {
			return hint
		}
	}
	switch {
	case m.isInvalidName():
		return "a name has only letters, digits and _, and does not start with a digit"
	case m.found.text == asClause.word && slices.Contains(m.before.words(), wasClause.word):
		return asFirstHint
	case startsStatement(m.found.text) && !isModifier(m.found.text) && m.before.last().kind == identToken:
		return "start each statement on a new line, or put ; between them"
	}
	return ""
}

// touchesName reports whether the token follows a name with no space between.
func (m mistake) touchesName() bool {
	last := m.before.last()
	return last.kind == identToken && last.span().End.Offset == int(m.found.offset)
}

// isInvalidName reports whether the token was probably meant as a name, or as part of one.
func (m mistake) isInvalidName() bool {
	return m.found.kind == numberToken || m.touchesName() && isOneOf(m.found.text, "-.")
}

// isWrongArrow reports whether the token may start another way of writing ->.
func (m mistake) isWrongArrow() bool {
	return isOneOf(m.found.text, "=-–—>→:") || m.found.text == "--"
}

// startsStoredName reports whether token i is an `as` or `was` with a string after it. Without one it may be a name.
func startsStoredName(tokens tokenList, i int) bool {
	return i+1 < len(tokens) && (tokens[i].text == asClause.word || tokens[i].text == wasClause.word) && tokens[i+1].kind == stringToken
}

// storedNameHint says where `as` and `was` go, if one of them is why token i cannot come next. Otherwise it returns "".
func storedNameHint(tokens tokenList, i int, s *spec) string {
	afterString := tokens[:i].endsInString()
	switch {
	case afterString && tokens[i].text == "," && startsStoredName(tokens, i+1):
		return "remove the comma before " + describe(tokens[i+1])
	case !startsStoredName(tokens, i):
		return ""
	case i > 0 && tokens[i-1].text == "," && tokens[:i-1].endsInString():
		return "remove the comma before " + describe(tokens[i])
	case afterString && s.hasClause(asClause):
		return storedOrderHint(tokens[:i], tokens[i])
	}
	return cmp.Or(s.storedNameHint, storedNameElsewhere)
}

// storedOrderHint is for an `as` or `was` that follows a stored name.
func storedOrderHint(before tokenList, found token) string {
	for _, t := range slices.Backward(before) {
		if t.text == wasClause.word && found.text == asClause.word {
			return asFirstHint
		}
		if t.kind == identToken {
			break
		}
	}
	return "write one `as` and one `was`, which can list several names: `as \"stored\" was \"old\", \"older\"`"
}

// describe quotes a token for a message.
func describe(t token) string {
	r, _ := utf8.DecodeRuneInString(t.text)
	if !unicode.IsGraphic(r) || unicode.IsMark(r) {
		return fmt.Sprintf("the invisible character %U", r)
	}
	return "`" + shorten(t.text) + "`"
}

// quote returns the start of a statement as written.
func (p *parser) quote(raw *rawStmt) string { return shorten(p.text(raw.span())) }

func shorten(text string) string {
	short := fmt.Sprintf("%.60s", restOfLine(text))
	if short != text {
		short += "..."
	}
	return short
}
