package dispatch

import (
	"context"
	"errors"
	"sync/atomic"
)

// call is a caller who waits for a result.
type call struct {
	ctx context.Context
	// state is a callState. Through it the caller and the runner agree on what became of the event.
	state atomic.Uint32
	// result is set before the state becomes callAnswered.
	result error
	// signal tells the caller to look at the state. It has room for one, and may be left over from an earlier use.
	signal chan struct{}
	// spare contexts are made many at a time. None is used twice, since a hook may keep its own.
	spare []hookContext
}

type callState = uint32

const (
	callQueued callState = iota
	callRunning
	callAnswered
	// callAbandoned has no caller any more, but is still handled.
	callAbandoned
	// callWithdrawn is never handled.
	callWithdrawn
)

func newCall() *call { return &call{signal: make(chan struct{}, 1)} }

// begin readies a new or answered call for a caller.
func (c *call) begin(ctx context.Context) {
	c.state.Store(callQueued)
	if ctx == context.Background() {
		c.ctx = plainHookContext
		return
	}
	if len(c.spare) == 0 {
		c.spare = make([]hookContext, 32)
	}
	c.spare[0].values = ctx
	c.ctx = &c.spare[0]
	c.spare = c.spare[1:]
}

// await waits for the result. If answered is false, the caller has left and the runner still has c.
func (c *call) await(ctx context.Context, d *Dispatcher) (answered bool, err error) {
	var self waiter
	defer self.leave()
	for {
		if !c.awaitSignal(ctx) {
			previous := c.state.Swap(callAbandoned)
			if previous == callAnswered {
				return true, c.result
			}
			return false, errors.Join(ErrAbandoned, ctx.Err())
		}
		if c.state.Load() == callAnswered {
			return true, c.result
		}
		// An event that has started cannot be withdrawn, so another waiter of the cycle has to give up.
		if d.stalled() && self.isDeadlocked(d) {
			withdrawn := c.state.CompareAndSwap(callQueued, callWithdrawn)
			if withdrawn {
				return false, errCycle
			}
		}
	}
}

// awaitSignal returns false if ctx ends first.
func (c *call) awaitSignal(ctx context.Context) bool {
	done := ctx.Done()
	if done == nil {
		<-c.signal // This is cheaper than a select.
		return true
	}
	select {
	case <-c.signal:
		return true
	case <-done:
		return false
	}
}

// start reports whether the runner is to handle the event.
func (c *call) start() bool {
	started := c.state.CompareAndSwap(callQueued, callRunning)
	return started || c.state.Load() == callAbandoned
}

// answer reports whether the caller is still there to get the result.
func (c *call) answer(result error) bool {
	c.result = result
	heard := c.state.CompareAndSwap(callRunning, callAnswered)
	if heard {
		c.notify()
	}
	return heard
}

// notify wakes the caller, and never waits.
func (c *call) notify() {
	select {
	case c.signal <- struct{}{}:
	default:
	}
}
