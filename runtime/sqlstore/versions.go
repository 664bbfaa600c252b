package sqlstore

// This file deals with time-outs that were stored by another version of the machine.

import (
	"encoding/json"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

// renamer translates the names that the machine declares with `was` to the current stored names.
// It returns other names unchanged.
type renamer struct{ state, event func(stored string) string }

// unmatched marks a declared time-out for which none is stored.
const unmatched = -1

// matchRule reports whether a stored time-out is the same as a declared one.
type matchRule func(d declaration, stored timeout, names renamer) bool

// matchRules go from the closest match to the loosest. Names alone are not enough, because a name changes
// when its state or event is renamed, and when another time-out of the same state and event is removed.
var matchRules = []matchRule{
	func(d declaration, stored timeout, _ renamer) bool {
		return stored.Name == d.name && (d.hasHook || sameLength(d, stored))
	},
	func(d declaration, stored timeout, names renamer) bool {
		return sameLength(d, stored) && names.event(stored.Event) == d.event
	},
	func(d declaration, stored timeout, _ renamer) bool {
		return stored.Name == d.name
	},
	func(d declaration, stored timeout, names renamer) bool {
		return sameState(d, stored, names) && names.event(stored.Event) == d.event
	},
}

func sameLength(d declaration, stored timeout) bool {
	return !d.hasHook && stored.After == d.after.Milliseconds()
}

func sameState(d declaration, stored timeout, names renamer) bool {
	return stored.holder() == d.holder() || names.state(stored.holder()) == d.holder()
}

// matchTimeouts returns, for each declared time-out, the index of the stored one that it continues,
// or unmatched. The two must fire the same event, and have the same state or the same length.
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

// foreignTimeout is a stored time-out that this machine does not declare. Another version may declare it.
type foreignTimeout struct {
	timeout
	// text is the JSON that was read. It is written back, so that fields which this program does not know survive.
	text json.RawMessage
}

// readForeign returns the stored time-outs that no declared one has matched. column is the text that they were decoded from.
func readForeign(column string, stored []timeout, matches []int) ([]foreignTimeout, error) {
	var foreign []foreignTimeout
	var texts document[json.RawMessage]
	for i, t := range stored {
		if slices.Contains(matches, i) {
			continue
		}
		if foreign == nil {
			var err error
			texts, err = decode[json.RawMessage](column)
			if err != nil {
				return nil, err
			}
		}
		foreign = append(foreign, foreignTimeout{t, texts.Timeouts[i]})
	}
	return foreign, nil
}

// addArc records that the row has taken an arc which may have left the time-out's state.
func (t *foreignTimeout) addArc(taken arc) {
	if slices.Contains(t.Arcs, taken) {
		return
	}
	t.Arcs = append(slices.Clip(t.Arcs), taken) // The decoder's cache shares the old slice.

	// The text has been decoded once, and an arc holds only strings, so none of this can fail.
	fields := map[string]json.RawMessage{}
	_ = json.Unmarshal(t.text, &fields)
	if fields == nil {
		return // The text is null, which is no time-out.
	}
	fields["arcs"], _ = json.Marshal(t.Arcs)
	t.text, _ = json.Marshal(fields)
}

// visitJudge decides whether a time-out is still valid after the arcs that another version of
// the machine has stored with it. Its methods may be called on nil if there are no arcs.
type visitJudge struct {
	// hasLeft reports whether the machine knows that an arc has ended the visit to a state.
	hasLeft func(state string, taken arc) bool
	// declaredIn returns the time-outs that run in a leaf.
	declaredIn func(leaf string) ([]declaration, error)
}

// hasLeftFor returns visitJudge.hasLeft for a machine in the row's current state.
func hasLeftFor(machine contract.Inspector) func(state string, taken arc) bool {
	if chart, ok := machine.(contract.Statechart); ok {
		// Names cannot identify a statechart's arc. But if the state is not active, some arc has left it.
		return func(state string, _ arc) bool {
			running, _, known := chart.VisitOf(state)
			return known && !running
		}
	}
	return func(state string, taken arc) bool {
		stays, known := staysIn(machine, taken, state)
		return known && !stays
	}
}

// staysIn reports whether the visit to a state lasts through the arc that a machine has just taken.
func staysIn(machine contract.Inspector, taken arc, state string) (stays, known bool) {
	chart, ok := machine.(contract.Statechart)
	if !ok {
		return machine.(contract.VisitTracker).StaysIn(taken.From, taken.Event, taken.Outcome, state)
	}
	if _, _, final := machine.Status(); final {
		return false, true
	}
	running, left, known := chart.VisitOf(state)
	return known && running && !left, known
}

// left reports whether this machine knows that one of the arcs leaves or re-enters a state.
func (j *visitJudge) left(state string, arcs []arc) bool {
	return slices.ContainsFunc(arcs, func(a arc) bool { return j.hasLeft(state, a) })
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
