package sqlstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// expiry does all the work that is due for one row, a step at a time.
type expiry[K comparable, S Name, E fmt.Stringer] struct {
	*expirer[K, S, E]
	scope scope
	key   K
	// lock is the query that locks the row.
	lock string
	// dueBy is set by the first step and then kept, so that a short time-out which restarts itself fires only once.
	dueBy instant

	// keepsWrites is set while the step belongs to a batch. The step then leaves what it has to save in writes.
	keepsWrites bool
	writes      writes[K]

	// These describe the latest step. stored is nil if the row could not be locked, and failure is the error of the row's own work.
	stored  *lockedRow[K]
	done    progress
	failure error
	// unreadable is set if the row's own memory could not be read, and hadLeftovers if the row had leftover steps.
	unreadable, hadLeftovers bool

	counts Swept
	// unfinished is true if more work is due after the latest step.
	unfinished bool
}

func (e *expirer[K, S, E]) newExpiry(scope scope, key K, lock string) *expiry[K, S, E] {
	return &expiry[K, S, E]{expirer: e, scope: scope, key: key, lock: lock, dueBy: never}
}

// run takes steps until nothing is due. If a time-out fails, run reports it and backs off. It
// returns an error only if the row cannot be locked, the failure is one that staysDue
// describes, or the failure has cost the transaction that the scope has joined.
func (x *expiry[K, S, E]) run(ctx context.Context, maxSteps int) error {
	x.keepsWrites = false
	for range maxSteps {
		if err := x.step(ctx); err != nil {
			return err
		}
		if !x.unfinished {
			break
		}
	}
	return nil
}

// step does the row's next piece of work.
func (x *expiry[K, S, E]) step(ctx context.Context) error {
	x.stored = nil
	err := x.scope.run(ctx, func(st *step) error {
		// Lock before the savepoint, because rolling back to it would release a later lock.
		locked, err := x.table.lock(ctx, st, x.lock, x.key)
		if err != nil {
			return err
		}
		return x.work(ctx, st, locked)
	})
	return x.conclude(ctx, err)
}

// work is the part of step that runs under the row's lock. If the row's work fails,
// the back-off is written under the same lock, so that no other process retries it at once.
func (x *expiry[K, S, E]) work(ctx context.Context, st *step, locked lockedRow[K]) error {
	if x.dueBy == never {
		x.dueBy = locked.dueBy
	}
	locked.dueBy = x.dueBy
	x.stored = &locked
	x.done = progress{}
	x.failure = nil
	x.unfinished = false
	if x.backoffs.holds(locked.record, x.dueBy) {
		return nil
	}
	x.failure = st.nest(x.scope.lastSavepoint(st.transaction), func(st *step) (err error) {
		x.done, err = x.advance(ctx, st, locked)
		return err
	})
	if x.failure == nil {
		return nil
	}
	x.writes = writes[K]{}
	if staysDue(ctx, x.failure) || st.transaction.ended.Load() {
		return x.failure
	}
	return x.backOffInRow(ctx, st.transaction, locked)
}

// conclude records how a step has ended. err is the error of the transaction around its work.
func (x *expiry[K, S, E]) conclude(ctx context.Context, err error) error {
	if x.stored == nil || err != nil && staysDue(ctx, err) {
		return err
	}
	// Without a failure of the work, it is the commit that has failed, as it does on a deferred constraint.
	failure := cmp.Or(x.failure, err)
	if failure == nil {
		x.recordProgress()
		return nil
	}
	x.recordFailure(ctx, *x.stored, failure, err == nil)
	if x.scope.joined != nil && x.scope.joined.transaction.ended.Load() {
		return fmt.Errorf("an overdue time-out has cost the whole transaction: %w", failure)
	}
	return ctx.Err()
}

// staysDue reports whether a step failed through no fault of its time-out: the context of the
// sweep or caller has ended, or the database has asked for the transaction to be retried.
// Backing off from such a failure would let a late event overtake the time-out.
func staysDue(ctx context.Context, failure error) bool {
	return hasEnded(ctx) || isConflict(failure)
}

// progress is the result of a step that has succeeded.
type progress struct {
	fired bool
	// quick is true if the hooks were quick and did not use the transaction, so that the step would suit a batch.
	quick bool
	// timeouts is the row's schedule after the step. It is nil if the row was skipped, or its table has no time-outs.
	timeouts *schedule
}

func (x *expiry[K, S, E]) recordProgress() {
	if x.done.fired {
		x.counts.Fired++
	}
	if x.done.timeouts != nil {
		x.dueBy = x.done.timeouts.dueBy
		x.unfinished = x.done.timeouts.pending() != nil
	}
}

// takeCounts returns the counts since its last call.
func (x *expiry[K, S, E]) takeCounts() Swept {
	counts := x.counts
	x.counts = Swept{}
	return counts
}

// advance does the first of these that is due: the leftover steps, one duration hook, or one time-out. It then saves the row.
func (x *expiry[K, S, E]) advance(ctx context.Context, st *step, stored lockedRow[K]) (progress, error) {
	var r *row[K, S, E]
	err := catchPanic(func() error {
		var err error
		r, err = x.restore(st, stored)
		return err
	})
	x.unreadable = errors.Is(err, ErrUnreadableMemory)
	x.hadLeftovers = err == nil && hasLeftovers(r.machine)
	if err != nil {
		return progress{}, err
	}

	done := progress{timeouts: r.timeouts}
	err = withLimit(ctx, x.limit, func(ctx context.Context) error {
		var err error
		began := time.Now()
		switch {
		case r.leftoversAreDue():
			err = x.runHooks(ctx, r, r.takeLeftovers)
		case r.timeouts == nil: // Another call has taken them.
		case r.timeouts.nextToAsk() != nil:
			err = x.runHooks(ctx, r, r.startNextTimeout)
		case r.timeouts.pending() != nil:
			done.fired = true
			err = x.runHooks(ctx, r, r.fireFirstTimeout)
		}
		if err != nil {
			return err
		}
		done.quick = time.Since(began) < quickHooks && !st.transaction.usedByHook.Load()
		if !x.keepsWrites {
			return r.save(ctx)
		}
		x.writes, err = r.collectWrites()
		return err
	})
	if err != nil {
		return progress{}, err
	}
	x.limitQueued(ctx, st, x.report)
	return done, nil
}
