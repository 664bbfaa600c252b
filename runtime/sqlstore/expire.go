package sqlstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// maxChain is how many steps a row's time-outs may take in one run. It stops a cycle of zero-length time-outs from spinning.
	maxChain = 100
	// backOffLimit is how long it may take to write a back-off to its row.
	backOffLimit = 2 * time.Second
)

// expirer runs the steps of time-outs, both for sweeps and ahead of callers' events.
// It applies the step limit, and backs off from the steps that fail. A Store has one.
type expirer[K comparable, S Name, E fmt.Stringer] struct {
	*loader[K, S, E]
	limit    time.Duration
	backoffs backoffs
	busy     busyRows
	sizer    batchSizer
}

// afterOverdue runs work as one step of a row, unless the row has an overdue time-out. Then it runs the time-outs first,
// as steps of their own. Otherwise a late sweep would let an event overtake a deadline. lock locks the row for the step.
func (e *expirer[K, S, E]) afterOverdue(ctx context.Context, scope scope, key K, lock func(*step) (lockedRow[K], error), work func(*row[K, S, E]) error) error {
	overdue := false
	caughtUp := false
	try := func(st *step) error {
		stored, err := lock(st)
		if err != nil {
			return err
		}
		r, err := e.restore(st, stored)
		if err != nil {
			return err
		}
		overdue = !caughtUp && e.isOverdue(r)
		if overdue {
			return nil
		}
		return work(r)
	}
	if err := scope.run(ctx, try); err != nil || !overdue {
		return err
	}
	if err := e.catchUp(ctx, scope, key); err != nil {
		return err
	}
	caughtUp = true
	return scope.run(ctx, try)
}

// isOverdue reports whether a row's time-outs have work that must be done before an event.
func (e *expirer[K, S, E]) isOverdue(r *row[K, S, E]) bool {
	if r.timeouts == nil || r.timeouts.pending() == nil {
		return false
	}
	return !e.backoffs.holds(r.stored.record, r.stored.dueBy)
}

// catchUp runs a row's overdue time-outs ahead of a caller's event. They run as they would
// in a sweep, so their hooks do not see the values in the caller's context.
func (e *expirer[K, S, E]) catchUp(ctx context.Context, scope scope, key K) error {
	lock := e.table.queries.lockForTimeout
	if scope.joined != nil {
		lock = e.table.queries.lock // lockForTimeout would change a setting for the rest of the caller's transaction.
	}
	if err := e.newExpiry(scope, key, lock).run(withoutValues{ctx}, maxChain); err != nil {
		return withContextError(ctx, err)
	}
	return nil
}

// withoutValues is a context that ends with the one it wraps, but hides its values.
type withoutValues struct{ context.Context }

func (withoutValues) Value(any) any { return nil }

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
	return x.backOffInRow(ctx, st.transaction, locked, x.failure)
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
	// timeouts is the row's schedule after the step. It is nil if the row was skipped.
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

// advance calls one duration hook if any is due, or else fires the first due time-out. It then saves the row.
func (x *expiry[K, S, E]) advance(ctx context.Context, st *step, stored lockedRow[K]) (progress, error) {
	var r *row[K, S, E]
	err := catchPanic(func() error {
		var err error
		r, err = x.restore(st, stored)
		return err
	})
	if err != nil {
		return progress{}, err
	}

	done := progress{timeouts: r.timeouts}
	err = withLimit(ctx, x.limit, func(ctx context.Context) error {
		var err error
		began := time.Now()
		switch {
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

// runHooks runs hooks that no caller waits for, and counts the row as busy until they return.
// If they outlast ctx, it gives up the whole transaction, since they may still use it.
func (e *expirer[K, S, E]) runHooks(ctx context.Context, r *row[K, S, E], hooks func(context.Context) error) error {
	done := e.busy.add(r.stored.id.String)
	abandoned, err := supervise(ctx, func() error {
		defer done()
		return hooks(ctx)
	})
	if abandoned {
		r.step.abandon()
	}
	return err
}

// limitQueued wraps the work that a step has queued, so that it has the step limit too and gets the values
// of ctx, not those of a caller. The step is committed by the time it runs, so a failure is only reported.
func (e *expirer[K, S, E]) limitQueued(ctx context.Context, st *step, report func(error)) {
	for _, work := range st.takeQueued() {
		st.queue(func(context.Context) {
			if err := runLimited(context.WithoutCancel(ctx), e.limit, work); err != nil {
				report(fmt.Errorf("after the commit: %w", err))
			}
		})
	}
}

func (x *expiry[K, S, E]) report(err error) {
	x.scope.report(x.onError, x.table.rowError(x.key, err))
}

// recordFailure backs off from a failure, and reports it.
// savedInRow is true if the failed step's transaction has already written the back-off.
func (x *expiry[K, S, E]) recordFailure(ctx context.Context, stored lockedRow[K], failure error, savedInRow bool) {
	if !savedInRow {
		if err := x.backOffInNewStep(ctx, stored, failure); err != nil {
			x.unfinished = false
		}
	}
	// Remember the back-off even if the row has it, since a caller may still roll that back.
	x.backOffInMemory(stored.record, stored.clock)
	x.counts.Failed++
	x.report(failure)
}

// backOffInNewStep writes the back-off for a step whose transaction was lost.
func (x *expiry[K, S, E]) backOffInNewStep(ctx context.Context, failed lockedRow[K], failure error) error {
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
		return x.backOffInRow(ctx, st.transaction, stored, failure)
	})
}

// backOffInRow writes to the row when the work that has just failed is to be retried.
func (x *expiry[K, S, E]) backOffInRow(ctx context.Context, tr *transaction, stored lockedRow[K], failure error) error {
	ctx, cancel := context.WithTimeout(ctx, backOffLimit)
	defer cancel()
	timeouts, err := x.definition.schedule(stored.record, stored.clock, x.dueBy)
	if err != nil || errors.Is(failure, ErrUnreadableMemory) {
		return x.backOffUnreadable(ctx, tr, stored)
	}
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
