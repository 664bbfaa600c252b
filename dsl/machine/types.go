package machine

import (
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// Import is a Go package that payload types come from.
type Import struct {
	// Name is what the .fsm file calls it.
	Name string
	Path string
	// Aliased is set when the file gives the name itself.
	Aliased bool
	// Span is the whole statement.
	Span diag.Span
}

// Type is a Go type expression. Equal types are the same pointer.
type Type struct {
	// Parts spell the type in gofmt's layout.
	Parts []TypePart
	// Zero is the literal of its zero value, or "" when only the compiler knows.
	Zero string
	// Holds lists the unqualified types that it contains by value.
	Holds []string
}

// StateType and EventType stand for the generated types State and Event. They are the
// types of the arguments from, to and event, with which a hook asks about its step.
var (
	StateType = &Type{Parts: []TypePart{{Text: "State"}}}
	EventType = &Type{Parts: []TypePart{{Text: "Event"}}}
)

// TypePart is plain text, a name from an Import, or a Local name from the machine's own package.
type TypePart struct {
	Text   string
	Import *Import
	Local  bool
}

// Locals returns the names that the type takes from the machine's own package.
func (t *Type) Locals() (names []string) {
	for _, part := range t.Parts {
		if part.Local {
			names = append(names, part.Text)
		}
	}
	return names
}

// String spells the type on one line.
func (t *Type) String() string {
	var text strings.Builder
	for _, part := range t.Parts {
		if part.Import != nil {
			text.WriteString(part.Import.Name + ".")
		}
		text.WriteString(part.Text)
	}
	return strings.Join(strings.Fields(text.String()), " ")
}
