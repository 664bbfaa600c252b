// Package plan lowers a checked machine to plain data that describes a Go file.
//
// A plan settles everything that takes thought: each name as the file spells it, the
// imports, the contents of each table, which arcs share a case of Fire's switch, and which
// features the machine uses. It holds no pointer into the checked machine and no Go syntax
// tree. Package gocode prints from a plan alone, and decides nothing but layout.
//
// There is one kind of plan for each kind of file: [Machine], [Driver], [Stubs] and [Cases].
// Strings hold Go names, qualified where necessary, unless a field says otherwise.
package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/goname"
	"github.com/fsmgen/fsmgen/dsl/machine"
	"github.com/fsmgen/fsmgen/gen/marker"
)

// File is the part that all plans share.
type File struct {
	// Header has the comment lines that open the file, without comment signs.
	Header  []string
	Package string
	// Name is the machine's name in the .fsm file.
	Name string
	// Names maps each of [Placeholders] to its spelling in this file.
	Names map[string]string
	// Imports lists the packages that the plan refers to.
	Imports []Import
	// Standard has an entry for each of [StandardPackages]. A file imports only those that its templates use.
	Standard map[string]Import
	// Claimed holds the exported names that the machine declares.
	Claimed map[string]bool
}

// Machine is the plan of NAME_fsm.go.
type Machine struct {
	File
	// Doc is the text of the comment on the Machine type.
	Doc  string
	Uses Features

	States, Kinds Enum
	// Initial is an expression for the initial State, and InitialNames has its leaves' names in the .fsm file.
	Initial, InitialNames string
	Memberships           []Membership
	Finals                []string
	// InternalKinds lists the events that only the program itself sends.
	InternalKinds []string

	// Fields are the payload fields of the Event struct.
	Fields   []Var
	Events   []Event
	Hooks    []Hook
	Outcomes []OutcomeType

	Timeouts Timeouts

	// Chart is nil for a plain machine, which has the fields below instead.
	Chart *Chart

	Table         Table
	Exits, Enters Sequences
	StartHooks    []string
	Parents       []Parent
	Reentries     []Reentries
}

// Features says which machinery a machine can reach. Templates leave out the rest.
type Features struct {
	machine.Features
	// Payloads is set if some event has a parameter.
	Payloads bool
	// ComplexPayloads is set if some parameter is more than a boolean, number or string,
	// so that its JSON must be checked by walking through the value.
	ComplexPayloads bool
	// EscapedNames is set if JSON writes some stored name of an event with an escape.
	EscapedNames bool
	// Internal is set if some event is internal.
	Internal bool
	// Reasons is set if some reject has a reason.
	Reasons bool
	// Start is set if entering the initial states runs a hook, a job or an always rule.
	Start bool
	// Timeouts is set if some state has a time-out, and DurationHooks if a hook gives the length of one.
	Timeouts, DurationHooks bool
	// DurationArgs is set if a duration hook asks about the step.
	DurationArgs bool
	// DefersTimeouts is set if the event of a time-out can be deferred.
	DefersTimeouts bool

	// The remaining fields are for plain machines.

	// Ignores is set if some state ignores an event.
	Ignores bool
	// Calls is set if Fire's switch calls any hook.
	Calls bool
	// ArcHooks is set if some arc has a hook of its own, and Outcomes if some hook chooses an outcome.
	ArcHooks, Outcomes bool
	// ExitHooks is set if some arc runs an exit hook, by whichever means.
	ExitHooks bool
	// ExitSequences and EnterSequences are set if some arc runs such hooks through [Sequences].
	ExitSequences, EnterSequences bool

	// Reentry is set if some arc is a reenter.
	Reentry bool
	// Parents is set if StaysIn needs the table of parents. It does not in a flat machine without reenter arcs.
	Parents bool

	// Shortcut is set if most pairs only set the state, so that Fire gains from handling those
	// before its switch. In other machines, the test would be one more branch to mispredict.
	Shortcut bool
}

