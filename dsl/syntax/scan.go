package syntax

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	goscanner "text/scanner"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode returns the content as UTF-8, without a byte-order mark and with \n for line ends.
// If it is too large or is not text, Decode reports that, and ok is false.
func Decode(content []byte, found *diag.List) (source string, ok bool) {
	if len(content) > MaxFileSize {
		found.Add(diag.Limit, diag.FileStart, "the file is too large: the limit is 16 MiB").
			Suggest("check the file name, or split it into smaller machines")
		return "", false
	}
	decoded, _, err := transform.Bytes(encoding.BOMOverride(transform.Nop), content)
	source = lineEnds.Replace(string(decoded))
	if err != nil || strings.IndexByte(source, 0) >= 0 {
		found.Add(diag.Encoding, diag.FileStart, "this is a binary file, not UTF-8 text: it holds NUL bytes").
			Suggest("check the file name; if this is the machine, save it as UTF-8")
		return "", false
	}
	for i, r := range source {
		if r == utf8.RuneError && !strings.HasPrefix(source[i:], string(utf8.RuneError)) {
			at := spanFrom(spanFrom(diag.FileStart.Start, source[:i]).End, source[i:i+1])
			found.Add(diag.Encoding, at, "byte 0x%02X is not UTF-8: the file is binary or in another encoding", source[i]).
				Suggest("save the file as UTF-8")
			return source, false
		}
	}
	return source, true
}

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
		s := newScanner(source, new(diag.List))
		for {
			kind, text, span := s.next()
			if kind == endToken {
				return
			}
			more := yield(Token{span, text, kind == identToken, kind == commentToken})
			if !more {
				return
			}
		}
	}
}

// tokenKind has text/scanner's values, which participle's grammars know by name.
type tokenKind int8

const (
	endToken     = goscanner.EOF
	identToken   = goscanner.Ident
	numberToken  = goscanner.Int
	stringToken  = goscanner.String
	commentToken = goscanner.Comment
	symbolToken  = 1
	// brokenToken is a string or comment whose mistake is already reported.
	brokenToken = 2
)

// token is the parser's own form of a Token. It is kept small because a file may hold millions.
type token struct {
	text                 string
	offset, line, column int32
	kind                 tokenKind
	// startsLine is set if only comments and semicolons stand before it on its line.
	startsLine bool
}

func newToken(kind tokenKind, text string, at diag.Pos, startsLine bool) token {
	return token{text, int32(at.Offset), int32(at.Line), int32(at.Column), kind, startsLine}
}

func (t token) span() diag.Span {
	return spanFrom(diag.Pos{Offset: int(t.offset), Line: int(t.line), Column: int(t.column)}, t.text)
}

// spanFrom returns the span that text covers if it begins at start.
func spanFrom(start diag.Pos, text string) diag.Span {
	end := diag.Pos{Offset: start.Offset + len(text), Line: start.Line, Column: start.Column}
	lastLine := text
	if i := strings.LastIndexByte(text, '\n'); i >= 0 {
		end.Line += strings.Count(text, "\n")
		end.Column = 1
		lastLine = text[i+1:]
	}
	end.Column += utf8.RuneCountInString(lastLine)
	return diag.Span{Start: start, End: end}
}

// tokenList is a run of tokens, most often those of one statement.
type tokenList []token

func (l tokenList) last() token { return l[len(l)-1] }

func (l tokenList) secondLast() token { return l[len(l)-2] }

func (l tokenList) endsInString() bool { return len(l) > 0 && l.last().kind == stringToken }

// has reports whether a token after the first has the given text.
func (l tokenList) has(text string) bool {
	return slices.ContainsFunc(l[1:], func(t token) bool { return t.text == text })
}

func (l tokenList) words() wordList {
	words := make(wordList, len(l))
	for i, t := range l {
		words[i] = t.text
	}
	return words
}

