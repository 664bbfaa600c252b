package sim

import (
	"math"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/search"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/zone"
)

// maxCycleMoves bounds the moves for which a cycle is repeated, however high MaxSteps is.
const maxCycleMoves = 100_000

// recordOf turns what a search has found into the record of a real run. A search knows neither the times of
// its moves nor the order in which messages were sent, so this goes through the moves once more to learn both.
// setup has the scenario's own choices. A cycle is repeated for about maxSteps moves.
func recordOf(witness *search.Witness, start search.Start, setup []int, maxSteps int) (r record, ok bool) {
	var timetable zone.Timetable
	state := order.State{Clock: &timetable, SendsLate: start.SendsLate}
	state.SetUp(start.Effects)
	r = record{numbers: slices.Clone(setup), sendsLate: start.SendsLate}

	steps := unroll(witness, maxSteps)
	moves := make([]order.Move, len(steps))
	for i, step := range steps {
		moves[i] = locate(&state, step.Move)
		state.Begin(&moves[i])
		var effects []order.Effect
		if step.Outcome != nil {
			effects = step.Outcome.Effects
			r.numbers = append(r.numbers, step.Outcome.Choices...)
		}
		state.Finish(effects)
	}
	times := timetable.Solve()
	if times == nil {
		return record{}, false
	}

	for i, m := range moves {
		if i == len(witness.Steps) {
			r.cycleStart = len(r.moves)
		}
		if wait := times[i+1] - times[i]; wait > 0 {
			r.moves = append(r.moves, order.Move{Kind: order.Pass, Wait: wait})
		}
		// In a run, a time-out is queued as soon as it is due.
		if m.Kind != order.Expire {
			r.moves = append(r.moves, m)
		}
		if witness.Cycle != nil && !witness.Rests && i == len(witness.Steps)+len(witness.Cycle)-1 {
			r.lap = len(r.moves) - r.cycleStart
		}
	}
	if witness.Rests {
		r.moves = append(appendLosses(r.moves, &state), order.Move{Kind: order.Stop})
	}
	return r, true
}

// unroll returns the steps of a witness, with many laps of its cycle.
func unroll(witness *search.Witness, maxSteps int) []search.Step {
	laps := lapsOf(witness.Cycle, min(maxSteps, maxCycleMoves))
	if witness.Rests {
		laps = min(laps, idleAdvances) // A random run ends after as many.
	}
	return slices.Concat(witness.Steps, slices.Repeat(witness.Cycle, laps))
}

// lapsOf returns how often to go round a cycle. The time must stay within what a time.Duration holds.
func lapsOf(cycle []search.Step, maxSteps int) int {
	lapTime := time.Nanosecond
	for _, step := range cycle {
		if step.Outcome != nil {
			for _, e := range step.Outcome.Effects {
				lapTime = order.Sum(lapTime, e.Length)
			}
		}
	}
	return max(min(maxSteps/max(len(cycle), 1), int(min(math.MaxInt64/2/lapTime, math.MaxInt32))), 2)
}

// locate finds a message's move by its content, since a search sorts the messages of a link.
func locate(state *order.State, m order.Move) order.Move {
	if m.Channel == order.QueuePart {
		return m
	}
	var found order.Move
	for _, candidate := range state.AppendMovesOf(nil, m.Channel) {
		if candidate.Kind == m.Kind && candidate.Action == m.Action && (found.Channel == 0 || candidate.Index == m.Index) {
			found = candidate
		}
	}
	return found
}

// appendLosses loses the lasting messages that have not been delivered. A search lets a run end without them, and a trace should say so.
func appendLosses(moves []order.Move, state *order.State) []order.Move {
	for _, m := range state.AppendMoves(nil) {
		if m.Kind == order.Drop {
			moves = append(moves, m)
		}
	}
	return moves
}
