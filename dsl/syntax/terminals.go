package syntax

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
	"golang.org/x/text/unicode/norm"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// This file has the smallest parts of the tree, which participle leaves to their own Parse methods,
// and the helpers that such methods share.

// Name is an identifier. Its accents are composed, however the editor saved them.
type Name struct {
	Span diag.Span
	Text string
}

// Parse implements participle.Parseable.
func (n *Name) Parse(lex *lexer.PeekingLexer) error {
	t, err := take(lex, identToken)
	*n = Name{spanOf(t), norm.NFC.String(t.Value)}
	return err
}

// Text is a string literal. Its Value has no quotes or escapes.
type Text struct {
	Span  diag.Span
	Value string
}

// Parse implements participle.Parseable.
func (s *Text) Parse(lex *lexer.PeekingLexer) error {
	t, err := take(lex, stringToken)
	s.Span = spanOf(t)
	s.Value, _ = strconv.Unquote(t.Value) // The scanner lets only valid strings through.
	return err
}

// Number is a word that starts with a digit, such as 1h30m.
type Number struct {
	Span diag.Span
	Text string
}

// Parse implements participle.Parseable.
func (n *Number) Parse(lex *lexer.PeekingLexer) error {
	t, err := take(lex, numberToken)
	*n = Number{spanOf(t), t.Value}
	return err
}

// Type is a Go type expression. The checker reads it with Go's own parser.
type Type struct {
	Span diag.Span
	// Text is the type as written.
	Text string
}

// Parse implements participle.Parseable. It takes all tokens up to the comma or parenthesis that ends the parameter.
func (ty *Type) Parse(lex *lexer.PeekingLexer) error {
	first := lex.Peek()
	var last *lexer.Token
	depth := 0
	for {
		t := lex.Peek()
		if t.EOF() || depth == 0 && (t.Value == "," || t.Value == ")") {
			break
		}
		if last == nil && t.Type != identToken && !isOneOf(t.Value, "*[(<.") {
			break
		}
		depth += nesting(t.Value)
		last = lex.Next()
	}
	if last == nil {
		return participle.NextMatch
	}
	ty.Span = diag.Span{Start: spanOf(first).Start, End: spanOf(last).End}
	return nil
}

// isOneOf reports whether text is a single one of the characters.
func isOneOf(text, characters string) bool {
	return utf8.RuneCountInString(text) == 1 && strings.ContainsAny(text, characters)
}

// nesting is 1 for an opening bracket, -1 for a closing one, and otherwise 0.
func nesting(text string) int {
	switch text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// take consumes the next token if it has the given kind. If not, it tells participle to try something else.
func take(lex *lexer.PeekingLexer, kind tokenKind) (*lexer.Token, error) {
	t := lex.Peek()
	if t.Type != lexer.TokenType(kind) {
		return t, participle.NextMatch
	}
	return lex.Next(), nil
}

// skip consumes the next token if it is the given word or symbol, and reports whether it was.
func skip(lex *lexer.PeekingLexer, text string) bool {
	if lex.Peek().Value != text {
		return false
	}
	lex.Next()
	return true
}

// parseablePointer is the constraint that *T has a Parse method.
type parseablePointer[T any] interface {
	*T
	participle.Parseable
}

// parseList reads a word and then one or more items. If the next token is not that word, it returns nil.
func parseList[T any, P parseablePointer[T]](lex *lexer.PeekingLexer, word, separator string) (items []*T, err error) {
	for more := skip(lex, word); more; more = skip(lex, separator) {
		item := new(T)
		if err := P(item).Parse(lex); err != nil {
			return nil, unexpected(lex)
		}
		items = append(items, item)
	}
	return items, nil
}

// peek returns the token that comes n after the next one, and consumes nothing.
func peek(lex *lexer.PeekingLexer, n int) *lexer.Token {
	ahead := *lex
	for range n {
		ahead.Next()
	}
	return ahead.Peek()
}

func isName(t *lexer.Token) bool { return t.Type == identToken }

// unexpected returns the error for a part that has begun, and cannot go on with the next token.
func unexpected(lex *lexer.PeekingLexer) error {
	return &participle.UnexpectedTokenError{Unexpected: *lex.Peek()}
}

func spanOf(t *lexer.Token) diag.Span {
	return spanFrom(diag.Pos{Offset: t.Pos.Offset, Line: t.Pos.Line, Column: t.Pos.Column}, t.Value)
}
