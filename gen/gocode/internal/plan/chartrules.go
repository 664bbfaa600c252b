package plan

import (
	"slices"
)

// Rules is a statechart's transition table, and the lists that its cells refer to.
type Rules struct {
	// Rows has the sources that have any rule.
	Rows []RuleRow
	// List has the rules, which are numbered from 1. Equal ones are listed once. Type can number them.
	List []Rule
	Type string
	// Several is the rule of a step that takes more than one arc, and Starting is the rule that
	// enters the initial states. Either is 0 if the machine has no need of it.
	Several, Starting int

	// Guards, Hooks and Texts are numbered from 1. IndexType can number each of them.
	Guards []Guard
	Hooks  []ArcHook
	// Texts has the reasons of rejects, and the names of outcomes.
	Texts     []string
	IndexType string

	// Asked lists, for each event of a machine with regions, those that have a rule for it. MaxArcs is how many arcs a step can take.
	Asked   []Asked
	MaxArcs int
	// WeakRejects is set if a region has an `otherwise reject`, which an outer rule can override.
	WeakRejects bool
}

// RuleRow has one source's cells.
type RuleRow struct {
	// Key is a State constant, or a number in a machine with regions. Name is the source's name in the .fsm file.
	Key, Name string
	Cells     []RuleCell
}

// RuleCell has the first rule to try for one event. Kind is "0" for the always rules.
type RuleCell struct {
	Kind string
	Rule int
}

// Rule is one entry of Rules.List. Fields that are zero are left out of the generated code.
type Rule struct {
	ruleFields
	Comment string
}

// ruleFields is all that tells rules apart.
type ruleFields struct {
	Action string
	// Guard is the number of the rule's conditions, and Next is the rule to try if they do not hold.
	Guard, Next int
	Hook        int
	// An arc with outcomes is followed by a rule for each. Outcomes counts them, and Branches is the number of the first.
	Outcomes, Branches int
	Text               int
	// Within is a node, or "" for an arc that leaves no state. For an arc with outcomes it is the outermost of theirs.
	Within string
	// Reset has the bits that the arc replaces, in a machine with regions.
	Reset string
	Destination
	Work
}

// Guard is the conditions of a rule, for one event.
type Guard struct {
	// Text spells them as the language does.
	Text       string
	Conditions []Condition
}

// Condition is one test. Holds and Fails are expressions for either answer. If it has the Call of a guard, they use the variable holds.
type Condition struct {
	Call         *HookCall
	Holds, Fails string
}

// NeedsPayload reports whether the condition calls a guard that asks for the event, or for one of its parameters.
func (c Condition) NeedsPayload() bool { return c.Call != nil && c.Call.readsEvent() }

// ArcHook is the call of an arc's hook, for one event.
type ArcHook struct {
	HookCall
	HasOutcomes bool
}

// Asked has the numbers of the regions that have rules for an event, innermost first. Kind is "0" for the always rules.
type Asked struct {
	Kind    string
	Regions []int
}

// CallsGuards reports whether any condition calls a hook.
func (r Rules) CallsGuards() bool {
	return slices.ContainsFunc(r.Guards, func(g Guard) bool { return callsGuard(g.Conditions) })
}

func callsGuard(conditions []Condition) bool {
	return slices.ContainsFunc(conditions, func(c Condition) bool { return c.Call != nil })
}

// AsksGuards reports whether any condition calls a hook that needs no payload.
func (r Rules) AsksGuards() bool {
	return r.hasCondition(func(c Condition) bool { return c.Call != nil && !c.NeedsPayload() })
}

// ForeseesAny reports whether any condition can be tested without a payload.
func (r Rules) ForeseesAny() bool {
	return r.hasCondition(func(c Condition) bool { return !c.NeedsPayload() })
}

func (r Rules) hasCondition(matches func(Condition) bool) bool {
	return slices.ContainsFunc(r.Guards, func(g Guard) bool { return slices.ContainsFunc(g.Conditions, matches) })
}

// Chooses reports whether any arc has outcomes.
func (r Rules) Chooses() bool {
	return slices.ContainsFunc(r.Hooks, func(h ArcHook) bool { return h.HasOutcomes })
}
