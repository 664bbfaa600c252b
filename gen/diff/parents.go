package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// counterpart returns the new state that takes an old one's place, or nil.
func (c *comparison) counterpart(was *machine.State) *machine.State {
	return cmp.Or(c.states[was], c.parents[was])
}

// oldSources returns the old sources whose rows a new source replaces.
func (c *comparison) oldSources(now *machine.State) []*machine.State {
	if was := c.oldParents[now]; was != nil && was.Parallel {
		return []*machine.State{was}
	}
	return c.oldStates[now]
}

// matchParents pairs parents by stored name. It pairs those that are left if they hold the same leaves, so that
// renaming a parent changes nothing by itself.
func (c *comparison) matchParents() {
	c.parents = map[*machine.State]*machine.State{}
	c.oldParents = map[*machine.State]*machine.State{}
	c.matchParentsBy(func(s *machine.State) string { return fmt.Sprint(s.Parent == nil, " ", s.As) })
	// Parents that hold the same leaves are told apart by what depends on them, where that is possible.
	roles := rolesOf(c.old, c.new)
	c.matchParentsBy(func(s *machine.State) string { return fmt.Sprint(roles[s], c.contentKey(s)) })
	c.matchParentsBy(c.contentKey)
	for was, now := range c.parents {
		if roles[was].isRemembered && roles[now].isRemembered {
			c.remembered[was] = true
			c.remembered[now] = true
		}
	}
}

// matchParentsBy pairs the parents that have no partner yet and have equal keys, outermost first. The root
// counts only if it is parallel, since nothing can name it.
func (c *comparison) matchParentsBy(key func(*machine.State) string) {
	isFree := func(s *machine.State) bool {
		return !s.IsLeaf() && (s.Parent != nil || s.Parallel) && c.parents[s] == nil && c.oldParents[s] == nil
	}
	free := map[string][]*machine.State{}
	for _, now := range c.new.Scopes() {
		if isFree(now) {
			k := key(now)
			free[k] = append(free[k], now)
		}
	}
	for _, was := range c.old.Scopes() {
		if !isFree(was) {
			continue
		}
		k := key(was)
		if candidates := free[k]; len(candidates) > 0 {
			c.parents[was] = candidates[0]
			c.oldParents[candidates[0]] = was
			free[k] = candidates[1:]
		}
	}
}

// contentKey is equal for two parents of the same kind that hold the same leaves, of those that both machines have.
func (c *comparison) contentKey(parent *machine.State) string {
	var indexes []int
	for _, leaf := range parent.Leaves() {
		if now := c.states[leaf]; now != nil {
			indexes = append(indexes, now.Index)
		} else if c.oldStates[leaf] != nil {
			indexes = append(indexes, leaf.Index)
		}
	}
	if indexes == nil {
		return parent.Describe() // It has nothing but its name to go by.
	}
	slices.Sort(indexes)
	return fmt.Sprint(parent.Parallel, slices.Compact(indexes))
}

// role says how the rules of a machine depend on which states a parent holds.
type role struct{ isTested, isRemembered, hasShallowHistory bool }

func rolesOf(machines ...*machine.Machine) map[*machine.State]role {
	roles := map[*machine.State]role{}
	addHistories := func(places machine.Places) {
		for _, p := range places {
			r := roles[p.State]
			r.isRemembered = r.isRemembered || p.History != machine.NoHistory
			r.hasShallowHistory = r.hasShallowHistory || p.History == machine.Shallow
			roles[p.State] = r
		}
	}
	for _, m := range machines {
		for _, s := range m.Scopes() {
			addHistories(s.Initial)
		}
		for _, rule := range m.Rules() {
			for _, target := range rule.Targets {
				addHistories(target.Places)
			}
			for _, condition := range rule.If {
				r := roles[condition.In]
				r.isTested = true
				roles[condition.In] = r
			}
		}
	}
	return roles
}

// compareParents reports the changes of nesting that regions, history and `in` can observe.
func (c *comparison) compareParents() {
	roles := rolesOf(c.old, c.new)
	for _, now := range c.new.Scopes() {
		was := c.oldParents[now]
		if now.Parallel && (was == nil || !was.Parallel) {
			c.report("%s is now parallel", now.Describe())
		}
		if was == nil {
			continue
		}
		if was.Parallel && now.Parallel {
			c.compareRegions(was, now)
		}
		if roles[was].isTested && roles[now].isTested {
			c.compareMembers(was, now, "which `in "+now.Name+"` tests")
		}
		if c.remembered[now] {
			c.compareMembers(was, now, "whose history is used")
		}
		if roles[was].hasShallowHistory && roles[now].hasShallowHistory {
			c.compareShallowHistories(was, now)
		}
	}
	for _, was := range c.old.Scopes() {
		if now := c.parents[was]; was.Parallel && (now == nil || !now.Parallel) {
			c.report("%s is no longer parallel", was.Describe())
		}
	}
}

// compareRegions compares the regions' order too, since that orders their hooks and settles their conflicts.
func (c *comparison) compareRegions(was, now *machine.State) {
	spell := func(parallel *machine.State) string {
		names := make([]string, len(parallel.Children))
		for i, region := range parallel.Children {
			names[i] = c.newName(region)
		}
		return strings.Join(names, ", ")
	}
	if before, after := spell(was), spell(now); before != after {
		c.report("%s: its regions are now %s, not %s", now.Describe(), after, before)
	}
}

// compareMembers reports the leaves that have moved into or out of a parent. why says what that matters to.
func (c *comparison) compareMembers(was, now *machine.State, why string) {
	for _, leaf := range was.Leaves() {
		if moved := c.states[leaf]; moved != nil && !now.Contains(moved) {
			c.report("state %s is no longer inside %s, %s", moved.Name, now.Name, why)
		}
	}
	for _, leaf := range now.Leaves() {
		if slices.ContainsFunc(c.oldStates[leaf], func(old *machine.State) bool { return !was.Contains(old) }) {
			c.report("state %s is now inside %s, %s", leaf.Name, now.Name, why)
		}
	}
}

// compareShallowHistories compares where `history P` leads after each leaf, which depends on the children of P.
func (c *comparison) compareShallowHistories(was, now *machine.State) {
	ends := map[*machine.State]string{}
	endAfter := func(parent, leaf *machine.State) string {
		child := parent.ChildToward(leaf)
		if _, known := ends[child]; !known {
			ends[child] = c.spellEntry(child.Enters(nil))
		}
		return ends[child]
	}
	for _, leaf := range was.Leaves() {
		moved := c.states[leaf]
		if moved == nil || !now.Contains(moved) {
			continue
		}
		if before, after := endAfter(was, leaf), endAfter(now, moved); before != after {
			c.report("state %s: after it, `history %s` now leads to %s, not %s", moved.Name, now.Name, after, before)
		}
	}
}
