package diag

import (
	"cmp"
	"fmt"
	"slices"
)

// Pos is a place in a file's decoded text. Line and Column start at 1, and
// Column counts characters, not bytes.
type Pos struct {
	Offset, Line, Column int
}

// Span is the text from Start up to, but not including, End.
type Span struct {
	Start, End Pos
}

// FileStart is where findings about a whole file are reported.
var FileStart = Span{Pos{Line: 1, Column: 1}, Pos{Line: 1, Column: 1}}

// Severity says whether a finding stops generation.
type Severity string

// An Error stops generation; a Warning does not.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Diagnostic is one finding.
type Diagnostic struct {
	Span     Span
	Severity Severity
	Code     Code
	Message  string
	Fix      string
	// Other is the second place of a finding that involves two.
	Other *Note
	// State and Events name the undecided pairs of a MissingPair.
	State  string
	Events []string
	// Rejectable is Events without those that a time-out or job fires there.
	Rejectable []string
	// Replacement is the target that a SelfTarget can become, in the state that State names.
	Replacement string
}

// Note labels a second place in the file.
type Note struct {
	Span    Span
	Message string
}

// Suggest sets the likely fix.
func (d *Diagnostic) Suggest(format string, args ...any) *Diagnostic {
	d.Fix = fmt.Sprintf(format, args...)
	return d
}

// See points to the other place involved.
func (d *Diagnostic) See(at Span, message string) *Diagnostic {
	d.Other = &Note{at, message}
	return d
}

// List collects the findings of one file.
type List []*Diagnostic

// Add records a finding with its code's usual severity.
func (l *List) Add(code Code, at Span, format string, args ...any) *Diagnostic {
	d := &Diagnostic{Span: at, Severity: code.severity(), Code: code, Message: fmt.Sprintf(format, args...)}
	*l = append(*l, d)
	return d
}

// HasErrors reports whether any finding stops generation.
func (l *List) HasErrors() bool {
	return slices.ContainsFunc(*l, func(d *Diagnostic) bool { return d.Severity == Error })
}

// Sort puts the findings in the order of the file.
func (l *List) Sort() {
	slices.SortStableFunc(*l, func(a, b *Diagnostic) int {
		return cmp.Compare(a.Span.Start.Offset, b.Span.Start.Offset)
	})
}
