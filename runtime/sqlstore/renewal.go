package sqlstore

// This file keeps the lease of a job while it runs.

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

var errLeaseRanOut = errors.New("it has run out")

// keepLease renews a lease until stop is called. It calls cancel if the job has ended, or if the lease
// could not be renewed in time, since another replica may then start the job. It reports the first failure.
func (j *jobRunner[K, S, E]) keepLease(ctx context.Context, l lease[K], cancel context.CancelCauseFunc) (stop func()) {
	// The error handler gets a goroutine of its own, so that it cannot delay a renewal.
	var working sync.WaitGroup
	failures := make(chan error, 1)
	fail := func(err error) {
		select {
		case failures <- err:
		default:
		}
	}
	working.Go(func() {
		if err := <-failures; err != nil && ctx.Err() == nil {
			j.report(l, fmt.Errorf("renewing its lease: %w", err))
		}
	})

	expiry := time.AfterFunc(time.Until(l.taken.Add(j.config.lease)), func() {
		fail(errLeaseRanOut)
		cancel(errJobEnded)
	})
	stopped := make(chan struct{})
	working.Go(func() {
		defer fail(nil) // This ends the wait for a failure.
		defer expiry.Stop()
		if lost := j.renewUntil(ctx, l, stopped, expiry, fail); lost {
			cancel(errJobEnded)
		}
	})
	return func() {
		close(stopped)
		working.Wait()
	}
}

// renewUntil renews a lease, and moves expiry with it, until stopped is closed, ctx ends or the lease is lost.
func (j *jobRunner[K, S, E]) renewUntil(ctx context.Context, l lease[K], stopped <-chan struct{}, expiry *time.Timer, fail func(error)) (lost bool) {
	length := j.config.lease
	// A renewal is also how the job learns that a step on another replica has ended its visit.
	ticker := time.NewTicker(min(length/3, time.Second))
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-stopped:
			return false
		case <-ctx.Done():
			return false
		}
		until := time.Now().Add(length)
		limited, release := context.WithDeadline(ctx, until)
		held, err := j.jobs.renew(limited, l, length)
		release()
		switch {
		case err != nil:
			fail(err)
		case !held:
			return true
		default:
			expiry.Reset(time.Until(until))
		}
	}
}
