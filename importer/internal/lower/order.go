package lower

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// warnOfOrder finds the differences from UML's and SCXML's order of a step that the machine can show.
func warnOfOrder(m *chart.Machine) {
	if !m.ActsAfterExit {
		return
	}
	hasExitInside := map[*chart.State]bool{}
	// inRegions has, for each parallel state and event, one rule inside the regions. It prefers a rule without a target.
	inRegions := map[stateAndEvent]*chart.Rule{}
	for s := range m.Root.All() {
		hasExit := s.HasHook(chart.Exit)
		for around := s; around != nil; around = around.Parent {
			hasExitInside[around] = hasExitInside[around] || hasExit
			if around != s && around.Parallel {
				indexRules(inRegions, around, s.Rules)
			}
		}
	}
	for s := range m.Root.All() {
		for _, rule := range s.Rules {
			runsExit := func(target chart.Target) bool { return hasMove(target) && runsExitHook(s, target, hasExitInside) }
			if rule.Actions != nil && rule.Outcomes == nil && runsExit(rule.Target) {
				rule.Warn(diag.ChangedMeaning, rule.At, "this transition's action now runs before the exit actions, and not after them")
			}
			if rule.RestartsChild && !s.Parallel && hasEffectsOnTheWay(s, rule.Target) {
				rule.Warn(diag.ChangedMeaning, rule.At, "states that hold the target and are already active are no longer left and entered again")
			}
			if s.Parallel {
				warnOfHiddenRule(s, rule, inRegions)
			}
		}
	}
}

type stateAndEvent struct {
	state *chart.State
	event *chart.Event
}

func indexRules(index map[stateAndEvent]*chart.Rule, parallel *chart.State, rules []*chart.Rule) {
	for _, rule := range rules {
		for _, event := range rule.Events {
			key := stateAndEvent{parallel, event}
			if index[key] == nil || !hasMove(rule.Target) {
				index[key] = rule
			}
		}
	}
}

func hasMove(target chart.Target) bool { return target.Reenter || target.Places != nil }

// runsExitHook reports whether an arc from a state can leave one that has an exit hook.
func runsExitHook(from *chart.State, target chart.Target, hasExitInside map[*chart.State]bool) bool {
	staysIn := from
	if target.Reenter && from.Parent != nil {
		staysIn = from.Parent
	}
	for _, place := range target.Places {
		staysIn = staysIn.Around(place.State)
	}
	if slices.ContainsFunc(from.Children, func(child *chart.State) bool { return hasExitInside[child] }) {
		return true
	}
	for left := from; left != staysIn; left = left.Parent {
		if left.HasHook(chart.Exit) || left.Parallel && hasExitInside[left] {
			return true
		}
	}
	return false
}

// hasEffectsOnTheWay reports whether it would show if the states from below holder down to the target were entered again.
func hasEffectsOnTheWay(holder *chart.State, target chart.Target) bool {
	for _, place := range target.Places {
		for s := place.State; s != holder && s != nil; s = s.Parent {
			if s.Hooks != nil || s.Timeouts != nil || s.Jobs != nil {
				return true
			}
		}
	}
	return false
}

// warnOfHiddenRule warns about a rule of a parallel state that could share a step with a rule of one of its regions.
// In the source the two share it unless both have targets. In a .fsm file the inner rule always wins.
func warnOfHiddenRule(parallel *chart.State, rule *chart.Rule, inRegions map[stateAndEvent]*chart.Rule) {
	for _, event := range rule.Events {
		inner := inRegions[stateAndEvent{parallel, event}]
		if inner != nil && rule.Verb == chart.Arc && (!hasMove(rule.Target) || !hasMove(inner.Target)) {
			rule.Warn(diag.ChangedMeaning, rule.At, "this transition is now skipped whenever a region has its own for the event, as at %s", inner.At)
			return
		}
	}
}
