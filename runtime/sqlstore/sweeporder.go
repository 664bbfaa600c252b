package sqlstore

// This file decides whether a sweep takes a row now, later or not at all, and takes those that it has put off.

import (
	"context"
	"slices"
	"time"
)

// action is what a sweep does about a row.
type action int

const (
	doNothing action = iota
	processNow
	// queueRetry is for work that has failed before.
	queueRetry
	// queueInterrupted is for work that an earlier sweep had no time to finish.
	queueInterrupted
)

// actionFor decides from the listed columns alone, so that a row with nothing to do costs no transaction.
func (s *sweep[K, S, E]) actionFor(row listedRow[K]) action {
	now := s.clock.now()
	isRunning := row.id.Valid && s.busy.contains(row.id.String)
	if isRunning || s.skipped[row.id] || s.backoffs.holds(row.record, now) {
		return doNothing
	}
	remembered := s.backoffs.get(row.record)
	failures := remembered.Failures
	timeouts, err := s.definition.schedule(row.record, s.clock, now)
	switch {
	case err != nil:
		// An unreadable row is processed so that it gets reported, unless an earlier report has moved its deadline ahead.
		if row.deadline > now && row.deadline != never {
			return doNothing
		}
	case timeouts.pending() != nil:
		failures += timeouts.pending().Failures
	case timeouts.leftovers == nil && s.definition.hasLeftovers(row.record):
		// They have not failed yet, so they are due.
	case !timeouts.outOfDate(row.deadline) && !s.definition.hasJobsToMend(row.record):
		return doNothing
	}
	if remembered.interruptions > 0 {
		return queueInterrupted
	}
	if failures > 0 {
		return queueRetry
	}
	return processNow
}

func (s *sweep[K, S, E]) apply(ctx context.Context, row listedRow[K], action action) error {
	switch action {
	case processNow:
		settled, err := s.process(ctx, row, s.clock)
		if !settled {
			s.skipped[row.id] = true
		}
		return err
	case queueRetry:
		s.skipped[row.id] = true
		s.retries = append(s.retries, row)
	case queueInterrupted:
		s.skipped[row.id] = true
		s.interrupted = append(s.interrupted, row)
	}
	return nil
}

// processRetries works through the queued retries. It stops after a slow one, since the rest may be slow too.
func (s *sweep[K, S, E]) processRetries(ctx context.Context) error {
	for len(s.retries) > 0 {
		row := s.retries[0]
		s.retries = s.retries[1:]
		start := time.Now()
		if err := s.retry(ctx, row, s.clock); err != nil {
			return err
		}
		if time.Since(start) >= slowStep {
			break
		}
	}
	return nil
}

// finishRetries empties the queue of retries.
func (s *sweep[K, S, E]) finishRetries(ctx context.Context) error {
	for {
		if err := s.processRetries(ctx); err != nil {
			return err
		}
		if len(s.retries) == 0 {
			return nil
		}
		// A retry was slow, so other rows may have fallen due in the meantime.
		if err := s.processDueAndNew(ctx); err != nil {
			return err
		}
	}
}

// processInterrupted starts with the rows that have been interrupted least often, so that each gets its turn.
func (s *sweep[K, S, E]) processInterrupted(ctx context.Context) error {
	slices.SortStableFunc(s.interrupted, func(a, b listedRow[K]) int {
		return s.backoffs.get(a.record).interruptions - s.backoffs.get(b.record).interruptions
	})
	for _, row := range s.interrupted {
		if err := s.retry(ctx, row, s.clock); err != nil {
			return err
		}
	}
	return nil
}
