package assist

import (
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// Heading is a declaration in a document's outline.
type Heading struct {
	Kind Kind
	Name syntax.Name
	// Span is the whole declaration.
	Span  diag.Span
	Inner []Heading
}

// Outline returns the machine, with its events, groups and states inside. The caller must not change the result.
func (d *Document) Outline() []Heading { return d.model().outline }

// newHeading returns the heading for a name that a statement declares.
func newHeading(name syntax.Mention, stmt *syntax.Node) Heading {
	h := Heading{Kind: Kind(name.Kind), Name: name.Name, Span: name.Span}
	// Events share their statement, so each has only its name to show.
	if h.Kind != Event {
		h.Span = diag.Span{Start: stmt.Span.Start, End: stmt.End()}
	}
	return h
}
