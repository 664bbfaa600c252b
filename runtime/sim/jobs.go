package sim

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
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
func (w *World) RunJobsOn(pool commit.Executor) {
	w.jobs.declared = pool
	w.jobs.redeclared++
}

// jobs holds a world's pools, and runs their jobs one at a time. Each job is listed by its machine's member.
type jobs struct {
	world    *World
	pools    []pool
	watchdog *watchdog
	// declared is the executor of `run` jobs, and redeclared counts the calls of RunJobsOn.
	declared   commit.Executor
	redeclared int
	// owners has the members that have jobs. Only a run relies on it, since a search does not restore it.
	owners []*member
	// submitted counts the jobs of all pools, to give each a number.
	submitted int
	// running is the job that was last resumed.
	running *job
	// pollsSinceStep counts how often a job has resumed only to wait again, since the dispatcher's latest step.
	pollsSinceStep int
}

// unlimited is the number of workers from which a pool never makes a job wait.
const unlimited = math.MaxInt32

// pool has the same order and bound as a commit.Pool.
type pool struct {
	workers  int
	reliable bool
	// queued holds the jobs that have not started, and busy counts the finished ones that
	// keep their workers until they are delivered. An unlimited pool needs neither.
	queued []*job
	busy   int
}

// executor is the commit.Executor of one pool.
type executor struct {
	world *World
	pool  int
}

// job is a commit.Job in a pool. Its work runs as a coroutine, so that it can pause in commit.Wait.
type job struct {
	*commit.Job
	pool      int
	id        int `sim:"-"`
	phase     jobPhase
	hasWorker bool
	// err is the job's result, once it has finished.
	err error
	// cause is the World's when the job last changed in a way that a search cannot read.
	cause int

	coroutine *coroutine `sim:"-"`
}

type jobPhase uint8

const (
	jobIsQueued jobPhase = iota
	jobIsPaused
	jobIsFinished
)

// coroutine is the work of a job that has started.
type coroutine struct {
	resume func() (condition, bool)
	stop   func()
	// yield pauses the coroutine, from inside it.
	yield func(condition) bool
	// mayResume is what a paused job is waiting for.
	mayResume condition
}

// condition reports whether a job's wait is over.
type condition = func() bool

func (js *jobs) init(w *World, dog *watchdog) {
	js.world = w
	js.watchdog = dog
	js.declared = js.newPool(unlimited, false)
}

func (js *jobs) newPool(workers int, reliable bool) executor {
	if workers < 1 {
		panic("sim: a pool needs at least 1 worker")
	}
	js.pools = append(js.pools, pool{workers: min(workers, unlimited), reliable: reliable})
	return executor{js.world, len(js.pools) - 1}
}

// ExecuteJob implements dispatch.Executor.
func (js *jobs) ExecuteJob(j dispatch.Job) { js.declared.Execute(commit.Adopt(js.declared, j)) }

// Execute implements commit.Executor.
func (e executor) Execute(submitted *commit.Job) {
	js := &e.world.jobs
	js.submitted++
	j := &job{Job: submitted, pool: e.pool, id: js.submitted}
	if !j.isDeclared() {
		j.cause = e.world.cause
	}
	if p := &js.pools[e.pool]; p.workers < unlimited {
		p.queued = append(p.queued, j)
	}
	owner := e.world.members.of(j.Owner())
	owner.jobs = append(owner.jobs, j)
	if !slices.Contains(js.owners, owner) {
		js.owners = append(js.owners, owner)
	}
}

// Pause implements commit.Executor. It returns when the simulator resumes the job.
func (e executor) Pause(_ *commit.Job, over func() bool) bool {
	return e.world.jobs.running.coroutine.yield(over)
}

// appendActions appends what the jobs of some machines can do now.
func (js *jobs) appendActions(actions []order.Action, owners []*member) []order.Action {
	for _, m := range owners {
		for place, j := range m.jobs {
			action := order.Action{Kind: order.RunJob, Machine: m.number, ID: int32(place)}
			if j.phase == jobIsFinished {
				action.Kind = order.DeliverJob
			} else if !js.mayRun(j) {
				continue
			}
			actions = append(actions, action)
			if j.phase == jobIsQueued && !js.pools[j.pool].reliable && !j.cancelled() {
				action.Kind = order.FailJob
				actions = append(actions, action)
			}
		}
	}
	return actions
}

