package diagram

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// minLeavesForAnyState is the fewest leaves for which arcs are lifted to the root. In a smaller machine, separate
// edges are easier to follow.
const minLeavesForAnyState = 4

// anyState is the text of the node from which arcs that are lifted to the root start.
const anyState = "any state that is not final"

// ruleInState is a rule as it applies within one state.
type ruleInState struct {
	rule  *machine.Rule
	state *machine.State
}

// liftedArc is an arc that is drawn once from a box, in place of once from each leaf in the box.
type liftedArc struct {
	rule    *machine.Rule
	box, to *machine.State
}

// indexInheritedRules fills p.inheritedEvents. It skips rules that have no arcs.
func (p *Picture) indexInheritedRules() {
	p.inheritedEvents = map[ruleInState][]*machine.Event{}
	for _, leaf := range p.m.Leaves {
		for i, rule := range leaf.Rules {
			if rule != nil && rule.Holder != leaf && rule.Targets != nil {
				key := ruleInState{rule, leaf}
				p.inheritedEvents[key] = append(p.inheritedEvents[key], p.m.Events[i])
			}
		}
	}
}

// outermostSharingBox returns the outermost ancestor of leaf whose leaves all exit it by the rule, so that one
// edge can stand for all of them. If there is none, it returns leaf.
func (p *Picture) outermostSharingBox(leaf *machine.State, rule *machine.Rule, to *machine.State) *machine.State {
	box := leaf
	for outer := leaf; outer != rule.Holder; {
		outer = outer.Parent
		// An edge from a box must not stand for arcs that the focus leaves out.
		inView := p.view.focus.Contains(outer) || p.view.inFocus(to) && outer != p.m.Root
		if inView && (outer == p.m.Root || !outer.Contains(to)) && p.isShared(rule, outer) {
			box = outer
		}
	}
	return box
}

// isShared reports whether the rule decides the same events in all leaves of the box. At the root,
// final states do not count.
func (p *Picture) isShared(rule *machine.Rule, box *machine.State) bool {
	key := ruleInState{rule, box}
	if shared, ok := p.shared[key]; ok {
		return shared
	}
	leaves := box.Leaves()
	shared := true
	if box == p.m.Root {
		leaves = slices.DeleteFunc(leaves, func(leaf *machine.State) bool { return leaf.Final })
		shared = len(leaves) >= minLeavesForAnyState
	}
	differsFromFirst := func(leaf *machine.State) bool {
		return !slices.Equal(p.inheritedEvents[ruleInState{rule, leaf}], p.inheritedEvents[ruleInState{rule, leaves[0]}])
	}
	shared = shared && !slices.ContainsFunc(leaves, differsFromFirst)
	p.shared[key] = shared
	return shared
}

// showsAnyState reports whether any arc has been lifted to the root.
func (p *Picture) showsAnyState() bool {
	return slices.ContainsFunc(p.edges, func(e *edge) bool { return e.from == p.m.Root })
}
