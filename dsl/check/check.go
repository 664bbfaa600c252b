// Package check resolves a syntax tree to a flattened machine and reports what
// is wrong with it. It takes care that one mistake gives one finding.
package check

import (
	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/dsl/syntax"
)

type checker struct {
	file  *syntax.File
	found *diag.List
	m     *machine.Machine

	imports map[string]*imported
	types   typeCache
	// badImport is set when an import's path is reported, and so its name is not known.
	badImport bool
	levels    []*level
	states    map[string]*machine.State
	// splitStates are declared twice, so neither declaration need decide all.
	splitStates map[string]bool
	// eventSets holds events and groups, which share their names.
	eventSets  map[string]*eventSet
	eventNames []string
	// paramTypes has the types of an event's parameters by name, once a rule has needed them.
	paramTypes map[*machine.Event]map[string]*machine.Type
	hooks      map[string]*knownHook
	rules      []*machine.Rule
	unknowns   unknowns
	stored     map[nameKey]storedClaim
	budget     budget
}

// level is a state or the machine, with the rules that stand directly in it.
type level struct {
	state     *machine.State
	parent    *level
	body      []syntax.Stmt
	decided   map[*machine.Event]decision
	otherwise *machine.Rule
	// excused events were probably meant by a misspelt name here.
	excused map[*machine.Event]bool
	// murky is set when a reported mistake hides what this level decides.
	murky bool
}

// File checks a parsed file and adds to found, which holds the parser's findings.
// After an error the machine has holes, such as nil rules, hooks and targets.
func File(file *syntax.File, strict bool, found *diag.List) *machine.Machine {
	c := &checker{
		file: file, found: found,
		m:           &machine.Machine{},
		imports:     map[string]*imported{},
		types:       typeCache{},
		states:      map[string]*machine.State{},
		splitStates: map[string]bool{},
		eventSets:   map[string]*eventSet{},
		paramTypes:  map[*machine.Event]map[string]*machine.Type{},
		hooks:       map[string]*knownHook{},
		unknowns:    newUnknowns(file),
		stored:      map[nameKey]storedClaim{},
	}
	c.m.Decl = c.declare(file.Machine.Name, file.Machine.Doc)
	c.declareImports()
	c.declareEvents()
	c.declareStates()
	c.readRules()
	c.flatten()
	c.checkTimeouts()
	c.checkGoNames()
	c.unknowns.finish()
	// A machine with errors has holes, which would show as false warnings.
	if !found.HasErrors() {
		c.warn(strict)
	}
	if strict {
		c.forbidOtherwise()
		for _, d := range *found {
			d.Severity = diag.Error
		}
	}
	return c.m
}

func (l *level) String() string { return describe(l.state) }

func describe(s *machine.State) string {
	if s.Parent == nil {
		return "machine " + s.Name
	}
	return "state " + s.Name
}
