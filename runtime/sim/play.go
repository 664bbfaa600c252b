package sim

import (
	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// move is one thing that can happen next. Its kind and id mean the same in another run of the scenario.
type move struct {
	kind moveKind
	id   int
	job  *job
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

// idleTimeouts ends a run whose machines are at rest, but go on ticking.
const idleTimeouts = 20

// play makes one run.
func (e *explorer) play(c chooser) *World {
	w := &World{explorer: e, chooser: c, byMember: map[dispatch.Member]*watched{}}
	w.d = dispatch.New(dispatch.Manual(), dispatch.WithClock(&w.clock), dispatch.WithMonitor((*monitor)(w)), dispatch.WithErrorHandler(w.failed))
	w.trace, w.record.moves = make([]line, 0, e.lastLength+8), make([]move, 0, e.lastLength+8)
	e.scenario(w)
	moves := make([]move, 0, 8)
	for idle := 0; w.problem == nil; {
		moves = w.offer(moves[:0])
		if len(moves) == 1 && moves[0].kind == advanceClock && w.restless() == nil {
			idle++
		}
		if len(moves) == 0 || idle > idleTimeouts {
			w.checkRest()
			break
		}
		// Moves are bounded as well, since jobs and senders can multiply without a step.
		if w.steps >= e.maxSteps || len(w.record.moves) >= 10*e.maxSteps {
			w.neverRests()
			break
		}
		// Late in a long run, nothing may be starved, or the simulator would be the cause.
		m := c.move(moves, w.steps > e.maxSteps/2)
		w.record.moves = append(w.record.moves, move{kind: m.kind, id: m.id})
		w.make(m)
		w.run(w.invariants)
	}
	e.lastLength = len(w.record.moves)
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
	if stats.Timers > 0 {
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
		if len(w.tolerant) > 0 && w.tolerant[0] == w.taken {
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
		w.note(line{kind: waits, wait: wait})
		w.clock.Advance(wait)
	}
}
