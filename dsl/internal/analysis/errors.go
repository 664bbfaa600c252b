package analysis

import (
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// rejectedTimeouts finds time-outs whose event is rejected in a leaf where they can fire.
func rejectedTimeouts(p *pass) {
	for _, s := range p.m.Scopes() {
		leaves := timedLeaves(s)
		for _, t := range s.Timeouts {
			var rejecting []*machine.State
			for _, leaf := range leaves {
				rule := leaf.Rules[t.Event.Index]
				if rule != nil && rule.Kind == machine.Reject {
					rejecting = append(rejecting, leaf)
				}
			}
			if len(rejecting) > 0 {
				p.found.Add(diag.TimeoutRejected, t.Span, "this time-out fires %s, which is rejected in state %s",
					t.Event.Name, diag.Join(machine.Names(rejecting), "and")).
					See(rejecting[0].Rules[t.Event.Index].Span, "rejected here").
					Suggest("handle it there with `on %s ...`, or `ignore %[1]s`", t.Event.Name)
			}
		}
	}
}

// timedLeaves returns the leaves in which a time-out of s runs.
func timedLeaves(s *machine.State) (leaves []*machine.State) {
	if len(s.Timeouts) == 0 {
		return nil
	}
	for _, leaf := range s.Leaves() {
		// The root of a machine without states has no children, and yet is no leaf.
		if leaf.Parent != nil && (leaf == s || !leaf.Final) {
			leaves = append(leaves, leaf)
		}
	}
	return leaves
}

// forbiddenOtherwise reports each `otherwise`, with the rule that would replace it.
func forbiddenOtherwise(p *pass) {
	for _, leaf := range p.m.Leaves {
		i := slices.IndexFunc(leaf.OwnRules, func(rule *machine.Rule) bool { return rule.Otherwise })
		if i < 0 {
			continue
		}
		otherwise := leaf.OwnRules[i]
		var names []string
		for _, e := range p.m.Events {
			if leaf.Rules[e.Index] == otherwise {
				names = append(names, e.Name)
			}
		}
		d := p.found.Add(diag.StrictOtherwise, otherwise.Span, "--strict forbids `otherwise`, which would decide new events unseen")
		if len(names) == 0 {
			d.Suggest("remove it, and name any events that it decides")
		} else {
			d.Suggest("write `%s %s`", otherwise.Kind, strings.Join(names, ", "))
		}
	}
}
