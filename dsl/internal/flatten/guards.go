package flatten

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/limit"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// chainedConditions identifies a guarded rule's conditions in the chain of one event, which is nil for the always rules.
type chainedConditions struct {
	event *machine.Event
	id    int
}

// countGuarded counts a rule that a source has or inherits. One that never
// applies there counts too, so that such rules cannot make the work grow without bound.
func (f *flattener) countGuarded(rule *machine.Rule) {
	f.guardedCount += max(1, len(rule.Events))
	if f.guardedCount > limit.Arcs && !f.overLimit {
		f.overLimit = true
		f.found.Add(diag.Limit, rule.Span, "too many guarded rules: the limit is 1,000,000, counted for each state and event").
			Suggest("split it into smaller machines")
	}
}

// addGuarded adds a guarded rule to the chains of those of its events that the source has not decided yet.
func (f *flattener) addGuarded(source *machine.State, rule *machine.Rule) {
	if f.overLimit || neverHolds(rule.If, source) {
		return
	}
	id := f.conditionID(rule)
	if rule.Always {
		source.Always = f.extend(source.Always, rule, source, chainedConditions{nil, id})
	}
	for _, e := range rule.Events {
		if source.Rules[e.Index] != nil {
			continue
		}
		if source.Guarded == nil {
			source.Guarded = make([][]*machine.Rule, len(f.m.Events))
		}
		source.Guarded[e.Index] = f.extend(source.Guarded[e.Index], rule, source, chainedConditions{e, id})
	}
}

// extend appends a rule to a chain, unless an earlier rule with the same conditions always comes first.
func (f *flattener) extend(chain []*machine.Rule, rule *machine.Rule, source *machine.State, conditions chainedConditions) []*machine.Rule {
	if f.overLimit || f.chained[conditions] {
		return chain
	}
	if len(chain) == limit.GuardedRules {
		f.overLimit = true
		rules := "always rules"
		if conditions.event != nil {
			rules = "rules for " + conditions.event.Name
		}
		f.found.Add(diag.Limit, rule.Span, "%s has too many guarded %s: the limit is %d", source.Describe(), rules, limit.GuardedRules).
			Suggest("let one hook choose between the targets: `do Hook -> A | B`")
		return chain
	}
	if f.chained == nil {
		f.chained = map[chainedConditions]bool{}
	}
	f.chained[conditions] = true
	return append(chain, rule)
}

func (f *flattener) conditionID(rule *machine.Rule) int {
	if f.conditionIDs[rule] == 0 {
		text := rule.If.String()
		if f.idsByText[text] == 0 {
			f.idsByText[text] = len(f.idsByText) + 1
		}
		f.conditionIDs[rule] = f.idsByText[text]
	}
	return f.conditionIDs[rule]
}

// neverHolds reports whether being in the source is enough to make one of the conditions false.
func neverHolds(conditions machine.Conditions, source *machine.State) bool {
	return slices.ContainsFunc(conditions, func(c machine.Condition) bool {
		if c.In == nil {
			return false
		}
		if c.Not {
			return c.In.Contains(source)
		}
		return !c.In.CanBeActiveWith(source)
	})
}
