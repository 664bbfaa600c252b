package dispatch

import (
	"context"
	"errors"
	"sync/atomic"
)

// Sender is all that a hook needs to reach another machine. A [Ref] is one. So can be a client of
// your own for a machine in another process, and so is a link of the simulator's network.
type Sender[E Event] interface {
	Send(ev E) error
}

// Send queues an event from a hook. It never waits, and ignores the queue limit. It
// works until Close has finished, so that accepted events can finish what they cause.
func (r *Ref[E]) Send(ev E) error {
	q := &r.d.queue
	q.mu.Lock()
	err := r.refusal(closed)
	if err == nil {
		r.push(ev, nil)
	}
	q.mu.Unlock()
	return err
}

// Post queues an event from outside, waiting while the queue is full. If it returns
// nil the event will be handled, and a failure goes to the error handler.
func (r *Ref[E]) Post(ctx context.Context, ev E) error {
	if err := checkMaySend(ctx); err != nil {
		return err
	}
	q := &r.d.queue
	b := r.buffer
	q.mu.Lock()
	// Under load, nearly every event fits and joins the last entry. That case is
	// written out here, which keeps the lock for as short a time as possible.
	n := len(b.pending)
	if q.tail == &b.id && n < cap(b.pending) && r.surelyAdmitted(q) {
		b.pending = b.pending[:n+1]
		b.pending[n].ref = r
		b.pending[n].ev = ev
		q.extendTail()
		q.mu.Unlock()
		return nil
	}
	err := r.d.admit(ctx, &r.member)
	if err == nil {
		r.push(ev, nil)
	}
	q.mu.Unlock()
	return err
}

// Call is Post that also waits for the event to be handled, and returns what Fire
// did, or a *PanicError. Hooks see the values of ctx, but not its cancellation or deadline.
func (r *Ref[E]) Call(ctx context.Context, ev E) error {
	d := r.d
	c, err := d.beginCall(ctx)
	if err != nil {
		return err
	}
	q := &d.queue
	q.mu.Lock()
	if !r.surelyAdmitted(q) {
		err = d.admit(ctx, &r.member)
	}
	if err == nil {
		r.push(ev, c)
	}
	q.mu.Unlock()
	if err != nil {
		return err
	}
	return d.finishCall(ctx, c)
}

// surelyAdmitted is a quick test for the usual case, in which admit would return nil at once.
// The queue's lock must be held.
func (m *member) surelyAdmitted(q *queue) bool {
	return q.accepted < q.capacity.freeUntil && m.state == attached
}

// admit returns nil when a sender from outside may queue an event for m, which is nil for Do.
// The queue's lock must be held. admit releases it while it waits for capacity.
func (d *Dispatcher) admit(ctx context.Context, m *member) error {
	q := &d.queue
	if err := d.outsideRefusal(m); err != nil {
		return err
	}
	if !q.capacity.mustWait(q.accepted) {
		return nil
	}
	if d.manual {
		return errManual
	}
	sender := q.capacity.join(q.accepted)
	q.mu.Unlock()
	err := d.watchdog.wait(ctx, sender.admitted)
	q.mu.Lock()
	admitted := q.capacity.leave(sender)
	if admitted {
		// Close or Detach may have been called in the meantime.
		err = d.outsideRefusal(m)
	}
	if err != nil {
		// Any place that was kept for this sender goes to the next one.
		q.capacity.admit(q.accepted)
	}
	return err
}

// outsideRefusal returns why an event from outside is refused, or nil if it is not.
func (d *Dispatcher) outsideRefusal(m *member) error {
	if m != nil {
		return m.refusal(closing)
	}
	if d.queue.phase != open {
		return ErrClosed
	}
	return nil
}

// call connects a caller of Call or Do with the runner, which gives it the result.
type call struct {
	// ctx is the context for the step's hooks.
	ctx context.Context
	// state is one of the constants below. Through it, the caller and the runner agree
	// on what became of the event.
	state atomic.Uint32
	// result is set before the state becomes callAnswered.
	result error
	// signal tells the caller to look at the state. It buffers one value, which may be
	// left over from an earlier use of the call.
	signal chan struct{}
	// spare holds unused contexts, which are allocated many at a time. None is used
	// twice, because a hook may keep its context.
	spare []hookContext
}

