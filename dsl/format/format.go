// Package format lays a .fsm file out in the one canonical way, and writes undecided pairs into one.
//
// Only white space and semicolons change. A line that holds a comment is neither
// broken nor joined to another, so each comment stays with what it is about.
package format

import (
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// Lists are wrapped to this many characters, with a tab as tabWidth of them.
const (
	maxWidth = 120
	tabWidth = 4
)

// Source returns the canonical text of a file, in UTF-8 with \n for line ends. If the file has syntax errors, it returns those instead.
func Source(content []byte) (formatted []byte, file *syntax.File, found diag.List) {
	file, found = syntax.Parse(content)
	if found.Sort(); found.HasErrors() {
		return nil, file, found
	}
	items := newItems(file)
	chooseBreaks(items)
	return render(items), file, nil
}
