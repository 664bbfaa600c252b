package sqlstore

import (
	"slices"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

// unmatched marks a declared time-out that is not stored.
const unmatched = -1

// matchRule says whether a stored time-out is the declared one.
type matchRule func(d declaration, stored timeout, names renamer) bool

// matchRules go from the closest match to the loosest, since a name changes when a state
// or event is renamed, and also when another time-out of the same state and event is removed.
var matchRules = []matchRule{
	func(d declaration, stored timeout, _ renamer) bool {
		return stored.Name == d.name && (d.asks || sameLength(d, stored))
	},
	func(d declaration, stored timeout, names renamer) bool {
		return sameLength(d, stored) && names.renameEvent(stored.Event) == d.event
	},
	func(d declaration, stored timeout, _ renamer) bool {
		return stored.Name == d.name
	},
	func(d declaration, stored timeout, names renamer) bool {
		return sameState(d, stored, names) && names.renameEvent(stored.Event) == d.event
	},
}

func sameLength(d declaration, stored timeout) bool {
	return !d.asks && stored.After == d.after.Milliseconds()
}

func sameState(d declaration, stored timeout, names renamer) bool {
	holder := d.holder()
	return stored.holder() == holder || names.renameState(stored.holder()) == holder
}

// matchTimeouts returns, for each declared time-out, the index of the stored one that it carries on, or unmatched.
// The two must fire the same event, and have the same state or the same length.
func matchTimeouts(declared []declaration, stored []timeout, names renamer) []int {
	matches := slices.Repeat([]int{unmatched}, len(declared))
	for _, rule := range matchRules {
		for i, d := range declared {
			for j := 0; j < len(stored) && matches[i] == unmatched; j++ {
				if rule(d, stored[j], names) && !slices.Contains(matches, j) {
					matches[i] = j
				}
			}
		}
	}
	return matches
}

// visitJudge decides whether a time-out is still valid after the arcs that another version of
// the machine has stored with it. Its methods may be called on nil if there are no arcs.
type visitJudge struct {
	machine contract.VisitTracker
	// declaredIn returns the time-outs that run in a leaf.
	declaredIn func(leaf string) ([]declaration, error)
}

// left reports whether this machine knows that one of the arcs leaves or re-enters a state.
func (j *visitJudge) left(state string, arcs []arc) bool {
	return slices.ContainsFunc(arcs, func(a arc) bool {
		stays, known := j.machine.StaysIn(a.From, a.Event, a.Outcome, state)
		return known && !stays
	})
}

// keptRunning reports whether this machine would have kept a time-out running through all the arcs.
// It checks where each arc began too, since the other version may have arcs that this one lacks.
func (j *visitJudge) keptRunning(d declaration, arcs []arc) bool {
	for _, a := range arcs {
		declared, err := j.declaredIn(a.From)
		if err != nil || !slices.Contains(declared, d) {
			return false
		}
	}
	return !j.left(d.holder(), arcs)
}
