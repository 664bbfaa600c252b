package dispatch

import "context"

// Promise is an event that work outside the dispatcher will send later. Package
// commit is built on it. Drain, Close and Detach wait for promises.
type Promise[E Event] struct {
	ref *Ref[E]
	// settled is guarded by the queue's lock.
	settled bool
	ctx     promiseContext
}

// Promise reserves one event. It never waits, and is refused only once the
// dispatcher has stopped or released the machine.
func (r *Ref[E]) Promise() (*Promise[E], error) {
	p := new(Promise[E])
	if err := p.Init(r); err != nil {
		return nil, err
	}
	return p, nil
}

// Init does what [Ref.Promise] does, for a zero Promise that is a field of a larger
// struct. That saves an allocation. The Promise must not be copied afterwards.
func (p *Promise[E]) Init(r *Ref[E]) error {
	q := &r.d.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.phase == closed || r.state == detached || r.state == duplicate {
		return r.refusal(closed)
	}
	p.reserve(r)
	return nil
}

// reserve begins the promise. The queue's lock must be held.
func (p *Promise[E]) reserve(r *Ref[E]) {
	r.promises++
	r.d.queue.promises++
	p.ref = r
}

// Context wraps ctx, which may be a hook's, for the work that keeps the promise. With
// the result, Post and Call may wait, but this dispatcher's Drain and Close refuse to,
// because they would be waiting for the promise. Call it at most once.
func (p *Promise[E]) Context(ctx context.Context) context.Context {
	p.ctx = promiseContext{ctx, p.ref.d}
	return &p.ctx
}

// Keep queues the event, regardless of the queue limit, Close and Detach.
// Only the first Keep or Break has any effect.
func (p *Promise[E]) Keep(ev E) {
	q := &p.ref.d.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if !p.settled {
		p.ref.push(ev, nil)
		p.settle()
	}
}

// Break gives up on the event, and sends the reason to the error handler.
func (p *Promise[E]) Break(reason error) {
	q := &p.ref.d.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if !p.settled {
		q.push(failingEvent(&p.ref.member, "promised event", reason))
		p.settle()
	}
}

// settle ends the promise, and resumes a Detach that was waiting for it. The queue's lock must be held.
func (p *Promise[E]) settle() {
	r := p.ref
	p.settled = true
	r.promises--
	r.d.queue.promises--
	if r.state == detaching {
		r.beginDetach()
	}
}

// hasPromises reports whether the machine is waiting for the result of a job.
func (m *member) hasPromises() bool {
	q := &m.d.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	return m.promises > 0
}
