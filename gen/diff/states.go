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
		c.note(false, "the initial state %s is now the one stored as %q, not %q", now.Name, now.As, was.As)
	default:
		c.note(false, "the initial state is now %s, not %s", now.Name, was.Name)
	}
}

func (c *comparison) compareStates(was, now *machine.State) {
	name := now.Name
	if len(c.oldStates[now]) > 1 {
		name = was.Name
	}
	if was.Final && !now.Final {
		c.note(false, "state %s is no longer final", name)
	} else if now.Final && !was.Final {
		c.note(false, "state %s is now final", name)
	}
	for what, texts := range map[string][2]string{
		"enter hooks": {enterHooks(was, nil), enterHooks(now, nil)},
		"exit hooks":  {exitHooks(was, nil), exitHooks(now, nil)},
		"time-outs":   {c.timeouts(was.RunningTimeouts()), c.timeouts(now.RunningTimeouts())},
	} {
		if texts[0] != texts[1] {
			c.recrossed[now] = true
			c.note(false, "state %s: its %s are now %s, not %s", name, what, cmp.Or(texts[1], "none"), cmp.Or(texts[0], "none"))
		}
	}
}

func enterHooks(leaf, within *machine.State) string {
	return strings.Join(leaf.EnterHooks(within), ", ")
}

func exitHooks(leaf, within *machine.State) string { return strings.Join(leaf.ExitHooks(within), ", ") }

// timeouts spells those of either machine with the new one's names.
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
