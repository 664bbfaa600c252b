package sim

import (
	"time"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// World is one run. Its methods are for the scenario, and for hooks and jobs as they run.
type World struct {
	*explorer
	d       *dispatch.Dispatcher
	clock   dispatch.ManualClock
	chooser chooser

	senders    []*sender
	pools      []*pool
	jobCount   int
	machines   []*watched
	byMember   map[dispatch.Member]*watched
	invariants []check
	atRest     []check
	mayRestIn  []string

	// taken counts all that has left the queue, and steps the events and time-outs among it.
	taken, steps int
	advances     int
	// tolerant numbers the queued events that may be rejected, in order.
	tolerant []int
	// firing is the machine whose event is being handled.
	firing *watched
	// running is the job that last got to work.
	running *job

	record  record
	trace   []line
	problem *problem
	// stack is that of a panic.
	stack []byte
}

type check struct {
	name  string
	holds func() error
}

// Dispatcher returns the run's dispatcher. Use Attach, Send and Detach with it. The
// calls that wait return an error, since nothing else runs: use a Sender.
func (w *World) Dispatcher() *dispatch.Dispatcher { return w.d }

// Now returns the run's time, for hooks that need one.
func (w *World) Now() time.Time { return w.clock.Now() }

// Choose returns a number from 0 to n-1, for the stand-ins of outside systems. Shrinking prefers 0.
func (w *World) Choose(n int) int {
	if n < 1 {
		panic("sim: Choose needs at least one thing to choose from")
	}
	choice := w.chooser.number(n)
	w.record.numbers = append(w.record.numbers, choice)
	return choice
}

// Invariant adds a check that must hold after every step.
func (w *World) Invariant(name string, holds func() error) {
	w.invariants = append(w.invariants, check{name, holds})
}

// AtRest adds a check that must hold when a run has ended.
func (w *World) AtRest(name string, holds func() error) {
	w.atRest = append(w.atRest, check{name, holds})
}

// MayRestIn lets a run end with machines in these states, by stored name, though they are not final.
func (w *World) MayRestIn(states ...string) { w.mayRestIn = append(w.mayRestIn, states...) }
