package gocode

import (
	"strings"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/gocode/internal/plan"
)

// Machine returns NAME_fsm.go for package home. source is the path of the .fsm file from there.
func Machine(m *machine.Machine, home *goname.Package, source string) ([]byte, error) {
	p := plan.NewMachine(m, home, source)
	code, err := printFile(p, &p.File, machineSections(p))
	if err != nil {
		return nil, err
	}
	if err := checkClashes(code, &p.File, home); err != nil {
		return nil, err
	}
	return code, nil
}

// machineSections lists the parts of NAME_fsm.go. What a reader looks for comes first, and the machinery follows.
func machineSections(p *plan.Machine) []section {
	table := section{template: "table", skipGofmt: canLayOutTable(p)}
	steps := "fire actions sequences rejections timerchains visits"
	if p.Chart != nil {
		table.template = "charttable"
		steps = "chartfire choose take rules nodes regions history deferred jobs savedjobs charttimers arcs"
	}
	sections := []section{{template: "declarations"}, table, {template: "machine"}}
	const shared = "raise start result outcomes timers errors names snapshot json jsontext jsonshapes jsonvalues contract"
	for name := range strings.FieldsSeq(steps + " " + shared) {
		sections = append(sections, section{template: name})
	}
	return sections
}

// Driver returns NAME_fsm_test.go for package pkg. source is the path of the
// .fsm file from there, and content its bytes.
func Driver(m *machine.Machine, home, pkg *goname.Package, source string, content []byte) ([]byte, error) {
	p := plan.NewDriver(m, home, pkg, source, content)
	sections := []section{{template: "driver"}, {template: "plaindriver"}}
	if !p.Uses.IsPlain() {
		sections = []section{{template: "driver"}, {template: "chartdriver"}, {template: "suggestions", skipGofmt: true}}
	}
	code, err := printFile(p, &p.File, sections)
	if err != nil {
		return nil, err
	}
	if err := checkClashes(code, &p.File, pkg); err != nil {
		return nil, err
	}
	return code, nil
}

// HookStubs returns a first version of the user's hooks for package pkg, as methods of the type
// handler. Each one succeeds, and chooses its first outcome. Each guard returns false.
func HookStubs(m *machine.Machine, home, pkg *goname.Package, handler string) ([]byte, error) {
	p := plan.NewStubs(m, home, pkg, handler)
	return printFile(p, &p.File, []section{{template: "stubs"}})
}

// Cases returns a first version of the user's test table for package pkg. It
// passes with the hooks of HookStubs, and skips the arcs that those do not reach.
func Cases(m *machine.Machine, home, pkg *goname.Package, handler string) ([]byte, error) {
	p := plan.NewCases(m, home, pkg, handler)
	return printFile(p, &p.File, []section{{template: "cases", skipGofmt: canLayOutCases(p)}})
}

// StoredCases is Cases for hooks that use package sqlstore. Each row runs in a SQLite transaction that is rolled back.
func StoredCases(m *machine.Machine, home, pkg *goname.Package, handler string) ([]byte, error) {
	p := plan.NewStoredCases(m, home, pkg, handler)
	return printFile(p, &p.File, []section{{template: "cases", skipGofmt: canLayOutCases(p)}, {template: "storedcases"}})
}
