package dispatch

import (
	"context"
	"reflect"
	"runtime"
)

// A hook that waits for a dispatcher is refused at once if it passes on its own context. With any
// other context, only its stack shows that it is a hook, and that is too slow to read on every
// call. So the watchdog pokes all who wait behind a stalled step, and only then do they look.

// poke wakes all who wait for the dispatcher. d.mu is held.
func (d *Dispatcher) poke() {
	close(d.watchdog.poked)
	d.watchdog.poked = make(chan struct{})
	for _, turns := range [][]turn{d.batch, d.order} {
		for _, t := range turns {
			if t.call != nil && t.call.state.Load() == callQueued {
				t.call.notify()
			}
		}
	}
}

// stalled reports whether the step that led to the last poke is still running.
func (d *Dispatcher) stalled() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	started := d.counts.started()
	inStep := started != d.startedBefore
	return inStep && started == d.watchdog.progress && d.watchdog.pokes > 0
}

// waitAndUnlock lets go of d.mu, and waits until done is closed. It gives up if ctx
// ends, or if the dispatcher stalls and the caller turns out to be a hook.
func (d *Dispatcher) waitAndUnlock(ctx context.Context, done <-chan struct{}) error {
	poked := d.watchdog.poked
	d.mu.Unlock()
	var err error
	for err == nil {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			err = ctx.Err()
		case <-poked:
			poked = nil
			if onRunner() {
				err = errOnRunner
			}
		}
	}
	// If both have happened, success wins.
	select {
	case <-done:
		return nil
	default:
		return err
	}
}

// onRunner reports whether the calling goroutine is that of a dispatcher, no matter which.
func onRunner() bool {
	stack := make([]uintptr, 64)
	depth := runtime.Callers(0, stack)
	for depth == len(stack) {
		stack = make([]uintptr, 2*len(stack))
		depth = runtime.Callers(0, stack)
	}
	run := runtime.FuncForPC(reflect.ValueOf((*Dispatcher).run).Pointer()).Name()
	frames := runtime.CallersFrames(stack[:depth])
	for {
		frame, more := frames.Next()
		if frame.Function == run {
			return true
		}
		if !more {
			return false
		}
	}
}
