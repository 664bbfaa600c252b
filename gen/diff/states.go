package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

func (c *comparison) compareInitials(was, now *machine.State) {
	switch {
	case c.states[was] == now:
	case was.Name == now.Name:
		c.report("the initial state %s is now the one stored as %q, not %q", now.Name, now.As, was.As)
	default:
		c.report("the initial state is now %s, not %s", now.Name, was.Name)
	}
}

// compareStates compares what belongs to a leaf itself, and not to its rules.
func (c *comparison) compareStates(was, now *machine.State) {
	name := now.Name
	if len(c.oldStates[now]) > 1 {
		name = was.Name // Several states were merged, so say which of them is meant.
	}
	if was.Final && !now.Final {
		c.report("state %s is no longer final", name)
	} else if now.Final && !was.Final {
		c.report("state %s is now final", name)
	}
	compare := func(what, before, after string) {
		if before != after {
			c.effectsChanged[now] = true
			c.report("state %s: its %s are now %s, not %s", name, what, cmp.Or(after, "none"), cmp.Or(before, "none"))
		}
	}
	compare("enter hooks", enterHooks(was, nil), enterHooks(now, nil))
	compare("exit hooks", exitHooks(was, nil), exitHooks(now, nil))
	compare("time-outs", c.timeouts(was.RunningTimeouts()), c.timeouts(now.RunningTimeouts()))
}

func enterHooks(leaf, within *machine.State) string {
	return strings.Join(leaf.EnterHooks(within), ", ")
}

func exitHooks(leaf, within *machine.State) string { return strings.Join(leaf.ExitHooks(within), ", ") }

// timeouts describes the time-outs of either machine, with the new machine's names for their events.
func (c *comparison) timeouts(timeouts []*machine.Timeout) string {
	var texts []string
	for _, t := range timeouts {
		renamed := *t
		renamed.Event = cmp.Or(c.events[t.Event], t.Event)
		texts = append(texts, "`"+renamed.String()+"`")
	}
	slices.Sort(texts)
	return strings.Join(texts, ", ")
}
