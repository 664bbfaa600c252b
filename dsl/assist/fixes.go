package assist

import (
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/format"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// Fix is a set of edits that resolves the findings in Mends.
type Fix struct {
	Title string
	Mends diag.List
	Edits []syntax.Edit
}

// Fixes offers to decide the missing pairs of the states that are declared on some lines, and then those of all states.
func (d *Document) Fixes(firstLine, lastLine int) (fixes []Fix) {
	var fixer *format.Fixer
	var missing diag.List
	for _, found := range d.Findings {
		if found.Code != diag.MissingPair {
			continue
		}
		missing = append(missing, found)
		if found.Span.Start.Line < firstLine || found.Span.Start.Line > lastLine {
			continue
		}
		if fixer == nil {
			fixer = format.NewFixer(d.file)
		}
		if len(found.Rejectable) > 0 {
			fixes = append(fixes, Fix{title("Reject", found.Rejectable, found.State), diag.List{found}, fixer.Decide(found, syntax.Reject)})
		}
		fixes = append(fixes, Fix{title("Ignore", found.Events, found.State), diag.List{found}, fixer.Decide(found, syntax.Ignore)})
	}
	missing = slices.DeleteFunc(missing, func(found *diag.Diagnostic) bool { return len(found.Rejectable) == 0 })
	if fixes == nil || len(missing) < 2 {
		return fixes
	}
	return append(fixes, Fix{fmt.Sprintf("Reject the undecided events in all %d states", len(missing)), missing, fixer.RejectAll(missing)})
}

func title(verb string, events []string, state string) string {
	if len(events) > 3 {
		return fmt.Sprintf("%s %d undecided events in %s", verb, len(events), state)
	}
	return fmt.Sprintf("%s %s in %s", verb, diag.Join(events, "and"), state)
}
