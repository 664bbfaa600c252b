package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

func (c *comparison) compareRules() {
	oldEvents := sources(c.events)
	for _, leaf := range c.new.Leaves {
		// Events that change alike share a line.
		events := map[Change][]string{}
		for _, e := range c.new.Events {
			for _, change := range c.comparePair(leaf, e, c.oldStates[leaf], oldEvents[e]) {
				events[change] = append(events[change], e.Name)
			}
		}
		for change, names := range events {
			slices.Sort(names)
			c.note(change.Breaking, "state %s on %s: %s", leaf.Name, strings.Join(slices.Compact(names), ", "), change.Message)
		}
	}
}

// sources turns a match round. Several old ones can have become one.
func sources[T comparable](matched map[T]T) map[T][]T {
	old := map[T][]T{}
	for was, now := range matched {
		old[now] = append(old[now], was)
	}
	return old
}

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
			if was.text != now.text {
				text := fmt.Sprintf("now `%s`, not `%s`", now.text, was.text)
				if len(oldLeaves) > 1 {
					text += " as in " + oldLeaf.Name
				}
				changes = append(changes, Change{was.accepts && !now.accepts, text})
				continue
			}
			for i, arc := range now.arcs {
				// A change in the states at its ends has been told once, and is not told again for each arc.
				if after, before := c.crossing(arc), c.crossing(was.arcs[i]); after != before && after.String() != before.String() && !c.recrossed[leaf] && !c.recrossed[arc.To] {
					changes = append(changes, Change{Message: fmt.Sprintf("on the way to %s it now runs %s, not %s", arc.To.Name, after, before)})
				}
			}
		}
	}
	return changes
}

// decision is what a leaf does with an event, in the new machine's names.
type decision struct {
	text    string
	accepts bool
	// arcs are in the order of their outcomes' names.
	arcs []machine.Arc
}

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
		ends, d.accepts = append(ends, strings.TrimSpace(arc.Outcome+" -> "+target)), d.accepts || arc.To != nil
	}
	if d.text = strings.Join(ends, "; "); rule.Kind == machine.Multiple {
		d.text = "{ " + d.text + " }"
	}
	if rule.Hook != nil {
		d.text = "do " + rule.Hook.Name + arguments(rule, e) + " " + d.text
	}
	return d
}

// arguments is empty if the hook gets the whole payload in order, however that is written.
func arguments(rule *machine.Rule, e *machine.Event) string {
	if passed := rule.Passed(e); len(passed) == len(e.Params) && slices.IsSorted(passed) && len(slices.Compact(passed)) == len(e.Params) {
		return ""
	}
	return "(" + strings.Join(rule.Args, ", ") + ")"
}

// crossing is what an arc does besides its hook, which depends on how the states nest.
type crossing struct{ exits, enters, timeouts string }

// side is a leaf, and how much of what is around it an arc keeps.
type side struct {
	leaf, within *machine.State
	keptTimeouts int
}

func (c *comparison) crossing(arc machine.Arc) crossing {
	if arc.To == nil || arc.Keeps() {
		return crossing{}
	}
	kept, _ := arc.Timeouts()
	describe := func(leaf *machine.State) crossing {
		described, known := c.sides[side{leaf, arc.Within, kept}]
		if !known {
			described = crossing{exitHooks(leaf, arc.Within), enterHooks(leaf, arc.Within), c.timeouts(leaf.RunningTimeouts()[kept:])}
			c.sides[side{leaf, arc.Within, kept}] = described
		}
		return described
	}
	to := describe(arc.To)
	return crossing{describe(arc.From).exits, to.enters, to.timeouts}
}

func (c crossing) String() string {
	effects := []string{c.exits, c.enters, c.timeouts}
	return cmp.Or(strings.Join(slices.DeleteFunc(effects, func(text string) bool { return text == "" }), ", "), "nothing")
}
