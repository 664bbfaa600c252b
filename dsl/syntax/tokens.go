package syntax

import (
	"iter"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// Token is a name, number, string, symbol or comment, as written.
type Token struct {
	Span diag.Span
	Text string
	// IsName includes keywords.
	IsName, IsComment bool
}

// Tokens yields all of a File's Source but its white space, for tools that go by the text.
func Tokens(source string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		p := &parser{file: &File{Source: source}}
		p.eachToken(func(kind tokenKind, text string, span diag.Span) bool {
			return yield(Token{span, text, kind == identToken, kind == commentToken})
		})
	}
}

// Continues reports whether a statement goes on over the line break between two tokens.
func Continues(before, after string) bool { return continues(token{text: before}, token{text: after}) }

// Walk yields the statements, and those in their blocks, in the order of the file.
func Walk(stmts ...Stmt) iter.Seq[Stmt] {
	return func(yield func(Stmt) bool) { walk(stmts, yield) }
}

func walk(stmts []Stmt, yield func(Stmt) bool) bool {
	for _, stmt := range stmts {
		if !yield(stmt) || !walk(stmt.Info().Body(), yield) {
			return false
		}
	}
	return true
}
