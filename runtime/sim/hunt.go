package sim

// This file has the search for a scenario in which anything may be hidden. Only real runs touch its hooks.

import (
	"errors"
	"math"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/search"
)

// hunt searches with no more than so much work: first among states, and then with a tree.
func (e *explorer) hunt(work int) (*Failure, *tree) {
	t := &tree{explorer: e, budget: newHuntBudget(work), sendsLate: true, bounds: Bounds{Departures: -1}}
	failure, mayCycle := e.huntAmongStates(t.budget, &t.bounds)
	if failure != nil || t.bounds.AllStates && mayCycle {
		return failure, t // With a cycle the tree has no end, and it has no state that has not been seen.
	}
	if failed := t.search(); failed != nil {
		t.bounds.Complete = false
		return e.explain(failed), t
	}
	return nil, t
}

// huntAmongStates finds cycles, and the moments that matter. It compares states as far as it can see them,
// and then by their outlines, in case a counter makes each of them new. It spends a quarter of the budget at most.
func (e *explorer) huntAmongStates(b *budget, bounds *Bounds) (failure *Failure, mayCycle bool) {
	if e.readsStats {
		return nil, false
	}
	for _, sight := range []sight{seesUnguarded, seesOutline} {
		share := newHuntBudget(b.limit / 8)
		x := exhaustion{explorer: e, method: method{sendsLate: true, sight: sight, givesTimes: e.readsClock}, budget: share}
		x.limits = search.Limits{States: b.limit / 16, Bytes: math.MaxInt, Tick: func(search.Progress) {}}
		failure, err := x.run()
		b.add(share)
		bounds.States = max(bounds.States, x.progress.States)
		bounds.AllStates = failure == nil && err == nil && !x.isInexact && sight == seesUnguarded
		if failure != nil || bounds.AllStates || errors.Is(err, errReadsStats) {
			return failure, x.mayCycle
		}
	}
	return nil, false
}

// shorten looks for a cycle, if a random run has failed only by going on and on. One lap is easier to read than thousands.
func (e *explorer) shorten(long *Failure, work int) *Failure {
	if long.Kind != NeverRests && long.Kind != NeverHappens || len(long.Trace) < e.maxSteps {
		return long
	}
	if short, _ := e.huntAmongStates(newHuntBudget(work), new(Bounds)); short != nil && short.Kind == long.Kind {
		return short
	}
	return long
}
