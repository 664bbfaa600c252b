package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// This file finds the stored states that are no longer whole. With regions, a stored state is a set of leaves, and
// needs exactly one for each active region. No function here lists all such sets, whose number is a product.

// removedRegions maps each old leaf to the name of its outermost region that is gone, if there is one. A region
// counts as gone if none of its leaves is read, and the machine has fewer regions than it had.
func (c *comparison) removedRegions() map[*machine.State]string {
	oldRegions := regionsIn(c.old.Root)
	if len(regionsIn(c.new.Root)) >= len(oldRegions) {
		return nil
	}
	readable := map[string]bool{}
	for _, leaf := range c.new.Leaves {
		for _, stored := range (names{Stored: leaf.Stored}).readable() {
			readable[stored] = true
		}
	}
	hasReadLeaf := func(s *machine.State) bool {
		return slices.ContainsFunc(s.Leaves(), func(leaf *machine.State) bool { return readable[leaf.As] })
	}
	removed := map[*machine.State]string{}
	for _, region := range oldRegions {
		if !hasReadLeaf(region) && hasReadLeaf(region.Parent) {
			for _, leaf := range region.Leaves() {
				removed[leaf] = region.Name
			}
		}
	}
	return removed
}

// regionsIn returns the children of the parallel states at or inside s.
func regionsIn(s *machine.State) []*machine.State {
	return slices.DeleteFunc(s.Subtree()[1:], func(inner *machine.State) bool { return !inner.Parent.Parallel })
}

// checkLeafSets describes the ways in which a set of leaves that is whole inside was can fail to be whole inside now.
// Each description has an example and a cure. It passes over leaves whose names are no longer read, which match reports.
func (c *comparison) checkLeafSets(was, now *machine.State) []string {
	return append(c.clashingLeaves(was), c.missingLeaves(was, now)...)
}

// clashingLeaves finds leaves that were active together, and cannot be any more.
func (c *comparison) clashingLeaves(scope *machine.State) []string {
	// Whether two leaves can be active together depends only on their regions, so one leaf stands for all that
	// have the same old and new region.
	var samples []*machine.State
	seen := map[[2]*machine.State]bool{}
	for _, leaf := range scope.Leaves() {
		if c.states[leaf] == nil {
			continue
		}
		regions := [2]*machine.State{leaf.Region(), c.states[leaf].Region()}
		if !seen[regions] {
			samples = append(samples, leaf)
		}
		seen[regions] = true
	}
	var problems []string
	for i, b := range samples {
		clashes := func(a *machine.State) bool {
			return a.CanBeActiveWith(b) && (c.states[a] == c.states[b] || !c.states[a].CanBeActiveWith(c.states[b]))
		}
		if j := slices.IndexFunc(samples[:i], clashes); j >= 0 {
			problems = append(problems, fmt.Sprintf("both %q and %q, which can no longer be active together; keep one leaf of each such pair", samples[j].As, b.As))
		}
	}
	return problems
}

// missingLeaves finds the new regions for which some old set has no leaf, although it has one in the region's parallel state.
func (c *comparison) missingLeaves(was, now *machine.State) []string {
	var problems []string
	for _, region := range regionsIn(now) {
		search := gapSearch{states: c.states, region: region}
		if found := search.in(was); found.isActive {
			problems = append(problems, fmt.Sprintf("no leaf of region %s, as in %q; add one, such as %q",
				region.Name, storedName(found.leaves), "+"+storedName(region.Enters(nil).WithoutHistory().Leaves())))
		}
	}
	return problems
}

// gapSearch looks for a whole set of old leaves of which none is read as a leaf of one new region.
type gapSearch struct {
	states map[*machine.State]*machine.State
	region *machine.State
}

// gap is a result of a gapSearch. Its leaves are nil if there is no such set.
type gap struct {
	leaves []*machine.State
	// isActive is set if one of the leaves is read as a leaf of the region's parallel state, so that the region needs one too.
	isActive bool
}

// in searches inside an old state, and prefers a set that makes the region active.
func (g gapSearch) in(s *machine.State) gap {
	var found gap
	switch {
	case s.IsLeaf():
		if now := g.states[s]; now != nil && !g.region.Contains(now) {
			found = gap{leaves: []*machine.State{s}, isActive: g.region.Parent.Contains(now)}
		}
	case s.Parallel:
		for _, child := range s.Children {
			part := g.in(child)
			if part.leaves == nil {
				return gap{}
			}
			found.leaves = append(found.leaves, part.leaves...)
			found.isActive = found.isActive || part.isActive
		}
	default:
		for _, child := range s.Children {
			part := g.in(child)
			if part.isActive {
				return part
			}
			if found.leaves == nil {
				found = part
			}
		}
	}
	return found
}

// storedName spells a set of leaves as it is stored.
func storedName(leaves []*machine.State) string {
	stored := make([]string, len(leaves))
	for i, leaf := range leaves {
		stored[i] = leaf.As
	}
	return strings.Join(stored, "+")
}
