package sim

import (
	"slices"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// shrinkBudget bounds the number of moves that shrinking may replay.
const shrinkBudget = 1_000_000

// shrinker looks for a simpler run with the same fault. Each candidate is a real
// run, made only of possible moves, so whatever it shows can really happen.
type shrinker struct {
	play func(s strategy, sendsLate bool) *run
	// best is the simplest failing run so far.
	best *run
	// spent counts the moves that have been replayed.
	spent int
}

// shrink returns the simplest run that it finds with the same fault as failed.
func shrink(failed *run, play func(s strategy, sendsLate bool) *run) *run {
	s := &shrinker{play: play, best: failed}
	for {
		before := s.best
		s.removeMoves()
		s.simplifyMoves()
		s.zeroNumbers()
		if s.best == before {
			return s.best
		}
	}
}

func (s *shrinker) hasBudget() bool { return s.spent <= shrinkBudget }

// try replays a candidate. If that gives a simpler run with the same fault, it keeps the run and returns true.
func (s *shrinker) try(moves []order.Move, numbers []int) bool {
	if !s.hasBudget() {
		return false
	}
	r := s.play(newReplayStrategy(record{moves: moves, numbers: numbers}), s.best.record.sendsLate)
	s.spent += len(r.record.moves) + 1
	if !r.world.failed() || r.world.refusedLate || !r.world.checker.problem.sameFault(s.best.world.checker.problem) {
		return false
	}
	if slices.Compare(r.record.cost(), s.best.record.cost()) >= 0 {
		return false
	}
	s.best = r
	return true
}

// removeMoves tries to remove blocks of moves, and halves the size of the blocks down to one.
func (s *shrinker) removeMoves() {
	for size := len(s.best.record.moves); size > 0; size /= 2 {
		at := 0
		for at+size <= len(s.best.record.moves) && s.hasBudget() {
			moves := slices.Delete(slices.Clone(s.best.record.moves), at, at+size)
			improved := s.try(moves, s.best.record.numbers)
			if !improved {
				at += size
			}
		}
	}
}

// simplifyMoves tries to make each move more ordinary, or else to make it earlier.
func (s *shrinker) simplifyMoves() {
	for i := 0; i < len(s.best.record.moves) && s.hasBudget(); i++ {
		improved := s.removeDisturbance(i)
		if !improved {
			s.swapWithPrevious(i)
		}
	}
}

// removeDisturbance tries a move without its fault or its jump.
func (s *shrinker) removeDisturbance(i int) (improved bool) {
	r := s.best.record
	if !isDisturbance(r.moves[i]) {
		return false
	}
	moves := slices.Clone(r.moves)
	m := &moves[i]
	m.Wait = 0
	if m.Action.Kind == order.FailJob {
		m.Action.Kind = order.RunJob
	}
	if m.Kind == order.Duplicate || m.Kind == order.Drop {
		m.Kind = order.Send
	}
	return s.try(moves, r.numbers)
}

// swapWithPrevious tries a move ahead of the one before it, if it is the more ordinary of the two.
func (s *shrinker) swapWithPrevious(i int) {
	r := s.best.record
	if i == 0 || r.moves[i-1].Kind <= r.moves[i].Kind {
		return
	}
	moves := slices.Clone(r.moves)
	moves[i-1], moves[i] = moves[i], moves[i-1]
	s.try(moves, r.numbers)
}

// zeroNumbers tries 0 for each result of World.Choose.
func (s *shrinker) zeroNumbers() {
	for i := 0; i < len(s.best.record.numbers) && s.hasBudget(); i++ {
		numbers := slices.Clone(s.best.record.numbers)
		numbers[i] = 0
		s.try(s.best.record.moves, numbers)
	}
}

// isDisturbance reports whether a move is a fault, or takes the clock elsewhere than to its next alarm.
func isDisturbance(m order.Move) bool { return m.Role == order.Fault || m.Wait != 0 }

// cost orders runs from simple to complex, when compared element by element. Its elements are the number
// of moves, the number of disturbances plus the sum of World.Choose's results, and the kind of each move.
func (r record) cost() []int {
	unusual := 0
	for _, m := range r.moves {
		if isDisturbance(m) {
			unusual++
		}
	}
	for _, n := range r.numbers {
		unusual += n
	}
	cost := []int{len(r.moves), unusual}
	for _, m := range r.moves {
		cost = append(cost, int(m.Kind))
	}
	return cost
}
