package chart

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/diag"
)

// This file turns a transition that waits for a parent to finish into rules that need no event.

// maxWaysToFinish bounds the product of the regions' numbers of final states.
const maxWaysToFinish = 64

// WaysToFinish returns the sets of `in` conditions under which a parent is done: it is in a final child, or all its
// regions are done. It returns nil if the parent cannot finish, or can in too many ways to list.
func WaysToFinish(parent *State, isFinal func(*State) bool) [][]Condition {
	var ways [][]Condition
	if !parent.Parallel {
		for _, child := range parent.Children {
			if isFinal(child) {
				ways = append(ways, []Condition{{In: child}})
			}
		}
		return ways
	}
	ways = [][]Condition{nil}
	for _, region := range parent.Children {
		if isFinal(region) {
			continue
		}
		var longer [][]Condition
		for _, ofRegion := range WaysToFinish(region, isFinal) {
			for _, way := range ways {
				longer = append(longer, slices.Concat(way, ofRegion))
			}
		}
		if len(longer) > maxWaysToFinish {
			return nil
		}
		ways = longer
	}
	return ways
}

// OnFinish returns a copy of the rule for each way to finish, which needs no event. The first copy has the comment.
func (r *Rule) OnFinish(ways [][]Condition) []*Rule {
	rules := make([]*Rule, len(ways))
	for i, way := range ways {
		rule := *r
		rule.Events = nil
		rule.If = slices.Concat(way, r.If)
		if i > 0 {
			rule.Comment = Comment{}
		}
		rules[i] = &rule
	}
	return rules
}

// LeavesFinished reports whether the arc takes the machine out of parent, or starts parent afresh. Only such an arc
// can do without its event: any other would apply again at once.
func (r *Rule) LeavesFinished(parent *State) bool {
	leaves := func(p Place) bool {
		return p.History == NoHistory && (!parent.Contains(p.State) || p.State == parent || !parent.Parallel)
	}
	return slices.ContainsFunc(r.Target.Places, leaves)
}

// WarnIfGuardedFinish notes that the guard of a transition that waited for a done event is no longer asked only once.
func (r *Rule) WarnIfGuardedFinish() {
	if r.If != nil {
		r.Warn(diag.ChangedMeaning, r.At, "this condition was tested once when the state finished, and is now tested again after each later transition")
	}
}
