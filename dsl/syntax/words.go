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

// Name is an identifier. Its accents are composed, however the editor saved them.
type Name struct {
	Span diag.Span
	Text string
}

// Parse implements participle.Parseable.
func (n *Name) Parse(lex *lexer.PeekingLexer) error {
	t, err := take(lex, identToken)
	n.Span, n.Text = spanOf(t), norm.NFC.String(t.Value)
	return err
}

// Text is a string literal.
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
	n.Span, n.Text = spanOf(t), t.Value
	return err
}

// Type is where a Go type expression stands. The checker reads it with Go's own parser.
type Type struct {
	Span diag.Span
}

// Parse implements participle.Parseable.
func (ty *Type) Parse(lex *lexer.PeekingLexer) error {
	first := lex.Peek()
	var last *lexer.Token
	for depth := 0; ; last = lex.Next() {
		t := lex.Peek()
		if t.EOF() || depth == 0 && (t.Value == "," || t.Value == ")") {
			break
		}
		if last == nil && t.Type != identToken && !isOneOf(t.Value, "*[(<.") {
			break
		}
		depth += nesting(t.Value)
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

func take(lex *lexer.PeekingLexer, kind tokenKind) (*lexer.Token, error) {
	if t := lex.Peek(); t.Type != lexer.TokenType(kind) {
		return t, participle.NextMatch
	}
	return lex.Next(), nil
}

func spanOf(t *lexer.Token) diag.Span {
	return spanFrom(diag.Pos{Offset: t.Pos.Offset, Line: t.Pos.Line, Column: t.Pos.Column}, t.Value)
}

func spanFrom(start diag.Pos, text string) diag.Span {
	end := diag.Pos{Offset: start.Offset + len(text), Line: start.Line, Column: start.Column}
	if i := strings.LastIndexByte(text, '\n'); i >= 0 {
		end.Line, end.Column, text = end.Line+strings.Count(text, "\n"), 1, text[i+1:]
	}
	end.Column += utf8.RuneCountInString(text)
	return diag.Span{Start: start, End: end}
}
