package sim

import (
	"math"
	"math/rand/v2"
	"slices"
)

// chooser makes all of a run's choices.
type chooser interface {
	// move picks one of the possible moves, or failJob for a runJob. When fair, it favours none and fails nothing.
	move(possible []move, fair bool) move
	number(n int) int
}

// record is the choices that a run made.
type record struct {
	moves   []move
	numbers []int
}

// dice chooses from a seed. A rare ordering tends to need something held back for
// long: a slow job, a full queue, a late cancel. So each seed weighs the kinds of
// move in its own way, and makes senders and the clock sit out stretches of the run.
type dice struct {
	*rand.Rand
	weights     [failJob]int
	failPercent int
	// span is how many moves an undisturbed run takes. At 0, senders and the clock sit out all that they can.
	span, moves int
	// holds has the clock's, and then each sender's.
	holds []hold
}

// hold keeps something from moving, unless nothing else can. After each move, it sits out up to most moves.
type hold struct {
	most, until int
	// last puts it behind all that are held for a while.
	last bool
}

// long is more moves than any run has.
const long = 1 << 29

func newDice(seed uint64, span int) *dice {
	d := &dice{Rand: rand.New(rand.NewPCG(seed, 0)), span: span}
	for kind := range d.weights {
		d.weights[kind] = 1 << (2 * d.IntN(3))
	}
	if span > 0 {
		d.failPercent = []int{0, 0, 5, 30}[d.IntN(4)]
	}
	return d
}

// holdOn returns nil for a move that is never held.
func (d *dice) holdOn(m move) *hold {
	if m.kind != send && m.kind != advanceClock {
		return nil
	}
	i := 0
	if m.kind == send {
		i = m.id + 1
	}
	for len(d.holds) <= i {
		h := hold{most: long}
		if d.span > 0 {
			h.most = []int{1, 1, 8, d.span, d.span, long}[d.IntN(6)]
		}
		// A time-out that comes early ends most flows before they get anywhere.
		h.last = len(d.holds) == 0 && (d.span == 0 || d.IntN(3) == 0)
		d.renew(&h)
		d.holds = append(d.holds, h)
	}
	return &d.holds[i]
}

func (d *dice) renew(h *hold) {
	if h.until = d.moves + d.IntN(h.most); h.last {
		h.until = 2 * long
	}
}

func (d *dice) move(possible []move, fair bool) move {
	if d.moves++; fair {
		return possible[d.IntN(len(possible))]
	}
	var chosen move
	total, soonest := 0, math.MaxInt
	for _, m := range possible {
		if h := d.holdOn(m); h == nil || h.until < d.moves {
			if total += d.weights[m.kind]; d.IntN(total) < d.weights[m.kind] {
				chosen = m
			}
		} else if total == 0 && h.until < soonest {
			chosen, soonest = m, h.until
		}
	}
	if h := d.holdOn(chosen); h != nil {
		d.renew(h)
	}
	switch {
	case chosen.kind == runJob && chosen.job.mayFail() && d.IntN(100) < d.failPercent:
		chosen.kind = failJob
	case chosen.kind == advanceClock && d.span > 0 && d.IntN(4) == 0:
		chosen.jump = d.IntN(jumpSizes)
	}
	return chosen
}

func (d *dice) number(n int) int { return d.IntN(n) }

// script follows a record, passing over what is not possible, and then goes on calmly.
type script struct {
	record
	fairly *dice
}

func newScript(r record) *script { return &script{r, newDice(0, 0)} }

func (s *script) move(possible []move, fair bool) move {
	for len(s.moves) > 0 {
		want := s.moves[0]
		s.moves = s.moves[1:]
		for _, m := range possible {
			if m.id == want.id && (m.kind == want.kind || want.kind == failJob && m.kind == runJob && m.job.mayFail()) {
				m.kind, m.jump = want.kind, want.jump
				return m
			}
		}
	}
	if fair {
		return s.fairly.move(possible, true)
	}
	return slices.MinFunc(possible, func(a, b move) int { return int(a.kind) - int(b.kind) })
}

func (s *script) number(n int) (choice int) {
	if len(s.numbers) == 0 {
		return 0
	}
	choice, s.numbers = s.numbers[0], s.numbers[1:]
	return min(choice, n-1)
}
