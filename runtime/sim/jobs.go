package sim

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// ErrInjected is the error of a job that the simulator has chosen to fail.
var ErrInjected = errors.New("sim: injected failure")

// Pool stands for commit.NewPool(workers). Only one job runs at a time, so a job must not
// wait for anything except through commit.Wait. Some jobs fail with ErrInjected, without running.
func (w *World) Pool(workers int) commit.Executor { return w.jobs.newPool(workers, false) }

// ReliablePool is Pool without injected failures.
func (w *World) ReliablePool(workers int) commit.Executor { return w.jobs.newPool(workers, true) }

// RunJobsOn sets the pool, from Pool or ReliablePool, of the jobs that machines declare with `run`.
// It stands for dispatch.WithExecutor. The default is a Pool with no limit on its workers.
func (w *World) RunJobsOn(pool commit.Executor) { w.jobs.declared = pool }

// jobs holds a world's pools, and runs their jobs one at a time.
type jobs struct {
	trace    *trace
	pools    []*pool
	watchdog *watchdog
	// declared is the executor of `run` jobs. It is nil until it is set or needed.
	declared commit.Executor
	// submitted counts the jobs of all pools, to give each a number.
	submitted int
	// running is the job that was last resumed.
	running *job
	// pollsSinceStep counts how often a job has resumed only to wait again, since the dispatcher's latest step.
	pollsSinceStep int
}

// pool is a commit.Executor with the same order and bound as a commit.Pool.
type pool struct {
	jobs     *jobs
	workers  int
	reliable bool
	// queued holds the jobs that have not started.
	queued []*job
	// paused holds the jobs that are in commit.Wait.
	paused []*job
	// finished holds the jobs whose result has not been delivered.
	finished []*job
	// busy counts the finished jobs that still have a worker. They keep it until they are delivered.
	busy int
}

// job is a commit.Job in a pool. Its work runs as a coroutine, so that it can pause in commit.Wait.
type job struct {
	*commit.Job
	pool      *pool
	id        int
	hasWorker bool
	// err is the job's result, once it has finished.
	err error

	// resume and stop control the coroutine. They are nil until the job has started.
	resume func() (condition, bool)
	stop   func()
	// yield pauses the coroutine, from inside it.
	yield func(condition) bool
	// mayResume is what a paused job is waiting for.
	mayResume condition
}

// condition reports whether a job's wait is over.
type condition = func() bool

func (js *jobs) newPool(workers int, reliable bool) *pool {
	if workers < 1 {
		panic("sim: a pool needs at least 1 worker")
	}
	p := &pool{jobs: js, workers: workers, reliable: reliable}
	js.pools = append(js.pools, p)
	return p
}

// ExecuteJob implements dispatch.Executor.
func (js *jobs) ExecuteJob(j dispatch.Job) {
	if js.declared == nil {
		js.declared = js.newPool(math.MaxInt, false)
	}
	js.declared.Execute(commit.Adopt(js.declared, j))
}

// Execute implements commit.Executor.
func (p *pool) Execute(j *commit.Job) {
	p.jobs.submitted++
	p.queued = append(p.queued, &job{Job: j, pool: p, id: p.jobs.submitted})
}

// Pause implements commit.Executor. It returns when the simulator resumes the job.
func (p *pool) Pause(_ *commit.Job, over func() bool) bool { return p.jobs.running.yield(over) }

// appendMoves appends the moves that jobs can make now.
func (js *jobs) appendMoves(moves []move) []move {
	for _, p := range js.pools {
		p.assignWorkers()
		for _, j := range p.queued {
			// A cancelled job needs no worker.
			if j.hasWorker || j.cancelled() {
				moves = append(moves, move{kind: runJob, id: j.id, job: j})
			}
		}
		for _, j := range p.paused {
			if j.mayResume() {
				moves = append(moves, move{kind: runJob, id: j.id, job: j})
			}
		}
		for _, j := range p.finished {
			moves = append(moves, move{kind: deliverJob, id: j.id, job: j})
		}
	}
	return moves
}