// The states of a call.
const (
	callQueued uint32 = iota
	callRunning
	callAnswered
	// callAbandoned means that the caller has stopped waiting. The event is still handled.
	callAbandoned
	// callWithdrawn means that the caller found a deadlock. The event is never handled.
	callWithdrawn
)

// beginCall checks that the caller may wait, and returns a call that is ready to be queued.
func (d *Dispatcher) beginCall(ctx context.Context) (*call, error) {
	// The background context has no values and never ends, so it needs neither a check nor a wrapper.
	background := ctx == context.Background()
	if !background {
		if err := checkMaySend(ctx); err != nil {
			return nil, err
		}
	}
	if d.manual {
		return nil, errManual
	}
	c, _ := d.calls.Get().(*call)
	if c == nil {
		c = &call{signal: make(chan struct{}, 1)}
	}
	// Nobody else has the call yet, so resetting it to callQueued needs no atomic write.
	c.state = atomic.Uint32{}
	c.ctx = plainHookContext
	if !background {
		c.ctx = c.wrap(ctx)
	}
	return c, nil
}

// wrap returns a hook's context with the values of ctx.
func (c *call) wrap(ctx context.Context) context.Context {
	if len(c.spare) == 0 {
		c.spare = make([]hookContext, 32)
	}
	next := &c.spare[0]
	c.spare = c.spare[1:]
	next.values = ctx
	return next
}

// finishCall waits for the result of a call that has been queued. It reuses the
// call only if it was answered, because otherwise the runner still has it.
//
// The wait is not in a function of its own. After a goroutine has slept, the processor
// mispredicts the return from each function that it was in, which slows every Call.
func (d *Dispatcher) finishCall(ctx context.Context, c *call) error {
	var self waiter
	defer self.leave()
	done := ctx.Done()
	for {
		if done == nil {
			<-c.signal // A plain receive is cheaper than a select.
		} else {
			select {
			case <-c.signal:
			case <-done:
				abandoned := c.abandon()
				if abandoned {
					return errors.Join(ErrAbandoned, ctx.Err())
				}
			}
		}
		if c.state.Load() == callAnswered {
			break
		}
		// The signal is from the watchdog, or is left over from an earlier use.
		withdrawn := c.withdrawIfDeadlocked(&d.watchdog, &self)
		if withdrawn {
			return errCycle
		}
	}
	result := c.result
	c.ctx = nil
	c.result = nil
	d.calls.Put(c)
	return result
}

// abandon records that the caller has stopped waiting. It returns false if the call has been answered.
func (c *call) abandon() bool {
	for {
		state := c.state.Load()
		if state == callAnswered {
			return false
		}
		swapped := c.state.CompareAndSwap(state, callAbandoned)
		if swapped {
			return true
		}
	}
}

// withdrawIfDeadlocked withdraws the call if the dispatcher is waiting for the caller, and reports whether it did.
func (c *call) withdrawIfDeadlocked(w *watchdog, caller *waiter) bool {
	if !w.stalled() {
		return false
	}
	caller.waitFor(w)
	if !caller.deadlocked() {
		return false
	}
	// This fails for an event that has started. Another waiter in the cycle must then give up.
	return c.state.CompareAndSwap(callQueued, callWithdrawn)
}

// start marks the call as running. It returns false if the call was withdrawn.
func (c *call) start() bool {
	started := c.state.CompareAndSwap(callQueued, callRunning)
	return started || c.state.Load() == callAbandoned
}

// answer gives the caller the result. It returns false if the caller has stopped waiting.
func (c *call) answer(result error) bool {
	c.result = result
	delivered := c.state.CompareAndSwap(callRunning, callAnswered)
	if delivered {
		c.notify()
	}
	return delivered
}

// notify wakes the caller. It never waits.
func (c *call) notify() {
	select {
	case c.signal <- struct{}{}:
	default:
	}
}
