// Package check turns a syntax tree into a machine, and reports what is wrong with it.
// It runs three stages, each of which is a package of its own:
//
//   - resolve builds the machine's declarations and rules from the tree.
//   - flatten gives each leaf its rules for each event. Then resolve can check which payloads reach a state's hooks.
//   - analysis runs independent passes over the finished machine.
package check

import (
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/analysis"
	"github.com/fsmgen/fsmgen/dsl/internal/flatten"
	"github.com/fsmgen/fsmgen/dsl/internal/resolve"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// File checks a parsed file and adds to found, which holds the parser's findings.
// After an error the machine has holes, such as nil rules, hooks and targets.
func File(file *syntax.File, strict bool, found *diag.List) *machine.Machine {
	m, gaps, pending := resolve.File(file, found)
	flatten.Rules(m, gaps, found)
	pending.Bind()
	analysis.Run(m, strict, found)
	if strict {
		for _, d := range *found {
			d.Severity = diag.Error
		}
	}
	return m
}
