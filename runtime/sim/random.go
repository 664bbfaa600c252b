package sim

import (
	"container/heap"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// randomStrategy chooses from a seed. A rare ordering tends to need something to be delayed for
// long, as with a slow job, a full queue or a late cancellation. So each seed gives the kinds of
// move its own weights, and holds back channels and the clock for parts of the run.
type randomStrategy struct {
	rand    *rand.Rand
	weights struct{ step, deliver, run, send, clock int }
	// failPercent is the chance that a job fails, if it may, and faultPercent that a link does something other than deliver.
	failPercent, faultPercent int
	// span is how many moves an undisturbed run takes. If it is 0, this run is itself undisturbed:
	// nothing fails, and channels and the clock are held back for as long as possible.
	span int
	// moves counts the moves so far. Until it reaches optionalUntil, things happen that need not.
	moves, optionalUntil int

	clock hold
	// holds has one for each channel. A channel that has a move is either in free or in held.
	holds []*hold
	free  channelSet
	held  holdHeap
}

// hold keeps a channel or the clock from moving, unless nothing else can.
type hold struct {
	channel int32
	// until is the last move for which it is held.
	until int
	// longest bounds the number of moves for which it is held again after each of its own.
	longest int
	// last is set if it always waits for everything else, even for others that are held.
	last bool
	// place is its index in the heap, or -1.
	place int
}

// forever is more moves than any run has.
const forever = 1 << 29

func newRandomStrategy(seed uint64, span int) *randomStrategy {
	s := &randomStrategy{rand: rand.New(rand.NewPCG(seed, 0)), span: span}
	for _, weight := range []*int{&s.weights.step, &s.weights.deliver, &s.weights.run, &s.weights.send, &s.weights.clock} {
		*weight = s.oneOf(1, 4, 16)
	}
	if span > 0 {
		s.failPercent = s.oneOf(0, 0, 5, 30)
		s.faultPercent = s.oneOf(0, 10, 30, 50)
		s.optionalUntil = span + s.oneOf(10, 40, 160)
	}
	// An early time-out ends most flows before they get far, so in some runs the clock goes last.
	s.clock = s.newHold(span == 0 || s.rand.IntN(3) == 0)
	return s
}

func (s *randomStrategy) oneOf(values ...int) int { return values[s.rand.IntN(len(values))] }

func (s *randomStrategy) chance(percent int) bool { return s.rand.IntN(100) < percent }

func (s *randomStrategy) chooseNumber(n int) int { return s.rand.IntN(n) }

func (s *randomStrategy) chooseMove(r *run) (order.Move, bool) {
	s.moves++
	isFair := r.mustBeFair()
	s.updateChannels(r, isFair)
	if r.mayEnd() && (len(s.free.list)+len(s.held) == 0 || r.timeline.Timers() > 0) {
		return order.Move{Kind: order.Stop}, true
	}

	weights := s.weights
	if isFair {
		weights.step, weights.deliver, weights.run, weights.send, weights.clock = 1, 1, 1, 1, 1
	}
	// This is reservoir sampling: each kind of move replaces the choice with its share of the weight so far.
	var chosen order.Move
	total := 0
	offer := func(weight int, m order.Move) {
		total += weight
		if weight > 0 && s.rand.IntN(total) < weight {
			chosen = m
		}
	}
	if !r.queueIsEmpty() {
		offer(weights.step, r.stepMove())
	}
	for _, action := range r.jobActions {
		switch action.Kind {
		case order.DeliverJob:
			offer(weights.deliver, order.JobMove(action))
		case order.RunJob:
			offer(weights.run, order.JobMove(action))
		}
	}
	offer(weights.send*len(s.free.list), order.Move{Kind: order.Send})
	if r.mayAdvance() && (isFair || s.clock.until < s.moves) {
		offer(weights.clock, order.Move{Kind: order.Advance})
	}

	switch {
	case total == 0 && len(s.held) > 0 && (!r.mayAdvance() || s.held[0].until <= s.clock.until):
		return s.channelMove(r, s.held[0].channel, isFair), true
	case total == 0 || chosen.Kind == order.Advance:
		return s.clockMove(r, isFair), true
	case chosen.Kind == order.Send:
		return s.channelMove(r, s.free.list[s.rand.IntN(len(s.free.list))], isFair), true
	case chosen.Action.Kind == order.RunJob && !isFair:
		return s.jobMove(r, chosen), true
	}
	return chosen, true
}

// jobMove sometimes makes a job fail.
func (s *randomStrategy) jobMove(r *run, m order.Move) order.Move {
	failure := m.Action
	failure.Kind = order.FailJob
	if slices.Contains(r.jobActions, failure) && s.chance(s.failPercent) {
		return order.JobMove(failure)
	}
	return m
}

// clockMove sometimes makes the clock overshoot its next alarm, or stop short of it.
func (s *randomStrategy) clockMove(r *run, isFair bool) order.Move {
	m := r.advanceMove()
	if isFair || r.advances >= eagerAdvances {
		return m
	}
	_, wait := r.timeline.Next()
	switch draw := s.rand.IntN(8); {
	case s.span == 0:
	case draw < 2:
		m.Wait = jump(s.rand.IntN(jumpSizes))
	case draw == 2 && wait > time.Millisecond:
		m.Wait = -time.Millisecond
	case draw == 3 && wait > time.Millisecond:
		m.Wait = -time.Duration(s.rand.Int64N(int64(wait))).Truncate(time.Millisecond)
	}
	s.renew(&s.clock)
	return m
}

// channelMove picks one of a channel's moves, and holds the channel back again.
func (s *randomStrategy) channelMove(r *run, channel int32, isFair bool) order.Move {
	moves := r.movesOf(channel)
	wantsFault := !isFair && s.moves < s.optionalUntil && s.chance(s.faultPercent)
	var chosen order.Move
	matches := 0
	for _, m := range moves {
		if (m.Role != order.Due) == wantsFault {
			matches++
			if s.rand.IntN(matches) == 0 {
				chosen = m
			}
		}
	}
	if matches == 0 {
		chosen = moves[s.rand.IntN(len(moves))]
	}
	s.renew(s.holds[channel])
	s.update(r, channel)
	return chosen
}

// updateChannels brings free and held up to date. It looks only at the channels that have changed, except twice in a run.
func (s *randomStrategy) updateChannels(r *run, isFair bool) {
	if isFair {
		s.optionalUntil = min(s.optionalUntil, s.moves)
	}
	if s.moves == 1 || s.moves == s.optionalUntil {
		for channel := range r.order.Parts() {
			s.update(r, channel)
		}
	}
	for _, channel := range r.order.Changed() {
		s.update(r, channel)
	}
	for len(s.held) > 0 && (isFair || s.held[0].until < s.moves) {
		s.free.put(s.held[0].channel, true)
		heap.Pop(&s.held)
	}
}

func (s *randomStrategy) update(r *run, channel int32) {
	if channel == order.QueuePart {
		return
	}
	hasMove := slices.ContainsFunc(r.movesOf(channel), func(m order.Move) bool { return m.Role == order.Due || s.moves < s.optionalUntil })
	for int(channel) >= len(s.holds) {
		s.holds = append(s.holds, nil)
	}
	h := s.holds[channel]
	if h == nil && !hasMove {
		return
	}
	if h == nil {
		h = new(s.newHold(false))
		h.channel = channel
		s.holds[channel] = h
	}
	if h.place >= 0 {
		heap.Remove(&s.held, h.place)
	}
	isHeld := h.until >= s.moves
	s.free.put(channel, hasMove && !isHeld)
	if hasMove && isHeld {
		heap.Push(&s.held, h)
	}
}

func (s *randomStrategy) newHold(last bool) hold {
	h := hold{longest: forever, last: last, place: -1}
	if s.span > 0 {
		h.longest = s.oneOf(1, 1, 8, s.span, s.span, forever)
	}
	s.renew(&h)
	return h
}

// renew starts a hold again, for a random number of moves.
func (s *randomStrategy) renew(h *hold) {
	h.until = s.moves + s.rand.IntN(h.longest)
	if h.last {
		h.until = 2 * forever
	}
}

// holdHeap implements heap.Interface, with the hold that ends first on top.
type holdHeap []*hold

func (h *holdHeap) Len() int { return len(*h) }

func (h *holdHeap) Less(i, j int) bool { return (*h)[i].until < (*h)[j].until }

func (h *holdHeap) Swap(i, j int) {
	holds := *h
	holds[i], holds[j] = holds[j], holds[i]
	holds[i].place = i
	holds[j].place = j
}

func (h *holdHeap) Push(x any) {
	added, _ := x.(*hold)
	added.place = len(*h)
	*h = append(*h, added)
}

func (h *holdHeap) Pop() any {
	last := (*h)[len(*h)-1]
	last.place = -1
	*h = (*h)[:len(*h)-1]
	return last
}
