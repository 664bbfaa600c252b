package assist

import (
	"strings"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// Suggestion is a text that can stand at the cursor.
type Suggestion struct {
	Kind         Kind
	Text, Detail string
}

// placeholder stands in for a name that has not been typed yet.
const placeholder = "_"

// Complete returns what can stand at an offset, the likeliest first. A suggestion replaces the text from start to the offset.
func (d *Document) Complete(offset int) (suggestions []Suggestion, start int) {
	c, ok := cursorAt(d.Source, offset)
	if !ok {
		return nil, offset
	}
	if c.start == offset && c.words != nil {
		// Without a name here, a comma or an arrow would take the next line into this statement.
		d = Open([]byte(d.Source[:offset]+" "+placeholder+" "+d.Source[offset:]), dsl.Options{})
	}
	r := d.model()
	c.locate(r)
	return r.suggest(c), c.start
}

// cursor is where someone is typing.
type cursor struct {
	// words are the tokens of the statement so far, without the name being typed.
	words []string
	// start is that of the name being typed, or else the cursor's own offset.
	start int
	// state is the one that holds the statement, or the machine's root. It is nil outside the machine.
	state *machine.State
	// arc is set in a block of outcomes.
	arc syntax.Stmt
}

// cursorAt reads the statement that leads up to an offset. It returns false in a comment, string or number.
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
		}
		if t.IsComment {
			continue
		}
		endStatement(t.Span.Start.Offset, t.Text)
		c.words = append(c.words, t.Text)
		last = t
		if t.Text == "{" || t.Text == "}" || t.Text == ";" {
			c.words = nil
		}
	}
	endStatement(c.start, "name")
	return c, true
}

// locate finds the blocks that the cursor is in.
func (c *cursor) locate(r *model) {
	if r.tree == nil {
		return
	}
	for stmt := range syntax.Walk(r.tree) {
		block := stmt.Info().Block
		if block == nil || c.start < block.Open.End.Offset || c.start > block.Close.Start.Offset {
			continue
		}
		switch stmt := stmt.(type) {
		case *syntax.Machine:
			c.state = r.draft.Root
		case *syntax.State:
			if s := r.state(stmt.Name.Text); s != nil {
				c.state = s
			}
		case *syntax.On, *syntax.Always:
			c.arc = stmt
		}
	}
}

// place returns the kind of block that the cursor is in.
func (c *cursor) place() syntax.Place {
	switch {
	case c.state == nil:
		return syntax.InFile
	case c.arc != nil:
		return syntax.InOutcomes
	case c.state.Parent == nil:
		return syntax.InMachine
	}
	return syntax.InState
}

// suggest returns the names that fit at the cursor, and then the keywords.
func (r *model) suggest(c cursor) []Suggestion {
	next := syntax.Complete(c.words, c.place())
	var list []Suggestion
	switch {
	case len(c.words) > 0:
		list = r.names(next, c.state)
	case c.place() == syntax.InOutcomes:
		list = r.unmappedOutcomes(c)
	case c.place() == syntax.InState || c.place() == syntax.InMachine && c.state.Parallel:
		list = r.undecidedArcs(c.state)
	}
	// Only a parent has a history.
	hasParents := len(r.draft.States) > len(r.draft.Leaves)
	for _, word := range next.Keywords {
		if hasParents || !strings.HasSuffix(word, "history") {
			list = append(list, Suggestion{Kind: Keyword, Text: word})
		}
	}
	return list
}

// unmappedOutcomes suggests the outcomes of the arc's hook that its block has no line for.
func (r *model) unmappedOutcomes(c cursor) (list []Suggestion) {
	hook := r.hook(hookOf(c.arc))
	if hook == nil {
		return nil
	}
	mapped := map[string]bool{}
	for _, stmt := range c.arc.Info().Body() {
		if o, ok := stmt.(*syntax.Outcome); ok && o.Span.Start.Offset != c.start {
			mapped[o.Name.Text] = true
		}
	}
	for _, o := range hook.Outcomes {
		if !mapped[o.Name] {
			list = append(list, Suggestion{Kind: Outcome, Text: o.Name})
		}
	}
	return list
}

// undecidedArcs suggests the start of an arc for each event that the state leaves undecided.
func (r *model) undecidedArcs(state *machine.State) (list []Suggestion) {
	for _, s := range r.events(sourcesRuledBy(state), nil) {
		if s.Detail == undecided {
			list = append(list, Suggestion{Event, "on " + s.Text, undecided})
		}
	}
	return list
}
