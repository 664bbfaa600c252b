// Package resolve builds a machine from a syntax tree. It declares each name, ties each
// use of a name to its declaration, and attaches each rule to the state that it stands in.
// Which rule a leaf inherits is left to package flatten.
//
// The work goes in four steps, since each needs the names of those before it: imports,
// events and groups, states, and then everything that stands in a state. Each kind of name
// has a table that owns it. The check of a new statement is a case in ruleReader.readStatement.
//
// The arguments of enter and exit hooks depend on which arcs reach their state. So they wait
// until the rules are flattened, and the caller then finishes them through [PendingHooks].
//
// One mistake should give one finding. So whatever a reported mistake makes uncertain is
// marked as having errors, and later checks say nothing about it. [Gaps] passes those marks on.
package resolve

import (
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

// File resolves a file that has a machine, and adds its findings to found.
// The leaves of the result have no Rules yet.
func File(file *syntax.File, found *diag.List) (*machine.Machine, *Gaps, *PendingHooks) {
	report := newReporter(file, found)
	gaps := &Gaps{states: map[*machine.State]*stateGaps{}, duplicates: map[string]bool{}}
	m := &machine.Machine{Decl: report.declare(file.Machine.Name, file.Machine.Doc)}

	types := declareImports(file, m, report)
	events := declareEvents(file.Machine, m, types, report)
	states := declareStates(file.Machine, m, events, gaps, report)
	pending := readRules(file.Machine, m, states, events, gaps, report)

	report.finishUnknownNames()
	gaps.overLimit = report.overLimit
	return m, gaps, pending
}

// Gaps records where a mistake that is already reported may hide a decision, so that
// the pairs in question are not also reported as undecided.
type Gaps struct {
	states map[*machine.State]*stateGaps
	// duplicates has the names of states that are declared twice.
	duplicates map[string]bool
	// overLimit is set if a limit ended the reading of rules.
	overLimit bool
}

type stateGaps struct {
	hasErrors bool
	misspelt  map[*machine.Event]bool
}

// Exempt reports whether a leaf need not decide every event, whatever its rules are.
// That is so if the leaf is declared twice, or if the rules were not read in full.
func (g *Gaps) Exempt(leaf *machine.State) bool { return g.overLimit || g.duplicates[leaf.Name] }

// HasErrors reports whether a mistake directly in s may hide a rule for any event.
func (g *Gaps) HasErrors(s *machine.State) bool { return g.states[s] != nil && g.states[s].hasErrors }

// Misspelt returns the events that unknown names in the rules of s probably meant.
func (g *Gaps) Misspelt(s *machine.State) map[*machine.Event]bool {
	if g.states[s] == nil {
		return nil
	}
	return g.states[s].misspelt
}

func (g *Gaps) mayHideRules() bool { return len(g.states) > 0 }

func (g *Gaps) markErrors(s *machine.State) { g.of(s).hasErrors = true }

func (g *Gaps) markMisspelt(s *machine.State, events []*machine.Event) {
	misspelt := g.of(s).misspelt
	for _, e := range events {
		misspelt[e] = true
	}
}

func (g *Gaps) of(s *machine.State) *stateGaps {
	if g.states[s] == nil {
		g.states[s] = &stateGaps{misspelt: map[*machine.Event]bool{}}
	}
	return g.states[s]
}
