// Package lower turns a chart into the text of a .fsm file that passes the checks.
//
// It first rewrites what the language cannot say (tidy.go), and warns where hooks will run in another order
// (order.go). It then names everything (names.go, hooks.go), builds a syntax tree (tree.go, comments.go), and prints
// that with package format. It does not resolve rules itself: it compiles a draft, and learns from the compiler
// which pairs are undecided (undecided.go) and whether anything must be mended.
package lower

import (
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/dsl"
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/format"
	"github.com/fsmgen/fsmgen/dsl/syntax"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// Result is an imported machine.
type Result struct {
	Text []byte
	// Undecided counts the pairs that an `otherwise` decides.
	Undecided int
	// Warnings are those that Text has as comments.
	Warnings []*chart.Finding
	// CheckWarnings counts the compiler's own warnings about Text.
	CheckWarnings int
}

// maxDrafts bounds the rounds of mending. One round mends all that the compiler has reported, so few are needed.
const maxDrafts = 20

// Machine returns the .fsm file for a chart, which it changes. An error is a *chart.Finding.
func Machine(m *chart.Machine, name string) (*Result, error) {
	if err := m.CheckSize(); err != nil {
		return nil, err
	}
	tidy(m)
	warnOfOrder(m)
	// clashing has the names that would clash with others in generated Go.
	clashing := map[string]bool{}
	// undecided is nil until a draft has compiled.
	var undecided *undecidedPairs
	for range maxDrafts {
		tree := buildTree(m, name, clashing, undecided)
		text, err := format.Tree(tree.file)
		if err != nil {
			return nil, chart.Errorf(diag.Limit, m.Root.At, "this machine cannot be written as a .fsm file: %v", err)
		}
		compiled := dsl.Compile(text, dsl.Options{})
		switch {
		case compiled.Machine == nil:
			if err := mend(m, tree, compiled, clashing); err != nil {
				return nil, err
			}
		case undecided == nil:
			undecided = findUndecided(m, compiled.Machine)
		default:
			return &Result{
				Text: text, Undecided: undecided.count,
				Warnings: tree.comments.warnings, CheckWarnings: len(compiled.Findings),
			}, nil
		}
	}
	return nil, chart.Errorf(diag.Limit, m.Root.At, "this machine has too many cycles of transitions without an event")
}

// mend changes the chart or the names so that the compiler's errors go. It returns the first that it cannot mend.
func mend(m *chart.Machine, tree *tree, compiled *dsl.Result, clashing map[string]bool) error {
	// The parsed file has the same always rules as the tree, in the same order.
	alwaysByLine := map[int]*chart.Rule{}
	for stmt := range syntax.Walk(compiled.Syntax.Stmts()...) {
		if _, isAlways := stmt.(*syntax.Always); isAlways {
			alwaysByLine[stmt.Info().Span.Start.Line] = tree.alwaysRules[len(alwaysByLine)]
		}
	}
	isWarning := func(d *diag.Diagnostic) bool { return d.Severity == diag.Warning }
	for _, d := range slices.DeleteFunc(compiled.Findings, isWarning) {
		rule := alwaysByLine[d.Span.Start.Line]
		switch {
		case d.Code == diag.GoNameClash:
			clashing[compiled.Syntax.Source[d.Span.Start.Offset:d.Span.End.Offset]] = true
		case d.Code == diag.AlwaysCycle && rule != nil:
			breakCycle(m, rule)
		default:
			return &chart.Finding{Code: d.Code, At: m.Root.At, Message: fmt.Sprintf("this machine cannot be written as a .fsm file: %s", d.Message)}
		}
	}
	return nil
}

// breakCycle makes a rule wait for an event.
func breakCycle(m *chart.Machine, rule *chart.Rule) {
	if rule.Events != nil {
		return
	}
	rule.Events = []*chart.Event{m.AddEvent("Continue", rule.At)}
	rule.Warn(diag.ChangedMeaning, rule.At, "this transition has no event, and is part of a cycle that would never end; it now waits for a new event")
}
