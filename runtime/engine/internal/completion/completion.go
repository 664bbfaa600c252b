// Package completion tracks how the tasks of a vertex, or the vertices of a DAG, have ended.
package completion

import (
	"iter"

	"github.com/fsmgen/fsmgen/runtime/model"
)

// Unfinished is the End of something that has not ended, or runs again.
const Unfinished model.End = 0

// Tracker holds the end of each of a number of items. An item that ends twice is counted once.
type Tracker struct {
	ends []model.End
	// counts is indexed by End.
	counts [model.Errored + 1]int
}

// NewTracker returns a tracker of so many unfinished items.
func NewTracker(items int) Tracker {
	t := Tracker{ends: make([]model.End, items)}
	t.counts[Unfinished] = items
	return t
}

// Set gives an item's end.
func (t *Tracker) Set(item int, end model.End) {
	t.counts[t.ends[item]]--
	t.ends[item] = end
	t.counts[end]++
}

// Of returns an item's end.
func (t *Tracker) Of(item int) model.End { return t.ends[item] }

// Count returns how many items have this end.
func (t *Tracker) Count(end model.End) int { return t.counts[end] }

// With yields the items that have this end, in order.
func (t *Tracker) With(end model.End) iter.Seq[int] {
	return func(yield func(int) bool) {
		for item := range t.ends {
			if t.ends[item] == end && !yield(item) {
				return
			}
		}
	}
}

// Outcomes holds the outcome that a hook returns for each end.
// An end that is left out gives the zero outcome, which the machine reports as an error.
type Outcomes[O ~uint8] struct{ Unfinished, Succeeded, Failed, Killed, Errored O }

// For picks the outcome of an end.
func (o Outcomes[O]) For(end model.End) O {
	return [...]O{
		Unfinished:      o.Unfinished,
		model.Succeeded: o.Succeeded,
		model.Failed:    o.Failed,
		model.Killed:    o.Killed,
		model.Errored:   o.Errored,
	}[end]
}
