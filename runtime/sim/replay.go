package sim

import (
	"slices"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// replayStrategy follows a record, and skips any recorded move that is not possible.
// When the record runs out, it makes the most ordinary move each time.
type replayStrategy struct {
	record record
	// moves and numbers count those of the record that have been used.
	moves, numbers int
	// fallback takes over after the record once the choice has to be fair.
	fallback *randomStrategy
	// cycle is nil unless the run is following the record's cycle.
	cycle *cycleWatch
}

func newReplayStrategy(r record) *replayStrategy {
	s := &replayStrategy{record: r}
	if r.lap > 0 {
		s.cycle = &cycleWatch{start: r.cycleStart, lap: r.lap, owed: ^uint32(0)}
	}
	return s
}

func (s *replayStrategy) chooseMove(r *run) (order.Move, bool) {
	if s.cycle != nil {
		s.cycle.observe(r)
	}
	for s.moves < len(s.record.moves) {
		m, isPossible := r.find(s.record.moves[s.moves])
		s.moves++
		if isPossible {
			return m, true
		}
		s.cycle = nil
	}
	if s.cycle != nil {
		if s.record.shape == 0 || s.record.shape == s.cycle.shape {
			s.record.shape = s.cycle.shape
			s.cycle.conclude(r)
		}
		return order.Move{}, false
	}
	if s.fallback == nil && r.mustBeFair() && !r.order.SendsLate {
		s.fallback = newRandomStrategy(0, 0)
	}
	if s.fallback != nil {
		return s.fallback.chooseMove(r)
	}
	return r.ordinaryMove(), !r.mustBeFair()
}

func (s *replayStrategy) chooseNumber(n int) int {
	if s.numbers == len(s.record.numbers) {
		return 0
	}
	s.numbers++
	return min(s.record.numbers[s.numbers-1], n-1)
}

// find returns the move that a recorded one stands for, if that is possible now.
func (r *run) find(recorded order.Move) (m order.Move, isPossible bool) {
	switch recorded.Kind {
	case order.Step:
		if !r.queueIsEmpty() {
			return r.stepMove(), true
		}
	case order.Job:
		return order.JobMove(recorded.Action), slices.Contains(r.jobActions, recorded.Action)
	case order.Send, order.Duplicate, order.Drop:
		for _, m := range r.movesOf(recorded.Channel) {
			if m.Kind == recorded.Kind && m.Index == recorded.Index {
				return m, true
			}
		}
	case order.Advance:
		return recorded, r.mayAdvance()
	case order.Pass:
		return recorded, recorded.Wait > 0
	case order.Stop:
		return recorded, r.isIdle() && (r.timeline.Timers() == 0 || r.owed == 0 && r.world.checker.mayAllRest())
	}
	return order.Move{}, false
}

// cycleWatch checks that a run really goes round a cycle, and that something stays wrong all the while.
type cycleWatch struct {
	start, lap int
	// hasRested is set if the system has been idle where it may rest, and owed has the goals that have always been owed.
	hasRested bool
	owed      uint32
	// shape is for the record.
	shape uint32
	// firstLine and endLine are the first lap's place in the trace.
	firstLine, endLine int
}

func (c *cycleWatch) observe(r *run) {
	moves := len(r.record.moves)
	if moves == c.start {
		c.firstLine = len(r.world.trace.lines)
	}
	if moves == c.start+c.lap {
		c.endLine = len(r.world.trace.lines)
	}
	if moves >= c.start {
		c.hasRested = c.hasRested || r.isIdle() && r.world.checker.mayAllRest()
		c.owed &= r.owed
		queued, timers := r.backlog()
		for _, count := range []int{queued, timers, len(r.jobActions), len(r.due.list)} {
			c.shape = (c.shape*31 + uint32(count)) | 1<<31
		}
	}
}

func (c *cycleWatch) conclude(r *run) {
	w := r.world
	w.checker.failOwed(c.owed, "the run can go on for ever without it, although everyone gets a turn")
	if !c.hasRested {
		w.checker.failLivelock()
	}
	if w.failed() {
		w.trace.lines = w.trace.lines[:c.endLine]
		w.trace.cycle = c.endLine - c.firstLine
	}
}
