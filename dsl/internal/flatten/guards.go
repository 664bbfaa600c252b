package flatten

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/limit"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// addGuarded adds a guarded rule to the chains of those of its events that the source has not decided yet.
func (f *flattener) addGuarded(source *machine.State, rule *machine.Rule) {
	if f.overLimit {
		return
	}
	// Each attempt counts, so that rules which never apply cannot make the work grow without bound.
	f.guardedCount += max(1, len(rule.Events))
	if f.guardedCount > limit.Arcs {
		f.overLimit = true
		f.found.Add(diag.Limit, rule.Span, "too many guarded rules: the limit is 1,000,000, counted for each state and event").
			Suggest("split it into smaller machines")
		return
	}
	if neverHolds(rule.If, source) {
		return
	}
	if rule.Always {
		source.Always = f.extend(source.Always, rule, source)
	}
	for _, e := range rule.Events {
		if source.Rules[e.Index] != nil {
			continue
		}
		if source.Guarded == nil {
			source.Guarded = make([][]*machine.Rule, len(f.m.Events))
		}
		source.Guarded[e.Index] = f.extend(source.Guarded[e.Index], rule, source)
	}
}

// extend appends a rule to a chain, unless an earlier rule with the same conditions always comes first.
func (f *flattener) extend(chain []*machine.Rule, rule *machine.Rule, source *machine.State) []*machine.Rule {
	id := f.conditionID(rule)
	if f.overLimit || slices.ContainsFunc(chain, func(earlier *machine.Rule) bool { return f.conditionIDs[earlier] == id }) {
		return chain
	}
	if len(chain) == limit.GuardedRules {
		f.overLimit = true
		f.found.Add(diag.Limit, rule.Span, "%s has too many guarded rules for one event: the limit is %d", source.Describe(), limit.GuardedRules).
			Suggest("let one hook choose between the targets: `do Hook -> A | B`")
		return chain
	}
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
