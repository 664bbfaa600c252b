package machine

import (
	"time"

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

// Machine is a whole state machine. Its lists are in the order of the file.
type Machine struct {
	Decl
	// Root stands for the machine itself: the parent of its outermost states.
	Root *State
	// States holds parents and leaves, without Root.
	States []*State
	// Leaves are the states that the machine can be in.
	Leaves  []*State
	Events  []*Event
	Groups  []*Group
	Hooks   []*Hook
	Imports []*Import
}

// Initial returns the leaf that a new machine starts in.
func (m *Machine) Initial() *State { return m.Root.initialLeaf() }

// Scopes returns Root and then States.
func (m *Machine) Scopes() []*State { return append([]*State{m.Root}, m.States...) }

// State is a leaf, a parent, or the machine's root.
type State struct {
	Decl
	Stored
	Final bool
	// Parent is nil for the root.
	Parent   *State
	Children []*State
	// Initial is the child that is entered first. It is nil for a leaf.
	Initial *State
	// Depth is 0 for the root.
	Depth int
	// Index is a leaf's place in Machine.Leaves.
	Index       int
	Enter, Exit []HookUse
	// Timeouts are the state's own. RunningTimeouts adds those that it inherits.
	Timeouts []*Timeout
	// OwnRules are the rules that stand directly in this state, in the order of the file.
	// An inner rule may override one of them, so a back end reads Rules instead.
	OwnRules []*Rule
	// Rules holds a leaf's decision for each event, by Event.Index.
	Rules []*Rule
}

// IsLeaf reports whether the machine can be in exactly this state.
func (s *State) IsLeaf() bool { return len(s.Children) == 0 }

// Describe names the state for a message: "state Name", or "machine Name" for the root.
func (s *State) Describe() string {
	if s.Parent == nil {
		return "machine " + s.Name
	}
	return "state " + s.Name
}

// initialLeaf returns the leaf that an arc to s ends in.
func (s *State) initialLeaf() *State {
	for s.Initial != nil {
		s = s.Initial
	}
	return s
}

// Contains reports whether other is s or lies inside it.
func (s *State) Contains(other *State) bool {
	for other.Depth > s.Depth {
		other = other.Parent
	}
	return other == s
}

// Leaves returns the leaves inside s, or s itself if it is one.
func (s *State) Leaves() []*State {
	if s.IsLeaf() {
		return []*State{s}
	}
	var leaves []*State
	for _, child := range s.Children {
		leaves = append(leaves, child.Leaves()...)
	}
	return leaves
}

// EnterHooks names the enter hooks that run, in order, on the way down to s from within, which may be nil.
func (s *State) EnterHooks(within *State) (names []string) {
	for ; s != within; s = s.Parent {
		names = append(hookNames(s.Enter), names...)
	}
	return names
}

// ExitHooks names the exit hooks that run, in order, on the way up from s to within, which may be nil.
func (s *State) ExitHooks(within *State) (names []string) {
	for ; s != within; s = s.Parent {
		names = append(names, hookNames(s.Exit)...)
	}
	return names
}

func hookNames(uses []HookUse) (names []string) {
	for _, use := range uses {
		names = append(names, use.Hook.Name)
	}
	return names
}

// RunningTimeouts returns the time-outs that run while the machine is in s,
// outermost first. A final state inherits none.
func (s *State) RunningTimeouts() []*Timeout {
	all := make([]*Timeout, s.countTimeouts())
	for end := len(all); end > 0; s = s.Parent {
		end -= len(s.Timeouts)
		copy(all[end:], s.Timeouts)
	}
	return all
}

// countTimeouts returns how many time-outs run in s, which may be nil.
func (s *State) countTimeouts() (n int) {
	if s != nil && s.Final {
		return len(s.Timeouts)
	}
	for ; s != nil; s = s.Parent {
		n += len(s.Timeouts)
	}
	return n
}

// Event is a declared event.
type Event struct {
	Decl
	Stored
	// Index is its place in Machine.Events.
	Index  int
	Params []Param
}

// Group is a name for several events.
type Group struct {
	Decl
	Events []*Event
}

// Param is one value of a payload.
type Param struct {
	Name string
	Span diag.Span
	Type *Type
}

// HookKind says how a hook is called.
type HookKind uint8

const (
	// ArcHook takes a payload and may fail.
	ArcHook HookKind = iota
	// ChoiceHook is an ArcHook that also returns an outcome.
	ChoiceHook
	// StateHook runs on entering or leaving a state.
	StateHook
	// DurationHook says how long a time-out is.
	DurationHook
)

// Hook is a method that the user writes. Its Span is its first use.
type Hook struct {
	Decl
	Kind     HookKind
	Params   []Param
	Outcomes []Decl
}

// HookUse is one enter or exit statement.
type HookUse struct {
	Hook *Hook
	Span diag.Span
	Doc  string
}

// Timeout is one after statement. It has a Duration or a Hook.
type Timeout struct {
	Span     diag.Span
	Doc      string
	Duration time.Duration
	Hook     *Hook
	Event    *Event
}
