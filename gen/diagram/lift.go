package diagram

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// fewestForAnyState keeps a small machine's own edges, which are easier to follow.
const fewestForAnyState = 4

// anyState labels the root where it is the start of an edge.
const anyState = "any state that is not final"

// ruleIn is a rule as it applies within one state.
type ruleIn struct {
	rule  *machine.Rule
	state *machine.State
}

type liftedArc struct {
	rule    *machine.Rule
	box, to *machine.State
}

func (p *Picture) noteInheritedRules() {
	p.decided = map[ruleIn][]*machine.Event{}
	for _, leaf := range p.m.Leaves {
		for i, rule := range leaf.Rules {
			if key := (ruleIn{rule, leaf}); rule.Holder != leaf && rule.Targets != nil {
				p.decided[key] = append(p.decided[key], p.m.Events[i])
			}
		}
	}
}

// sharingBox returns the outermost state whose leaves all leave it by the rule, so
// that one edge can stand for them all. If there is none, it returns leaf.
func (p *Picture) sharingBox(leaf *machine.State, rule *machine.Rule, to *machine.State) *machine.State {
	box := leaf
	for outer := leaf; outer != rule.Holder; {
		outer = outer.Parent
		// An edge from a box must not stand for arcs that the focus leaves out.
		inView := p.view.focus.Contains(outer) || p.view.focuses(to) && outer != p.m.Root
		if inView && (outer == p.m.Root || !outer.Contains(to)) && p.isShared(rule, outer) {
			box = outer
		}
	}
	return box
}

func (p *Picture) isShared(rule *machine.Rule, box *machine.State) bool {
	shared, known := p.shared[ruleIn{rule, box}]
	if !known {
		leaves := box.Leaves()
		if box == p.m.Root {
			leaves = slices.DeleteFunc(leaves, func(leaf *machine.State) bool { return leaf.Final })
		}
		shared = (box != p.m.Root || len(leaves) >= fewestForAnyState) && !slices.ContainsFunc(leaves, func(leaf *machine.State) bool {
			return !slices.Equal(p.decided[ruleIn{rule, leaf}], p.decided[ruleIn{rule, leaves[0]}])
		})
		p.shared[ruleIn{rule, box}] = shared
	}
	return shared
}

func (p *Picture) showsAnyState() bool {
	return slices.ContainsFunc(p.edges, func(e *edge) bool { return e.from == p.m.Root })
}
