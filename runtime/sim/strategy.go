package sim

import (
	"math"
	"math/rand/v2"
	"slices"
)

// strategy makes all the choices of a run.
type strategy interface {
	// chooseMove picks one of the possible moves. It may turn a runJob into a failJob, and give
	// the clock a jump. If fair is set, it favours no move and injects no failure.
	chooseMove(possible []move, fair bool) move
	// chooseNumber answers World.Choose.
	chooseNumber(n int) int
}

// record is the choices that a run made, from which it can be replayed.
type record struct {
	moves   []move
	numbers []int
}

// randomStrategy chooses from a seed. A rare ordering tends to need something to be delayed for
// long, as with a slow job, a full queue or a late cancellation. So each seed gives the kinds of
// move its own weights, and holds back senders and the clock for parts of the run.
//
// Programs keep the seeds of their failures, so the order in which it draws numbers must not change.
type randomStrategy struct {
	rand    *rand.Rand
	weights [failJob]int
	// failPercent is the chance that a job fails, if it may.
	failPercent int
	// span is how many moves an undisturbed run takes. If it is 0, this run is itself undisturbed:
	// no job fails, and senders and the clock are held back for as long as possible.
	span int
	// moves counts the moves so far.
	moves int
	// holds has the clock's hold at index 0, and then one for each sender.
	holds []hold
}

// hold keeps a sender or the clock from moving, unless nothing else can.
type hold struct {
	// until is the last move for which it is held.
	until int
	// longest bounds the number of moves for which it is held again after each of its own.
	longest int
	// last is set if it always waits for everything else, even for others that are held.
	last bool
}

// forever is more moves than any run has.
const forever = 1 << 29

func newRandomStrategy(seed uint64, span int) *randomStrategy {
	s := &randomStrategy{rand: rand.New(rand.NewPCG(seed, 0)), span: span}
	for kind := range s.weights {
		s.weights[kind] = s.oneOf(1, 4, 16)
	}
	if span > 0 {
		s.failPercent = s.oneOf(0, 0, 5, 30)
	}
	return s
}

func (s *randomStrategy) oneOf(values ...int) int { return values[s.rand.IntN(len(values))] }

func (s *randomStrategy) chooseNumber(n int) int { return s.rand.IntN(n) }

func (s *randomStrategy) chooseMove(possible []move, fair bool) move {
	s.moves++
	if fair {
		return possible[s.rand.IntN(len(possible))]
	}
	chosen := s.chooseByWeight(possible)
	h := s.holdFor(chosen)
	if h != nil {
		s.renew(h)
	}
	return s.disturb(chosen)
}

// chooseByWeight picks among the moves that are not held, by the weights of their kinds.
// If all are held, it picks the one whose hold ends first.
func (s *randomStrategy) chooseByWeight(possible []move) move {
	var chosen move
	totalWeight := 0
	soonest := math.MaxInt
	for _, m := range possible {
		h := s.holdFor(m)
		held := h != nil && h.until >= s.moves
		if !held {
			// This is reservoir sampling: each move replaces the choice with its share of the weight so far.
			weight := s.weights[m.kind]
			totalWeight += weight
			draw := s.rand.IntN(totalWeight)
			if draw < weight {
				chosen = m
			}
		} else if totalWeight == 0 && h.until < soonest {
			chosen = m
			soonest = h.until
		}
	}
	return chosen
}

// disturb sometimes makes a job fail, or the clock jump.
func (s *randomStrategy) disturb(m move) move {
	switch {
	case m.kind == runJob && m.job.mayFail():
		draw := s.rand.IntN(100)
		if draw < s.failPercent {
			m.kind = failJob
		}
	case m.kind == advanceClock && s.span > 0:
		jumps := s.rand.IntN(4) == 0
		if jumps {
			m.jump = s.rand.IntN(jumpSizes)
		}
	}
	return m
}

// holdFor returns the hold that applies to a move, and makes it on first use.
// It returns nil for the kinds of move that are never held.
func (s *randomStrategy) holdFor(m move) *hold {
	var index int
	switch m.kind {
	case advanceClock:
		index = 0
	case sendMessage:
		index = 1 + m.id
	default:
		return nil
	}
	for len(s.holds) <= index {
		s.addHold()
	}
	return &s.holds[index]
}

func (s *randomStrategy) addHold() {
	h := hold{longest: forever}
	if s.span > 0 {
		h.longest = s.oneOf(1, 1, 8, s.span, s.span, forever)
	}
	forClock := len(s.holds) == 0
	if forClock {
		// An early time-out ends most flows before they get far, so in some runs the clock goes last.
		h.last = s.span == 0 || s.rand.IntN(3) == 0
	}
	s.renew(&h)
	s.holds = append(s.holds, h)
}

// renew starts a hold again, for a random number of moves.
func (s *randomStrategy) renew(h *hold) {
	h.until = s.moves + s.rand.IntN(h.longest)
	if h.last {
		h.until = 2 * forever
	}
}

// replayStrategy follows a record, and skips any recorded move that is not possible.
// When the record runs out, it takes the most ordinary move each time.
type replayStrategy struct {
	// remaining is the part of the record that has not been used.
	remaining record
	// fallback takes over after the record when the choice has to be fair.
	fallback *randomStrategy
}

func newReplayStrategy(r record) *replayStrategy {
	return &replayStrategy{remaining: r, fallback: newRandomStrategy(0, 0)}
}

func (s *replayStrategy) chooseMove(possible []move, fair bool) move {
	for len(s.remaining.moves) > 0 {
		recorded := s.remaining.moves[0]
		s.remaining.moves = s.remaining.moves[1:]
		for _, m := range possible {
			if m.canReplay(recorded) {
				m.kind = recorded.kind
				m.jump = recorded.jump
				return m
			}
		}
	}
	if fair {
		return s.fallback.chooseMove(possible, true)
	}
	return slices.MinFunc(possible, func(a, b move) int { return int(a.kind) - int(b.kind) })
}

// canReplay reports whether the possible move m can be made as the recorded one was.
func (m move) canReplay(recorded move) bool {
	if m.id != recorded.id {
		return false
	}
	if recorded.kind == failJob {
		return m.kind == runJob && m.job.mayFail()
	}
	return m.kind == recorded.kind
}

func (s *replayStrategy) chooseNumber(n int) int {
	if len(s.remaining.numbers) == 0 {
		return 0
	}
	recorded := s.remaining.numbers[0]
	s.remaining.numbers = s.remaining.numbers[1:]
	return min(recorded, n-1)
}
