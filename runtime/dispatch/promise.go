package dispatch

import "context"

// Promise is an event that work outside the dispatcher will send later. Package
// commit is built on it. Drain, Close and Detach wait for promises.
type Promise[E Event] struct {
	ref     *Ref[E]
	settled bool
	work    workContext
}

// Promise reserves one event. It never waits, and is refused only once the
// dispatcher has stopped or let go of the machine.
func (r *Ref[E]) Promise() (*Promise[E], error) {
	r.d.mu.Lock()
	defer r.d.mu.Unlock()
	if r.d.phase == closed || r.left {
		return nil, r.refusal(closed)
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
		r.d.chores.push(chore{owner: r, name: "promised event", do: func(context.Context) error { return reason }}, nil)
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
		if r.detached {
			r.detach()
		}
	}
}

func (m *member) awaitsJob() bool {
	m.d.mu.Lock()
	defer m.d.mu.Unlock()
	return m.promises > 0
}
