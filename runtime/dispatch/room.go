package dispatch

import "context"

// full reports whether a sender from outside must wait. d.mu is held.
func (d *Dispatcher) full() bool {
	if d.accepted < d.roomUntil {
		return false
	}
	until := d.counts.started() + uint64(d.limit)
	if d.admitted == 0 && d.waiters.Len() == 0 && d.phase == open {
		d.roomUntil = until
	}
	return d.accepted+uint64(d.admitted) >= until
}

// waitForRoom lets go of d.mu while it waits. Senders get room in the order that they asked.
func (d *Dispatcher) waitForRoom(ctx context.Context) error {
	if d.manual {
		return errManual
	}
	turn := make(chan struct{})
	place := d.waiters.PushBack(turn)
	d.blocked.Add(1)
	d.roomUntil = 0
	// The runner may have made room just before it could see this sender.
	d.admit()
	err := d.waitAndUnlock(ctx, turn)
	d.mu.Lock()
	select {
	case <-turn:
		d.admitted--
		return nil
	default:
		d.waiters.Remove(place)
		d.blocked.Add(-1)
		return err
	}
}

// admit wakes the senders for whom there is room, or all once they would be refused. d.mu is held.
func (d *Dispatcher) admit() {
	for d.waiters.Len() > 0 && (d.phase != open || !d.full()) {
		turn, _ := d.waiters.Remove(d.waiters.Front()).(chan struct{})
		d.blocked.Add(-1)
		d.admitted++
		close(turn)
	}
}

func (d *Dispatcher) makeRoom() {
	d.mu.Lock()
	d.admit()
	d.mu.Unlock()
}
