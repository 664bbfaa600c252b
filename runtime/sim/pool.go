package sim

import (
	"errors"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/commit"
)

// ErrInjected is the error of a job that the simulator has chosen to fail.
var ErrInjected = errors.New("sim: injected failure")

// pool has the order and the bound of a commit.Pool.
type pool struct {
	w       *World
	workers int
	waiting []*job
	// ran holds jobs whose result is on its way. Each still has its worker, unless it was cancelled while it waited.
	ran      []*job
	busy     int
	reliable bool
}

type job struct {
	*commit.Job
	pool      *pool
	id        int
	hasWorker bool
}

// Pool stands for commit.NewPool(workers). Its jobs run on the test's goroutine, so
// they must return without waiting for anything else. Some fail with ErrInjected, unrun.
func (w *World) Pool(workers int) commit.Executor { return w.newPool(workers, false) }

// ReliablePool is Pool without injected failures.
func (w *World) ReliablePool(workers int) commit.Executor { return w.newPool(workers, true) }

func (w *World) newPool(workers int, reliable bool) *pool {
	if workers < 1 {
		panic("sim: a pool needs at least 1 worker")
	}
	w.pools = append(w.pools, &pool{w: w, workers: workers, reliable: reliable})
	return w.pools[len(w.pools)-1]
}

func (p *pool) Execute(j *commit.Job) {
	p.w.jobCount++
	p.waiting = append(p.waiting, &job{Job: j, pool: p, id: p.w.jobCount})
}

// offer appends what the pool's jobs can do next. A real pool hands out workers in
// order, but those that have one may get to their work in any order.
func (p *pool) offer(moves []move) []move {
	free := p.workers - p.busy
	for _, j := range p.waiting {
		if j.hasWorker = free > 0; j.hasWorker {
			free--
		}
		if j.hasWorker || j.Context().Err() != nil {
			moves = append(moves, move{kind: runJob, id: j.id, job: j})
		}
	}
	for _, j := range p.ran {
		moves = append(moves, move{kind: deliverJob, id: j.id, job: j})
	}
	return moves
}

func (j *job) mayFail() bool { return !j.pool.reliable && j.Context().Err() == nil }

func (w *World) runJob(j *job, fail bool) {
	p := j.pool
	p.waiting, p.ran = without(p.waiting, j), append(p.ran, j)
	if j.hasWorker {
		p.busy++
	}
	var err error
	if fail {
		err = j.Fail(ErrInjected)
	} else {
		err = j.Run()
	}
	w.note(line{kind: jobRan, number: j.id, to: j.Owner(), err: err})
	w.checkForPanic(err)
}

func (w *World) deliverJob(j *job) {
	if j.pool.ran = without(j.pool.ran, j); j.hasWorker {
		j.pool.busy--
	}
	w.note(line{kind: jobDelivered, number: j.id, to: j.Owner()})
	j.Deliver()
}

func without(jobs []*job, j *job) []*job {
	return slices.DeleteFunc(jobs, func(other *job) bool { return other == j })
}
