package syntax

import (
	"cmp"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/limit"
)

// rawStmt is the tokens of one statement, not yet parsed, and the statements in its braces.
type rawStmt struct {
	// tokens is empty for a block that has nothing before it.
	tokens tokenList
	// spec is the entry for its keyword, or nil if it starts with none.
	spec *spec
	// open is nil without a block. close is nil for a block that is never closed.
	open, close *token
	inner       []*rawStmt
}

func (raw *rawStmt) firstWord() string {
	if len(raw.tokens) == 0 {
		return ""
	}
	return raw.tokens[0].text
}

func (raw *rawStmt) first() token {
	if len(raw.tokens) == 0 {
		return *raw.open
	}
	return raw.tokens[0]
}

func (raw *rawStmt) span() diag.Span {
	if len(raw.tokens) == 0 {
		return raw.open.span()
	}
	return diag.Span{Start: raw.tokens[0].span().Start, End: raw.tokens.last().span().End}
}

// opens reports whether the statement's keyword takes a block of one of the given kinds.
func (raw *rawStmt) opens(places Place) bool { return raw.spec != nil && raw.spec.opens&places != 0 }

func (raw *rawStmt) isState() bool { return raw.opens(InState) && !raw.looksLikeOutcome() }

func (raw *rawStmt) looksLikeOutcome() bool { return len(raw.tokens) > 1 && raw.tokens[1].text == "->" }

// appendNames appends the names in the statement and in its block.
func (raw *rawStmt) appendNames(list []string) []string {
	for _, t := range raw.tokens {
		if t.kind == identToken {
			list = append(list, t.text)
		}
	}
	for _, inner := range raw.inner {
		list = inner.appendNames(list)
	}
	return list
}

// outline is a file's statements, nested by their braces.
type outline struct {
	// root has no tokens. Its inner statements are the outermost ones of the file.
	root *rawStmt
	// unclosed is the innermost statement that is still open at the end of the file, or nil.
	unclosed *rawStmt
	// extraClose is the first } that closes nothing, or nil.
	extraClose *token
}

// maxBlocks is how many blocks may be open at once: the states, the file and the machine
// around them, and an arc's outcomes inside.
const maxBlocks = limit.Depth + 3

// newOutline cuts the tokens into statements and nests them. If they nest too deep, it reports that and returns nil.
func newOutline(tokens tokenList, found *diag.List) *outline {
	o := &outline{root: &rawStmt{}}
	stack := []*rawStmt{o.root}
	for tokens[0].kind != endToken {
		parent := stack[len(stack)-1]
		taken := 1
		switch {
		case tokens[0].text == ";":
		case tokens[0].text == "}" && parent == o.root:
			o.extraClose = cmp.Or(o.extraClose, &tokens[0])
		case tokens[0].text == "}":
			parent.close = &tokens[0]
			stack = stack[:len(stack)-1]
		default:
			taken = statementLength(tokens)
			where := InFile
			if parent != o.root {
				where = parent.spec.inside()
			}
			raw := &rawStmt{tokens: tokens[:taken], spec: specOf(tokens[:taken], where)}
			parent.inner = append(parent.inner, raw)
			if tokens[taken].text == "{" {
				raw.open = &tokens[taken]
				stack = append(stack, raw)
				taken++
			}
			if len(stack) > maxBlocks {
				reportTooDeep(raw, found)
				return nil
			}
		}
		tokens = tokens[taken:]
	}
	if len(stack) > 1 {
		o.unclosed = stack[len(stack)-1]
	}
	return o
}
