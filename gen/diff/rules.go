package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// compareRules compares the decision for each pair of a source and an event in the new machine, and the always rules.
func (c *comparison) compareRules() {
	oldEvents := invert(c.events)
	for _, source := range c.new.Sources {
		// Events whose decisions change in the same way are reported together.
		events := map[Change][]string{}
		for _, e := range c.new.Events {
			for _, change := range c.comparePair(source, e, oldEvents[e]) {
				events[change] = append(events[change], e.Name)
			}
		}
		for change, names := range events {
			slices.Sort(names)
			change.Message = fmt.Sprintf("%s on %s: %s", source.Describe(), strings.Join(slices.Compact(names), ", "), change.Message)
			c.changes = append(c.changes, change)
		}
		for _, change := range c.comparePair(source, nil, []*machine.Event{nil}) {
			change.Message = fmt.Sprintf("%s, always: %s", source.Describe(), change.Message)
			c.changes = append(c.changes, change)
		}
	}
}

// comparePair compares a source's decision on an event with the decision of each old pair that it replaces.
// A nil event stands for the always rules.
func (c *comparison) comparePair(source *machine.State, e *machine.Event, oldEvents []*machine.Event) (changes []Change) {
	oldSources := c.oldSources(source)
	now := c.decide(source, e)
	if (oldSources == nil || oldEvents == nil) && accepts(source, e) {
		return []Change{{Message: now.text + " is new"}}
	}
	for _, oldSource := range oldSources {
		for _, oldEvent := range oldEvents {
			was := c.decide(oldSource, oldEvent)
			for _, mistake := range c.compareCalls(hookCalls(oldSource.Chain(oldEvent), oldEvent), hookCalls(source.Chain(e), e)) {
				changes = append(changes, Change{Breaking: true, Message: mistake})
			}
			if was.text == now.text {
				changes = append(changes, c.compareEffects(source, was, now)...)
				continue
			}
			text := fmt.Sprintf("now %s, not %s", now.text, was.text)
			if len(oldSources) > 1 {
				text += " as in " + oldSource.Name
			}
			isNewlyRejected := e != nil && c.mayAccept(c.old, oldSource, oldEvent) && !c.mayAccept(c.new, source, e)
			changes = append(changes, Change{Breaking: isNewlyRejected, Message: text})
		}
	}
	return changes
}

// accepts reports whether one of a source's own rules for an event can do anything but reject it.
func accepts(source *machine.State, e *machine.Event) bool {
	return slices.ContainsFunc(source.Chain(e), func(rule *machine.Rule) bool {
		leadsOn := func(t machine.Target) bool { return t.Kind != machine.Refuse }
		return rule.Kind == machine.Ignore || rule.Kind == machine.Defer || slices.ContainsFunc(rule.Targets, leadsOn)
	})
}

// mayAccept reports whether a machine can accept an event while it is in a source. With regions, that may be up to other sources.
func (c *comparison) mayAccept(m *machine.Machine, source *machine.State, e *machine.Event) bool {
	if accepts(source, e) {
		return true
	}
	last := source.Rules[e.Index]
	if !m.HasRegions() || last != nil && !last.Otherwise && !isOverridden(source, e) {
		return false
	}
	acceptors, known := c.acceptors[e]
	if !known {
		acceptors = slices.DeleteFunc(slices.Clone(m.Sources), func(s *machine.State) bool { return !accepts(s, e) })
		c.acceptors[e] = acceptors
	}
	if last != nil && last.Otherwise {
		// A rejecting otherwise gives way only to an outer rule.
		return slices.ContainsFunc(acceptors, func(s *machine.State) bool { return s.Contains(source) })
	}
	return slices.ContainsFunc(acceptors, source.CanBeActiveWith)
}

// isOverridden reports whether source is a parallel state in which some region always answers the event.
func isOverridden(source *machine.State, e *machine.Event) bool {
	mayPass := func(member *machine.State) bool {
		rule := member.Rules[e.Index]
		return (rule == nil || rule.Otherwise) && !isOverridden(member, e)
	}
	return slices.ContainsFunc(source.Children, func(region *machine.State) bool {
		return !slices.ContainsFunc(region.Members(), mayPass)
	})
}
