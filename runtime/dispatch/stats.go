package dispatch

import "sync/atomic"

// Stats is a dispatcher's figures at one moment.
type Stats struct {
	// Queued is the queue's depth, without the event being handled.
	Queued int
	// Blocked is how many senders wait for room, and Jobs how many results are still to come.
	Blocked, Jobs int
	// Machines is how many are attached, and Timers how many time-outs are not yet due.
	Machines, Timers int

	// Events and Timeouts count those fired so far, whatever came of them.
	Events, Timeouts uint64
	// Failures counts what went to the error handler.
	Failures  uint64
	SlowSteps uint64
}

type counts struct {
	events, chores, timeouts, failures atomic.Uint64
	machines                           atomic.Int64
}

// started counts all that has left the queue.
func (c *counts) started() uint64 { return c.events.Load() + c.chores.Load() }

// Stats returns the current figures. It does not wait for the queue.
func (d *Dispatcher) Stats() Stats {
	d.timing.Lock()
	defer d.timing.Unlock()
	d.mu.Lock()
	defer d.mu.Unlock()
	c := &d.counts
	return Stats{
		Queued: int(d.accepted - c.started()), Blocked: d.waiters.Len(), Jobs: d.promises,
		Machines: int(c.machines.Load()), Timers: d.waiting,
		Events: c.events.Load(), Timeouts: c.timeouts.Load(), Failures: c.failures.Load(), SlowSteps: d.watchdog.slowSteps,
	}
}