// assignWorkers gives the free workers to the oldest queued jobs. As in a real
// pool, the jobs that have one may then start their work in any order.
func (p *pool) assignWorkers() {
	free := p.workers - p.busy
	for i, j := range p.queued {
		j.hasWorker = i < free
	}
}

// isDeclared reports whether a machine has declared the job with `run`.
func (j *job) isDeclared() bool { return j.Name() != "" }

// describe names the job and its machine, for a message.
func (j *job) describe() string { return describeJob(j.id, j.Name()) + " of " + j.Owner().Name() }

// describeJob returns a job's number, and its name if it has one.
func describeJob(id int, name string) string {
	if name == "" {
		return fmt.Sprintf("job %d", id)
	}
	return fmt.Sprintf("job %d (%s)", id, name)
}

// line returns a line of the trace about the job.
func (j *job) line(kind lineKind) line {
	return line{kind: kind, jobID: j.id, label: j.Name(), machine: j.Owner(), err: j.err}
}

func (j *job) cancelled() bool { return j.Context().Err() != nil }

// mayFail reports whether the simulator may inject a failure in place of the job's work.
func (j *job) mayFail() bool { return !j.pool.reliable && j.resume == nil && !j.cancelled() }

// run starts or resumes a job, and lets it work until it finishes or waits.
// It returns the job's error if it has finished.
func (js *jobs) run(j *job, injectFailure bool) error {
	p := j.pool
	p.queued = without(p.queued, j)
	p.paused = without(p.paused, j)
	isFirstTurn := j.resume == nil
	if isFirstTurn {
		j.makeCoroutine(injectFailure)
	}
	js.running = j
	paused := js.resume(j)
	if js.watchdog.blocked() == j {
		js.trace.add(j.line(jobBlocked))
		js.stop(j)
		return nil
	}
	if paused {
		if !isFirstTurn {
			js.pollsSinceStep++
		}
		j.hasWorker = false
		p.paused = append(p.paused, j)
		js.trace.add(j.line(jobPaused))
		return nil
	}
	p.finished = append(p.finished, j)
	if j.hasWorker {
		p.busy++
	}
	js.trace.add(j.line(jobFinished))
	return j.err
}

// resume lets a job work, and reports whether it has paused.
func (js *jobs) resume(j *job) (paused bool) {
	js.watchdog.watch(j)
	defer js.watchdog.rest()
	j.mayResume, paused = j.resume()
	return paused
}

// stop ends a job's coroutine.
func (js *jobs) stop(j *job) {
	js.watchdog.watch(j)
	defer js.watchdog.rest()
	js.running = j
	j.Cancel()
	j.stop()
}

func (j *job) makeCoroutine(injectFailure bool) {
	j.resume, j.stop = iter.Pull(func(yield func(condition) bool) {
		j.yield = yield
		if injectFailure {
			j.err = j.Fail(ErrInjected)
		} else {
			j.err = j.Run()
		}
	})
}

// deliver queues the result of a finished job, and frees its worker.
func (js *jobs) deliver(j *job) {
	p := j.pool
	p.finished = without(p.finished, j)
	if j.hasWorker {
		p.busy--
	}
	js.trace.add(j.line(jobDelivered))
	j.Deliver()
}

// paused returns the jobs that are waiting.
func (js *jobs) paused() []*job {
	var all []*job
	for _, p := range js.pools {
		all = append(all, p.paused...)
	}
	return all
}

// stopPaused ends the coroutines of the jobs that are still waiting when a run is over.
func (js *jobs) stopPaused() {
	for _, j := range js.paused() {
		js.stop(j)
	}
}

func without(list []*job, j *job) []*job {
	return slices.DeleteFunc(list, func(other *job) bool { return other == j })
}
