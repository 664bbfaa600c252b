package machine

import (
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// RuleKind says what a rule does with its events.
type RuleKind uint8

// The kinds of rule.
const (
	// Reject refuses the event with an error.
	Reject RuleKind = iota
	// Ignore accepts the event and does nothing.
	Ignore
	// Single has one target, and may run a hook.
	Single
	// Multiple runs a hook whose outcome chooses the target.
	Multiple
	// Defer holds the event until the state has changed.
	Defer
)

func (k RuleKind) String() string {
	return [...]string{"reject", "ignore", "single", "multi", "defer"}[k]
}

// AlwaysLabel stands in for the event of an always rule, in tables and pictures. No event can have this name.
const AlwaysLabel = "(always)"

// Rule is one on, always, ignore, reject, defer or otherwise statement.
type Rule struct {
	Kind RuleKind
	Span diag.Span
	Doc  string
	// Holder is the state that the statement stands in.
	Holder *State
	// Events are those that the statement names, with groups expanded. An Otherwise or Always rule
	// has none. [Machine.Decisions] says which of them it decides in a given source.
	Events []*Event
	// Otherwise is set for the rule that takes the events that no other rule decides.
	Otherwise bool
	// Always is set for an arc without an event.
	Always bool
	// If has the conditions of a guarded rule, all of which must hold.
	If Conditions
	// Reason is the text after a reject, or "".
	Reason string
	// Call has a nil Hook if the rule runs none.
	Call
	// Targets has one entry for a Single rule, and one for each outcome of a Multiple, in the hook's order.
	Targets []Target
}

// Condition is one part of a guarded rule. It has an In, or else the Hook of a guard.
type Condition struct {
	Not bool
	In  *State
	Call
}

// String spells the condition as the language does.
func (c Condition) String() string {
	var text string
	if c.Not {
		text = "not "
	}
	if c.In != nil {
		return text + "in " + c.In.Name
	}
	return text + c.Call.String()
}

// Conditions are what follows `if`.
type Conditions []Condition

// String spells the conditions as the language does, without the `if`.
func (list Conditions) String() string {
	texts := make([]string, len(list))
	for i, c := range list {
		texts[i] = c.String()
	}
	return strings.Join(texts, ", ")
}

// IsExternal reports whether the rule's i'th target is `reenter S`. Its arc alone does not show that.
func (r *Rule) IsExternal(i int) bool {
	return r.Targets[i].Kind == Reenter && r.Targets[i].Places != nil
}

// Ends spells the rule's arcs from a source as the language does: `-> A` or `{ x -> A; y -> stay }`.
func (r *Rule) Ends(from *State) string {
	arcs := r.Arcs(from)
	return r.spell(func(i int) string {
		name := arcs[i].TargetName()
		if r.IsExternal(i) && name != "reenter" {
			return "reenter " + name
		}
		return name
	})
}

// Written is Ends with the targets as the rule names them, whatever the source.
func (r *Rule) Written() string {
	return r.spell(func(i int) string { return r.Targets[i].String() })
}

func (r *Rule) spell(target func(i int) string) string {
	if r.Kind != Multiple && len(r.Targets) == 1 {
		return "-> " + target(0)
	}
	ends := make([]string, len(r.Targets))
	for i := range ends {
		ends[i] = r.outcome(i) + " -> " + target(i)
	}
	return "{ " + strings.Join(ends, "; ") + " }"
}

// outcome names the outcome that leads to Targets[i]. It is "" for a single arc, and where a draft lacks it.
func (r *Rule) outcome(i int) string {
	if r.Kind != Multiple || r.Hook == nil || i >= len(r.Hook.Outcomes) {
		return ""
	}
	return r.Hook.Outcomes[i].Name
}

// Decision is a rule and the events for which one source tries it. An always rule has none.
type Decision struct {
	Rule   *Rule
	Events []*Event
}

// Decisions groups a source's row of the table by rule. Its always rules come last.
// In a draft, the decision with a nil rule has the events that are undecided.
func (m *Machine) Decisions(source *State) []Decision {
	var decisions []Decision
	seen := map[*Rule]int{}
	add := func(rule *Rule, e *Event) {
		i, ok := seen[rule]
		if !ok {
			i = len(decisions)
			seen[rule] = i
			decisions = append(decisions, Decision{Rule: rule})
		}
		decisions[i].Events = append(decisions[i].Events, e)
	}
	for _, e := range m.Events {
		if source.Guarded != nil {
			for _, rule := range source.Guarded[e.Index] {
				add(rule, e)
			}
		}
		if source.Rules[e.Index] != nil || !m.HasRegions() {
			add(source.Rules[e.Index], e)
		}
	}
	for _, rule := range source.Always {
		decisions = append(decisions, Decision{Rule: rule})
	}
	return decisions
}
