package diff

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// compareMachineNames reports a new name, which a snapshot's reader refuses. A plain machine is stored as its state
// alone, so for one of those the change is not breaking.
func (c *comparison) compareMachineNames() {
	switch {
	case c.old.Name == c.new.Name:
	case c.old.Features().IsPlain():
		c.report("machine %s is now %s", c.old.Name, c.new.Name)
	default:
		c.reportBreaking(`machine %s is now %s, so its snapshots are no longer read; change their "machine" to %[2]q`, c.old.Name, c.new.Name)
	}
}

// checkStoredData reports the states and snapshots that the old machine can store and the new one would refuse.
func (c *comparison) checkStoredData() {
	for _, problem := range c.checkLeafSets(c.old.Root, c.new.Root) {
		c.reportBreaking("a stored state is no longer read if it has %s", problem)
	}
	c.checkHistories()
	c.checkDeferred()
	c.checkJobs()
}

func (c *comparison) checkHistories() {
	byKey := map[string]*machine.State{}
	for _, now := range c.new.Remembered() {
		byKey[now.As] = now
	}
	for _, was := range c.old.Remembered() {
		switch now := byKey[was.As]; {
		case now != nil:
			c.checkHistoryLeaves(was, now)
		case c.remembered[was]:
			c.reportBreaking("state %s: a snapshot that has its history under the name %q is no longer read; add `as %[2]q` to state %s",
				was.Name, was.As, c.newName(was))
		default:
			c.reportBreaking(`state %s: its history is no longer used, so a snapshot that has it is no longer read; remove %q from its "history"`, was.Name, was.As)
		}
	}
}

// checkHistoryLeaves checks that whatever was remembered of a parent is still a whole state inside it.
func (c *comparison) checkHistoryLeaves(was, now *machine.State) {
	const refused = "state %s: a snapshot is no longer read if this state's history has "
	for _, leaf := range was.Leaves() {
		if moved := c.states[leaf]; moved != nil && !now.Contains(moved) {
			c.reportBreaking(refused+`%q, which is not inside it any more; remove %q from its "history"`, now.Name, leaf.As, now.As)
		}
	}
	for _, problem := range c.checkLeafSets(was, now) {
		c.reportBreaking(refused+"%s", now.Name, problem)
	}
}

func (c *comparison) checkDeferred() {
	if !c.old.Features().Defer {
		return
	}
	if !c.new.Features().Defer {
		c.reportBreaking("the machine no longer defers any event, so a snapshot that holds one is no longer read; keep a `defer` until no snapshot holds any")
		return
	}
	deferred := map[*machine.Event]bool{}
	for _, rule := range c.old.Rules() {
		for _, e := range rule.Events {
			deferred[e] = deferred[e] || rule.Kind == machine.Defer
		}
	}
	for was, now := range c.events {
		if deferred[was] && !readsSameJSON(was, now) {
			c.reportBreaking(`event %s: a snapshot in which it is deferred holds (%s), which may no longer be read; rewrite its payload in "deferred"`, now.Name, payload(was))
		}
	}
}

// readsSameJSON reports whether now certainly reads the payloads that were stored for was. JSON goes by name and not by order.
func readsSameJSON(was, now *machine.Event) bool {
	lacks := func(p machine.Param) bool {
		i := now.ParamIndex(p.Name)
		return i < 0 || qualifiedType(now.Params[i].Type) != qualifiedType(p.Type)
	}
	return !hasJSON(was) || len(was.Params) == len(now.Params) && !slices.ContainsFunc(was.Params, lacks)
}
