package sqlstore

import (
	"context"
	"fmt"
	"time"
)

const (
	// maxChain is how many steps a row's time-outs may take in one go. It keeps a cycle of time-outs of no length from spinning.
	maxChain = 100
	// backOffLimit is how long a failure may take to record, even past the end of a context.
	backOffLimit = 2 * time.Second
)

// expirer runs the steps of time-outs, for sweeps and ahead of callers' events. It limits them, and backs off from failures.
type expirer[K comparable, S Name, E fmt.Stringer] struct {
	table      *rowTable[K]
	definition *definition[S, E]
	limit      time.Duration
	onError    func(error)
	backoffs   backoffs
	busy       busyRows
}

// expiry takes one row's time-outs through all that is due, a step at a time.
type expiry[K comparable, S Name, E fmt.Stringer] struct {
	*expirer[K, S, E]
	scope scope
	key   K
	// lock is the query that locks the row.
	lock string
	// dueBy is fixed by the first step, so that a short time-out that restarts itself fires once and not again and again.
	dueBy instant

	counts Swept
	// unfinished says that more is due.
	unfinished bool
}

func (e *expirer[K, S, E]) newExpiry(scope scope, key K, lock string) *expiry[K, S, E] {
	return &expiry[K, S, E]{expirer: e, scope: scope, key: key, lock: lock, dueBy: never}
}

// run reports a time-out's failure, and backs off from it. Its error says that the row could not be locked, or that ctx has ended.
func (x *expiry[K, S, E]) run(ctx context.Context) error {
	for range maxChain {
		if err := x.step(ctx); err != nil || !x.unfinished {
			return err
		}
	}
	return nil
}

// step does the row's next piece of work. If that fails, it is postponed under the same lock,
// so that no other process tries it again at once.
func (x *expiry[K, S, E]) step(ctx context.Context) error {
	var stored *lockedRow[K]
	var done progress
	var failure error
	x.unfinished = false
	err := x.scope.run(ctx, func(st *step) error {
		// A lock taken under the savepoint would go with it.
		locked, err := x.table.lock(ctx, st, x.lock, x.key)
		if err != nil {
			return err
		}
		if x.dueBy == never {
			x.dueBy = locked.dueBy
		}
		locked.dueBy = x.dueBy
		stored = &locked
		if x.backoffs.holds(locked.record, x.dueBy) {
			return nil
		}
		failure = st.nest(x.scope.lastPart(st.transaction), func(st *step) error {
			done, err = x.advance(ctx, st, locked)
			return err
		})
		if failure == nil || staysDue(ctx, failure) || st.transaction.ended.Load() {
			return failure
		}
		return x.backOffInRow(ctx, st.transaction, locked)
	})

	switch {
	case err == nil && failure == nil:
		x.record(done)
		return nil
	case stored == nil || err != nil && staysDue(ctx, err):
		return err
	}
	if failure == nil {
		failure = err // The commit has failed, as it does on a deferred constraint.
	}
	x.recordFailure(ctx, *stored, failure, err == nil)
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

// hasEnded reports whether ctx has ended. A network call with the same deadline can fail just
// before the context's own timer fires, so once the deadline has passed it waits for that timer.
func hasEnded(ctx context.Context) bool {
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		<-ctx.Done()
	}
	return ctx.Err() != nil
}

// progress is what a step has done.
type progress struct {
	fired bool
	// timeouts is the row's after the step. It is nil if the row was left alone.
	timeouts *schedule
}

func (x *expiry[K, S, E]) record(done progress) {
	if done.fired {
		x.counts.Fired++
	}
	if done.timeouts != nil {
		x.dueBy = done.timeouts.dueBy
		x.unfinished = done.timeouts.pending() != nil
	}
}

// advance starts the time-outs that wait for their duration hooks, or else fires the first that is due. It then saves the row.
func (x *expiry[K, S, E]) advance(ctx context.Context, st *step, stored lockedRow[K]) (progress, error) {
	var r *row[K, S, E]
	err := catchPanic(func() error {
		var err error
		r, err = restoreRow(x.table, x.definition, st, stored)
		return err
	})
	if err != nil {
		return progress{}, err
	}

	done := progress{timeouts: r.timeouts}
	err = withLimit(ctx, x.limit, func(ctx context.Context) error {
		var err error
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
		return r.save(ctx)
	})
	if err != nil {
		return progress{}, err
	}
	for _, work := range st.takeQueued() {
		st.queue(func(context.Context) { x.afterCommit(ctx, work) })
	}
	return done, nil
}

