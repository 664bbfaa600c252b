package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// end is where an arc leads.
type end struct {
	// text names every leaf and history that the arc enters, however the rule spells them.
	text string
	// leaf stands for the entered leaves when effects are compared. It is nil if the arc leaves no state.
	leaf *machine.State
}

// endKey identifies arcs that enter the same states: those of one target, which leave the same states.
type endKey struct {
	target *machine.Target
	within *machine.State
}

// endOf describes the arc of a rule's i'th target, in either machine.
func (c *comparison) endOf(rule *machine.Rule, i int, arc machine.Arc) end {
	if arc.Keeps() {
		return end{text: arc.TargetName()}
	}
	key := endKey{target: &rule.Targets[i], within: arc.Within}
	e, known := c.ends[key]
	if !known {
		entry := arc.Entry()
		e.text = c.spellEntry(entry)
		e.leaf = slices.MinFunc(entry.WithoutHistory().Leaves(), c.byNewName)
		c.ends[key] = e
	}
	switch {
	case e.leaf == arc.From && e.text == c.newName(arc.From):
		e.text = "reenter"
	case rule.IsExternal(i) && reentersAncestor(arc):
		e.text = "reenter " + e.text
	}
	return e
}

// reentersAncestor reports whether an arc leaves a state around its source that it then enters again. Where it does
// not, `reenter S` means the same as `-> S`. An arc that leaves a region does so without `reenter`.
func reentersAncestor(arc machine.Arc) bool {
	if arc.Within == nil {
		return true
	}
	outermostLeft := arc.From
	if arc.Within != arc.From {
		outermostLeft = arc.Within.ChildToward(arc.From)
	}
	return !arc.Within.Parallel && !outermostLeft.Parallel && outermostLeft.Contains(arc.To)
}

// spellEntry names the leaves and histories of an entry, in an order that does not depend on the file's.
func (c *comparison) spellEntry(entry machine.Entry) string {
	var texts []string
	for _, leaf := range entry.Leaves() {
		texts = append(texts, c.newName(leaf))
	}
	for _, h := range entry.Histories {
		keyword := "history "
		if h.History == machine.Deep {
			keyword = "deep history "
		}
		fallback := c.spellEntry(firstVisit(h))
		if strings.Contains(fallback, " + ") {
			fallback = "(" + fallback + ")"
		}
		texts = append(texts, keyword+c.newName(h.State)+" else "+fallback)
	}
	slices.Sort(texts)
	return strings.Join(texts, " + ")
}

// firstVisit returns what a history enters if its parent has never been left, even if that parent's initial state
// is its own history.
func firstVisit(h machine.Place) machine.Entry {
	entry := h.Fallback()
	if len(entry.Histories) == 1 && entry.Histories[0].State == h.State {
		return entry.Histories[0].Fallback()
	}
	return entry
}

// newName returns the name that a state of either machine has in the new one. A removed state keeps its own.
func (c *comparison) newName(s *machine.State) string { return cmp.Or(c.counterpart(s), s).Name }

func (c *comparison) byNewName(a, b *machine.State) int {
	return cmp.Compare(c.newName(a), c.newName(b))
}
