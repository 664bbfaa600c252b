package sim

import (
	"fmt"
	"sync"
	"time"
)

// blockedAdvice explains why a job must not block.
const blockedAdvice = "nothing else runs meanwhile, so a job must wait only through commit.Wait; " +
	"to wait for its context, call commit.Wait(ctx, nil); if it is only slow, raise JobLimit"

// cancelGrace is the least time that a blocked job gets to return after it has been cancelled.
const cancelGrace = time.Second

// watchdog notices a job that blocks outside commit.Wait, which would stop the simulator for ever.
// It cancels the job, so that the run can end and be reported. If that does not release the job
// either, the test's goroutine is lost, so the watchdog panics. All the runs of an Explore share one.
type watchdog struct {
	// limit is in real time.
	limit time.Duration

	// mu guards the remaining fields.
	mu    sync.Mutex
	timer *time.Timer
	// working is the job that has control, or nil, and deadline is when its time is up.
	working  *job
	deadline time.Time
	// overdue is the first job that has passed the limit, or nil, and cancelled is the latest.
	overdue, cancelled *job
}

// watch starts the time of a job that is about to get control.
func (w *watchdog) watch(j *job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.working = j
	w.deadline = time.Now().Add(w.limit)
	if w.timer == nil {
		w.timer = time.AfterFunc(w.limit, w.check)
	}
}

// rest is called when the job has given control back. It leaves the timer set, which is cheaper than setting it for each job.
func (w *watchdog) rest() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.working = nil
}

// stop ends the watchdog, after the last run.
func (w *watchdog) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
}

// blocked returns the job that has passed the limit, or nil.
func (w *watchdog) blocked() *job {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.overdue
}

// check runs on the timer's goroutine.
func (w *watchdog) check() {
	w.mu.Lock()
	defer w.mu.Unlock()
	left := time.Until(w.deadline)
	switch {
	case w.working == nil:
		w.timer = nil
	case left > 0:
		w.timer.Reset(left)
	case w.working == w.cancelled:
		panic(fmt.Sprintf("sim: %s is blocked, and cancelling it has not helped: %s", w.working.describe(), blockedAdvice))
	default:
		if w.overdue == nil {
			w.overdue = w.working
		}
		w.cancelled = w.working
		w.working.Cancel()
		w.timer.Reset(max(w.limit, cancelGrace))
	}
}
