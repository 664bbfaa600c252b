// Package diff compares what two machines mean, whatever their layout, order or nesting.
package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Change is one difference.
type Change struct {
	// Breaking says that a stored name is no longer read as it was, or that a pair is newly rejected.
	Breaking bool   `json:"breaking"`
	Message  string `json:"message"`
}

type comparison struct {
	old, new *machine.Machine
	// states and events lead from the old machine's to the new one's, by stored name. Those removed are missing.
	states map[*machine.State]*machine.State
	events map[*machine.Event]*machine.Event
	// oldStates turns states round.
	oldStates map[*machine.State][]*machine.State
	// recrossed holds the new leaves whose own hooks or time-outs have changed.
	recrossed map[*machine.State]bool
	// sides saves spelling the hooks around a leaf again for each arc.
	sides   map[side]crossing
	changes []Change
}

// Compare lists the changes, those that break first, and otherwise in the order of their text.
func Compare(old, updated *machine.Machine) []Change {
	c := &comparison{old: old, new: updated, recrossed: map[*machine.State]bool{}, sides: map[side]crossing{}}
	if old.Name != updated.Name {
		c.note(false, "machine %s is now %s", old.Name, updated.Name)
	}
	c.states = match(c, "state", old.Leaves, updated.Leaves, func(s *machine.State) (string, machine.Stored) { return s.Name, s.Stored })
	c.events = match(c, "event", old.Events, updated.Events, func(e *machine.Event) (string, machine.Stored) { return e.Name, e.Stored })
	if c.states[old.Initial()] != updated.Initial() {
		c.note(false, "the initial state is now %s, not %s", updated.Initial().Name, old.Initial().Name)
	}
	for was, now := range c.events {
		if payload(was) != payload(now) {
			c.note(false, "event %s now carries (%s), not (%s)", now.Name, payload(now), payload(was))
		}
	}
	c.oldStates = sources(c.states)
	for was, now := range c.states {
		c.compareStates(was, now)
	}
	c.compareRules()
	slices.SortFunc(c.changes, func(a, b Change) int {
		if a.Breaking == b.Breaking {
			return cmp.Compare(a.Message, b.Message)
		} else if a.Breaking {
			return -1
		}
		return 1
	})
	return slices.Compact(c.changes)
}

func (c *comparison) note(breaking bool, format string, args ...any) {
	c.changes = append(c.changes, Change{breaking, fmt.Sprintf(format, args...)})
}

// match pairs each old state or event with the one that reads its stored name, and notes the changes of name.
func match[T comparable](c *comparison, noun string, old, updated []T, names func(T) (string, machine.Stored)) map[T]T {
	readers, declared := map[string]T{}, map[string]bool{}
	for _, now := range updated {
		name, stored := names(now)
		declared[name] = true
		for _, text := range append([]string{stored.As}, stored.Was...) {
			readers[text] = now
		}
	}
	existed := map[string]bool{}
	for _, was := range old {
		name, _ := names(was)
		existed[name] = true
	}
	matched, known := map[T]T{}, map[T]bool{}
	for _, was := range old {
		oldName, oldStored := names(was)
		now, found := readers[oldStored.As]
		for _, text := range append([]string{oldStored.As}, oldStored.Was...) {
			if reader, read := readers[text]; !read {
				c.note(true, "%s %s: the stored name %q is no longer read; add `was %q` to the %s that takes its place", noun, oldName, text, text, noun)
			} else if name, _ := names(reader); found && reader != now {
				c.note(true, "%s %s: the stored name %q is now read as %s", noun, oldName, text, name)
			}
		}
		if !found {
			continue
		}
		matched[was], known[now] = now, true
		name, stored := names(now)
		if name != oldName && existed[name] && !declared[oldName] {
			c.note(false, "%s %s is merged into %s", noun, oldName, name)
			continue
		}
		if name != oldName && declared[oldName] {
			c.note(true, "%s %s: the stored name %q is now read as %s", noun, oldName, oldStored.As, name)
		} else if name != oldName {
			c.note(false, "%s %s is now %s", noun, oldName, name)
		}
		if stored.As != oldStored.As {
			c.note(false, "%s %s is now stored as %q, and %q is still read", noun, name, stored.As, oldStored.As)
		}
		for _, text := range stored.Was {
			if text != oldStored.As && !slices.Contains(oldStored.Was, text) {
				c.note(false, "%s %s now also reads the stored name %q", noun, name, text)
			}
		}
	}
	for _, now := range updated {
		if name, _ := names(now); !known[now] {
			c.note(false, "%s %s is new", noun, name)
		}
	}
	return matched
}

// payload spells packages by path, since an alias is only layout.
func payload(e *machine.Event) string {
	var params []string
	for _, p := range e.Params {
		text := p.Name + " "
		for _, part := range p.Type.Parts {
			if part.Import != nil {
				text += part.Import.Path + "."
			}
			text += part.Text
		}
		params = append(params, strings.Join(strings.Fields(text), " "))
	}
	return strings.Join(params, ", ")
}
