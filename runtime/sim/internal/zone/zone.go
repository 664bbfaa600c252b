// Package zone lets a search try every order of time-outs that their lengths allow, without choosing times.
//
// A zone is a set of moments, given by bounds on how long each timer has run, and on the differences
// between those times. It is kept as a difference bound matrix, as in the model checkers for timed automata.
// Once a search has found a run, a [Timetable] works out a definite time for each of its moves.
package zone

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// longest is the length at which timers are cut off, so that sums of bounds cannot overflow. It is about 18 years.
const longest = 1 << 59

// bound is an upper limit on a time. Its lowest bit is set if the limit itself is allowed, so that tighter bounds are less.
type bound int64

const unbounded bound = math.MaxInt64

func below(limit time.Duration) bound  { return bound(limit << 1) }
func atMost(limit time.Duration) bound { return bound(limit<<1 | 1) }

func (b bound) plus(other bound) bound {
	if b == unbounded || other == unbounded {
		return unbounded
	}
	return b + other - (b|other)&1
}

type timer struct {
	id     order.Action
	length time.Duration
}

// zone is a set of moments. Its methods that change it must be called on a copy.
type zone struct {
	// timers is in the order of starting. Element 0 stands for the constant zero.
	timers []timer
	// bounds[i][j] limits how much longer timer i has run than timer j. Each is as tight as the others imply.
	bounds [][]bound
}

func timeless() *zone { return &zone{timers: make([]timer, 1), bounds: [][]bound{{atMost(0)}}} }

func (z *zone) clone() *zone {
	c := &zone{timers: slices.Clone(z.timers), bounds: make([][]bound, len(z.bounds))}
	for i, row := range z.bounds {
		c.bounds[i] = slices.Clone(row)
	}
	return c
}

// key is the same for two zones exactly if they are equal.
func (z *zone) key() string {
	var key []byte
	for i, t := range z.timers {
		key = binary.AppendVarint(key, int64(t.id.Machine))
		key = binary.AppendVarint(key, int64(t.id.ID))
		key = binary.AppendVarint(key, int64(t.length))
		for _, b := range z.bounds[i] {
			key = binary.AppendVarint(key, int64(b))
		}
	}
	return string(key)
}

// find returns the index of a timer, or -1.
func (z *zone) find(id order.Action) int {
	return slices.IndexFunc(z.timers, func(t timer) bool { return t.id == id })
}

// canFallDue reports whether the element at an index is a real timer.
func (z *zone) canFallDue(i int) bool { return i > 0 && !z.timers[i].id.IsStopwatch() }

// limit adds a bound on how much longer timer i has run than timer j. It returns false if no moment is left.
func (z *zone) limit(i, j int, b bound) bool {
	if b.plus(z.bounds[j][i]) < atMost(0) {
		return false
	}
	for _, row := range z.bounds {
		for to := range row {
			row[to] = min(row[to], row[i].plus(b).plus(z.bounds[j][to]))
		}
	}
	return true
}

// act keeps the moments at which no timer is due.
func (z *zone) act() bool {
	for i, t := range z.timers {
		if z.canFallDue(i) && !z.limit(i, 0, below(t.length)) {
			return false
		}
	}
	return true
}

// expire keeps the moments at which a timer is due, and is the first to be. It then removes that timer.
func (z *zone) expire(i int) bool {
	length := z.timers[i].length
	possible := z.limit(0, i, atMost(-length))
	for j, other := range z.timers {
		if j == i || !z.canFallDue(j) {
			continue
		}
		// Of two that are due together, the one that was started first goes first.
		lead := atMost(other.length - length)
		if j < i {
			lead = below(other.length - length)
		}
		possible = possible && z.limit(j, i, lead)
	}
	z.remove(i)
	return possible
}

// start adds a timer that has run for as long as the one at index like.
func (z *zone) start(t timer, like int) {
	z.timers = append(z.timers, t)
	for i, row := range z.bounds {
		z.bounds[i] = append(row, row[like])
	}
	z.bounds = append(z.bounds, slices.Clone(z.bounds[like]))
}

func (z *zone) remove(i int) {
	z.timers = slices.Delete(z.timers, i, i+1)
	z.bounds = slices.Delete(z.bounds, i, i+1)
	for from, row := range z.bounds {
		z.bounds[from] = slices.Delete(row, i, i+1)
	}
}

// elapse adds all later moments.
func (z *zone) elapse() {
	for _, row := range z.bounds[1:] {
		row[0] = unbounded
	}
}
