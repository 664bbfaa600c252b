package syntax

import (
	"strconv"
	"strings"
	"text/scanner"
	"unicode"
	"unicode/utf8"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// tokenKind has text/scanner's values, which participle's grammars know by name.
type tokenKind int8

const (
	endToken     = scanner.EOF
	identToken   = scanner.Ident
	numberToken  = scanner.Int
	stringToken  = scanner.String
	commentToken = scanner.Comment
	symbolToken  = 1
	// brokenToken is a string or comment whose mistake is already reported.
	brokenToken = 2
)

// token is kept small because a file may hold millions.
type token struct {
	text                 string
	offset, line, column int32
	kind                 tokenKind
	startsLine           bool
}

func (t token) span() diag.Span {
	return spanFrom(diag.Pos{Offset: int(t.offset), Line: int(t.line), Column: int(t.column)}, t.text)
}

// scan splits the source into tokens, the last an endToken, and sets the comments aside.
func (p *parser) scan() []token {
	tokens, lastLine, startsLine := make([]token, 0, len(p.file.Source)/5+1), 0, true
	end := p.eachToken(func(kind tokenKind, text string, span diag.Span) bool {
		at := span.Start
		startsLine, lastLine = startsLine || at.Line > lastLine, span.End.Line
		if kind == commentToken {
			p.file.Comments = append(p.file.Comments, Comment{span, text})
			p.docs.add(Comment{span, text}, startsLine)
			startsLine = startsLine || span.End.Line > at.Line
		} else {
			tokens = append(tokens, token{text, int32(at.Offset), int32(at.Line), int32(at.Column), kind, startsLine})
			startsLine = startsLine && text == ";"
		}
		return !p.gaveUp()
	})
	return append(tokens, token{"", int32(end.Offset), int32(end.Line), int32(end.Column), endToken, true})
}

// eachToken returns where it has stopped.
func (p *parser) eachToken(visit func(tokenKind, string, diag.Span) bool) diag.Pos {
	source, at := p.file.Source, diag.FileStart.Start
	for goOn := true; goOn && at.Offset < len(source); {
		rest := source[at.Offset:]
		if r, size := utf8.DecodeRuneInString(rest); isBlank(r) {
			at.Offset += size
			if at.Column++; r == '\n' {
				at.Line, at.Column = at.Line+1, 1
			}
			continue
		}
		kind, text := p.scanToken(rest, at)
		span := spanFrom(at, text)
		goOn, at = visit(kind, text, span), span.End
	}
	return at
}

func (p *parser) scanToken(rest string, at diag.Pos) (tokenKind, string) {
	switch r, size := utf8.DecodeRuneInString(rest); {
	case r == '_' || unicode.IsLetter(r):
		return identToken, prefix(rest, inWord)
	case unicode.IsDigit(r):
		return numberToken, prefix(rest, func(r rune) bool { return r == '.' || inWord(r) })
	case strings.HasPrefix(rest, "->"):
		return symbolToken, rest[:2]
	case strings.HasPrefix(rest, "//"):
		return commentToken, restOfLine(rest)
	case strings.HasPrefix(rest, "/*"):
		if end := strings.Index(rest[2:], "*/"); end >= 0 {
			return commentToken, rest[:end+4]
		}
		p.found.Add(diag.Syntax, spanFrom(at, "/*"), "this comment is never closed").Suggest("end it with */")
		p.lostText = true
		return brokenToken, rest
	case r == '"' || r == '`':
		return p.scanString(rest, at)
	default:
		return symbolToken, rest[:size]
	}
}

func (p *parser) scanString(rest string, at diag.Pos) (tokenKind, string) {
	quote := rest[0]
	for i := 1; i < len(rest) && rest[i] != '\n'; i++ {
		if rest[i] == '\\' && quote == '"' && !strings.HasPrefix(rest[i+1:], "\n") {
			i++
		} else if rest[i] == quote {
			text := rest[:i+1]
			if _, err := strconv.Unquote(text); err != nil {
				p.found.Add(diag.Syntax, spanFrom(at, text), "this string has a backslash that starts no Go escape").
					Suggest(`write \\ for a backslash`)
				return brokenToken, text
			}
			return stringToken, text
		}
	}
	text := restOfLine(rest)
	p.found.Add(diag.Syntax, spanFrom(at, text), "this string is never closed").Suggest("end it with %c on the same line", quote)
	p.lostText = p.lostText || strings.ContainsAny(text, "{}")
	return brokenToken, text
}

// isBlank includes the invisible characters that come along when text is pasted.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\u200B' || r == '\uFEFF' }

// inWord includes combining marks, so that a name can be composed or refused as a whole.
func inWord(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

func prefix(text string, keep func(rune) bool) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, keep))]
}

func restOfLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
