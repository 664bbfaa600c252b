package zone

import (
	"math"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// Timetable is an [order.Clock] that allows every move, and notes what each needs of the times.
// Moment 0 is the setting up of the system, and each move is the next moment.
type Timetable struct {
	moment  int
	running []started
	rules   []rule
}

// started is a timer and the moment from which it counts.
type started struct {
	timer
	since int
}

// rule says that one moment is at least gap after another. If strict is set, it is more than that.
type rule struct {
	later, earlier int
	gap            time.Duration
	strict         bool
}

func (t *Timetable) nextMoment() {
	t.moment++
	t.rules = append(t.rules, rule{later: t.moment, earlier: t.moment - 1})
}

func (t *Timetable) find(id order.Action) int {
	return slices.IndexFunc(t.running, func(s started) bool { return s.id == id })
}

// MayAct implements [order.Clock].
func (*Timetable) MayAct() bool { return true }

// Act implements [order.Clock].
func (t *Timetable) Act() {
	t.nextMoment()
	for _, s := range t.running {
		if !s.id.IsStopwatch() {
			t.rules = append(t.rules, rule{later: s.since, earlier: t.moment, gap: -s.length, strict: true})
		}
	}
}

// Expire implements [order.Clock].
func (t *Timetable) Expire(id order.Action) {
	t.nextMoment()
	i := t.find(id)
	due := t.running[i]
	t.rules = append(t.rules, rule{later: t.moment, earlier: due.since, gap: due.length})
	for j, other := range t.running {
		if j != i && !other.id.IsStopwatch() {
			t.rules = append(t.rules, rule{later: other.since, earlier: due.since, gap: due.length - other.length, strict: j < i})
		}
	}
	t.Stop(id)
}

// Settle implements [order.Clock].
func (*Timetable) Settle() {}

// Start implements [order.Clock].
func (t *Timetable) Start(id order.Action, length time.Duration, sinceAttach bool) {
	since := t.moment
	if sinceAttach {
		since = t.running[t.find(order.Stopwatch(id.Machine))].since
	}
	t.running = append(t.running, started{timer{id, length}, since})
}

// Stop implements [order.Clock].
func (t *Timetable) Stop(id order.Action) {
	if i := t.find(id); i >= 0 {
		t.running = slices.Delete(t.running, i, i+1)
	}
}

// Solve returns the earliest time for each moment, or nil if there are no such times.
// Where one thing need only come before another, it leaves a millisecond if it can.
func (t *Timetable) Solve() []time.Duration {
	for _, margin := range []time.Duration{time.Millisecond, time.Microsecond, time.Nanosecond} {
		if times := t.solve(margin); times != nil {
			return times
		}
	}
	return nil
}

// maxPasses bounds the work of solve. A run needs about one pass for each time-out that makes an earlier one start later.
const maxPasses = 2000

// solve is the Bellman-Ford algorithm. It moves moments later until every rule holds.
func (t *Timetable) solve(margin time.Duration) []time.Duration {
	times := make([]time.Duration, t.moment+1)
	for range min(len(times)+1, maxPasses) {
		moved := false
		for _, r := range t.rules {
			earliest := order.Sum(times[r.earlier], r.gap)
			if r.strict {
				earliest = order.Sum(margin, earliest)
			}
			if earliest > times[r.later] {
				times[r.later] = earliest
				moved = true
			}
		}
		if times[0] > 0 || times[t.moment] == math.MaxInt64 {
			return nil
		}
		if !moved {
			return times
		}
	}
	return nil
}
