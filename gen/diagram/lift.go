package diagram

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// minSourcesForAnyState is the fewest sources for which arcs are lifted to the root. In a smaller machine, separate
// edges are easier to follow.
const minSourcesForAnyState = 4

// anyState is the text of the node from which arcs that are lifted to the root start.
const anyState = "any state that is not final"

// ruleInState is a rule as it applies within one state.
type ruleInState struct {
	rule  *machine.Rule
	state *machine.State
}

// liftedArc is an arc that is drawn once from a box, in place of once from each source in the box.
type liftedArc struct {
	rule *machine.Rule
	box  *machine.State
	to   vertex
	note string
}

// indexInheritedRules fills p.inheritedTriggers. It skips rules that have no arcs.
func (p *Picture) indexInheritedRules() {
	p.inheritedTriggers = map[ruleInState][]trigger{}
	for _, source := range p.m.Sources {
		for _, d := range p.m.Decisions(source) {
			if d.Rule.Holder != source && d.Rule.Targets != nil {
				p.inheritedTriggers[ruleInState{d.Rule, source}] = triggersOf(source, d)
			}
		}
	}
}

// outermostSharingBox returns the outermost ancestor of source whose members all exit it by the rule, so that one
// edge can stand for all of them. If there is none, it returns source.
func (p *Picture) outermostSharingBox(source *machine.State, rule *machine.Rule, dest destination) *machine.State {
	box := source
	to := vertexOf(dest.places).state
	for outer := source; outer != rule.Holder; {
		outer = outer.Parent
		// An edge from a box must not stand for arcs that the focus leaves out.
		inView := p.view.inFocus(outer) || dest.endsInFocus && outer != p.m.Root
		if inView && (outer == p.m.Root || !outer.Contains(to)) && p.isShared(rule, outer) {
			box = outer
		}
	}
	return box
}

// isShared reports whether the rule has the same triggers in all members of the box. At the root,
// final states do not count.
func (p *Picture) isShared(rule *machine.Rule, box *machine.State) bool {
	key := ruleInState{rule, box}
	if shared, ok := p.shared[key]; ok {
		return shared
	}
	members := box.Members()
	shared := true
	if box == p.m.Root {
		members = slices.DeleteFunc(members, func(member *machine.State) bool { return member.Final })
		shared = len(members) >= minSourcesForAnyState
	}
	differsFromFirst := func(member *machine.State) bool {
		return !slices.Equal(p.inheritedTriggers[ruleInState{rule, member}], p.inheritedTriggers[ruleInState{rule, members[0]}])
	}
	shared = shared && !slices.ContainsFunc(members, differsFromFirst)
	p.shared[key] = shared
	return shared
}

// showsAnyState reports whether any arc has been lifted to the root. A parallel root has a box, and arcs of its own.
func (p *Picture) showsAnyState() bool {
	return !p.m.Root.Parallel && slices.ContainsFunc(p.edges, func(e *edge) bool { return e.from == p.m.Root })
}