// mayRun reports whether a job can start or resume its work. A cancelled job needs no worker.
func (js *jobs) mayRun(j *job) bool {
	if j.phase == jobIsPaused {
		return j.coroutine.mayResume()
	}
	return js.pools[j.pool].hasWorkerFor(j) || j.cancelled()
}

// hasWorkerFor reports whether a job is among the oldest queued ones, which get
// the free workers. As in a real pool, those may start their work in any order.
func (p *pool) hasWorkerFor(j *job) bool {
	return p.workers == unlimited || slices.Contains(p.queued[:min(max(p.workers-p.busy, 0), len(p.queued))], j)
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

func (js *jobs) trace(kind lineKind, j *job) {
	js.world.trace.add(line{kind: kind, number: j.id, label: j.Name(), machine: j.Owner(), err: j.err})
}

func (j *job) cancelled() bool { return j.Context().Err() != nil }

// run starts or resumes a job, and lets it work until it finishes or waits.
// It returns the job's error if it has finished.
func (js *jobs) run(j *job, injectFailure bool) error {
	isFirstTurn := j.phase == jobIsQueued
	if isFirstTurn {
		p := &js.pools[j.pool]
		j.hasWorker = p.workers < unlimited && p.hasWorkerFor(j)
		p.queued = without(p.queued, j)
		j.makeCoroutine(injectFailure)
	}
	paused := js.resume(j)
	if js.watchdog.blocked() == j {
		js.trace(jobBlocked, j)
		js.stop(j)
		return nil
	}
	j.cause = js.world.cause
	if paused {
		if !isFirstTurn {
			js.pollsSinceStep++
		}
		j.phase = jobIsPaused
		j.hasWorker = false
		js.trace(jobPaused, j)
		return nil
	}

	j.phase = jobIsFinished
	j.coroutine = nil
	if j.isDeclared() {
		j.cause = 0 // All that is left of it is its result.
	}
	if j.hasWorker {
		js.pools[j.pool].busy++
	}
	js.trace(jobFinished, j)
	return j.err
}

// resume lets a job work, and reports whether it has paused.
func (js *jobs) resume(j *job) (paused bool) {
	js.watchdog.watch(j)
	defer js.watchdog.rest()
	js.running = j
	j.coroutine.mayResume, paused = j.coroutine.resume()
	return paused
}

// stop ends a job's coroutine.
func (js *jobs) stop(j *job) {
	js.watchdog.watch(j)
	defer js.watchdog.rest()
	js.running = j
	j.Cancel()
	j.coroutine.stop()
	j.phase = jobIsFinished
}

func (j *job) makeCoroutine(injectFailure bool) {
	c := new(coroutine)
	j.coroutine = c
	c.resume, c.stop = iter.Pull(func(yield func(condition) bool) {
		c.yield = yield
		if injectFailure {
			j.err = j.Fail(ErrInjected)
		} else {
			j.err = j.Run()
		}
	})
}

// deliver queues the result of a finished job.
func (js *jobs) deliver(j *job) {
	js.remove(j)
	js.trace(jobDelivered, j)
	j.Deliver()
}

// remove forgets a job, and frees its worker.
func (js *jobs) remove(j *job) {
	p := &js.pools[j.pool]
	p.queued = without(p.queued, j)
	if j.hasWorker {
		p.busy--
	}
	owner := js.world.members.of(j.Owner())
	owner.jobs = without(owner.jobs, j)
	if len(owner.jobs) == 0 {
		js.owners = slices.DeleteFunc(js.owners, func(m *member) bool { return m == owner })
	}
}

// abandon ends the jobs of a machine that has crashed.
func (js *jobs) abandon(m *member) {
	for len(m.jobs) > 0 {
		j := m.jobs[0]
		if j.phase == jobIsPaused {
			js.stop(j)
		}
		js.remove(j)
	}
}

// paused returns the jobs that are waiting.
func (js *jobs) paused() (all []*job) {
	for _, m := range js.world.members.all {
		for _, j := range m.jobs {
			if j.phase == jobIsPaused {
				all = append(all, j)
			}
		}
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
