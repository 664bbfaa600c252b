package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// compareRules compares the decision for each pair of a leaf and an event in the new machine.
func (c *comparison) compareRules() {
	oldEvents := invert(c.events)
	for _, leaf := range c.new.Leaves {
		// Events whose decisions change in the same way are reported together.
		events := map[Change][]string{}
		for _, e := range c.new.Events {
			for _, change := range c.comparePair(leaf, e, c.oldStates[leaf], oldEvents[e]) {
				events[change] = append(events[change], e.Name)
			}
		}
		for change, names := range events {
			slices.Sort(names)
			change.Message = fmt.Sprintf("state %s on %s: %s", leaf.Name, strings.Join(slices.Compact(names), ", "), change.Message)
			c.changes = append(c.changes, change)
		}
	}
}

// comparePair compares a leaf's decision on an event with the decision of each old pair that it replaces.
func (c *comparison) comparePair(leaf *machine.State, e *machine.Event, oldLeaves []*machine.State, oldEvents []*machine.Event) (changes []Change) {
	now := c.decide(leaf, e)
	if (oldLeaves == nil || oldEvents == nil) && now.accepts {
		return []Change{{Message: "`" + now.text + "` is new"}}
	}
	for _, oldLeaf := range oldLeaves {
		for _, oldEvent := range oldEvents {
			was := c.decide(oldLeaf, oldEvent)
			mistaken := c.compareArguments(hookCall{oldLeaf.Rules[oldEvent.Index], oldEvent}, hookCall{leaf.Rules[e.Index], e})
			if mistaken != "" {
				changes = append(changes, Change{Breaking: true, Message: mistaken})
			}
			if was.text == now.text {
				changes = append(changes, c.compareEffects(leaf, was, now)...)
				continue
			}
			text := fmt.Sprintf("now `%s`, not `%s`", now.text, was.text)
			if len(oldLeaves) > 1 {
				text += " as in " + oldLeaf.Name
			}
			changes = append(changes, Change{Breaking: was.accepts && !now.accepts, Message: text})
		}
	}
	return changes
}

// compareEffects finds the arcs of an unchanged decision that run other hooks or time-outs, because states nest differently.
func (c *comparison) compareEffects(leaf *machine.State, was, now decision) (changes []Change) {
	for i, arc := range now.arcs {
		if c.effectsChanged[leaf] || c.effectsChanged[arc.To] {
			continue // compareStates has reported this once, so do not repeat it for each arc.
		}
		before := c.effects(was.arcs[i])
		after := c.effects(arc)
		if after != before && after.String() != before.String() {
			changes = append(changes, Change{Message: fmt.Sprintf("on the way to %s it now runs %s, not %s", arc.To.Name, after, before)})
		}
	}
	return changes
}

// decision is what a leaf does with an event. Its text uses the new machine's names, so that two decisions are
// equal if their texts are.
type decision struct {
	text    string
	accepts bool
	// arcs are in the order of their outcomes' names.
	arcs []machine.Arc
}

// decide describes the decision for a pair in either machine.
func (c *comparison) decide(leaf *machine.State, e *machine.Event) decision {
	rule := leaf.Rules[e.Index]
	if rule.Kind == machine.Reject || rule.Kind == machine.Ignore {
		return decision{text: rule.Kind.String(), accepts: rule.Kind == machine.Ignore}
	}
	d := decision{arcs: rule.Arcs(leaf)}
	slices.SortFunc(d.arcs, func(a, b machine.Arc) int { return cmp.Compare(a.Outcome, b.Outcome) })
	var ends []string
	for _, arc := range d.arcs {
		target := arc.TargetName()
		if now := c.states[arc.To]; now != nil && arc.To != leaf {
			target = now.Name
		}
		ends = append(ends, strings.TrimSpace(arc.Outcome+" -> "+target))
		if arc.To != nil {
			d.accepts = true
		}
	}
	d.text = strings.Join(ends, "; ")
	if rule.Kind == machine.Multiple {
		d.text = "{ " + d.text + " }"
	}
	if rule.Hook != nil {
		d.text = "do " + rule.Hook.Name + arguments(rule, e) + " " + d.text
	}
	return d
}

// arguments returns a hook's argument list. It is empty if the hook gets all the event's parameters in order,
// whether or not the rule lists them.
func arguments(rule *machine.Rule, e *machine.Event) string {
	passed := rule.Passed(e)
	inOrder := len(passed) == len(e.Params)
	for position, param := range passed {
		inOrder = inOrder && param == position
	}
	if inOrder {
		return ""
	}
	return strings.TrimPrefix(rule.Call.String(), rule.Hook.Name)
}

// effects describes what an arc does besides calling its own hook: the exit and entry hooks that it runs, and the
// time-outs that it starts. These depend on how the states nest.
type effects struct{ exits, enters, timeouts string }

// effectsKey is a leaf at one end of an arc, the state that the arc stays within, and the number of time-outs that
// keep running.
type effectsKey struct {
	leaf, within *machine.State
	keptTimeouts int
}

// effects returns the effects of an arc in either machine.
func (c *comparison) effects(arc machine.Arc) effects {
	if arc.To == nil || arc.Keeps() {
		return effects{}
	}
	kept, _ := arc.Timeouts()
	from := c.effectsAround(effectsKey{leaf: arc.From, within: arc.Within, keptTimeouts: kept})
	to := c.effectsAround(effectsKey{leaf: arc.To, within: arc.Within, keptTimeouts: kept})
	return effects{exits: from.exits, enters: to.enters, timeouts: to.timeouts}
}

// effectsAround describes what runs when an arc exits or enters a leaf.
func (c *comparison) effectsAround(key effectsKey) effects {
	described, known := c.effectsCache[key]
	if !known {
		described = effects{
			exits:    exitHooks(key.leaf, key.within),
			enters:   enterHooks(key.leaf, key.within),
			timeouts: c.timeouts(key.leaf.RunningTimeouts()[key.keptTimeouts:]),
		}
		c.effectsCache[key] = described
	}
	return described
}

func (e effects) String() string {
	parts := slices.DeleteFunc([]string{e.exits, e.enters, e.timeouts}, func(text string) bool { return text == "" })
	return cmp.Or(strings.Join(parts, ", "), "nothing")
}
