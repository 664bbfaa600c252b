package plan

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Constants is an integer type whose constants count from 1, so that its zero value is none of them.
type Constants struct {
	Type, Underlying string
	Members          []Member
}

// Member is one constant.
type Member struct {
	Name string
	// Doc is the text of its comment.
	Doc string
	// Value is set if the constants do not count from 1.
	Value string
	// Stored has the name that a state or event is stored as, and then its earlier names.
	Stored []string
}

// Enum is the type State or Kind. One template prints the methods of both.
type Enum struct {
	Constants
	// Machine is the machine's name, and Noun is "state" or "event". Both are for comments and messages.
	Machine, Noun string
	Receiver      string
	// All and Parse are functions, Last is the highest number, and NameTable is the array of stored names.
	All, Parse, Last, NameTable string
	// Packed is set for the State of a machine with regions, whose values are not its Members alone.
	Packed bool
}

// Numeric reports whether some stored name is a number, so that it could come from an integer column.
func (e Enum) Numeric() bool { return e.anyStored(isInteger) }

// anyStored reports whether some stored name, current or earlier, passes a test.
func (e Enum) anyStored(test func(name string) bool) bool {
	return slices.ContainsFunc(e.Members, func(m Member) bool { return slices.ContainsFunc(m.Stored, test) })
}

// isInteger reports whether name is an int64 in its usual spelling, which "007" and "+7" are not.
func isInteger(name string) bool {
	n, err := strconv.ParseInt(name, 10, 64)
	return err == nil && strconv.FormatInt(n, 10) == name
}

func needsEscapes(name string) bool {
	quoted, _ := json.Marshal(name)
	return string(quoted) != `"`+name+`"`
}

func newConstants(typeName string, members []Member) Constants {
	return Constants{Type: typeName, Underlying: uintFor(len(members)), Members: members}
}

func stateEnum(m *machine.Machine, n *namer) Enum {
	var members []Member
	for _, s := range m.Leaves {
		name := n.State(s)
		members = append(members, Member{Name: name, Doc: docFor(s.Decl, name, ""), Stored: s.All()})
	}
	return Enum{
		Constants: newConstants(n.fixed("State"), members),
		Machine:   m.Name,
		Noun:      "state",
		Receiver:  "s",
		All:       n.fixed("States"),
		Parse:     n.fixed("ParseState"),
		Last:      n.fixed("fsmLastState"),
		NameTable: n.fixed("fsmStateNames"),
	}
}

// pack turns the State of a machine into that of one with regions. Only the leaves outside all regions keep a constant.
func (e *Enum) pack(m *machine.Machine, tree *treeBuilder) {
	var members []Member
	for i, leaf := range m.Leaves {
		if leaf.Region() == m.Root {
			e.Members[i].Value = tree.active(leaf).First
			members = append(members, e.Members[i])
		}
	}
	e.Members = members
	e.Underlying = uintWithBits(m.Root.StateBits())
	e.Packed = true
}

// Membership is a method of State that tells whether one state is active.
type Membership struct {
	// Name is the state's name in the .fsm file.
	Method, Name string
	Range
}

// memberships has a method for each parent, and with regions for each leaf too.
func memberships(m *machine.Machine, tree *treeBuilder) []Membership {
	var all []Membership
	for _, s := range m.States {
		if !s.IsLeaf() || m.HasRegions() {
			all = append(all, Membership{tree.names.In(s), s.Name, tree.active(s)})
		}
	}
	return all
}

func kindEnum(m *machine.Machine, n *namer) Enum {
	var members []Member
	for _, e := range m.Events {
		members = append(members, Member{Name: n.Kind(e), Stored: e.All()})
	}
	return Enum{
		Constants: newConstants(n.fixed("Kind"), members),
		Machine:   m.Name,
		Noun:      "event",
		Receiver:  "k",
		All:       n.fixed("Kinds"),
		Parse:     n.fixed("ParseKind"),
		Last:      n.fixed("fsmLastKind"),
		NameTable: n.fixed("fsmEventNames"),
	}
}

func internalKinds(m *machine.Machine, n *namer) []string {
	var names []string
	for _, e := range m.Events {
		if e.Internal {
			names = append(names, n.Kind(e))
		}
	}
	return names
}

func finals(m *machine.Machine, n *namer) []string {
	var names []string
	for _, s := range m.Leaves {
		if s.Final {
			names = append(names, n.State(s))
		}
	}
	return names
}
