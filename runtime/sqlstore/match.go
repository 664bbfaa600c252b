package sqlstore

import "slices"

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
	holder := timeout{Name: d.name, Event: d.event}.holder()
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
