package machine

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// Decl is a name, where it is declared, and its comment.
type Decl struct {
	Name string
	Span diag.Span
	Doc  string
}

// Named is anything with a declaration.
type Named interface{ declared() Decl }

func (d Decl) declared() Decl { return d }

// Names returns the declared names of states, events, hooks or outcomes.
func Names[T Named](list []T) []string {
	names := make([]string, len(list))
	for i, item := range list {
		names[i] = item.declared().Name
	}
	return names
}

// Stored is how a state or event is printed and stored, and the earlier names that are still read.
type Stored struct {
	As  string
	Was []string
}

// All returns the current name, and then the earlier ones.
func (s Stored) All() []string { return append([]string{s.As}, s.Was...) }

// Machine is a whole state machine. Its lists are in the order of the file.
type Machine struct {
	Decl
	// Root stands for the machine itself: the parent of its outermost states.
	Root *State
	// States holds parents and leaves, without Root.
	States []*State
	// Leaves are the states without children.
	Leaves []*State
	// Sources are the states that have a row in the table, and that arcs start from: the leaves and
	// the parallel states. Root is the first if it is parallel. Without regions, these are the Leaves.
	Sources []*State
	Events  []*Event
	Groups  []*Group
	Hooks   []*Hook
	Imports []*Import
}

// Initial returns the leaf that a new machine starts in. With regions, it is the first of several.
// It is nil only in a draft.
func (m *Machine) Initial() *State {
	leaves := m.InitialEntry().Leaves()
	if len(leaves) == 0 {
		return nil
	}
	return leaves[0]
}

// InitialEntry returns the states that a new machine enters. It has no history to return to.
func (m *Machine) InitialEntry() Entry { return m.Root.Enters(nil).WithoutHistory() }

// HasRegions reports whether the machine or any of its states is parallel.
func (m *Machine) HasRegions() bool { return len(m.Sources) > len(m.Leaves) }

// Rules returns every rule of the file, by state and then in written order.
func (m *Machine) Rules() []*Rule {
	var rules []*Rule
	for _, s := range m.Scopes() {
		rules = append(rules, s.OwnRules...)
	}
	return rules
}

// Scopes returns Root and then States.
func (m *Machine) Scopes() []*State { return append([]*State{m.Root}, m.States...) }

// Event is a declared event.
type Event struct {
	Decl
	Stored
	// Index is its place in Machine.Events.
	Index  int
	Params []Param
	// Internal is set for an event that only the program itself sends.
	Internal bool
}

// ParamIndex returns the index of the parameter with a name, or -1.
func (e *Event) ParamIndex(name string) int {
	return slices.IndexFunc(e.Params, func(p Param) bool { return p.Name == name })
}

// Group is a name for several events.
type Group struct {
	Decl
	Events []*Event
}

// Param is one value of a payload, or one parameter of a hook.
type Param struct {
	Name string
	Span diag.Span
	Type *Type
}
