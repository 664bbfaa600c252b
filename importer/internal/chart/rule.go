package chart

import "slices"

// Verb says what a rule does with its events.
type Verb uint8

// The verbs are those of the language.
const (
	Arc Verb = iota
	Ignore
	Reject
	Defer
)

// Rule is what a state does with some events.
type Rule struct {
	Comment
	At   Pos
	Verb Verb
	// Events is nil for a rule that needs no event.
	Events []*Event
	// IsFallback is set if earlier rules are meant to take some of the events, as they are before a wildcard.
	IsFallback bool
	If         []Condition
	// Actions run in this order, and become one hook.
	Actions []*Hook
	// Target is where an arc without outcomes leads.
	Target Target
	// RestartsChild is set if the source leaves the holder's active child even when the target lies in that child.
	RestartsChild bool
	// Outcomes are the targets between which the last action chooses.
	Outcomes []Outcome
}

// GuardedFirst reorders rules for a source in which a rule without conditions applies only if no other does.
func GuardedFirst(rules []*Rule) {
	rank := func(r *Rule) int {
		if r.If == nil {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(rules, func(a, b *Rule) int { return rank(a) - rank(b) })
}

// Condition has an In, or else a Guard.
type Condition struct {
	Not   bool
	In    *State
	Guard *Hook
}

// Outcome is one of the targets of a multiple arc.
type Outcome struct {
	// Label has the words from which the name is made. If it is empty, the outcome is named after its target.
	Label  string
	Target Target
}

// Target is where an arc leads. The zero Target stays.
type Target struct {
	// Places has more than one entry if the arc enters several regions.
	Places []Place
	// Reenter is set if the state that holds the rule is left even if the target lies inside it.
	Reenter bool
	// Refuses is set for an outcome that rejects the event.
	Refuses bool
}

// Equal reports whether two targets are the same.
func (t Target) Equal(other Target) bool {
	samePlace := func(p, q Place) bool {
		return p.State == q.State && p.History == q.History && slices.Equal(p.Else, q.Else)
	}
	return t.Reenter == other.Reenter && t.Refuses == other.Refuses && slices.EqualFunc(t.Places, other.Places, samePlace)
}

// To returns the target that is one state.
func To(s *State) Target { return Target{Places: []Place{{State: s}}} }

// External returns the target of UML's and SCXML's usual transition, which always leaves its source.
func External(source *State, places []Place) Target {
	isRelated := func(p Place) bool {
		if p.History != NoHistory {
			return source.Contains(p.State)
		}
		return source.Contains(p.State) || p.State.Contains(source)
	}
	return Target{Places: places, Reenter: slices.ContainsFunc(places, isRelated)}
}

// MakeInternal keeps an arc from leaving its source, if all its targets lie inside. Such a transition of SCXML still
// leaves the source's active child, and a .fsm file does not if the target is in that child.
func (r *Rule) MakeInternal(source *State) {
	isOutside := func(p Place) bool { return !source.Contains(p.State) || p.State == source && p.History == NoHistory }
	if r.Target.Places == nil || slices.ContainsFunc(r.Target.Places, isOutside) {
		return
	}
	r.Target.Reenter = false
	r.RestartsChild = true
}

// History says whether a place is a state or its history.
type History uint8

// The kinds of history.
const (
	NoHistory History = iota
	Shallow
	Deep
)

// Place is a state, or the history of one.
type Place struct {
	State   *State
	History History
	// Else is where a history leads before its state has ever been left.
	Else []*State
}
