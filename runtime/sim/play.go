package sim

import (
	"time"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// move is one thing that can happen next. Its kind and id mean the same in another run of the scenario.
type move struct {
	kind moveKind
	id   int
	job  *job
	// jump is the size by which the clock overshoots the next alarm, so that several time-outs fall due at once.
	jump int
}

// moveKind is in the order that a calm run prefers.
type moveKind uint8

const (
	step moveKind = iota
	deliverJob
	runJob
	send
	advanceClock
	// failJob is runJob with an injected failure.
	failJob
)

// After eagerAdvances, a run winds down: the clock moves only when nothing else can, so
// that a heartbeat cannot outrun its jobs. It moves by ever longer jumps, so that a
// heartbeat cannot hold off a long time-out either. If time-outs still go on after
// idleRounds, and no machine needs to move, the run ends.
const (
	eagerAdvances = 50
	idleRounds    = 2 * jumpSizes
	// jumpSizes is how many sizes of jump there are: from none, by fours from a millisecond to three days.
	jumpSizes = 16
)

// play makes one run.
func (e *explorer) play(c chooser) *World {
	w := &World{explorer: e, chooser: c, byMember: map[dispatch.Member]*watched{}}
	w.d = dispatch.New(dispatch.Manual(), dispatch.WithClock(&w.clock), dispatch.WithMonitor((*monitor)(w)), dispatch.WithErrorHandler(w.failed))
	w.trace, w.record.moves, e.spareTrace, e.spareMoves = e.spareTrace, e.spareMoves, nil, nil
	e.scenario(w)
	moves := make([]move, 0, 8)
	for w.problem == nil {
		moves = w.offer(moves[:0])
		if len(moves) == 0 || moves[0].kind == advanceClock && w.advances > eagerAdvances+idleRounds && w.restless() == nil {
			w.checkRest()
			break
		}
		// Moves are bounded as well, since jobs and senders can multiply without a step.
		if w.steps >= e.maxSteps || len(w.record.moves) >= 10*e.maxSteps {
			w.neverRests()
			break
		}
		// Late in a long run, nothing may be held back, or the simulator would be the cause.
		m := c.move(moves, w.steps > e.maxSteps/2)
		w.record.moves = append(w.record.moves, move{kind: m.kind, id: m.id, jump: m.jump})
		w.make(m)
		w.run(w.invariants)
	}
	w.stopJobs()
	return w
}

// offer appends every move that is possible now.
func (w *World) offer(moves []move) []move {
	stats := w.d.Stats()
	if stats.Queued > 0 {
		moves = append(moves, move{kind: step})
	}
	for _, p := range w.pools {
		moves = p.offer(moves)
	}
	for id, s := range w.senders {
		if len(s.messages) > 0 && s.awaits <= w.taken {
			moves = append(moves, move{kind: send, id: id})
		}
	}
	if stats.Timers > 0 && (w.advances < eagerAdvances || len(moves) == 0) {
		if _, set := w.clock.Next(); set {
			moves = append(moves, move{kind: advanceClock})
		}
	}
	return moves
}

func (w *World) make(m move) {
	switch m.kind {
	case step:
		w.taken++
		w.d.Step()
		if w.takenIsTolerant() {
			w.tolerant = w.tolerant[1:]
		}
	case runJob, failJob:
		w.runJob(m.job, m.kind == failJob)
	case deliverJob:
		w.deliverJob(m.job)
	case send:
		w.send(w.senders[m.id])
	case advanceClock:
		wait, _ := w.clock.Next()
		if w.advances++; w.advances > eagerAdvances {
			m.jump = w.advances % jumpSizes
		}
		if m.jump > 0 {
			wait += time.Millisecond << (2 * (m.jump - 1))
		}
		w.note(line{kind: waits, wait: wait})
		w.clock.Advance(wait)
	}
}
