package sqlstore

// This file has what follows when the step of a time-out fails: a back-off, and a report.

import (
	"context"
	"errors"
	"time"
)

// backOffLimit is how long it may take to write a back-off to its row.
const backOffLimit = 2 * time.Second

func (x *expiry[K, S, E]) report(err error) {
	x.scope.report(x.onError, x.table.rowError(x.key, err))
}

// recordFailure backs off from a failure, and reports it.
// savedInRow is true if the failed step's transaction has already written the back-off.
func (x *expiry[K, S, E]) recordFailure(ctx context.Context, stored lockedRow[K], failure error, savedInRow bool) {
	if !savedInRow {
		if err := x.backOffInNewStep(ctx, stored); err != nil {
			x.unfinished = false
		}
	}
	// Remember the back-off even if the row has it, since a caller may still roll that back.
	x.backOffInMemory(stored.record, stored.clock)
	x.counts.Failed++
	x.report(failure)
}

// backOffInNewStep writes the back-off for a step whose transaction was lost.
func (x *expiry[K, S, E]) backOffInNewStep(ctx context.Context, failed lockedRow[K]) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), backOffLimit)
	defer cancel()
	return x.scope.run(ctx, func(st *step) error {
		stored, err := x.table.lock(ctx, st, x.table.queries.lock, x.key)
		if err != nil && !errors.Is(err, errHeld) { // The hold may be that of the failed step.
			return err
		}
		if !stored.equalButForHold(failed.content) {
			return nil // Another process has dealt with the row in the meantime.
		}
		return x.backOffInRow(ctx, st.transaction, stored)
	})
}

// backOffInRow writes to the row when the work that has just failed is to be retried.
func (x *expiry[K, S, E]) backOffInRow(ctx context.Context, tr *transaction, stored lockedRow[K]) error {
	if !x.table.timed() {
		return nil // The row has no place for it, so only this Store backs off.
	}
	ctx, cancel := context.WithTimeout(ctx, backOffLimit)
	defer cancel()
	timeouts, err := x.definition.schedule(stored.record, stored.clock, x.dueBy)
	if err != nil || x.unreadable {
		return x.backOffUnreadable(ctx, tr, stored)
	}
	timeouts.setLeftovers(x.hadLeftovers)
	timeouts.backOff()
	if err := x.table.save(ctx, tr, newRowUpdate(x.key, stored.state.String, timeouts, stored.memory)); err != nil {
		return err
	}
	x.unfinished = timeouts.pending() != nil
	return nil
}

// backOffUnreadable deals with a row that this program cannot read. A newer version may have
// written the row and be about to sweep it, so the first failure leaves the row untouched.
// Its deadline is moved only if the row is still the same at the next attempt.
func (x *expiry[K, S, E]) backOffUnreadable(ctx context.Context, tr *transaction, stored lockedRow[K]) error {
	if x.backoffs.get(stored.record).Failures == 0 {
		return nil
	}
	return x.table.saveDeadline(ctx, tr, x.key, stored.clock.after(unreadableRetry))
}

// backOffInMemory makes this Store skip a row for a while, unless the row changes.
func (e *expirer[K, S, E]) backOffInMemory(stored record, clock clock) {
	now := clock.now()
	failures := e.backoffs.get(stored).Failures
	due := clock.after(unreadableRetry)
	timeouts, err := e.definition.schedule(stored, clock, now)
	if err == nil {
		// The back-off must not delay the row's other time-outs.
		due = min(clock.after(retryDelay(failures)), timeouts.nextAfter(now))
	}
	e.backoffs.set(stored, backoff{attempt: attempt{Due: due, Failures: failures + 1}}, now)
}
