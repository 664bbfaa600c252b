package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// compareEffects finds the arcs of an unchanged decision that run other hooks, time-outs or jobs, because states nest differently.
func (c *comparison) compareEffects(source *machine.State, was, now decision) (changes []Change) {
	for i, arc := range now.arcs {
		if arc.leaf == nil || c.effectsChanged[source] || c.effectsChanged[arc.leaf] {
			continue // compareStates has reported any change once, so do not repeat it for each arc.
		}
		before := c.effects(was.arcs[i])
		after := c.effects(arc)
		if after != before && after.String() != before.String() {
			changes = append(changes, Change{Message: fmt.Sprintf("on the way to %s it now runs %s, not %s", arc.leaf.Name, after, before)})
		}
	}
	return changes
}

// effects describes what an arc does besides calling its own hook, as it leaves states and as it enters them. That depends
// on how the states nest. It follows one leaf at each end, since an arc leaves and enters any other region as a whole.
type effects struct{ exits, entries string }

func (e effects) String() string { return cmp.Or(joinPresent(e.exits, e.entries), "nothing") }

// effectsKey is a source at one end of an arc, and the state that the arc stays within.
type effectsKey struct {
	source, within *machine.State
	// leftFinal is the final state that the arc starts from, if any. Leaving it restarts its parents' timers and jobs.
	leftFinal *machine.State
}

// effects returns the effects of an arc that leaves some state, in either machine.
func (c *comparison) effects(arc resolvedArc) effects {
	from := effectsKey{source: arc.From, within: arc.Within}
	to := effectsKey{source: arc.leaf, within: arc.Within}
	if arc.From.Final {
		to.leftFinal = arc.From
	}
	if _, known := c.exitsCache[from]; !known {
		c.exitsCache[from] = c.describeExits(from)
	}
	if _, known := c.entriesCache[to]; !known {
		c.entriesCache[to] = c.describeEntries(to)
	}
	return effects{exits: c.exitsCache[from], entries: c.entriesCache[to]}
}

func (c *comparison) describeExits(key effectsKey) string {
	left := pathDown(key.within, key.source)
	var recorded []string
	for _, s := range left {
		if c.remembered[s] {
			recorded = append(recorded, "an update of the history of "+c.newName(s))
		}
	}
	return joinPresent(beforeExitHooks.spell(left), exitHooks.spell(left), joinPresent(recorded...))
}

func (c *comparison) describeEntries(key effectsKey) string {
	entered := pathDown(key.within, key.source)
	started := slices.DeleteFunc(pathDown(nil, key.source), func(s *machine.State) bool {
		restarts := key.leftFinal != nil && !s.RunsDuring(key.leftFinal)
		return !s.RunsDuring(key.source) || !slices.Contains(entered, s) && !restarts
	})
	return joinPresent(beforeEnterHooks.spell(entered), enterHooks.spell(entered), c.timeouts(started), c.jobs(started))
}

// pathDown returns the states below outer, which may be nil, down to and including s.
func pathDown(outer, s *machine.State) []*machine.State {
	var path []*machine.State
	for ; s != outer; s = s.Parent {
		path = append(path, s)
	}
	slices.Reverse(path)
	return path
}

// joinPresent joins the texts that are not empty.
func joinPresent(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), ", ")
}
