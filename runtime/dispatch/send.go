package dispatch

import "context"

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
		c = newCall()
	}
	c.begin(ctx)
	r.d.mu.Lock()
	err := r.enterAndUnlock(ctx, ev, c)
	if err == nil {
		var answered bool
		answered, err = c.await(ctx, r.d)
		if !answered {
			return err // The runner still has c.
		}
	}
	c.ctx = nil
	c.result = nil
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
		err = d.waitForRoom(ctx)
		if err == nil {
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
	case m.refused:
		return ErrAttached
	case m.d.phase >= from:
		return ErrClosed
	case m.detached:
		return ErrDetached
	}
	return nil
}
