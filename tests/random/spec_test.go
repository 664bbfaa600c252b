// Package random holds generated code against a plain interpreter of the rules, on random machines.
//
// The draw files make a spec, which is printed as an .fsm file and generated. The interpreter runs the same spec
// without package dsl. A harness puts each of the two into a seeded world, and their logs must be equal.
//
// To add a feature, draw it, print it in source_test.go, interpret it, and list its cases in coverage_test.go.
// To run machine 1234 alone, pass -run Agree -first-machine 1234 -machines 1.
package random

import (
	"slices"
	"time"
)

// spec is a machine as written. It shares nothing with package dsl.
type spec struct {
	// features are those that the machine was allowed to use.
	features features
	root     *state
	// states lists the root and all other states, in written order.
	states []*state
	events []*event
	hooks  []*hook
}

type state struct {
	name, stored, doc string
	final, parallel   bool
	parent            *state
	children          []*state
	initial           place
	calls             map[moment][]*call
	timeouts          []timeout
	jobs              []job
	rules             []*rule
	// otherwise is an ignore or reject rule without events, or nil.
	otherwise *rule
}

// moment says when a state's hook runs, in the words of the language.
type moment string

const (
	beforeExit  moment = "before exit"
	beforeEnter moment = "before enter"
	beforeEach  moment = "before each"
	onExit      moment = "exit"
	onEnter     moment = "enter"
)

var moments = []moment{beforeExit, beforeEnter, beforeEach, onExit, onEnter}

type event struct {
	name, doc string
	params    []param
	internal  bool
	// welcome is set if no state may reject the event, so that any time-out or job can fire it.
	welcome bool
}

// always stands for the lack of an event, in an always rule and at the start of the machine.
var always = &event{name: "always"}

type param struct{ name, goType string }

type role int

const (
	arcHook role = iota
	stateHook
	beforeHook
	guardHook
	durationHook
	jobHook
)

type hook struct {
	name     string
	role     role
	types    []string
	outcomes []string
	// result is the event that a job returns the parameters of.
	result *event
}

// The types of the arguments from and to, and of the argument event.
const (
	stateType = "$State"
	eventType = "$Event"
)

// call is one use of a hook.
type call struct {
	*hook
	args []param
	// bare is set if the arguments are the default ones, and are not written.
	bare bool
}

type timeout struct {
	// A time-out has either a duration hook, or a length and its text.
	ask    *call
	length time.Duration
	text   string
	event  *event
}

type job struct {
	*call
	event *event
}

type rule struct {
	// verb is "on", "ignore", "reject" or "defer". An always rule is an "on" rule for the event always.
	verb   string
	holder *state
	events []*event
	// group, if set, names the events.
	group      string
	conditions []condition
	reason     string
	call       *call
	// targets has one for each outcome, or one for a single arc.
	targets []target
	// reversed lists the outcomes backwards.
	reversed bool
}

// condition has either a guard or a state.
type condition struct {
	not   bool
	guard *call
	in    *state
}

type target struct {
	// keyword is "stay", "reject", "reenter" or "".
	keyword string
	places  []place
}

// place is a state, or the history of one.
type place struct {
	state *state
	// history is "history", "deep history" or "".
	history string
	// fallback is the state after else, or nil.
	fallback *state
}

func (s *state) isLeaf() bool { return s.children == nil }

// lineage returns the states that hold s, outermost first, and s.
func (s *state) lineage() []*state {
	if s == nil {
		return nil
	}
	return append(s.parent.lineage(), s)
}

// subtree returns s and the states inside it, in written order.
func (s *state) subtree() []*state {
	list := []*state{s}
	for _, child := range s.children {
		list = append(list, child.subtree()...)
	}
	return list
}

// holds reports whether other is s or lies inside it. A nil s is the outside of the machine, which holds everything.
func (s *state) holds(other *state) bool {
	return s == other || other != nil && s.holds(other.parent)
}

// coexists reports whether s and other can be active together.
func (s *state) coexists(other *state) bool {
	common := s
	for !common.holds(other) {
		common = common.parent
	}
	return common == s || common == other || common.parallel
}

// inherited returns the states whose rules apply in s, innermost first. A final state skips
// those around it, up to the nearest parallel state.
func (s *state) inherited() []*state {
	list := []*state{s}
	skipping := s.final
	for outer := s.parent; outer != nil; outer = outer.parent {
		skipping = skipping && !outer.parallel
		if !skipping {
			list = append(list, outer)
		}
	}
	return list
}

// rulesFor returns the rules of s itself for e, in the order in which they are tried.
func (s *state) rulesFor(e *event) []*rule {
	var guarded, unguarded []*rule
	for _, r := range s.rules {
		switch {
		case !slices.Contains(r.events, e):
		case r.conditions != nil:
			guarded = append(guarded, r)
		default:
			unguarded = append(unguarded, r)
		}
	}
	return append(guarded, unguarded...)
}

// inheritedRules returns the rules that s may try for e, and whether the last of them is unguarded.
func (s *state) inheritedRules(e *event) (rules []*rule, decided bool) {
	for _, holder := range s.inherited() {
		for _, r := range holder.rulesFor(e) {
			rules = append(rules, r)
			if r.conditions == nil {
				return rules, true
			}
		}
	}
	return rules, false
}

// names reports whether a rule in s, or inside it, names e.
func (s *state) names(e *event) bool {
	return s.rulesFor(e) != nil || slices.ContainsFunc(s.children, func(child *state) bool { return child.names(e) })
}

// isAsked reports whether region s has a say in e. If no region names e, each is asked for its otherwise.
func (s *state) isAsked(e *event) bool {
	return s.names(e) || !slices.ContainsFunc(s.parent.children, func(region *state) bool { return region.names(e) })
}

func (s *spec) leaves() []*state {
	return slices.DeleteFunc(slices.Clone(s.states), func(st *state) bool { return !st.isLeaf() })
}

func (s *spec) hasState(test func(*state) bool) bool { return slices.ContainsFunc(s.states, test) }

func (s *spec) hasRule(test func(*rule) bool) bool {
	return s.hasState(func(st *state) bool {
		return slices.ContainsFunc(st.rules, test) || st.otherwise != nil && test(st.otherwise)
	})
}

func (s *spec) hasRegions() bool { return s.hasState(func(st *state) bool { return st.parallel }) }

// hasInMethod reports whether the generated State has a method that asks for st.
func (s *spec) hasInMethod(st *state) bool { return st != s.root && (!st.isLeaf() || s.hasRegions()) }
