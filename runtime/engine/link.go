package engine

import (
	"context"
	"fmt"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/shift"
)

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
	e := c.attempt.task.vertex.sources[f.Edge]
	batch := Batch{Next: f.From}
	q := &request{try: func(q *request) bool { return e.serve(q, &batch, f.NoWait) }}
	if e.isShared() {
		q.sharedSource = e.from
	}
	if err := c.ask(ctx, "fetch", q); err != nil {
		return Batch{}, err
	}
	return batch, nil
}

func (c *container) AwaitCommit(ctx context.Context) error {
	return c.ask(ctx, "ask to commit", &request{try: func(*request) bool { return c.attempt.task.mayCommit(c.attempt) }})
}

func (c *container) ask(ctx context.Context, about string, q *request) error {
	c.Heartbeat(0)
	a := c.attempt
	q.attempt = a
	q.answered = make(chan struct{})
	if a.run.shift.ref.Send(shift.EventCall(about, q.take)) != nil {
		return ErrStopped
	}
	if err := commit.Wait(ctx, q.answered); err != nil {
		a.run.shift.send(shift.EventCall("stop waiting", q.drop))
		return err
	}
	return q.err
}
