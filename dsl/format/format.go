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
	found.Sort()
	if found.HasErrors() {
		return nil, file, found
	}
	items := newItems(file)
	chooseBreaks(items)
	return render(items), file, nil
}
