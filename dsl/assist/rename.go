package assist

import (
	"errors"
	"fmt"
	"go/token"
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// Renamable returns the name at an offset, or why it cannot be renamed.
func (d *Document) Renamable(offset int) (diag.Span, error) {
	for _, found := range d.Findings {
		if found.Code == diag.Syntax || found.Code == diag.Misplaced {
			return diag.Span{}, fmt.Errorf("fix line %d first, which may hide a use: %s", found.Span.Start.Line, found.Message)
		}
	}
	m, found := d.model().at(offset)
	if !found {
		return diag.Span{}, errors.New("only a machine, state, event, group, hook or outcome can be renamed")
	}
	return m.span, nil
}

// Rename returns the edits that give the name at an offset a new one. If that changes a stored name, advice says what to do.
func (d *Document) Rename(offset int, name string) (edits []syntax.Edit, advice string, err error) {
	if _, err := d.Renamable(offset); err != nil {
		return nil, "", err
	}
	r := d.model()
	all := r.allOf(offset)
	old := all[0].symbol
	renamed := old
	renamed.name = norm.NFC.String(name)
	switch {
	case renamed == old:
		return nil, "", nil
	case !token.IsIdentifier(renamed.name) && !token.IsKeyword(renamed.name):
		return nil, "", fmt.Errorf("%q is not a name: use letters, digits and _, and start with a letter", name)
	case slices.ContainsFunc(all, mention.defines) && slices.ContainsFunc(r.mentions, func(m mention) bool { return m.symbol == renamed && m.defines() }):
		return nil, "", fmt.Errorf("the name %s is taken", name)
	}
	for _, m := range all {
		edits = append(edits, syntax.Edit{Span: m.span, Text: renamed.name})
	}
	if err := d.checkEdits(edits); err != nil {
		return nil, "", err
	}
	if r.isStoredByName(old) {
		advice = fmt.Sprintf("The stored name changes too. If %q has been stored anywhere, write `was %[1]q` after %s %s.", old.name, old.kind, name)
	}
	return edits, advice, nil
}

// checkEdits refuses edits that bring in an error, such as two names that are one in Go.
func (d *Document) checkEdits(edits []syntax.Edit) error {
	content, err := syntax.Apply([]byte(d.Source), edits)
	if err != nil {
		return err
	}
	allowed := map[diag.Code]int{}
	for _, found := range d.Findings {
		allowed[found.Code]++
	}
	for _, found := range dsl.Compile(content, dsl.Options{}).Findings {
		allowed[found.Code]--
		// An undecided pair can have been hidden by the misspelling that is being corrected.
		if allowed[found.Code] < 0 && found.Severity == diag.Error && found.Code != diag.MissingPair {
			return fmt.Errorf("the new name would bring in an error: %s", found.Message)
		}
	}
	return nil
}

// isStoredByName reports whether a symbol is a leaf or event whose stored name is its declared name.
func (r *model) isStoredByName(s symbol) bool {
	state := r.state(s.name)
	if s.kind == State && state != nil {
		return state.IsLeaf() && state.As == s.name
	}
	e := r.event(s.name)
	return s.kind == Event && e != nil && e.As == s.name
}
