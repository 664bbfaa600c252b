package analysis

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/bitset"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// unusedRules finds the rules that decide no pair, and says why. Strict checking reports every `otherwise` by itself.
func unusedRules(p *pass) {
	for _, s := range p.m.Scopes() {
		// earlier has the state's last guarded rule so far with each list of conditions.
		earlier := map[string]*machine.Rule{}
		for _, rule := range s.OwnRules {
			if rule.If == nil && p.usage.rules[rule] {
				continue
			}
			conditions := rule.If.String()
			if !p.usage.rules[rule] {
				reportUnusedRule(p, rule, earlier[conditions])
			}
			if rule.If != nil {
				earlier[conditions] = rule
			}
		}
	}
}

// reportUnusedRule gives the most specific reason. twin is nil, or an earlier rule of the same state with the same conditions.
func reportUnusedRule(p *pass, rule, twin *machine.Rule) {
	holder := rule.Holder
	impossible := firstImpossible(p.facts, rule)
	switch {
	case rule.Otherwise:
		if !p.strict {
			p.found.Add(diag.UnusedRule, rule.Span, "`otherwise` has nothing left to decide in state %s", holder.Name).Suggest("remove it")
		}
	case impossible >= 0:
		reportImpossible(p, rule, impossible)
	case p.usage.preempted[rule] != nil:
		reportPreempted(p, rule, p.usage.preempted[rule])
	case twin != nil && decidesAllOf(twin, rule):
		reportPreempted(p, rule, twin)
	case p.usage.overridden[rule] != nil:
		region := p.usage.overridden[rule]
		p.found.Add(diag.OverriddenRule, rule.Span, "this rule never applies: every state of region %s has a rule that comes first", region.Name).
			See(region.Span, "this region always answers").
			Suggest("remove it, or remove the rules in %s that should give way to it; an inner rule beats an outer one, even `ignore`", region.Name)
	case rule.If != nil:
		p.found.Add(diag.UnreachableGuard, rule.Span, "this rule never applies: wherever its conditions can hold, another rule comes first or the state is final").
			Suggest("remove it; a state tries its own rules before its parent's, and a final state inherits none")
	default:
		p.found.Add(diag.UnusedRule, rule.Span, "this rule never applies: every state in %s overrides it or is final", holder.Describe()).
			Suggest("remove it; the innermost rule wins, and a final state inherits none")
	}
}

// decidesAllOf reports whether one rule is tried for all that another is.
func decidesAllOf(rule, other *machine.Rule) bool {
	var named bitset.Set
	for _, e := range rule.Events {
		named.Add(e.Index)
	}
	return rule.Always == other.Always && !slices.ContainsFunc(other.Events, func(e *machine.Event) bool { return !named.Has(e.Index) })
}

// firstImpossible returns the index of the first condition that cannot hold in the rule's state after those before it, or -1.
func firstImpossible(f *facts, rule *machine.Rule) int {
	f.reset(rule.Holder)
	for i, l := range f.conditionsOf(rule) {
		f.assume(l)
		if f.impossible {
			return i
		}
	}
	return -1
}

func reportImpossible(p *pass, rule *machine.Rule, condition int) {
	reason := "together with `" + rule.If[:condition].String() + "`"
	p.facts.reset(rule.Holder)
	if p.facts.value(p.facts.conditionsOf(rule)[condition]) == isFalse {
		reason = "in " + rule.Holder.Describe()
	}
	p.found.Add(diag.UnreachableGuard, rule.Span, "this rule never applies: `%s` cannot hold %s", rule.If[condition], reason).
		Suggest("correct the conditions, or remove the rule; all of them must hold at once, so alternatives need a rule each")
}

func reportPreempted(p *pass, rule, earlier *machine.Rule) {
	p.found.Add(diag.UnreachableGuard, rule.Span, "this rule never applies: whenever its conditions hold, an earlier rule applies").
		See(earlier.Span, "the search never gets past this rule").
		Suggest("remove it, or put it before the earlier rule; guarded rules are tried in written order, innermost state first")
}