// scanner splits a decoded text into tokens.
type scanner struct {
	source string
	// at is where the next token is looked for.
	at    diag.Pos
	found *diag.List
	// lostBraces is set when an unclosed string or comment may have swallowed braces.
	lostBraces bool
}

func newScanner(source string, found *diag.List) *scanner {
	return &scanner{source: source, at: diag.FileStart.Start, found: found}
}

// next returns the next token or comment. At the end of the text its kind is endToken.
func (s *scanner) next() (kind tokenKind, text string, span diag.Span) {
	s.skipBlanks()
	if s.at.Offset == len(s.source) {
		return endToken, "", diag.Span{}
	}
	kind, text = s.scanToken(s.source[s.at.Offset:])
	span = spanFrom(s.at, text)
	s.at = span.End
	return kind, text, span
}

func (s *scanner) skipBlanks() {
	for s.at.Offset < len(s.source) {
		r, size := utf8.DecodeRuneInString(s.source[s.at.Offset:])
		if !isBlank(r) {
			return
		}
		s.at.Offset += size
		s.at.Column++
		if r == '\n' {
			s.at.Line++
			s.at.Column = 1
		}
	}
}

// scanToken returns the token that rest starts with.
func (s *scanner) scanToken(rest string) (tokenKind, string) {
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case r == '_' || unicode.IsLetter(r):
		return identToken, prefix(rest, inWord)
	case unicode.IsDigit(r):
		return numberToken, prefix(rest, func(r rune) bool { return r == '.' || inWord(r) })
	case strings.HasPrefix(rest, "->"), isDoubledSymbol(rest):
		return symbolToken, rest[:2]
	case strings.HasPrefix(rest, "//"):
		return commentToken, restOfLine(rest)
	case strings.HasPrefix(rest, "/*"):
		if end := strings.Index(rest[2:], "*/"); end >= 0 {
			return commentToken, rest[:end+4]
		}
		s.found.Add(diag.Syntax, spanFrom(s.at, "/*"), "this comment is never closed").Suggest("end it with */")
		s.lostBraces = true
		return brokenToken, rest
	case r == '"' || r == '`':
		return s.scanString(rest)
	default:
		return symbolToken, rest[:size]
	}
}

// isDoubledSymbol reports whether text starts with &&, || or --. The language has none of them,
// but other languages do, and a message should quote them whole.
func isDoubledSymbol(text string) bool {
	return len(text) > 1 && text[0] == text[1] && strings.IndexByte("&|-", text[0]) >= 0 && !strings.HasPrefix(text, "-->")
}

func (s *scanner) scanString(rest string) (tokenKind, string) {
	quote := rest[0]
	for i := 1; i < len(rest) && rest[i] != '\n'; i++ {
		if rest[i] == '\\' && quote == '"' && !strings.HasPrefix(rest[i+1:], "\n") {
			i++
		} else if rest[i] == quote {
			text := rest[:i+1]
			if _, err := strconv.Unquote(text); err != nil {
				s.found.Add(diag.Syntax, spanFrom(s.at, text), "this string has a backslash that starts no Go escape").
					Suggest(`write \\ for a backslash`)
				return brokenToken, text
			}
			return stringToken, text
		}
	}
	text := restOfLine(rest)
	s.found.Add(diag.Syntax, spanFrom(s.at, text), "this string is never closed").Suggest("end it with %c on the same line", quote)
	s.lostBraces = s.lostBraces || strings.ContainsAny(text, "{}")
	return brokenToken, text
}

// isBlank includes the invisible characters that come along when text is pasted.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\u200B' || r == '\uFEFF' }

// inWord includes combining marks, so that a name can be composed or refused as a whole.
func inWord(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

// prefix returns the start of text for which keep holds.
func prefix(text string, keep func(rune) bool) string {
	for i, r := range text {
		if !keep(r) {
			return text[:i]
		}
	}
	return text
}

func restOfLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
