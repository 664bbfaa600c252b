package sim

import (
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

// dice chooses from a seed. Each seed weighs the kinds of move in its own way, since
// a rare ordering tends to need one kind held back for long: a slow job, a full queue.
type dice struct {
	*rand.Rand
	weights     [failJob]int
	failPercent int
}

func newDice(seed uint64) *dice {
	d := &dice{Rand: rand.New(rand.NewPCG(seed, 0))}
	for kind := range d.weights {
		d.weights[kind] = 1 << (2 * d.IntN(3))
	}
	d.failPercent = []int{0, 10, 30}[d.IntN(3)]
	return d
}

func (d *dice) move(possible []move, fair bool) move {
	if fair {
		return possible[d.IntN(len(possible))]
	}
	total := 0
	for _, m := range possible {
		total += d.weights[m.kind]
	}
	i := 0
	for roll := d.IntN(total); roll >= d.weights[possible[i].kind]; i++ {
		roll -= d.weights[possible[i].kind]
	}
	m := possible[i]
	if m.kind == runJob && m.job.mayFail() && d.IntN(100) < d.failPercent {
		m.kind = failJob
	}
	return m
}

func (d *dice) number(n int) int { return d.IntN(n) }

// script follows a record, passing over what is not possible, and then goes on calmly.
type script struct {
	record
	fairly *dice
}

func (s *script) move(possible []move, fair bool) move {
	for len(s.moves) > 0 {
		want := s.moves[0]
		s.moves = s.moves[1:]
		for _, m := range possible {
			if m.id == want.id && (m.kind == want.kind || want.kind == failJob && m.kind == runJob && m.job.mayFail()) {
				m.kind = want.kind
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
