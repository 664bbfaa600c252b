package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Change is one difference between two machines.
type Change struct {
	// Breaking says that a stored name, state or snapshot is no longer read as it was, that a pair is newly rejected,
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
	// parents maps the old machine's parents to the new one's, and oldParents is its inverse.
	parents, oldParents map[*machine.State]*machine.State
	// remembered holds the parents, of either machine, whose history both machines use.
	remembered map[*machine.State]bool
	// renamedParams holds the old and new name of each parameter that has been renamed.
	renamedParams map[[2]string]bool
	// effectsChanged holds the new sources whose hooks, time-outs or jobs have changed.
	effectsChanged map[*machine.State]bool
	// exitsCache, entriesCache and ends hold what many arcs share. See effects.go and targets.go.
	exitsCache, entriesCache map[effectsKey]string
	ends                     map[endKey]end
	// acceptors caches, for each event of either machine, the sources that have a rule that accepts it.
	acceptors map[*machine.Event][]*machine.State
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
		remembered:     map[*machine.State]bool{},
		renamedParams:  map[[2]string]bool{},
		exitsCache:     map[effectsKey]string{},
		entriesCache:   map[effectsKey]string{},
		ends:           map[endKey]end{},
		acceptors:      map[*machine.Event][]*machine.State{},
		arguments:      map[[2]hookCall]string{},
	}
	c.compareMachineNames()
	c.states = match(c, "state", old.Leaves, updated.Leaves, c.stateNamer())
	c.events = match(c, "event", old.Events, updated.Events, eventNames)
	c.oldStates = invert(c.states)
	c.matchParents()
	c.compareInitials()
	for was, now := range c.events {
		c.comparePayloads(was, now)
		c.compareInternal(was, now)
	}
	for _, now := range updated.Sources {
		for _, was := range c.oldSources(now) {
			c.compareStates(was, now)
		}
	}
	c.compareParents()
	c.compareRules()
	c.checkStoredData()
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
