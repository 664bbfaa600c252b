// Package analysis runs independent passes over a finished machine, in the manner of
// golang.org/x/tools/go/analysis. No pass sees the syntax tree or depends on another pass.
//
// To add a check, write a function that takes a *pass, and name it in one of the lists below.
package analysis

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// An analyzer looks for one kind of mistake. It changes nothing but the list of findings.
type analyzer func(*pass)

var (
	// errorAnalyzers always run, so they must allow for the holes that an error leaves in a machine.
	errorAnalyzers = []analyzer{eventsNamedAlways, goNameClashes}

	// tableAnalyzers find errors in what the rules do together. A mistake that hides a
	// rule would make them report false ones, so they run only if there is no such mistake.
	tableAnalyzers = []analyzer{rejectedOwnEvents, alwaysCycles}

	// warningAnalyzers find what is legal but can never take effect. They run only on a
	// machine without errors, since its holes would show as false warnings.
	warningAnalyzers = []analyzer{
		unreachableStates,
		deadEnds,
		unusedImports,
		unusedEvents,
		unusedRules,
		unusedHooks,
		unusedTimeouts,
		deferredForever,
		regionConflicts,
	}

	// strictAnalyzers find what only strict checking forbids. They too must allow for holes.
	strictAnalyzers = []analyzer{forbiddenOtherwise}
)

// pass is what an analyzer is given.
type pass struct {
	m      *machine.Machine
	strict bool
	found  *diag.List
	// facts and answers are working space and a cache. No result depends on what an earlier pass left in them.
	facts   *facts
	answers *answers
	// usage is set for the warning analyzers, which share it and only read it.
	usage *usage
}

// Run applies the analyzers to a flattened machine. found holds the findings so far, and gets theirs.
func Run(m *machine.Machine, strict bool, found *diag.List) {
	p := &pass{m: m, strict: strict, found: found}
	p.facts = newFacts(m)
	p.answers = &answers{m: m, facts: p.facts, sure: map[*machine.Event][]bool{}}
	if !slices.ContainsFunc(*found, mayHideRule) {
		p.run(tableAnalyzers)
	}
	p.run(errorAnalyzers)
	if !found.HasErrors() {
		p.usage = measureUsage(p)
		p.run(warningAnalyzers)
	}
	if strict {
		p.run(strictAnalyzers)
	}
}

// mayHideRule reports whether a finding can leave a rule, a condition or a target out of the table.
func mayHideRule(d *diag.Diagnostic) bool {
	harmless := []diag.Code{diag.MissingPair, diag.InvalidDuration, diag.TimeoutPayload, diag.InvalidJob, diag.StoredNameClash}
	return !slices.Contains(harmless, d.Code)
}

func (p *pass) run(analyzers []analyzer) {
	for _, analyze := range analyzers {
		analyze(p)
	}
}
