package sqlstore

import (
	"context"
	"fmt"
	"time"
)

// maxChain is how many steps a row's time-outs may take in one run. It stops a cycle of zero-length time-outs from spinning.
const maxChain = 100

// expirer runs the steps of time-outs, and leftover steps (see leftovers.go), both for sweeps and ahead of callers' events.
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

// isOverdue reports whether a row has leftover steps, or work for its time-outs, that must come before an event.
func (e *expirer[K, S, E]) isOverdue(r *row[K, S, E]) bool {
	isDue := r.leftoversAreDue() || r.timeouts != nil && r.timeouts.pending() != nil
	return isDue && !e.backoffs.holds(r.stored.record, r.stored.dueBy)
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
