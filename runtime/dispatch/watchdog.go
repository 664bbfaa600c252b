package dispatch

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// stallLimit is how long a step runs before those who wait behind it are woken to check
	// for a deadlock. They are woken again at the same interval.
	stallLimit = time.Second
	// checksPerLimit is how many checks the watchdog makes in the time of the shorter limit.
	// With four, it notices a slow or stalled step at most a quarter of the limit late.
	checksPerLimit = 4
)

// watchdog finds slow and stalled steps, by checking at intervals whether the runner has
// moved on. Reading the clock around each step would cost more than most steps do, and
// would miss a step that never ends.
type watchdog struct {
	queue    *queue
	reporter *reporter
	// slowLimit is how long a step may run before it is logged. 0 means for ever.
	slowLimit time.Duration
	interval  time.Duration
	// runnerID identifies the dispatcher's goroutine. The lock of waitGraph guards it.
	runnerID goroutineID

	// armed is set while a check is scheduled. An idle dispatcher has none.
	armed     atomic.Bool
	slowSteps atomic.Uint64

	// mu guards the remaining fields.
	mu    sync.Mutex
	timer *time.Timer
	step  watchedStep
	// stall is closed and replaced each time that the waiters are woken.
	stall chan struct{}
}

// watchedStep is the step that the last check saw.
type watchedStep struct {
	// started is the runner's count of started steps, which identifies this one.
	started uint64
	// since is when a check first saw it.
	since time.Time
	// logged is set once it has been logged as slow.
	logged bool
	// wakeUps counts how often the waiters have been woken because of it.
	wakeUps int
}

func (w *watchdog) init(slowLimit time.Duration, q *queue, r *reporter) {
	w.queue = q
	w.reporter = r
	w.slowLimit = slowLimit
	w.interval = stallLimit / checksPerLimit
	if slowLimit > 0 {
		w.interval = min(stallLimit, slowLimit) / checksPerLimit
	}
	w.stall = make(chan struct{})
}

// arm makes sure that a check is scheduled. The runner calls it after taking each batch.
func (w *watchdog) arm() {
	if w.armed.Load() {
		return
	}
	w.mu.Lock()
	w.scheduleCheck()
	w.mu.Unlock()
}

// scheduleCheck sets the timer. w.mu must be held.
func (w *watchdog) scheduleCheck() {
	w.armed.Store(true)
	if w.timer == nil {
		w.timer = time.AfterFunc(w.interval, w.check)
	} else {
		w.timer.Reset(w.interval)
	}
}

func (w *watchdog) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
}

// check runs on the timer's goroutine.
func (w *watchdog) check() {
	at, becameSlow := w.observe()
	if !becameSlow {
		return
	}
	if machine, event, ok := w.queue.namesAt(at); ok {
		w.slowSteps.Add(1)
		w.reporter.log().Warn("slow step", "machine", machine, "event", event, "limit", w.slowLimit)
	}
}

// observe looks at the runner's position, and wakes the waiters if its step has stalled.
// It reports becameSlow once for each step that passes the slow limit.
func (w *watchdog) observe() (at position, becameSlow bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// This comes first, so that the runner arms the watchdog for any batch that is not seen below.
	w.armed.Store(false)
	at = w.queue.position()
	if !at.busy {
		return at, false
	}
	if at.started != w.step.started || !at.inStep {
		w.step = watchedStep{started: at.started, since: time.Now()}
	}
	w.scheduleCheck()
	if !at.inStep {
		return at, false
	}

	running := time.Since(w.step.since)
	wakeUpsDue := int(running / stallLimit)
	if wakeUpsDue > w.step.wakeUps {
		w.step.wakeUps = wakeUpsDue
		w.wakeWaiters()
	}
	if w.step.logged || w.slowLimit <= 0 || running < w.slowLimit {
		return at, false
	}
	w.step.logged = true
	return at, true
}

// wakeWaiters wakes every goroutine that waits for the dispatcher. w.mu must be held.
func (w *watchdog) wakeWaiters() {
	close(w.stall)
	w.stall = make(chan struct{})
	w.queue.notifyCallers()
}

// stalled reports whether the step for which the waiters were last woken is still running.
func (w *watchdog) stalled() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	at := w.queue.position()
	return at.inStep && at.started == w.step.started && w.step.wakeUps > 0
}

// nextStall returns a channel that is closed when the waiters are next woken.
func (w *watchdog) nextStall() <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stall
}

// wait waits until the dispatcher closes done. It gives up if ctx ends, or if the
// dispatcher turns out to be waiting for the calling goroutine.
func (w *watchdog) wait(ctx context.Context, done <-chan struct{}) error {
	var self waiter
	defer self.leave()
	var err error
	for err == nil {
		stall := w.nextStall()
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			err = ctx.Err()
		case <-stall:
			self.waitFor(w)
			if self.deadlocked() {
				err = errCycle
			}
		}
	}
	// If done was closed as well, the wait has succeeded.
	select {
	case <-done:
		return nil
	default:
		return err
	}
}
