package assist

import (
	"fmt"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/format"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// Fix is a way to mend some findings.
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
		if missing = append(missing, found); found.Span.Start.Line < firstLine || found.Span.Start.Line > lastLine {
			continue
		}
		if fixer == nil {
			fixer = format.NewFixer(d.compiled.Syntax)
		}
		events := fmt.Sprintf("the %d undecided events", len(found.Events))
		if len(found.Events) <= 3 {
			events = diag.Join(found.Events, "and")
		}
		fixes = append(fixes,
			Fix{fmt.Sprintf("Reject %s in %s", events, found.State), diag.List{found}, fixer.Decide(found, "reject")},
			Fix{fmt.Sprintf("Ignore %s in %s", events, found.State), diag.List{found}, fixer.Decide(found, "ignore")})
	}
	if fixes == nil || len(missing) == 1 {
		return fixes
	}
	return append(fixes, Fix{fmt.Sprintf("Reject the undecided events in all %d states", len(missing)), missing, fixer.RejectAll(missing)})
}
