package dispatch

import (
	"context"
	"runtime"
	"strings"
	"sync"
	"time"
)

// A hook that waited for its own dispatcher would stop every machine on it. There are two
// defences against that.
//
// The first is that the contexts of hooks and jobs are marked, so a call that would wait
// can refuse them at once.
//
// The second is for a hook that passes some other context. Only its goroutine shows that it
// is a hook, and identifying a goroutine is too slow to do on every call. So the watchdog
// wakes all who wait behind a stalled step, and only then do they look for a cycle.

// roleKey is the context key for that mark. Its value is inHook{} in a hook's context.
// In a job's context, it is the *Dispatcher that waits for the job.
type roleKey struct{}

type inHook struct{}

// hookContext is the context that hooks get. It has the caller's values but never ends,
// so that a sender who has gone cannot cancel an accepted event.
type hookContext struct{ values context.Context }

// plainHookContext is the hookContext for events that have no caller.
var plainHookContext context.Context = &hookContext{context.Background()}

func (*hookContext) Deadline() (deadline time.Time, ok bool) { return time.Time{}, false }
func (*hookContext) Done() <-chan struct{}                   { return nil }
func (*hookContext) Err() error                              { return nil }

func (c *hookContext) Value(key any) any {
	if _, ok := key.(roleKey); ok {
		return inHook{}
	}
	return c.values.Value(key)
}

// promiseContext is the context for the work that keeps a promise.
type promiseContext struct {
	context.Context
	d *Dispatcher
}

func (c *promiseContext) Value(key any) any {
	if _, ok := key.(roleKey); ok {
		return c.d
	}
	return c.Context.Value(key)
}

// checkMaySend returns an error if a caller with this context must not call Post, Call or Do.
func checkMaySend(ctx context.Context) error {
	if _, ok := ctx.Value(roleKey{}).(inHook); ok {
		return errInHook
	}
	return ctx.Err()
}

// checkMayWaitForAll returns an error if a caller with this context must not call Drain or Close.
func (d *Dispatcher) checkMayWaitForAll(ctx context.Context) error {
	role := ctx.Value(roleKey{})
	switch {
	case role == inHook{}:
		return errInHook
	case role == d:
		return errInJob
	case d.manual:
		return errManual
	}
	return nil
}

// goroutineID is the number that the Go runtime gives a goroutine in a stack trace.
type goroutineID string

func currentGoroutine() goroutineID {
	var trace [64]byte // A trace begins "goroutine 123 [running]:".
	length := runtime.Stack(trace[:], false)
	return goroutineID(strings.Fields(string(trace[:length]))[1])
}

// waitGraph records, for each goroutine that a watchdog has woken, which dispatcher it waits for.
// A dispatcher is represented by its watchdog. All dispatchers share the graph, because a cycle
// can pass through several.
var waitGraph = struct {
	sync.Mutex
	waitsFor map[goroutineID]*watchdog
}{waitsFor: map[goroutineID]*watchdog{}}

// noteRunnerGoroutine records that the calling goroutine is the dispatcher's.
func (w *watchdog) noteRunnerGoroutine() {
	id := currentGoroutine()
	waitGraph.Lock()
	defer waitGraph.Unlock()
	w.runnerID = id
}

// waiter is a goroutine that waits for a dispatcher. The zero value is not yet in the wait graph.
type waiter struct{ id goroutineID }

// waitFor records in the wait graph that the calling goroutine waits for w's dispatcher.
func (g *waiter) waitFor(w *watchdog) {
	if g.id != "" {
		return
	}
	g.id = currentGoroutine()
	waitGraph.Lock()
	defer waitGraph.Unlock()
	waitGraph.waitsFor[g.id] = w
}

// deadlocked reports whether the goroutine waits for itself, through any number of dispatchers.
func (g *waiter) deadlocked() bool {
	waitGraph.Lock()
	defer waitGraph.Unlock()
	id := g.id
	// The bound matters if the path leads into a cycle that this goroutine is not part of.
	for range len(waitGraph.waitsFor) {
		awaited := waitGraph.waitsFor[id]
		if awaited == nil {
			return false
		}
		id = awaited.runnerID
		if id == g.id {
			return true
		}
	}
	return false
}

// leave removes the goroutine from the wait graph, if it is there.
func (g *waiter) leave() {
	if g.id == "" {
		return
	}
	waitGraph.Lock()
	defer waitGraph.Unlock()
	delete(waitGraph.waitsFor, g.id)
}
