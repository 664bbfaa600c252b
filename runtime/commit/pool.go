package commit

import (
	"container/list"
	"context"
	"sync"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// Pool runs a bounded number of jobs at once, in the order submitted. It has
// goroutines only while it has jobs, so there is nothing to close.
type Pool struct {
	mu sync.Mutex
	// free is the number of idle workers. A worker is the right to run a job, and not a goroutine.
	free int
	// waiting holds a *waitingJob for each job that has no worker yet, oldest first.
	waiting list.List
}

type waitingJob struct {
	job *Job
	// stopWatching stops watching for the job's cancellation. It returns false if that has
	// already happened, in which case another goroutine is finishing the job.
	stopWatching func() bool
}

// NewPool returns a pool with the given number of workers. It panics if that is less than 1.
func NewPool(workers int) *Pool {
	if workers < 1 {
		panic("commit: a pool needs at least 1 worker")
	}
	return &Pool{free: workers}
}

// Execute implements Executor.
func (p *Pool) Execute(job *Job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.free > 0 {
		p.free--
		go p.work(job)
		return
	}
	waiting := &waitingJob{job: job}
	element := p.waiting.PushBack(waiting)
	// A job that is cancelled while it waits needs no worker to deliver its result.
	waiting.stopWatching = context.AfterFunc(job.ctx.ensureInner().Context, func() {
		p.mu.Lock()
		p.waiting.Remove(element)
		p.mu.Unlock()
		job.Finish()
	})
}

// ExecuteJob implements [dispatch.Executor], so that a pool can run the jobs that machines declare with `run`.
func (p *Pool) ExecuteJob(job dispatch.Job) { p.Execute(Adopt(p, job)) }

// Pause implements Executor. The job keeps its goroutine, and its worker goes on in a new one.
func (p *Pool) Pause(job *Job, _ func() bool) bool {
	p.handOverWorker(job)
	return true
}

// work runs job, and then each job that its worker is given next.
func (p *Pool) work(job *Job) {
	defer func() {
		if job != nil {
			p.handOverWorker(job) // The job has called runtime.Goexit.
		}
	}()
	for job != nil {
		job.Finish()
		job = p.releaseWorker(job)
	}
}

// handOverWorker releases a job's worker, and runs the next job in a new goroutine.
func (p *Pool) handOverWorker(job *Job) {
	next := p.releaseWorker(job)
	if next != nil {
		go p.work(next)
	}
}

// releaseWorker takes a job's worker from it, and returns the waiting job that gets the worker.
// It returns nil if no job is waiting, or if the job has already given up its worker.
func (p *Pool) releaseWorker(job *Job) *Job {
	alreadyLeft := job.leftPool.Swap(true)
	if alreadyLeft {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.waiting.Len() > 0 {
		oldest, _ := p.waiting.Remove(p.waiting.Front()).(*waitingJob)
		notCancelled := oldest.stopWatching()
		if notCancelled {
			return oldest.job
		}
	}
	p.free++
	return nil
}
