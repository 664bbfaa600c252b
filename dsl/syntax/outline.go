package syntax

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// phrase is the tokens of one statement, not yet parsed, and the phrases in its braces.
type phrase struct {
	tokens      []token
	open, close *token
	inner       []*phrase
}

func (ph *phrase) keyword() string {
	if len(ph.tokens) == 0 {
		return ""
	}
	return ph.tokens[0].text
}

func (ph *phrase) first() token {
	if len(ph.tokens) == 0 {
		return *ph.open
	}
	return ph.tokens[0]
}

func (ph *phrase) span() diag.Span {
	if len(ph.tokens) == 0 {
		return ph.open.span()
	}
	return diag.Span{Start: ph.tokens[0].span().Start, End: ph.tokens[len(ph.tokens)-1].span().End}
}

func (ph *phrase) isState() bool {
	return (ph.keyword() == "state" || ph.keyword() == "final") && !ph.looksLikeOutcome()
}

func (ph *phrase) looksLikeOutcome() bool { return len(ph.tokens) > 1 && ph.tokens[1].text == "->" }

// outline cuts the tokens into statements and nests them by their braces. It
// returns nil when they nest too deep to go on.
func (p *parser) outline(tokens []token) *phrase {
	root := &phrase{}
	stack := []*phrase{root}
	for i := 0; tokens[i].kind != endToken; i++ {
		parent := stack[len(stack)-1]
		switch t := &tokens[i]; {
		case t.text == ";":
		case t.text == "}" && parent == root:
			if p.extraClose == nil {
				p.extraClose = t
			}
		case t.text == "}":
			parent.close, stack = t, stack[:len(stack)-1]
		default:
			end := i + statementLength(tokens[i:])
			ph := &phrase{tokens: tokens[i:end]}
			parent.inner = append(parent.inner, ph)
			if i = end - 1; tokens[end].text == "{" {
				i, ph.open, stack = end, &tokens[end], append(stack, ph)
			}
			// Around and inside the states stand the file, the machine and an arc's outcomes.
			if len(stack) > MaxDepth+3 {
				p.tooDeep(ph)
				return nil
			}
		}
	}
	if len(stack) > 1 {
		p.unclosed = stack[len(stack)-1]
	}
	return root
}

// statementLength counts the tokens of the statement that starts tokens.
func statementLength(tokens []token) int {
	parens, typeBraces := 0, 0
	for i, t := range tokens {
		switch {
		case t.kind == endToken:
			return i
		case t.text == "{" && (typeBraces > 0 || parens > 0 && opensType(tokens[i-1])):
			typeBraces++
		case typeBraces > 0:
			if t.text == "}" {
				typeBraces--
			}
		case t.text == "{" || t.text == "}" || t.text == ";":
			return i
		case i > 0 && t.startsLine && (!continues(tokens[i-1], t) || startsAfresh(tokens[i-1], t, tokens[i+1], parens)):
			return i
		case t.text == "(" || t.text == ")":
			parens += nesting(t.text)
		}
	}
	return len(tokens)
}

func opensType(t token) bool { return t.text == "struct" || t.text == "interface" }

// continues reports whether a statement goes on over the line break between two tokens.
func continues(before, after token) bool {
	return slices.Contains([]string{",", "|", "->", "("}, before.text) || slices.Contains([]string{"|", "->", ")"}, after.text)
}

// startsAfresh reports whether a line that opens with first and second can only be
// a new statement, so that a stray comma or arrow before it does not swallow it.
func startsAfresh(before, first, second token, parens int) bool {
	if parens > 0 || second.startsLine || first.kind != identToken {
		return false
	}
	if second.text == "->" {
		return before.text != ","
	}
	return forms[first.text] != nil && second.kind != symbolToken && !slices.Contains([]string{"do", "as", "was"}, second.text)
}
