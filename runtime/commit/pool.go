package commit

import (
	"container/list"
	"context"
	"sync"
)

// Pool runs a bounded number of jobs at once, in the order submitted. It has
// goroutines only while it has jobs, so there is nothing to close.
type Pool struct {
	mu      sync.Mutex
	free    int
	waiting list.List
}

type waitingJob struct {
	*Job
	// stopWatching reports false once a cancellation has taken the job.
	stopWatching func() bool
}

// NewPool returns a pool of so many workers. It panics if that is less than 1.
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
	waiting := &waitingJob{Job: job}
	place := p.waiting.PushBack(waiting)
	// A cancelled job does not wait for a worker to tell its machine.
	waiting.stopWatching = context.AfterFunc(job.ctx, func() {
		p.mu.Lock()
		p.waiting.Remove(place)
		p.mu.Unlock()
		job.Finish()
	})
}

// Pause implements Executor. The job keeps its goroutine, and its worker goes on in another.
func (p *Pool) Pause(job *Job, _ func() bool) bool {
	p.passOnWorker(job)
	return true
}

func (p *Pool) work(job *Job) {
	defer func() {
		if job != nil {
			p.passOnWorker(job) // The job has called runtime.Goexit.
		}
	}()
	for job != nil {
		job.Finish()
		job = p.after(job)
	}
}

func (p *Pool) passOnWorker(job *Job) {
	if job = p.after(job); job != nil {
		go p.work(job)
	}
}

// after gives a job's worker, if it still has it, to the oldest waiting job and returns that, or else frees it.
func (p *Pool) after(job *Job) *Job {
	if job.leftPool.Swap(true) {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.waiting.Len() > 0 {
		if waiting, _ := p.waiting.Remove(p.waiting.Front()).(*waitingJob); waiting.stopWatching() {
			return waiting.Job
		}
	}
	p.free++
	return nil
}
