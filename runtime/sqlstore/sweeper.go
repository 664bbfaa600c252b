package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// slowStep is how long a sweep waits for a row before it leaves the row running and takes the next.
	slowStep = 100 * time.Millisecond
	// unlimitedPoolSlots is how many rows a sweeper may run at once if the pool has no limit.
	// Each needs a connection, and PostgreSQL allows 100 by default, for all replicas together.
	unlimitedPoolSlots = 32
)

// retryPolicy says what a sweeper does with a retry when all the slots for retries are taken.
type retryPolicy int

const (
	waitForRetrySlot retryPolicy = iota
	leaveForNextSweep
)

// sweeper runs the time-outs of rows for one call of Sweep or SweepEvery.
// It takes rows one at a time, but leaves slow ones running in the background.
type sweeper[K comparable, S Name, E fmt.Stringer] struct {
	*expirer[K, S, E]
	scope scope
	// slots and retrySlots are semaphores. Each running row holds a slot. A row that has failed before
	// also holds a retry slot. There are fewer of those, so rows that hang every time leave room for the rest.
	slots, retrySlots chan struct{}
	policy            retryPolicy
	running           sync.WaitGroup

	mu     sync.Mutex
	counts Swept
	// err is an error of the database or the context that no sweep has returned yet.
	err error
}

func newSweeper[K comparable, S Name, E fmt.Stringer](e *expirer[K, S, E], policy retryPolicy) *sweeper[K, S, E] {
	slots := slotsFor(e.table.db)
	return &sweeper[K, S, E]{
		expirer:    e,
		scope:      scope{db: e.table.db, reporting: new(sync.Mutex)},
		slots:      make(chan struct{}, slots),
		retrySlots: make(chan struct{}, max(slots/2, 1)),
		policy:     policy,
	}
}

// slotsFor returns how many rows a sweeper may run at once.
func slotsFor(db *database) int {
	if db.dialect == SQLite {
		return 1 // SQLite allows one writer.
	}
	connections := db.pool.MaxConnections()
	if connections <= 0 {
		return unlimitedPoolSlots
	}
	return (connections + 1) / 2 // The other half is left for the program.
}

// process does the work that is due for a row. It returns when the work is done, or has proved
// slow and can continue in the background. settled is true if the work is done, nothing has
// failed and nothing more is due. The error comes from the database or ctx, never from the row.
func (w *sweeper[K, S, E]) process(ctx context.Context, row listedRow[K], clock clock) (settled bool, err error) {
	w.slots <- struct{}{} // A wait for a slot always ends, since each running row has a time limit and stops when ctx ends.
	settled = w.launch(row, func() bool { return w.expire(ctx, row, clock) })
	return settled, w.takeError()
}

// retry is like process, for a row that has failed or been interrupted before.
func (w *sweeper[K, S, E]) retry(ctx context.Context, row listedRow[K], clock clock) error {
	if w.policy == leaveForNextSweep && len(w.retrySlots) == cap(w.retrySlots) {
		return nil
	}
	w.retrySlots <- struct{}{}
	w.slots <- struct{}{}
	w.launch(row, func() bool {
		defer func() { <-w.retrySlots }()
		return w.expire(ctx, row, clock)
	})
	return w.takeError()
}

// launch runs a row's work in a slot that the caller has taken. It returns what work does, or false if work is slow.
func (w *sweeper[K, S, E]) launch(row listedRow[K], work func() (settled bool)) (settled bool) {
	if cap(w.slots) == 1 {
		defer func() { <-w.slots }()
		return work()
	}
	markIdle := w.busy.add(row.id.String)
	done := make(chan bool, 1)
	w.running.Go(func() {
		settled := work()
		markIdle()
		<-w.slots
		done <- settled
	})
	select {
	case settled = <-done:
	case <-time.After(slowStep):
	}
	return settled
}

// expire runs a row's time-outs, and records the result.
func (w *sweeper[K, S, E]) expire(ctx context.Context, row listedRow[K], clock clock) (settled bool) {
	if err := ctx.Err(); err != nil {
		w.setError(err)
		return false
	}
	if err := w.table.checkKey(ctx, row); err != nil {
		w.backOffInMemory(row.record, clock)
		w.reportFailure(row, err)
		return false
	}
	x := w.newExpiry(w.scope, row.key, w.table.queries.tryLockForTimeout)
	err := x.run(ctx, maxChain)
	if err == nil && x.done.quick {
		w.sizer.grow(1)
	} else if x.stored != nil {
		w.sizer.shrink()
	}
	return w.record(ctx, row, clock, x, err)
}

// record counts the steps of a row, and deals with the error that has ended them.
func (w *sweeper[K, S, E]) record(ctx context.Context, row listedRow[K], clock clock, x *expiry[K, S, E], err error) (settled bool) {
	counts := x.takeCounts()
	w.count(counts)
	if err == nil {
		return counts.Failed == 0 && !x.unfinished
	}

	_, unavailable := errors.AsType[unavailableError](err)
	switch {
	case hasEnded(ctx):
		w.backoffs.noteInterruption(row.record, clock.now())
		w.setError(err)
	case unavailable:
		w.setError(err)
	case isConflict(err):
		// There is no back-off, so the next sweep or event tries again.
		w.reportFailure(row, err)
	case errors.Is(err, ErrNoRow):
		// The row has been deleted, or another transaction has locked it.
	default:
		// The row cannot even be locked, so the back-off cannot be written to it.
		w.backOffInMemory(row.record, clock)
		w.reportFailure(row, err)
	}
	return false
}

func (w *sweeper[K, S, E]) reportFailure(row listedRow[K], err error) {
	w.count(Swept{Failed: 1})
	w.report(w.table.rowError(w.table.keyText(row), err))
}

func (w *sweeper[K, S, E]) report(err error) { w.scope.report(w.onError, err) }

func (w *sweeper[K, S, E]) count(more Swept) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.counts.Fired += more.Fired
	w.counts.Failed += more.Failed
}

func (w *sweeper[K, S, E]) setError(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.err = err
}

func (w *sweeper[K, S, E]) takeError() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.err
	w.err = nil
	return err
}

// wait returns the totals once no row is running.
func (w *sweeper[K, S, E]) wait() (Swept, error) {
	w.running.Wait()
	return w.counts, w.takeError()
}
