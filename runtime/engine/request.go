package engine

import "slices"

// request is something that an attempt waits for. Meanwhile another has its slot.
type request struct {
	attempt *attemptRun
	// sharedSource is the vertex that it reads, if other tasks may read the same records. Otherwise it is nil.
	sharedSource *vertexRun
	// try runs on the dispatcher, and reports whether it has the answer.
	try      func(*request) bool
	answered chan struct{}
	err      error
	state    requestState
}

type requestState uint8

const (
	// settled is a request that has not been taken, or has its answer.
	settled requestState = iota
	parked
	// resuming has its answer, and waits for a slot.
	resuming
)

func (q *request) isResuming() bool { return q.state == resuming }

func (q *request) take() {
	switch a := q.attempt; {
	case a.container == nil || a.stopped:
		q.err = ErrStopped
		close(q.answered)
	case q.try(q):
		close(q.answered)
	default:
		if len(a.requests) == 0 {
			a.waitingSince = a.task.vertex.now()
		}
		q.state, a.requests = parked, append(a.requests, q)
		if a.parked++; a.parked == 1 {
			a.run.shift.parked++
		}
		a.run.pool.reserved.add(q)
		a.run.pool.lend(a)
	}
}

// reviewAll follows the arrival of something that the requests may be waiting for.
func reviewAll(requests []*request) {
	for _, q := range requests {
		if q.state == parked && q.try(q) {
			q.unpark()
			q.attempt.run.pool.resume(q)
		}
	}
}

func (q *request) unpark() {
	if a := q.attempt; q.state == parked {
		if a.parked--; a.parked == 0 {
			a.run.shift.parked--
		}
	}
	q.state = resuming
}

// answer lets the attempt go on, with a slot whether or not one is free.
func (q *request) answer(err error) {
	a := q.attempt
	a.run.pool.reserved.remove(q)
	a.run.pool.seize(a)
	a.requests = slices.DeleteFunc(a.requests, func(other *request) bool { return other == q })
	if a.heardAt = a.task.vertex.now(); len(a.requests) == 0 {
		a.began += a.heardAt - a.waitingSince
	}
	q.state, q.err = settled, err
	close(q.answered)
}

// drop is for an attempt that goes on without its answer.
func (q *request) drop() {
	if q.state != settled {
		q.unpark()
		q.answer(ErrStopped)
	}
}

func (a *attemptRun) dropRequests() {
	for len(a.requests) > 0 {
		a.requests[0].drop()
	}
}
