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
		finish(job)
	})
}

func (p *Pool) work(job *Job) {
	defer func() {
		if job == nil {
			return
		}
		// The job has called runtime.Goexit.
		if job = p.next(); job != nil {
			go p.work(job)
		}
	}()
	for ; job != nil; job = p.next() {
		finish(job)
	}
}

// next returns the oldest waiting job, or frees the worker.
func (p *Pool) next() *Job {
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

func finish(job *Job) {
	defer job.Deliver()
	_ = job.Run() // Deliver passes the error on.
}
