package syntax

import (
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// This file has the parts that several statements share: calls of hooks, conditions and targets.
// Nearly every line has one, and participle looks ahead slowly, so they have Parse methods of their own.

// These words are keywords only if a name follows them.
const (
	notWord     = "not"
	inStateWord = "in"
	deepWord    = "deep"
	historyWord = "history"
	elseWord    = "else"
)

// Call is `Hook` or `Hook(x, y)`.
type Call struct {
	Name Name `refers:"hook"`
	// HasArgs tells `Hook()`, which passes nothing, from `Hook`, which on an arc passes the whole payload.
	HasArgs bool
	Args    []Name `refers:"parameter"`
}

// Parse implements participle.Parseable.
func (c *Call) Parse(lex *lexer.PeekingLexer) error {
	if err := c.Name.Parse(lex); err != nil {
		return err
	}
	c.HasArgs = skip(lex, "(")
	if !c.HasArgs {
		return nil
	}
	for more := true; more && lex.Peek().Value != ")"; more = skip(lex, ",") {
		var arg Name
		if err := arg.Parse(lex); err != nil {
			return unexpected(lex)
		}
		c.Args = append(c.Args, arg)
	}
	closed := skip(lex, ")")
	if !closed {
		return unexpected(lex)
	}
	return nil
}

// String spells the call as the language does.
func (c *Call) String() string {
	if !c.HasArgs && len(c.Args) == 0 {
		return c.Name.Text
	}
	args := make([]string, len(c.Args))
	for i, arg := range c.Args {
		args[i] = arg.Text
	}
	return c.Name.Text + "(" + strings.Join(args, ", ") + ")"
}

// Condition is `Guard(x)` or `in State`, with or without `not`. It has an In or a Guard.
type Condition struct {
	Not   bool
	In    *Name `refers:"state"`
	Guard *Call
}

// Parse implements participle.Parseable.
func (c *Condition) Parse(lex *lexer.PeekingLexer) error {
	c.Not = skipConditionWord(lex, notWord)
	isIn := skipConditionWord(lex, inStateWord)
	if isIn {
		c.In = &Name{}
		return c.In.Parse(lex)
	}
	c.Guard = &Call{}
	return c.Guard.Parse(lex)
}

// skipConditionWord consumes `not` or `in` if it is a keyword. In `if not do Hook`, it is the name of a guard.
func skipConditionWord(lex *lexer.PeekingLexer, word string) bool {
	startsHook := peek(lex, 1).Value == doClause.word && isName(peek(lex, 2)) && !isName(peek(lex, 3))
	return isName(peek(lex, 1)) && !startsHook && skip(lex, word)
}

// String spells the condition as the language does.
func (c *Condition) String() string {
	var text string
	if c.Not {
		text = "not "
	}
	if c.In != nil {
		return text + "in " + c.In.Text
	}
	return text + c.Guard.String()
}

// Target is what follows an arrow or `initial`: `S`, `reenter S`, `history P` or `A + B`.
// The keywords that stand alone, such as `stay`, are read as the name of a single part.
type Target struct {
	Reenter bool
	Parts   []*TargetPart
}

// Parse implements participle.Parseable.
func (t *Target) Parse(lex *lexer.PeekingLexer) error {
	if !isName(lex.Peek()) {
		return participle.NextMatch
	}
	// In `reenter if Guard`, the mistake is the place of the `if`, and not the word after it.
	startsClause := table.clauses[peek(lex, 1).Value].followsList && isName(peek(lex, 2))
	if isName(peek(lex, 1)) && !startsClause {
		t.Reenter = skip(lex, Reenter)
	}
	for more := true; more; more = skip(lex, "+") {
		part := &TargetPart{}
		if err := part.parse(lex); err != nil {
			return unexpected(lex)
		}
		t.Parts = append(t.Parts, part)
	}
	return nil
}

// TargetPart is `S` or `deep history P else S`.
type TargetPart struct {
	Deep    bool
	History bool
	State   Name  `refers:"state"`
	Else    *Name `refers:"state"`
}

func (p *TargetPart) parse(lex *lexer.PeekingLexer) error {
	if peek(lex, 1).Value == historyWord {
		p.Deep = skip(lex, deepWord)
	}
	if p.Deep || isName(peek(lex, 1)) {
		p.History = skip(lex, historyWord)
	}
	if err := p.State.Parse(lex); err != nil {
		return err
	}
	hasElse := skip(lex, elseWord)
	if !hasElse {
		return nil
	}
	p.Else = &Name{}
	return p.Else.Parse(lex)
}

// TargetOf returns the target that consists of one name or keyword.
func TargetOf(name Name) *Target { return &Target{Parts: []*TargetPart{{State: name}}} }

// Name returns the first state or keyword that the target names.
func (t *Target) Name() Name { return t.Parts[0].State }

// IsName reports whether the target is nothing but one name or keyword.
func (t *Target) IsName() bool {
	return !t.Reenter && len(t.Parts) == 1 && !t.Parts[0].History && t.Parts[0].Else == nil
}

// Span reaches from the target's first name to its last.
func (t *Target) Span() diag.Span {
	last := t.Parts[len(t.Parts)-1]
	end := last.State.Span.End
	if last.Else != nil {
		end = last.Else.Span.End
	}
	return diag.Span{Start: t.Name().Span.Start, End: end}
}

// String spells the target as the language does.
func (t *Target) String() string {
	parts := make([]string, len(t.Parts))
	for i, part := range t.Parts {
		parts[i] = part.String()
	}
	text := strings.Join(parts, " + ")
	if t.Reenter {
		return Reenter + " " + text
	}
	return text
}

// String spells the part as the language does.
func (p *TargetPart) String() string {
	text := p.State.Text
	if p.History {
		text = "history " + text
	}
	if p.Deep {
		text = "deep " + text
	}
	if p.Else != nil {
		text += " else " + p.Else.Text
	}
	return text
}
