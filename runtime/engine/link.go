package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/shift"
)

// request is something that an attempt waits for. Meanwhile another has its slot.
type request struct {
	// try runs on the dispatcher, and reports whether it has the answer.
	try      func() bool
	answered chan struct{}
	err      error
	// parked is set while try has yet to succeed. After that, the attempt still needs a slot.
	parked bool
	since  time.Duration
}

func (c *container) Heartbeat(progress float32) {
	if !c.alive.Load() {
		c.firstSign.Do(func() { c.attempt.send(attempt.EventTaStartedRemotely()) })
		c.alive.Store(true)
	}
	// At most a hundred events an attempt, however often it calls.
	if last := c.reported.Load(); min(progress, 1)*100 >= float32(last+1) && c.reported.CompareAndSwap(last, int32(min(progress, 1)*100)) {
		c.attempt.send(attempt.EventTaStatusUpdate(min(progress, 1)))
	}
}

func (c *container) Fetch(ctx context.Context, f Fetch) (Batch, error) {
	if f.Edge < 0 || f.Edge >= len(c.spec.Sources) {
		return Batch{}, fmt.Errorf("vertex %q has %d sources, and no edge %d", c.spec.Vertex, len(c.spec.Sources), f.Edge)
	}
	v, batch := c.attempt.task.vertex, Batch{Next: f.From}
	err := c.ask(ctx, "fetch", func() bool {
		answer, err := v.sources[f.Edge].fill(&batch, int(c.attempt.id.Task.Index))
		if err != nil {
			v.failOnPlugin(err) // That stops the attempt.
		}
		return answer
	})
	if err != nil {
		return Batch{}, err
	}
	return batch, nil
}

func (c *container) AwaitCommit(ctx context.Context) error {
	return c.ask(ctx, "ask to commit", func() bool { return c.attempt.task.mayCommit(c.attempt) })
}

func (c *container) ask(ctx context.Context, about string, try func() bool) error {
	c.Heartbeat(0)
	c.asking.Lock()
	defer c.asking.Unlock()
	a, q := c.attempt, &request{try: try, answered: make(chan struct{})}
	if a.run.shift.ref.Send(shift.EventCall(about, func() { a.takeRequest(q) })) != nil {
		return ErrStopped
	}
	if err := commit.Wait(ctx, q.answered); err != nil {
		a.run.shift.send(shift.EventCall("stop waiting", a.dropRequest))
		return err
	}
	return q.err
}

func (a *attemptRun) takeRequest(q *request) {
	switch {
	case a.container == nil || a.stopped:
		q.err = ErrStopped
		close(q.answered)
	case q.try():
		close(q.answered)
	default:
		q.parked, q.since, a.request = true, a.task.vertex.now(), q
		a.run.shift.parked++
		a.run.pool.lend(a)
	}
}

// reviewRequests follows the arrival of anything that the vertex's attempts may be waiting for.
func (v *vertexRun) reviewRequests() {
	for _, a := range v.launched {
		a.reviewRequest()
	}
}

func (a *attemptRun) reviewRequest() {
	if a.container != nil && a.request != nil && a.request.parked && a.request.try() {
		a.unpark()
		a.run.pool.resume(a)
	}
}

func (a *attemptRun) unpark() {
	if a.request.parked {
		a.request.parked = false
		a.run.shift.parked--
	}
}

// answer lets the attempt go on.
func (a *attemptRun) answer(err error) {
	q, now := a.request, a.task.vertex.now()
	a.request, a.began, a.heardAt, q.err = nil, a.began+now-q.since, now, err
	close(q.answered)
}

// dropRequest is for an attempt that goes on without its answer, and so takes a slot whether or not one is free.
func (a *attemptRun) dropRequest() {
	if a.container != nil && a.request != nil {
		a.unpark()
		a.run.pool.seize(a)
		a.answer(ErrStopped)
	}
}
