package dispatch

import "context"

// Promise is an event that work outside the dispatcher will send later. Package
// commit is built on it. Drain, Close and Detach wait for promises.
type Promise[E Event] struct {
	ref     *Ref[E]
	settled bool
}

// Promise reserves one event. It never waits, and is refused only when Send would be.
func (r *Ref[E]) Promise() (*Promise[E], error) {
	r.d.mu.Lock()
	defer r.d.mu.Unlock()
	if err := r.refusal(closed); err != nil {
		return nil, err
	}
	r.promises++
	r.d.promises++
	return &Promise[E]{ref: r}, nil
}

// Keep queues the event, past the queue limit, Close and Detach. Only the first Keep or Break counts.
func (p *Promise[E]) Keep(ev E) { p.settle(func(r *Ref[E]) { r.push(ev, nil) }) }

// Break gives up on the event, and sends the reason to the error handler.
func (p *Promise[E]) Break(reason error) {
	p.settle(func(r *Ref[E]) {
		r.d.chores.push(func(context.Context) error {
			r.d.report(&Failure{Machine: r.Name(), Event: "promised event", Err: reason})
			return nil
		}, nil)
	})
}

func (p *Promise[E]) settle(push func(*Ref[E])) {
	r := p.ref
	r.d.mu.Lock()
	defer r.d.mu.Unlock()
	if !p.settled {
		p.settled = true
		push(r)
		r.promises--
		r.d.promises--
		r.leaveIfDone()
	}
}
