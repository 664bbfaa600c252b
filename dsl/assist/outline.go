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

// Outline returns the machine, with its events, groups and states inside.
func (d *Document) Outline() []Heading {
	if tree := d.model().tree; tree != nil {
		return headings([]syntax.Stmt{tree})
	}
	return nil
}

// headings returns one for each name that the statements declare, apart from parameters.
func headings(stmts []syntax.Stmt) (list []Heading) {
	var names []syntax.Mention
	for _, stmt := range stmts {
		node := stmt.Info()
		names = syntax.AppendMentions(names[:0], stmt)
		for _, name := range names {
			switch {
			case !name.Declares || name.Kind == syntax.ParameterName:
			case name.Kind == syntax.EventName:
				// Events share their statement, so each has only its name to show.
				list = append(list, Heading{Event, name.Name, name.Span, nil})
			default:
				whole := diag.Span{Start: node.Span.Start, End: node.End()}
				list = append(list, Heading{Kind(name.Kind), name.Name, whole, headings(node.Body())})
			}
		}
	}
	return list
}
