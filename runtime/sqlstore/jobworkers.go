package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// minLease leaves time for a renewal to reach the database.
	minLease = 100 * time.Millisecond
	// minPoll keeps workers from spinning if sweeps have no pause.
	minPoll = 10 * time.Millisecond
	// maxClaim is how many jobs one transaction claims at most.
	maxClaim = 256
	// handBackLimit is how long cancelled jobs have at a shutdown to return and to give up their leases.
	handBackLimit = 2 * time.Second
)

var errShutdown = errors.New("the replica was shut down")

// jobConfig has the options for jobs.
type jobConfig struct {
	workers             int
	lease, limit, grace time.Duration
}

// jobWorkers claims due jobs and runs each on a goroutine, for one call of SweepEvery or one round of RunDue.
type jobWorkers[K comparable, S Name, E fmt.Stringer] struct {
	runner *jobRunner[K, S, E]
	// slots is a semaphore that each running job holds. All the workers of a Store share it.
	slots   chan struct{}
	running sync.WaitGroup

	// At a shutdown the context of the jobs ends first, and that of the store's own statements a little later.
	jobsCtx, storeCtx context.Context
	endJobs           context.CancelCauseFunc
	endStore          context.CancelFunc
}

// newJobWorkers returns workers whose jobs see the values of ctx, but outlive it.
func newJobWorkers[K comparable, S Name, E fmt.Stringer](ctx context.Context, runner *jobRunner[K, S, E], slots chan struct{}) *jobWorkers[K, S, E] {
	w := &jobWorkers[K, S, E]{runner: runner, slots: slots}
	w.storeCtx, w.endStore = context.WithCancel(context.WithoutCancel(ctx))
	w.jobsCtx, w.endJobs = context.WithCancelCause(context.WithoutCancel(ctx))
	return w
}

// serve runs jobs as they fall due, until ctx ends.
func (w *jobWorkers[K, S, E]) serve(ctx context.Context, poll time.Duration) {
	defer w.finish(ctx)
	for ctx.Err() == nil {
		_, mayBeMore, err := w.startDue(ctx, maxClaim)
		if mayBeMore {
			continue
		}
		signalled := w.runner.signals.due
		if err != nil && !hasEnded(ctx) {
			w.runner.scope.report(w.runner.onError, w.runner.table.failure("jobs", err))
			signalled = nil // Always pause after a failure.
		}
		select {
		case <-signalled:
		case <-time.After(max(poll, minPoll)):
		case <-ctx.Done():
		}
	}
}

// runDue makes as many attempts as there are jobs due now, waits for them, and returns their number.
func (w *jobWorkers[K, S, E]) runDue(ctx context.Context) (attempts int, err error) {
	defer w.finish(ctx)
	due, err := w.runner.jobs.countDue(ctx)
	for mayBeMore := err == nil; mayBeMore && attempts < due; {
		var started int
		started, mayBeMore, err = w.startDue(ctx, min(due-attempts, maxClaim))
		attempts += started
	}
	return attempts, err
}

// startDue waits for a free slot, and then starts up to limit of the jobs that are due.
func (w *jobWorkers[K, S, E]) startDue(ctx context.Context, limit int) (started int, mayBeMore bool, err error) {
	free := w.takeSlots(ctx, limit)
	if free == 0 {
		return 0, false, ctx.Err()
	}
	leases, err := w.runner.jobs.claim(ctx, free, w.runner.config.lease)
	for range free - len(leases) {
		<-w.slots
	}
	for _, claimed := range leases {
		w.running.Go(func() {
			defer func() { <-w.slots }()
			w.runner.attempt(w.storeCtx, w.jobsCtx, claimed)
		})
	}
	return len(leases), len(leases) == free, err
}

// takeSlots waits for one slot, and then takes any others that are free, up to limit. It returns 0 if ctx ends first.
func (w *jobWorkers[K, S, E]) takeSlots(ctx context.Context, limit int) int {
	select {
	case w.slots <- struct{}{}:
	case <-ctx.Done():
		return 0
	}
	for taken := 1; taken < limit; taken++ {
		select {
		case w.slots <- struct{}{}:
		default:
			return taken
		}
	}
	return limit
}

// finish waits for the running jobs. Once ctx has ended they have the grace to end by themselves, and are then
// cancelled and handed back. One that ignores its context is left behind, and runs elsewhere when its lease ends.
func (w *jobWorkers[K, S, E]) finish(ctx context.Context) {
	defer w.endStore()
	defer w.endJobs(errShutdown)
	idle := make(chan struct{})
	go func() {
		w.running.Wait()
		close(idle)
	}()
	select {
	case <-idle:
		return
	case <-ctx.Done():
	}
	select {
	case <-idle:
		return
	case <-time.After(w.runner.config.grace):
	}
	w.endJobs(errShutdown)
	select {
	case <-idle:
	case <-time.After(handBackLimit):
	}
}
