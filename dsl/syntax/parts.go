package syntax

import (
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// This file has the parts that several statements share: calls of hooks, conditions and targets.
// A word such as `not` or `history` is a keyword only if a name follows it.

// Call is `Hook` or `Hook(x, y)`.
type Call struct {
	Name Name `parser:"@@" refers:"hook"`
	// HasArgs tells `Hook()`, which passes nothing, from `Hook`, which on an arc passes the whole payload.
	HasArgs bool   `parser:"(@'('"`
	Args    []Name `parser:"  (@@ ((?! ',' ')') ',' @@)* ','?)? ')')?" refers:"parameter"`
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
	Not   bool  `parser:"((?= 'not' Ident) @'not')?"`
	In    *Name `parser:"( (?= 'in' Ident) 'in' @@" refers:"state"`
	Guard *Call `parser:"| @@ )"`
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
	Reenter bool          `parser:"((?= 'reenter' Ident) @'reenter')?"`
	Parts   []*TargetPart `parser:"@@ ('+' @@)*"`
}

// TargetPart is `S` or `deep history P else S`.
type TargetPart struct {
	Deep    bool  `parser:"((?= 'deep' 'history' Ident) @'deep')?"`
	History bool  `parser:"((?= 'history' Ident) @'history')?"`
	State   Name  `parser:"@@" refers:"state"`
	Else    *Name `parser:"('else' @@)?" refers:"state"`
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
