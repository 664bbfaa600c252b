package dispatch

import (
	"context"
	"errors"
)

// claimAhead is how many free slots Post writes to at once. The runner's core had them
// last, and fetching them together is cheaper than one by one under the lock.
const claimAhead = 128

// Post queues an event from outside, waiting while the queue is full. If it returns
// nil the event will be handled, and a failure goes to the error handler.
func (r *Ref[E]) Post(ctx context.Context, ev E) error {
	if err := checkMaySend(ctx); err != nil {
		return err
	}
	d, l := r.d, r.lane
	d.mu.Lock()
	// The usual case under load, spelled out to save a call.
	if n := len(l.queued); d.tail == &l.id && d.accepted < d.roomUntil && n < cap(l.queued) && !r.detached {
		if n%claimAhead == claimAhead-1 {
			clear(l.queued[n:min(n+claimAhead, cap(l.queued))])
		}
		l.queued = l.queued[:n+1]
		l.queued[n].ref, l.queued[n].ev = r, ev
		d.accepted++
		d.mu.Unlock()
		return nil
	}
	return r.enterAndUnlock(ctx, ev, nil)
}

// Call is Post that also waits for the event to be handled, and returns what Fire
// did, or a *PanicError. Hooks see the values of ctx, but not its end.
func (r *Ref[E]) Call(ctx context.Context, ev E) error {
	if err := checkMaySend(ctx); err != nil {
		return err
	}
	if r.d.manual {
		return errManual
	}
	c, _ := r.d.calls.Get().(*call)
	if c == nil {
		c = &call{result: make(chan error, 1)}
	}
	c.begin(ctx)
	r.d.mu.Lock()
	err := r.enterAndUnlock(ctx, ev, c)
	if err == nil {
		var abandoned bool
		if abandoned, err = c.await(ctx); abandoned {
			return err // The runner still has c.
		}
	}
	c.ctx = nil
	r.d.calls.Put(c)
	return err
}

// Send queues an event from a hook. It never waits, and passes the queue limit. It
// works until Close has finished, so that accepted events can finish what they cause.
func (r *Ref[E]) Send(ev E) error {
	r.d.mu.Lock()
	err := r.refusal(closed)
	if err == nil {
		r.push(ev, nil)
	}
	r.d.mu.Unlock()
	return err
}

func (r *Ref[E]) enterAndUnlock(ctx context.Context, ev E, c *call) error {
	d := r.d
	err := r.refusal(closing)
	if err == nil && (d.waiters.Len() > 0 || d.full()) {
		if err = d.waitForRoom(ctx); err == nil {
			err = r.refusal(closing)
		}
		if err != nil {
			d.admit() // Any room that was kept for this sender goes to the next.
		}
	}
	if err == nil {
		r.push(ev, c)
	}
	d.mu.Unlock()
	return err
}

// refusal says why the machine takes no event from a sender who is refused from a phase on.
func (m *member) refusal(from phase) error {
	switch {
	case m.d.phase >= from:
		return ErrClosed
	case m.detached:
		return ErrDetached
	}
	return nil
}

// call is a caller who waits for a result.
type call struct {
	ctx context.Context
	// result has room for one: the runner's answer, or ErrAbandoned from a caller who gave up first.
	result chan error
	// spare contexts are made many at a time. None is used twice, since a hook may keep its own.
	spare []hookContext
}

func (c *call) begin(ctx context.Context) {
	if c.ctx = plainHookContext; ctx != context.Background() {
		if len(c.spare) == 0 {
			c.spare = make([]hookContext, 32)
		}
		c.spare[0].values = ctx
		c.ctx, c.spare = &c.spare[0], c.spare[1:]
	}
}

func (c *call) await(ctx context.Context) (abandoned bool, err error) {
	if done := ctx.Done(); done != nil {
		select {
		case err := <-c.result:
			return false, err
		case <-done:
			if c.answer(ErrAbandoned) {
				return true, errors.Join(ErrAbandoned, ctx.Err())
			}
		}
	}
	return false, <-c.result
}

// answer reports whether it was the first to.
func (c *call) answer(err error) bool {
	select {
	case c.result <- err:
		return true
	default:
		return false
	}
}
