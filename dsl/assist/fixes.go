package assist

import (
	"fmt"
	"sync"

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

// Fixes offers to mend the missing pairs and self-targets that are reported on some lines.
// After a fix for a missing pair, it also offers to decide those of all states.
func (d *Document) Fixes(firstLine, lastLine int) (fixes []Fix) {
	fixer := sync.OnceValue(func() *format.Fixer { return format.NewFixer(d.file) })
	var rejectable diag.List
	decidesPairs := false
	for _, found := range d.Findings {
		if len(found.Rejectable) > 0 {
			rejectable = append(rejectable, found)
		}
		switch {
		case found.Span.Start.Line < firstLine || found.Span.Start.Line > lastLine:
		case found.Code == diag.SelfTarget:
			fixes = append(fixes, selfTargetFixes(fixer(), found)...)
		case found.Code == diag.MissingPair:
			fixes = append(fixes, missingPairFixes(fixer(), found)...)
			decidesPairs = true
		}
	}
	if !decidesPairs || len(rejectable) < 2 {
		return fixes
	}
	return append(fixes, Fix{fmt.Sprintf("Reject the undecided events in all %d states", len(rejectable)), rejectable, fixer().MendAll(rejectable)})
}

func missingPairFixes(fixer *format.Fixer, found *diag.Diagnostic) (fixes []Fix) {
	if len(found.Rejectable) > 0 {
		fixes = append(fixes, Fix{title("Reject", found.Rejectable, found.State), diag.List{found}, fixer.Decide(found, syntax.Reject)})
	}
	return append(fixes, Fix{title("Ignore", found.Events, found.State), diag.List{found}, fixer.Decide(found, syntax.Ignore)})
}

// selfTargetFixes puts the target that `fsmgen fix` would write first.
func selfTargetFixes(fixer *format.Fixer, found *diag.Diagnostic) (fixes []Fix) {
	add := func(target, effect string) {
		fixes = append(fixes, Fix{fmt.Sprintf("Write `%s` to %s", target, effect), diag.List{found}, fixer.Retarget(found, target)})
	}
	if found.Replacement != syntax.Stay {
		add(found.Replacement, "go to the initial state of "+found.State)
	}
	add(syntax.Stay, "remain in "+found.State)
	add(syntax.Reenter, "leave "+found.State+" and enter it again")
	return fixes
}

func title(verb string, events []string, state string) string {
	if len(events) > 3 {
		return fmt.Sprintf("%s %d undecided events in %s", verb, len(events), state)
	}
	return fmt.Sprintf("%s %s in %s", verb, diag.Join(events, "and"), state)
}
