package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Change is one difference between two machines.
type Change struct {
	// Breaking says that a stored name is no longer read as it was, that a pair is newly rejected,
	// or that parameters have changed in a way that the compiler does not report.
	Breaking bool   `json:"breaking"`
	Message  string `json:"message"`
}

// comparison holds the work of one call of Compare. Throughout this package, "was" is part of the old machine,
// and "now" is its counterpart in the new one.
type comparison struct {
	old, new *machine.Machine
	// states and events map the old machine's leaves and events to the new one's. Removed ones have no entry.
	states map[*machine.State]*machine.State
	events map[*machine.Event]*machine.Event
	// oldStates is the inverse of states.
	oldStates map[*machine.State][]*machine.State
	// effectsChanged holds the new leaves whose entry hooks, exit hooks or time-outs have changed.
	effectsChanged map[*machine.State]bool
	// effectsCache holds the results of effectsAround, which many arcs share.
	effectsCache map[effectsKey]effects
	// arguments holds the results of compareArguments, which all leaves that inherit a rule share.
	arguments map[[2]hookCall]string
	changes   []Change
}

// Compare lists the changes from one machine to another. Breaking changes come first,
// and each group is sorted by message.
func Compare(old, updated *machine.Machine) []Change {
	c := &comparison{
		old:            old,
		new:            updated,
		effectsChanged: map[*machine.State]bool{},
		effectsCache:   map[effectsKey]effects{},
		arguments:      map[[2]hookCall]string{},
	}
	if old.Name != updated.Name {
		c.report("machine %s is now %s", old.Name, updated.Name)
	}
	c.states = match(c, "state", old.Leaves, updated.Leaves, stateNames)
	c.events = match(c, "event", old.Events, updated.Events, eventNames)
	c.oldStates = invert(c.states)
	c.compareInitials(old.Initial(), updated.Initial())
	for was, now := range c.events {
		c.comparePayloads(was, now)
	}
	for was, now := range c.states {
		c.compareStates(was, now)
	}
	c.compareRules()
	slices.SortFunc(c.changes, breakingFirst)
	return slices.Compact(c.changes)
}

func breakingFirst(a, b Change) int {
	switch {
	case a.Breaking == b.Breaking:
		return cmp.Compare(a.Message, b.Message)
	case a.Breaking:
		return -1
	}
	return 1
}

// report records a change that is not breaking.
func (c *comparison) report(format string, args ...any) {
	c.changes = append(c.changes, Change{Message: fmt.Sprintf(format, args...)})
}

func (c *comparison) reportBreaking(format string, args ...any) {
	c.changes = append(c.changes, Change{Breaking: true, Message: fmt.Sprintf(format, args...)})
}
