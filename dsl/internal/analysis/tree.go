package analysis

import (
	"slices"
	"sort"

	"github.com/fsmgen/fsmgen/dsl/internal/bitset"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// orderRange is the states whose Order is at least first and below end.
type orderRange struct{ first, end int }

// rangeOf returns s and the states inside it.
func rangeOf(s *machine.State) orderRange {
	last := s
	for !last.IsLeaf() {
		last = last.Children[len(last.Children)-1]
	}
	return orderRange{s.Order, last.Order + 1}
}

// rangesBeside returns the regions that are active beside s, without those whose Depth is below minDepth.
func rangesBeside(s *machine.State, minDepth int) (ranges []orderRange) {
	for ; s.Parent != nil && s.Depth >= minDepth; s = s.Parent {
		if s.Parent.Parallel {
			ranges = append(ranges, orderRange{s.Parent.Order + 1, s.Order}, orderRange{rangeOf(s).end, rangeOf(s.Parent).end})
		}
	}
	return ranges
}

// inRange returns the part of a list that lies in a range. The list must be sorted by the Order of its states.
func inRange[T any](list []T, r orderRange, state func(T) *machine.State) []T {
	index := func(order int) int {
		return sort.Search(len(list), func(i int) bool { return state(list[i]).Order >= order })
	}
	return list[index(r.first):index(r.end)]
}

// unionDuring takes a set for each source, by State.Order. For each state it returns the
// union of the sets of the sources that can be active while its time-outs and jobs run.
func unionDuring(m *machine.Machine, own []bitset.Set) []bitset.Set {
	inside := make([]bitset.Set, len(own))
	// during starts as inside without the final states that stop the time-outs.
	during := make([]bitset.Set, len(own))
	for _, s := range slices.Backward(m.Scopes()) {
		inside[s.Order].AddAll(own[s.Order])
		during[s.Order].AddAll(own[s.Order])
		for _, child := range s.Children {
			inside[s.Order].AddAll(inside[child.Order])
			if s.Parallel {
				during[s.Order].AddAll(inside[child.Order])
			} else if !child.Final {
				during[s.Order].AddAll(during[child.Order])
			}
		}
	}
	around := make([]bitset.Set, len(own))
	for _, s := range m.States {
		around[s.Order].AddAll(around[s.Parent.Order])
		around[s.Order].AddAll(own[s.Parent.Order])
		for _, region := range s.OtherRegions() {
			around[s.Order].AddAll(inside[region.Order])
		}
		during[s.Order].AddAll(around[s.Order])
	}
	return during
}
