package assist

import (
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// Heading is a declaration in a document's outline.
type Heading struct {
	Kind Kind
	Name syntax.Name
	// Detail is the kind with its modifiers, such as "internal event" or "region".
	Detail string
	// Span is the whole declaration.
	Span  diag.Span
	Inner []Heading
}

// Outline returns the machine, with its events, groups and states inside. The caller must not change the result.
func (d *Document) Outline() []Heading { return d.model().outline }

// newHeading returns the heading for a name that a statement declares. outer is the statement around it, or nil.
func newHeading(name syntax.Mention, stmt, outer syntax.Stmt) Heading {
	h := Heading{Kind: Kind(name.Kind), Name: name.Name, Span: name.Span}
	h.Detail = modifierOf(stmt) + string(h.Kind)
	if h.Kind == State && modifierOf(outer) == parallel {
		h.Detail = modifierOf(stmt) + "region"
	}
	// Events share their statement, so each has only its name to show.
	if h.Kind != Event {
		h.Span = diag.Span{Start: stmt.Info().Span.Start, End: stmt.Info().End()}
	}
	return h
}

// These are the words that can start a declaration, each with the space after it.
const (
	parallel = "parallel "
	final    = "final "
	internal = "internal "
)

// modifierOf returns the one of those that a statement has, or "".
func modifierOf(stmt syntax.Stmt) string {
	switch stmt := stmt.(type) {
	case *syntax.Machine:
		return when(stmt.Parallel, parallel)
	case *syntax.State:
		return when(stmt.Parallel, parallel) + when(stmt.Final, final)
	case *syntax.Events:
		return when(stmt.Internal, internal)
	}
	return ""
}

// when returns the text if the condition holds, and otherwise "".
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