// runHooks gives up the whole transaction if the hooks outlast ctx, since they may still use it.
// The row counts as busy for as long as they run.
func (x *expiry[K, S, E]) runHooks(ctx context.Context, r *row[K, S, E], hooks func(context.Context) error) error {
	done := x.busy.add(r.stored.id.String)
	abandoned, err := supervise(ctx, func() error {
		defer done()
		return hooks(ctx)
	})
	if abandoned {
		r.step.abandon()
	}
	return err
}

// afterCommit runs work that a time-out's hook has queued. The step stands whatever becomes of it, so a failure is only reported.
func (x *expiry[K, S, E]) afterCommit(ctx context.Context, work func(context.Context)) {
	err := withLimit(context.WithoutCancel(ctx), x.limit, func(ctx context.Context) error {
		_, err := supervise(ctx, func() error {
			work(ctx)
			return nil
		})
		return err
	})
	if err != nil {
		x.report(fmt.Errorf("after the commit: %w", err))
	}
}

func (x *expiry[K, S, E]) report(err error) {
	x.scope.report(x.onError, x.table.rowError(x.key, err))
}

// recordFailure backs off from a failure, and reports it. inRow says that the failed step's transaction has already stored the back-off.
func (x *expiry[K, S, E]) recordFailure(ctx context.Context, stored lockedRow[K], failure error, inRow bool) {
	if !inRow {
		if err := x.backOffAfresh(ctx, stored); err != nil {
			x.unfinished = false
		}
	}
	// This is remembered even if the row has it, since a caller may yet roll that back. It lapses if the row has changed.
	x.backOffInMemory(stored.record, stored.clock)
	x.counts.Failed++
	x.report(failure)
}

// backOffAfresh is backOffInRow for a step whose transaction is lost.
func (x *expiry[K, S, E]) backOffAfresh(ctx context.Context, failed lockedRow[K]) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), backOffLimit)
	defer cancel()
	return x.scope.run(ctx, func(st *step) error {
		stored, err := x.table.lock(ctx, st, x.table.queries.lock, x.key)
		if err != nil || stored.content != failed.content {
			return err // Another process may have dealt with the row meanwhile.
		}
		return x.backOffInRow(ctx, st.transaction, stored)
	})
}

// backOffInRow writes down when the work that has just failed is next tried.
func (x *expiry[K, S, E]) backOffInRow(ctx context.Context, tr *transaction, stored lockedRow[K]) error {
	ctx, cancel := context.WithTimeout(ctx, backOffLimit)
	defer cancel()
	timeouts, err := x.definition.schedule(stored.record, stored.clock, x.dueBy)
	if err != nil {
		return x.backOffUnreadable(ctx, tr, stored)
	}
	timeouts.backOff()
	if err := x.table.save(ctx, tr, x.key, stored.state.String, timeouts); err != nil {
		return err
	}
	x.unfinished = timeouts.pending() != nil
	return nil
}

// backOffUnreadable deals with a row that this program cannot read. A newer version may have written it, and may
// be about to sweep it. So the row is left as it is at first, and its deadline is moved only if it is still the same at the next try.
func (x *expiry[K, S, E]) backOffUnreadable(ctx context.Context, tr *transaction, stored lockedRow[K]) error {
	if x.backoffs.get(stored.record).Failures == 0 {
		return nil
	}
	return x.table.saveDeadline(ctx, tr, x.key, stored.clock.after(unreadableRetry))
}

// backOffInMemory has this Store leave a row alone for a while, unless the row changes.
func (e *expirer[K, S, E]) backOffInMemory(stored record, clock clock) {
	now := clock.now()
	next := e.backoffs.get(stored)
	timeouts, err := e.definition.schedule(stored, clock, now)
	if err != nil {
		next.Due = clock.after(unreadableRetry)
	} else {
		// The row's other time-outs keep their turns.
		next.Due = min(clock.after(retryDelay(next.Failures)), timeouts.nextAfter(now))
	}
	next.Failures++
	next.interruptions = 0
	e.backoffs.set(stored, next, now)
}
