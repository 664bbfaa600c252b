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
	if tree := d.reading().tree; tree != nil {
		return headings([]syntax.Stmt{tree})
	}
	return nil
}

func headings(stmts []syntax.Stmt) (list []Heading) {
	for _, stmt := range stmts {
		switch stmt := stmt.(type) {
		case *syntax.Machine:
			list = append(list, Heading{Machine, stmt.Name, whole(stmt), headings(stmt.Body())})
		case *syntax.State:
			list = append(list, Heading{State, stmt.Name, whole(stmt), headings(stmt.Body())})
		case *syntax.Group:
			list = append(list, Heading{Group, stmt.Name, stmt.Span, nil})
		case *syntax.Events:
			for _, e := range stmt.List {
				list = append(list, Heading{Event, e.Name, e.Name.Span, nil})
			}
		}
	}
	return list
}
