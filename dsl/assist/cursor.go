package assist

import (
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// cursor is where someone is typing.
type cursor struct {
	// words are the tokens of the statement so far, without the name being typed.
	words []string
	// start is that of the name being typed, or else the cursor's own offset.
	start int
	// state is the one that holds the statement, or the machine's root. It is nil outside the machine.
	state *machine.State
	// arc is set in a block of outcomes.
	arc *syntax.On
}

// cursorAt returns false in a comment, string or number.
func cursorAt(source string, offset int) (c cursor, ok bool) {
	c.start = offset
	var last syntax.Token
	endStatement := func(next int, text string) {
		if strings.Contains(source[last.Span.End.Offset:next], "\n") && !syntax.Continues(last.Text, text) {
			c.words = nil
		}
	}
	for t := range syntax.Tokens(source[:offset]) {
		if t.Span.End.Offset == offset && (t.IsName || t.Text == "-") {
			c.start = t.Span.Start.Offset
			break
		}
		if t.Span.End.Offset == offset && !strings.HasSuffix(t.Text, "*/") && (t.IsComment || strings.ContainsAny(t.Text[:1], "/\"`0123456789")) {
			return c, false
		} else if t.IsComment {
			continue
		}
		endStatement(t.Span.Start.Offset, t.Text)
		if c.words, last = append(c.words, t.Text), t; t.Text == "{" || t.Text == "}" || t.Text == ";" {
			c.words = nil
		}
	}
	endStatement(c.start, "name")
	return c, true
}

// locate finds the blocks that the cursor is in.
func (c *cursor) locate(r *reading) {
	if r.tree == nil {
		return
	}
	for stmt := range syntax.Walk(r.tree) {
		if block := stmt.Info().Block; block == nil || c.start < block.Open.End.Offset || c.start > block.Close.Start.Offset {
			continue
		}
		switch stmt := stmt.(type) {
		case *syntax.Machine:
			c.state = r.draft.Root
		case *syntax.State:
			if s := r.state(stmt.Name.Text); s != nil {
				c.state = s
			}
		case *syntax.On:
			c.arc = stmt
		}
	}
}