// NewMachine plans the Go file of m in package home. source is the path of the .fsm file from there.
func NewMachine(m *machine.Machine, home *goname.Package, source string) *Machine {
	n := newNamer(m, home, home)
	payload := layOutPayload(m)
	timeouts := numberTimeouts(m, n)
	tree := newTreeBuilder(m, n)
	p := &Machine{
		Doc:           machineDoc(m, n),
		States:        stateEnum(m, n),
		Kinds:         kindEnum(m, n),
		Initial:       tree.spellEntry(m.InitialEntry()),
		InitialNames:  strings.Join(machine.Names(m.InitialEntry().Leaves()), "+"),
		Finals:        finals(m, n),
		InternalKinds: internalKinds(m, n),
		Memberships:   memberships(m, tree),
		Fields:        payload.vars(n),
		Events:        events(m, n, payload),
		Hooks:         hooks(m, n),
		Outcomes:      outcomeTypes(m, n),
		Timeouts:      timeouts.plan,
	}
	if m.HasRegions() {
		p.States.pack(m, tree)
	}
	p.Uses = sharedFeatures(m, p, payload)
	if p.Uses.IsPlain() {
		p.planTable(m, n, payload, timeouts)
	} else {
		p.Chart = planChart(m, n, tree, payload, timeouts)
	}
	p.File = n.file(marker.Line(source), marker.MachineLine(m.Name))
	return p
}

// sharedFeatures returns the features that do not depend on how the table is planned.
func sharedFeatures(m *machine.Machine, p *Machine, payload *payloadLayout) Features {
	return Features{
		Features:        m.Features(),
		Payloads:        len(p.Fields) > 0,
		ComplexPayloads: payload.isComplex(),
		EscapedNames:    p.Kinds.anyStored(needsEscapes),
		Internal:        len(p.InternalKinds) > 0,
		Reasons:         slices.ContainsFunc(m.Rules(), func(rule *machine.Rule) bool { return rule.Reason != "" }),
		Start:           hasStartWork(m),
		Timeouts:        len(p.Timeouts.List) > 0,
		DurationHooks:   slices.ContainsFunc(p.Timeouts.List, func(t Timeout) bool { return t.Hook != "" }),
		DefersTimeouts:  defersTimeouts(m),
		DurationArgs:    slices.ContainsFunc(p.Timeouts.List, func(t Timeout) bool { return t.Args != nil }),
	}
}

// planTable adds what only a plain machine has.
func (p *Machine) planTable(m *machine.Machine, n *namer, payload *payloadLayout, timeouts *timeoutNumbers) {
	table := buildTable(m, n, payload, timeouts)
	p.Table = table.plan
	p.Exits = table.exits.finish()
	p.Enters = table.enters.finish()
	p.StartHooks = initialEnterHooks(m, n)
	p.Parents = parents(m, n)
	p.Reentries = table.reentries.finish()

	uses := &p.Uses
	uses.Ignores = p.Table.has(n.fixed("fsmIgnore"))
	uses.Calls = len(p.Table.Actions) > 0
	uses.Outcomes = len(p.Table.Choices) > 0
	uses.ExitSequences = len(p.Exits.Cases) > 0
	uses.EnterSequences = len(p.Enters.Cases) > 0
	uses.ExitHooks = uses.ExitSequences
	uses.Reentry = len(p.Reentries) > 0
	uses.Parents = len(p.Parents) > 1 || uses.Reentry
	uses.Shortcut = p.Table.mostlyPlain()
	for _, action := range p.Table.Actions {
		uses.ArcHooks = uses.ArcHooks || action.Call != nil
		uses.ExitHooks = uses.ExitHooks || len(action.Exits) > 0
	}
}

// Refuses reports whether the machine refuses events until something runs its time-outs or jobs.
func (f Features) Refuses() bool { return f.Timeouts || f.Jobs }

// Tags reports whether an event can carry a note of the job or time-out that has sent it.
func (f Features) Tags() bool { return f.Jobs || f.DefersTimeouts }

// Settles reports whether steps other than raised events can follow a step.
func (f Features) Settles() bool { return f.Always || f.Defer }

// CatchesUp reports whether the machine may have to start, or to finish what a panic cut short, before it takes an event.
func (f Features) CatchesUp() bool { return f.Start || f.Settles() }

// uintWithBits returns the smallest unsigned type that has so many bits.
func uintWithBits(bits int) string {
	size := 8
	for size < bits {
		size *= 2
	}
	return "uint" + strconv.Itoa(size)
}

// uintFor returns the smallest unsigned type that holds n.
func uintFor(n int) string {
	switch {
	case n < 1<<8:
		return "uint8"
	case n < 1<<16:
		return "uint16"
	}
	return "uint32"
}
