// Package diff compares what two machines mean, whatever their layout, order or nesting.
package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Change is one difference.
type Change struct {
	// Breaking says that a stored name is no longer read as it was, that a pair is newly rejected,
	// or that parameters have changed in a way that the compiler does not report.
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
	sides map[side]crossing
	// arguments saves comparing a hook's arguments again for each leaf that inherits its rule.
	arguments map[[2]hookCall]string
	changes   []Change
}

// Compare lists the changes, those that break first, and otherwise in the order of their text.
func Compare(old, updated *machine.Machine) []Change {
	c := &comparison{old: old, new: updated, recrossed: map[*machine.State]bool{}, sides: map[side]crossing{}, arguments: map[[2]hookCall]string{}}
	if old.Name != updated.Name {
		c.note(false, "machine %s is now %s", old.Name, updated.Name)
	}
	c.states = match(c, "state", old.Leaves, updated.Leaves, func(s *machine.State) (string, machine.Stored) { return s.Name, s.Stored })
	c.events = match(c, "event", old.Events, updated.Events, func(e *machine.Event) (string, machine.Stored) { return e.Name, e.Stored })
	c.compareInitials(old.Initial(), updated.Initial())
	for was, now := range c.events {
		c.comparePayloads(was, now)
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
				cure := fmt.Sprintf("add `was %q` to the %s that takes its place", text, noun)
				if text == oldStored.As {
					cure += "; " + rollOut(text, "NEW")
				}
				c.note(true, "%s %s: the stored name %q is no longer read; %s", noun, oldName, text, cure)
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
			text := fmt.Sprintf("%s %s is now stored as %q, and %q is still read", noun, name, stored.As, oldStored.As)
			if !slices.Contains(oldStored.Was, stored.As) {
				text += fmt.Sprintf("; the old version cannot read %q, so %s", stored.As, rollOut(oldStored.As, stored.As))
			}
			c.note(false, "%s", text)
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

// rollOut tells how to change a stored name while replicas of two versions run side by side.
func rollOut(old, updated string) string {
	return fmt.Sprintf("if old and new programs run at once, first deploy `as %q was %q`, then `as %[2]q was %[1]q`", old, updated)
}
