package analysis

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// truth is what is known about a condition.
type truth int8

const (
	isFalse truth = iota - 1
	unknown
	isTrue
)

// literal is a condition in a form that is quick to test.
type literal struct {
	in *machine.State
	// guard numbers the call if in is nil. A guard has no effects, so one call has one answer throughout a step.
	guard int
	// wants is isFalse after `not`.
	wants truth
}

// facts is what can be concluded about one step from some assumptions: which states
// are active, and what the guards answer. It may miss a conclusion, but never draws a wrong one.
type facts struct {
	// impossible is set once the assumptions contradict each other.
	impossible bool
	// work counts the conditions that have been tested, for a search that has to limit itself.
	work int

	// states is indexed by State.Order, and guards by literal.guard.
	states []stateFacts
	guards []truth
	// These list the entries that reset has to clear.
	touchedStates, touchedGuards []int

	literals     map[*machine.Rule][]literal
	guardNumbers map[string]int
}

type stateFacts struct {
	active           truth
	hasActiveChild   bool
	inactiveChildren int
}

func newFacts(m *machine.Machine) *facts {
	return &facts{states: make([]stateFacts, len(m.States)+1), literals: map[*machine.Rule][]literal{}, guardNumbers: map[string]int{}}
}

// reset forgets all assumptions, and then assumes that the given states are active.
func (f *facts) reset(active ...*machine.State) {
	for _, i := range f.touchedStates {
		f.states[i] = stateFacts{}
	}
	for _, i := range f.touchedGuards {
		f.guards[i] = unknown
	}
	f.touchedStates = f.touchedStates[:0]
	f.touchedGuards = f.touchedGuards[:0]
	f.impossible = false
	for _, s := range active {
		f.assume(literal{in: s, wants: isTrue})
	}
}

// compile returns the conditions of each rule of a chain.
func (f *facts) compile(chain []*machine.Rule) [][]literal {
	conditions := make([][]literal, len(chain))
	for i, rule := range chain {
		conditions[i] = f.conditionsOf(rule)
	}
	return conditions
}

func (f *facts) conditionsOf(rule *machine.Rule) []literal {
	if known, ok := f.literals[rule]; ok || rule.If == nil {
		return known
	}
	literals := make([]literal, len(rule.If))
	for i, c := range rule.If {
		literals[i] = literal{in: c.In, wants: isTrue}
		if c.Not {
			literals[i].wants = isFalse
		}
		if c.In == nil {
			literals[i].guard = f.guardNumber(c.Call.String())
		}
	}
	f.literals[rule] = literals
	return literals
}

func (f *facts) guardNumber(call string) int {
	number, ok := f.guardNumbers[call]
	if !ok {
		number = len(f.guards)
		f.guardNumbers[call] = number
		f.guards = append(f.guards, unknown)
	}
	return number
}

// assumeAll assumes that a rule's conditions hold.
func (f *facts) assumeAll(conditions []literal) {
	for _, l := range conditions {
		f.assume(l)
	}
}

// assumeNoneApplies assumes that each of some rules has a condition that fails.
// If that is impossible, it returns the index of the rule that shows it, and otherwise -1.
func (f *facts) assumeNoneApplies(rules [][]literal) int {
	for i, conditions := range rules {
		f.assumeOneFails(conditions)
		if f.impossible {
			return i
		}
	}
	return -1
}

// assumeOneFails learns something only if all but one of the conditions are known to hold.
func (f *facts) assumeOneFails(conditions []literal) {
	open := -1
	for i, l := range conditions {
		value := f.value(l)
		if value == isFalse || value == unknown && open >= 0 {
			return
		}
		if value == unknown {
			open = i
		}
	}
	if open < 0 {
		f.impossible = true
		return
	}
	opposite := conditions[open]
	opposite.wants = -opposite.wants
	f.assume(opposite)
}

// someApplies reports whether one of the rules is sure to apply while the given states are active.
func (f *facts) someApplies(chain []*machine.Rule, active ...*machine.State) bool {
	if len(chain) == 0 {
		return false
	}
	if chain[len(chain)-1].If == nil {
		return true
	}
	f.reset(active...)
	return f.assumeNoneApplies(f.compile(chain)) >= 0
}

func (f *facts) value(l literal) truth {
	f.work++
	if l.in == nil {
		return f.guards[l.guard] * l.wants
	}
	return f.isActive(l.in) * l.wants
}

func (f *facts) isActive(s *machine.State) truth {
	if s.Parent == nil {
		return isTrue
	}
	if known := f.states[s.Order].active; known != unknown {
		return known
	}
	parent := f.isActive(s.Parent)
	around := &f.states[s.Parent.Order]
	switch {
	case s.Parent.Parallel || around.inactiveChildren == len(s.Parent.Children)-1:
		return parent
	case parent == isFalse || around.hasActiveChild:
		return isFalse
	}
	return unknown
}

func (f *facts) assume(l literal) {
	switch value := f.value(l); {
	case value != unknown:
		f.impossible = f.impossible || value == isFalse
	case l.in == nil:
		f.guards[l.guard] = l.wants
		f.touchedGuards = append(f.touchedGuards, l.guard)
	case l.wants == isTrue:
		f.activate(l.in)
	default:
		f.deactivate(l.in)
	}
}

func (f *facts) activate(s *machine.State) {
	for ; s.Parent != nil && f.states[s.Order].active == unknown; s = s.Parent {
		f.touch(s).active = isTrue
		f.touch(s.Parent).hasActiveChild = true
	}
}

// deactivate also rules out each parent that cannot be active without s.
func (f *facts) deactivate(s *machine.State) {
	for ; s.Parent != nil; s = s.Parent {
		f.touch(s).active = isFalse
		around := f.touch(s.Parent)
		around.inactiveChildren++
		if !s.Parent.Parallel && around.inactiveChildren < len(s.Parent.Children) {
			return
		}
	}
}

func (f *facts) touch(s *machine.State) *stateFacts {
	f.touchedStates = append(f.touchedStates, s.Order)
	return &f.states[s.Order]
}

// callsGuard reports whether a rule has a condition that the active states do not settle.
func callsGuard(rule *machine.Rule) bool {
	return slices.ContainsFunc(rule.If, func(c machine.Condition) bool { return c.In == nil })
}
