package dispatch

import (
	"context"
	"runtime"
	"strings"
	"sync"
)

// A hook that waits for a dispatcher is refused at once if it passes on its own context. With any
// other context, only its goroutine shows that it is a hook, and that is too slow to find out on every
// call. So the watchdog pokes all who wait behind a stalled step, and only then do they look for a cycle.

// poke wakes all who wait for the dispatcher. d.mu is held.
func (d *Dispatcher) poke() {
	close(d.watchdog.poked)
	d.watchdog.poked = make(chan struct{})
	for _, turns := range [][]turn{d.batch, d.order} {
		for _, t := range turns {
			if t.call != nil {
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
// ends, or if the dispatcher turns out to be waiting for the caller.
func (d *Dispatcher) waitAndUnlock(ctx context.Context, done <-chan struct{}) error {
	poked := d.watchdog.poked
	d.mu.Unlock()
	var self waiter
	defer self.leave()
	var err error
	for err == nil {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			err = ctx.Err()
		case <-poked:
			d.mu.Lock()
			poked = d.watchdog.poked
			d.mu.Unlock()
			if self.isDeadlocked(d) {
				err = errCycle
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

// goroutineID is the number that the Go runtime gives a goroutine in a stack trace.
type goroutineID string

func currentGoroutine() goroutineID {
	var trace [64]byte // It begins "goroutine 123 [running]:".
	length := runtime.Stack(trace[:], false)
	return goroutineID(strings.Fields(string(trace[:length]))[1])
}

// waitsFor has the dispatcher that each poked goroutine waits for. All dispatchers share it, since a cycle can pass through several.
var waitsFor = struct {
	sync.Mutex
	dispatcher map[goroutineID]*Dispatcher
}{dispatcher: map[goroutineID]*Dispatcher{}}

// waiter is a goroutine that waits for a dispatcher. Its id is empty until it has been poked.
type waiter struct{ id goroutineID }

// isDeadlocked notes that the calling goroutine waits for d. It reports whether that
// goroutine is d's own, or one that d's is waiting for, through any number of other dispatchers.
func (w *waiter) isDeadlocked(d *Dispatcher) bool {
	if w.id == "" {
		w.id = currentGoroutine()
	}
	waitsFor.Lock()
	defer waitsFor.Unlock()
	waitsFor.dispatcher[w.id] = d
	// The bound is for a cycle that this goroutine waits for and is no part of.
	for range len(waitsFor.dispatcher) {
		if d.goroutine == w.id {
			return true
		}
		d = waitsFor.dispatcher[d.goroutine]
		if d == nil {
			break
		}
	}
	return false
}

// leave follows the wait.
func (w *waiter) leave() {
	if w.id == "" {
		return
	}
	waitsFor.Lock()
	defer waitsFor.Unlock()
	delete(waitsFor.dispatcher, w.id)
}

// noteGoroutine is for the runner to call as it starts.
func (d *Dispatcher) noteGoroutine() {
	id := currentGoroutine()
	waitsFor.Lock()
	defer waitsFor.Unlock()
	d.goroutine = id
}
