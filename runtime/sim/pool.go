package sim

import (
	"errors"
	"iter"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/commit"
)

// ErrInjected is the error of a job that the simulator has chosen to fail.
var ErrInjected = errors.New("sim: injected failure")

// pool has the order and the bound of a commit.Pool.
type pool struct {
	w       *World
	workers int
	// waiting holds the jobs that have not started, and paused those that are in commit.Wait.
	waiting, paused []*job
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

	// The work runs as a coroutine, which yields the test of whether its wait is over.
	resume func() (func() bool, bool)
	yield  func(over func() bool) bool
	stop   func()
	over   func() bool
	err    error
}

// Pool stands for commit.NewPool(workers). Only one job runs at a time, so they
// must wait for nothing but through commit.Wait. Some fail with ErrInjected, unrun.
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

func (p *pool) Pause(_ *commit.Job, over func() bool) bool { return p.w.running.yield(over) }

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
	for _, j := range p.paused {
		if j.over() {
			moves = append(moves, move{kind: runJob, id: j.id, job: j})
		}
	}
	for _, j := range p.ran {
		moves = append(moves, move{kind: deliverJob, id: j.id, job: j})
	}
	return moves
}

func (j *job) mayFail() bool { return !j.pool.reliable && j.resume == nil && j.Context().Err() == nil }

// runJob lets a job work until it ends or waits.
func (w *World) runJob(j *job, fail bool) {
	p := j.pool
	p.waiting, p.paused = without(p.waiting, j), without(p.paused, j)
	if j.resume == nil {
		j.resume, j.stop = iter.Pull(func(yield func(func() bool) bool) {
			if j.yield = yield; fail {
				j.err = j.Fail(ErrInjected)
			} else {
				j.err = j.Run()
			}
		})
	}
	w.running = j
	if j.over, _ = j.resume(); j.over != nil {
		p.paused, j.hasWorker = append(p.paused, j), false
		w.note(line{kind: jobWaits, number: j.id, to: j.Owner()})
		return
	}
	if p.ran = append(p.ran, j); j.hasWorker {
		p.busy++
	}
	w.note(line{kind: jobRan, number: j.id, to: j.Owner(), err: j.err})
	w.checkForPanic(j.err)
}

// stopJobs ends the coroutines of jobs that still wait when a run is over.
func (w *World) stopJobs() {
	for _, p := range w.pools {
		for _, w.running = range p.paused {
			w.running.Cancel()
			w.running.stop()
		}
	}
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
