package dispatch

import "context"

// Detach refuses further events. Once those accepted are handled, and the results
// of its jobs, even of those that they start, the machine's time-outs stop and the
// dispatcher forgets it. After a Drain, the machine is yours again. Detach never
// waits, so hooks can call it.
func (r *Ref[E]) Detach() {
	r.d.mu.Lock()
	defer r.d.mu.Unlock()
	if !r.detached && r.d.phase != closed {
		r.detach()
	}
}

// detach queues the machine's leaving, unless a promise must come first. d.mu is held.
func (m *member) detach() {
	m.detached = true
	if m.promises == 0 {
		m.leaves++
		m.d.chores.push(chore{owner: m.self, name: detaching}, nil)
	}
}

// leave takes the timers back, so that the machine refuses Fire and does not miss a time-out unseen.
func (r *Ref[E]) leave(ctx context.Context) error {
	d, machine := r.d, r.machine
	d.mu.Lock()
	r.leaves--
	r.left = r.leaves == 0 && r.promises == 0
	left := r.left
	d.mu.Unlock()
	if !left {
		return nil
	}
	// Last, since another dispatcher may then take the machine at once.
	defer machine.MarkDetached()
	// First, so that a panic below cannot have Close come back to it for ever.
	d.members.remove(&r.member)
	err := machine.RunTimers(ctx, nil)
	r.forgetTimers()
	d.counts.machines.Add(-1)
	r.machine = nil
	if d.monitors != nil {
		machine.ObserveNames(nil)
		d.tellMonitors(r, chore{name: detaching}, func(monitor Monitor) { monitor.Detached(r) })
	}
	return err
}
