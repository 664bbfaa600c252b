package sim

import "slices"

// shrinkBudget bounds the moves that shrinking may replay.
const shrinkBudget = 1_000_000

// shrink looks for a simpler run with the same problem. Each candidate is a real
// run, made only of possible moves, so what it shows can happen.
func (e *explorer) shrink(best *World) *World {
	spent := 0
	try := func(r record) bool {
		if spent > shrinkBudget {
			return false
		}
		w := e.play(newScript(r))
		spent += len(w.record.moves) + 1
		if w.problem == nil || w.problem.key != best.problem.key || slices.Compare(w.cost(), best.cost()) >= 0 {
			return false
		}
		best = w
		return true
	}
	for improved := true; improved; {
		improved = false
		for size := len(best.record.moves); size > 0; size /= 2 {
			for at := 0; at+size <= len(best.record.moves) && spent <= shrinkBudget; {
				if try(record{slices.Delete(slices.Clone(best.record.moves), at, at+size), best.record.numbers}) {
					improved = true
				} else {
					at += size
				}
			}
		}
		for i := 0; i < len(best.record.moves) && spent <= shrinkBudget; i++ {
			improved = tryMoveChanges(best.record, i, try) || improved
		}
		for i := 0; i < len(best.record.numbers) && spent <= shrinkBudget; i++ {
			numbers := slices.Clone(best.record.numbers)
			numbers[i] = 0
			improved = try(record{best.record.moves, numbers}) || improved
		}
	}
	return best
}

// tryMoveChanges spares a failed job, drops a jump, or lets a calmer move go before the one ahead of it.
func tryMoveChanges(r record, i int, try func(record) bool) bool {
	moves := slices.Clone(r.moves)
	if m := moves[i]; m.kind == failJob || m.jump > 0 {
		if moves[i].jump = 0; m.kind == failJob {
			moves[i].kind = runJob
		}
		if try(record{moves, r.numbers}) {
			return true
		}
		moves[i] = m
	}
	if i == 0 || moves[i-1].kind <= moves[i].kind {
		return false
	}
	moves[i-1], moves[i] = moves[i], moves[i-1]
	return try(record{moves, r.numbers})
}

// cost orders runs: fewer moves, then fewer failures and odd choices, then calmer moves first.
func (w *World) cost() []int {
	cost := []int{len(w.record.moves), 0}
	for _, m := range w.record.moves {
		if cost = append(cost, int(m.kind)); m.kind == failJob || m.jump > 0 {
			cost[1]++
		}
	}
	for _, n := range w.record.numbers {
		cost[1] += n
	}
	return cost
}
