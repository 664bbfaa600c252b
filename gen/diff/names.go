package diff

import (
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// names holds the names of a state or an event.
type names struct {
	declared string
	machine.Stored
	// removedRegion names the region of an old leaf, if the new machine has nothing in that region's place.
	removedRegion string
}

// stateNamer returns a function that gives the names of a leaf in either machine.
func (c *comparison) stateNamer() func(*machine.State) names {
	removed := c.removedRegions()
	return func(s *machine.State) names {
		return names{declared: s.Name, Stored: s.Stored, removedRegion: removed[s]}
	}
}

func eventNames(e *machine.Event) names { return names{declared: e.Name, Stored: e.Stored} }

// readable returns the stored names that are accepted: the current one, and then the former ones.
func (n names) readable() []string { return append([]string{n.As}, n.Was...) }

// nameComparison compares the names of two machines' states, or of their events.
type nameComparison struct {
	*comparison
	// noun is "state" or "event".
	noun string
	// inOld and inNew hold the names that each machine declares.
	inOld, inNew map[string]bool
	// readers maps each stored name that the new machine accepts to the declared name that it is read as.
	readers map[string]string
}

// match pairs each old state or event with the new one that reads its stored name, and reports changes of name.
func match[T any](c *comparison, noun string, old, updated []*T, namesOf func(*T) names) map[*T]*T {
	n := nameComparison{comparison: c, noun: noun, inOld: map[string]bool{}, inNew: map[string]bool{}, readers: map[string]string{}}
	for _, was := range old {
		n.inOld[namesOf(was).declared] = true
	}
	byName := map[string]*T{}
	for _, now := range updated {
		name := namesOf(now)
		byName[name.declared] = now
		n.inNew[name.declared] = true
		for _, stored := range name.readable() {
			n.readers[stored] = name.declared
		}
	}

	matched := map[*T]*T{}
	hasMatch := map[*T]bool{}
	for _, was := range old {
		oldName := namesOf(was)
		n.checkStillRead(oldName)
		if reader, ok := n.readers[oldName.As]; ok {
			now := byName[reader]
			matched[was] = now
			hasMatch[now] = true
			n.compareNames(oldName, namesOf(now))
		}
	}
	for _, now := range updated {
		if !hasMatch[now] {
			c.report("%s %s is new", noun, namesOf(now).declared)
		}
	}
	return matched
}

// checkStillRead reports each stored name of an old state or event that the new machine does not read,
// or reads as something other than that state or event's match.
func (n nameComparison) checkStillRead(was names) {
	successor, hasSuccessor := n.readers[was.As]
	for _, stored := range was.readable() {
		reader, isRead := n.readers[stored]
		switch {
		case !isRead && was.removedRegion != "":
			n.reportBreaking("state %s: the stored name %q is no longer read, since region %s is gone; remove it from stored states and snapshots",
				was.declared, stored, was.removedRegion)
		case !isRead:
			fix := fmt.Sprintf("add `was %q` to the %s that takes its place", stored, n.noun)
			if stored == was.As {
				fix += "; " + rollOutAdvice(stored, "NEW")
			}
			n.reportBreaking("%s %s: the stored name %q is no longer read; %s", n.noun, was.declared, stored, fix)
		case hasSuccessor && reader != successor:
			n.reportBreaking("%s %s: the stored name %q is now read as %s", n.noun, was.declared, stored, reader)
		}
	}
}

// compareNames reports how the names of a matched state or event have changed.
func (n nameComparison) compareNames(was, now names) {
	switch {
	case now.declared == was.declared:
	case n.inNew[was.declared]:
		// The old name is still declared, but what was stored under it is read as something else.
		n.reportBreaking("%s %s: the stored name %q is now read as %s", n.noun, was.declared, was.As, now.declared)
	case n.inOld[now.declared]:
		n.report("%s %s is merged into %s", n.noun, was.declared, now.declared)
		return
	default:
		n.report("%s %s is now %s", n.noun, was.declared, now.declared)
	}
	if now.As != was.As {
		text := fmt.Sprintf("%s %s is now stored as %q, and %q is still read", n.noun, now.declared, now.As, was.As)
		if !slices.Contains(was.Was, now.As) {
			text += fmt.Sprintf("; the old version cannot read %q, so %s", now.As, rollOutAdvice(was.As, now.As))
		}
		n.report("%s", text)
	}
	for _, stored := range now.Was {
		if !slices.Contains(was.readable(), stored) {
			n.report("%s %s now also reads the stored name %q", n.noun, now.declared, stored)
		}
	}
}

// rollOutAdvice says how to change a stored name while replicas of two versions run side by side.
func rollOutAdvice(old, updated string) string {
	return fmt.Sprintf("if old and new programs run at once, first deploy `as %q was %q`, then `as %[2]q was %[1]q`", old, updated)
}

// invert reverses a result of match. Several old states or events may have been merged into one.
func invert[T comparable](matched map[T]T) map[T][]T {
	old := map[T][]T{}
	for was, now := range matched {
		old[now] = append(old[now], was)
	}
	return old
}
