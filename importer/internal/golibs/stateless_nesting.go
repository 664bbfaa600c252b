package golibs

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/syntax"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// nest puts each state into its superstate, and adjusts the transitions to that.
func (b *statelessBuilder) nest() error {
	if len(b.order) > syntax.MaxStates {
		return chart.TooManyStates(b.order[syntax.MaxStates].At)
	}
	if len(b.order)*len(b.openRules) > syntax.MaxRuleEvents {
		return chart.TooManyRules(b.openRules[0].At)
	}
	for _, rule := range b.openRules {
		rule.Outcomes = outcomesFor(b.order)
	}
	for _, s := range b.order {
		parent := b.superstates[s]
		if parent != nil && s.Contains(parent) {
			return chart.Errorf(diag.Misplaced, s.At, "the state %q is a substate of itself", s.Stored)
		}
		if parent == nil {
			parent = b.m.Root
		}
		parent.Adopt(s)
	}
	if err := b.m.CheckSize(); err != nil {
		return err
	}
	start := &b.m.Root.Initial[0]
	isTarget := b.targets()
	for _, s := range b.order {
		chart.GuardedFirst(s.Rules)
		if s.IsLeaf() {
			continue
		}
		if initial := b.initials[s]; initial != nil {
			s.Initial = []chart.Place{{State: initial}}
		}
		// The library takes no initial transition at the start, so a machine can start in the superstate itself.
		if s == start.State {
			start.State = addOwnLeaf(s)
		} else if isTarget[s] && s.Initial == nil {
			addOwnLeaf(s)
		}
	}
	for _, s := range b.order {
		b.adjustRules(s, start.State)
	}
	return nil
}

// targets returns the states that a transition leads to.
func (b *statelessBuilder) targets() map[*chart.State]bool {
	isTarget := map[*chart.State]bool{}
	for _, s := range b.order {
		isTarget[b.initials[s]] = true
		for _, rule := range s.Rules {
			for _, target := range targetsOf(s, rule) {
				isTarget[target] = true
			}
		}
	}
	return isTarget
}

func targetsOf(holder *chart.State, rule *chart.Rule) (states []*chart.State) {
	all := []chart.Target{rule.Target}
	for _, outcome := range rule.Outcomes {
		all = append(all, outcome.Target)
	}
	for _, target := range all {
		if target.Places != nil {
			states = append(states, target.Places[0].State)
		} else if target.Reenter {
			states = append(states, holder)
		}
	}
	return states
}

// addOwnLeaf adds the leaf that stands for being in a superstate, but in none of its substates.
func addOwnLeaf(parent *chart.State) *chart.State {
	leaf := &chart.State{Stored: parent.Stored, Was: parent.Was, Label: parent.Label + " itself", At: parent.At, Parent: parent}
	leaf.AddDoc("The machine is in the superstate, but in none of its substates.")
	parent.Children = slices.Insert(parent.Children, 0, leaf)
	parent.Stored = ""
	if parent.Initial == nil {
		parent.Initial = []chart.Place{{State: leaf}}
	}
	return leaf
}

// leafOf returns where an arc to a state ends.
func leafOf(s *chart.State) *chart.State {
	for !s.IsLeaf() {
		if s.Initial != nil && s != s.Initial[0].State && s.Contains(s.Initial[0].State) {
			s = s.Initial[0].State
		} else {
			s = s.Children[0]
		}
	}
	return s
}

// adjustRules mends the arcs that can end in the leaf where they began. Such an arc stays, but the library leaves and
// enters that state again, unless a Permit names the very state that the machine is in.
func (b *statelessBuilder) adjustRules(s, start *chart.State) {
	var rules []*chart.Rule
	for _, rule := range s.Rules {
		for i, outcome := range rule.Outcomes {
			if to := outcome.Target.Places[0].State; b.reenters(rule, s, to) {
				rule.Outcomes[i] = chart.Outcome{Label: to.Label, Target: chart.Target{Reenter: true}}
			}
		}
		if rule.Target.Places != nil && b.initials[rule.Target.Places[0].State] != nil {
			to := rule.Target.Places[0].State
			if s.Contains(to) && to == start.Parent && to.Stored == "" {
				rules = append(rules, &chart.Rule{At: rule.At, Events: rule.Events, If: append([]chart.Condition{{In: start}}, rule.If...)})
			}
			if b.reenters(rule, s, to) {
				rule.Target = chart.Target{Reenter: true}
			}
		}
		rules = append(rules, rule)
	}
	s.Rules = rules
}

// reenters reports whether `reenter` does what the library does for an arc from holder. If the arc can end where it
// began and that is not so, it warns of the actions that no longer run.
func (b *statelessBuilder) reenters(rule *chart.Rule, holder, to *chart.State) bool {
	leaf := leafOf(to)
	if leaf == holder && (to == leaf || to == leaf.Parent) {
		return true
	}
	if holder.Contains(leaf) {
		hasActions := b.afterEach != nil
		for s := leaf; s != to.Parent; s = s.Parent {
			hasActions = hasActions || s.Hooks != nil
		}
		if hasActions {
			rule.Warn(diag.ChangedMeaning, rule.At, "if this transition ends in the state that the machine is in, that state is no longer left and entered again")
		}
	}
	return false
}
