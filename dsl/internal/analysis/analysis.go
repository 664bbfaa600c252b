// Package analysis runs independent passes over a finished machine, in the manner of
// golang.org/x/tools/go/analysis. No pass sees the syntax tree or depends on another pass.
//
// To add a check, write a function that takes a *pass, and name it in one of the lists below.
package analysis

import (
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// An analyzer looks for one kind of mistake. It changes nothing but the list of findings.
type analyzer func(*pass)

var (
	// errorAnalyzers always run, so they must allow for the holes that an error leaves in a machine.
	errorAnalyzers = []analyzer{rejectedTimeouts, goNameClashes}

	// warningAnalyzers find what is legal but can never take effect. They run only on a
	// machine without errors, since its holes would show as false warnings.
	warningAnalyzers = []analyzer{
		unreachableStates,
		deadEnds,
		unusedImports,
		unusedEvents,
		unusedRules,
		unusedExitHooks,
		unusedTimeouts,
	}

	// strictAnalyzers find what only strict checking forbids. They too must allow for holes.
	strictAnalyzers = []analyzer{forbiddenOtherwise}
)

// pass is what an analyzer is given.
type pass struct {
	m      *machine.Machine
	strict bool
	found  *diag.List
	// usage is set for the warning analyzers, which share it and only read it.
	usage *usage
}

// Run applies the analyzers to a flattened machine. found holds the findings so far, and gets theirs.
func Run(m *machine.Machine, strict bool, found *diag.List) {
	p := &pass{m: m, strict: strict, found: found}
	p.run(errorAnalyzers)
	if !found.HasErrors() && m.Features().IsPlain() {
		p.usage = measureUsage(m)
		p.run(warningAnalyzers)
	}
	if strict {
		p.run(strictAnalyzers)
	}
}

func (p *pass) run(analyzers []analyzer) {
	for _, analyze := range analyzers {
		analyze(p)
	}
}
