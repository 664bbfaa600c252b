// Package backoff has workers that give way to each other over a ring of locks. The bug is always to give way,
// which they can do in step for ever. A pause of random length is no cure, since a slow dispatcher can bring them back into step.
package backoff

//go:generate go tool fsmgen gen .

import (
	"context"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

type lock struct{ held bool }

func (l *lock) try() bool {
	if l.held {
		return false
	}
	l.held = true
	return true
}

type worker struct {
	first, second *lock
	random        func(n int) int
	bug           bool
}

func (w *worker) TryFirst(context.Context) (WorkerTryFirstOutcome, error) {
	if w.first.try() {
		return WorkerTryFirstGot, nil
	}
	return WorkerTryFirstTaken, nil
}

func (w *worker) TrySecond(context.Context) (WorkerTrySecondOutcome, error) {
	if w.second.try() {
		return WorkerTrySecondGot, nil
	}
	if w.bug || w.random(2) == 0 {
		return WorkerTrySecondGiveWay, nil
	}
	return WorkerTrySecondInsist, nil
}

func (w *worker) ReleaseFirst(context.Context) error {
	w.first.held = false
	return nil
}

func (w *worker) ReleaseBoth(context.Context) error {
	w.first.held = false
	w.second.held = false
	return nil
}

// Scenario returns so many workers and locks. Each worker shares a lock with each neighbour. Without bug, a worker tosses a coin before it gives way.
func Scenario(workers int, bug bool) sim.Scenario {
	return func(w *sim.World) {
		w.Track() // The function in the hooks, w.Choose, holds no data of the scenario.
		locks := make([]lock, workers)
		for i := range workers {
			hooks := &worker{first: &locks[i], second: &locks[(i+1)%workers], random: w.Choose, bug: bug}
			dispatch.AttachAs(w.Dispatcher(), fmt.Sprint("worker ", i), NewWorkerMachine(hooks))
		}
	}
}
