package sqlstore

// This file has the calls that do a store's work which no event asks for: time-outs and jobs.

import (
	"context"
	"sync"
	"time"
)

// Swept counts the time-outs of one sweep.
type Swept struct {
	// Failed also counts the rows that could not be read or written. The error handler has received each failure.
	Fired, Failed int
}

// Sweep fires each due time-out as a step of its own, and starts the time-outs and records
// the jobs that are missing from their rows. It runs no job. Any number of sweeps can run at once, in any number of processes.
//
// A time-out that fails goes to the error handler, and is retried with back-off. Sweep itself
// returns an error only if the database cannot be queried or ctx ends. A time-out that the end
// of ctx interrupts stays due.
func (s *Store[K, S, E]) Sweep(ctx context.Context) (Swept, error) {
	sweeper := newSweeper(s.expirer, waitForRetrySlot)
	err := newSweep(sweeper, s.scanner).run(ctx)
	counts, lateErr := sweeper.wait()
	if err == nil {
		err = lateErr
	}
	if err != nil {
		return counts, s.table.failure("sweep", withContextError(ctx, err))
	}
	return counts, nil
}

// Run fires time-outs, runs jobs and prunes, until ctx ends. Call it on at least one replica.
// It is SweepEvery with a pause of one second, except that it accepts a table with nothing to sweep.
func (s *Store[K, S, E]) Run(ctx context.Context) {
	if s.table.timed() {
		s.SweepEvery(ctx, time.Second)
	} else {
		s.keepPruning(ctx, s.onError)
	}
}

// SweepEvery sweeps at once and then after each pause, runs jobs and prunes, until ctx ends. Its errors
// go to the error handler. A slow step does not hold up the next sweep, but SweepEvery waits for
// it before returning. Running jobs get the time that [WithShutdownGrace] sets.
func (s *Store[K, S, E]) SweepEvery(ctx context.Context, pause time.Duration) {
	sweeper := newSweeper(s.expirer, leaveForNextSweep)
	defer func() { _, _ = sweeper.wait() }() // By then ctx has ended, which is not a failure.
	var working sync.WaitGroup
	defer working.Wait()
	working.Go(func() { s.keepPruning(ctx, sweeper.report) })
	if s.jobs != nil {
		working.Go(func() { s.newJobWorkers(ctx, sweeper.scope).serve(ctx, min(pause, time.Second)) })
	}
	for ctx.Err() == nil {
		err := newSweep(sweeper, s.scanner).run(ctx)
		if err != nil && !hasEnded(ctx) {
			sweeper.report(s.table.failure("sweep", err))
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// RunDue fires the time-outs and runs the jobs that are due, and then those which that makes due, for
// up to 100 rounds. It is for tests, and for a program that a scheduler starts. Its errors are those of Sweep.
func (s *Store[K, S, E]) RunDue(ctx context.Context) error {
	if !s.table.timed() {
		return nil
	}
	for range maxChain {
		swept, err := s.Sweep(ctx)
		if err != nil {
			return err
		}
		attempts := 0
		if s.jobs != nil {
			attempts, err = s.newJobWorkers(ctx, scope{db: s.table.db, reporting: new(sync.Mutex)}).runDue(ctx)
		}
		if err != nil {
			return s.table.failure("jobs", withContextError(ctx, err))
		}
		if swept.Fired == 0 && attempts == 0 {
			break
		}
	}
	return nil
}

// NextDue returns the earliest time at which a stored time-out or an attempt at a job is due. ok is false if there is none.
// A time that stays in the past shows that nothing is running the store.
func (s *Store[K, S, E]) NextDue(ctx context.Context) (at time.Time, ok bool, err error) {
	first := never
	if s.table.timed() {
		first, err = queryValue(ctx, s.table.db, never, s.table.queries.firstDeadline())
	}
	if err == nil && s.jobs != nil {
		var job instant
		job, err = s.jobs.firstDue(ctx)
		first = min(first, job)
	}
	if err != nil || first == never {
		return time.Time{}, false, s.table.failure("deadlines", err)
	}
	return first.time(), true, nil
}

func (s *Store[K, S, E]) newJobWorkers(ctx context.Context, scope scope) *jobWorkers[K, S, E] {
	return newJobWorkers(ctx, &jobRunner[K, S, E]{expirer: s.expirer, config: s.jobConfig, scope: scope}, s.jobSlots)
}
