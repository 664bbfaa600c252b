package machine

import "slices"

// State is a leaf, a parent, or the machine's root.
type State struct {
	Decl
	Stored
	Final bool
	// Parallel is set if the children are regions, which are all active at once.
	Parallel bool
	// Parent is nil for the root.
	Parent   *State
	Children []*State
	// Initial is where an arc to this state leads. It is nil for a leaf and for a parallel state.
	Initial Places
	// Depth is 0 for the root.
	Depth int
	// Index is a leaf's place in Machine.Leaves.
	Index int
	// Order is the state's place in Machine.Scopes, which has each parent before its children.
	Order int

	// These are the state's own hooks, each list in the order of the file.
	Enter, Exit, BeforeEnter, BeforeExit, BeforeEach []*HookUse
	// Timeouts are the state's own. RunningTimeouts adds those that it inherits.
	Timeouts []*Timeout
	Jobs     []*Job
	// OwnRules are the rules that stand directly in this state, in the order of the file.
	// An inner rule may override one of them, so a back end reads the fields below instead.
	OwnRules []*Rule

	// Rules holds a source's unguarded rule for each event, by Event.Index. An entry is nil
	// only in a machine with regions, where it leaves the event to other sources.
	Rules []*Rule
	// Guarded holds the rules that are tried before that one, in order. It is nil if the source has none at all.
	Guarded [][]*Rule
	// Always holds a source's rules without an event, in the order in which they are tried.
	Always []*Rule
}

// IsLeaf reports whether the state has no children.
func (s *State) IsLeaf() bool { return len(s.Children) == 0 }

// IsSource reports whether the state has a row in the table.
func (s *State) IsSource() bool { return s.IsLeaf() || s.Parallel }

// IsRegion reports whether the state is a child of a parallel state, or is the root.
func (s *State) IsRegion() bool { return s.Parent == nil || s.Parent.Parallel }

// Region returns the innermost region that s is or lies in. Outside all parallel states, that is the root.
func (s *State) Region() *State {
	for !s.IsRegion() {
		s = s.Parent
	}
	return s
}

// OtherRegions returns the other children of the parent of s, if that is parallel.
func (s *State) OtherRegions() []*State {
	if s.Parent == nil {
		return nil
	}
	return s.Parent.regionsBut(s)
}

// Describe names the state for a message: "state Name", or "machine Name" for the root.
func (s *State) Describe() string {
	if s.Parent == nil {
		return "machine " + s.Name
	}
	return "state " + s.Name
}

// Contains reports whether other is s or lies inside it.
func (s *State) Contains(other *State) bool {
	for other.Depth > s.Depth {
		other = other.Parent
	}
	return other == s
}

// ChildToward returns the child of s that is or contains inner, which must lie inside s.
func (s *State) ChildToward(inner *State) *State {
	for inner.Parent != s {
		inner = inner.Parent
	}
	return inner
}

// Subtree returns s and all the states inside it, in the order of the file.
func (s *State) Subtree() []*State { return s.appendSubtree(nil) }

func (s *State) appendSubtree(list []*State) []*State {
	list = append(list, s)
	for _, child := range s.Children {
		list = child.appendSubtree(list)
	}
	return list
}

// Leaves returns the leaves inside s, or s itself if it is one.
func (s *State) Leaves() []*State {
	return slices.DeleteFunc(s.Subtree(), func(inner *State) bool { return !inner.IsLeaf() })
}

// Members returns the outermost sources inside s, or s itself if it is a source.
// While s is active, so is exactly one of them.
func (s *State) Members() []*State {
	if s.IsSource() {
		return []*State{s}
	}
	var members []*State
	for _, child := range s.Children {
		members = append(members, child.Members()...)
	}
	return members
}

// CanBeActiveWith reports whether the machine can be in s and in other at once, as far as their nesting goes.
func (s *State) CanBeActiveWith(other *State) bool {
	common := commonAncestor(s, other)
	return common == s || common == other || common.Parallel
}

// Chain returns the rules that a source tries for an event, in order. Only the last can be
// unguarded. For a nil event, it returns the always rules.
func (s *State) Chain(e *Event) []*Rule {
	if e == nil {
		return s.Always
	}
	var guarded []*Rule
	if s.Guarded != nil {
		guarded = s.Guarded[e.Index]
	}
	if s.Rules[e.Index] == nil {
		return guarded
	}
	return append(slices.Clip(guarded), s.Rules[e.Index])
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

func hookNames(uses []*HookUse) (names []string) {
	for _, use := range uses {
		names = append(names, use.Hook.Name)
	}
	return names
}

// InheritsFrom returns the states whose rules, time-outs and jobs apply in the source s,
// innermost first: s itself, and then its parents up to its region. A final state inherits none.
func (s *State) InheritsFrom() []*State {
	states := []*State{s}
	for inner := s; !s.Final && !inner.IsRegion(); inner = inner.Parent {
		states = append(states, inner.Parent)
	}
	return states
}

// RunsDuring reports whether the time-outs and jobs of s can run while the machine is in the given source.
// A final state stops those of the parents in its own region.
func (s *State) RunsDuring(source *State) bool {
	stopped := source.Final && s != source && s.Region() == source.Region()
	return !stopped && s.CanBeActiveWith(source)
}

// RunningTimeouts returns the time-outs of its own region that run while the machine is in s,
// outermost first. A final state inherits none.
func (s *State) RunningTimeouts() []*Timeout {
	all := make([]*Timeout, s.countTimeouts())
	for end := len(all); end > 0; s = s.Parent {
		end -= len(s.Timeouts)
		copy(all[end:], s.Timeouts)
	}
	return all
}

// countTimeouts returns how many of its region's time-outs run in s, which may be nil.
func (s *State) countTimeouts() (n int) {
	for ; s != nil; s = s.Parent {
		n += len(s.Timeouts)
		if s.Final || s.IsRegion() {
			break
		}
	}
	return n
}

func commonAncestor(a, b *State) *State {
	for a != b {
		if a.Depth < b.Depth {
			a, b = b, a
		}
		a = a.Parent
	}
	return a
}
