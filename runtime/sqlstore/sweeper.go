package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// slowStep is how long a sweep waits for a row before it goes on beside it.
	slowStep = 100 * time.Millisecond
	// unlimitedPoolSlots is how many rows a sweeper may run at once if the pool has no limit.
	// Each needs a connection, and PostgreSQL allows 100 by default, for all replicas together.
	unlimitedPoolSlots = 32
)

// sweeper runs rows for one call of Sweep or SweepEvery. It takes them one at a time, but goes on beside those that are slow.
type sweeper[K comparable, S Name, E fmt.Stringer] struct {
	*expirer[K, S, E]
	scope scope
	// Each row under way holds one of slots. One that has failed before also holds one of retrySlots,
	// which are fewer, so that rows which hang again and again leave room for the rest.
	slots, retrySlots chan struct{}
	// waitsToRetry is false if a later sweep will come for a row that finds no retry slot.
	waitsToRetry bool
	running      sync.WaitGroup

	mu     sync.Mutex
	counts Swept
	// err is a failure of the database that no sweep has returned yet.
	err error
}

func newSweeper[K comparable, S Name, E fmt.Stringer](e *expirer[K, S, E], waitsToRetry bool) *sweeper[K, S, E] {
	slots := unlimitedPoolSlots
	if connections := e.table.db.pool.Stats().MaxOpenConnections; connections > 0 {
		slots = (connections + 1) / 2 // The other half is left for the program.
	}
	if e.table.Dialect == SQLite {
		slots = 1
	}
	return &sweeper[K, S, E]{
		expirer:      e,
		scope:        scope{db: e.table.db, reporting: new(sync.Mutex)},
		slots:        make(chan struct{}, slots),
		retrySlots:   make(chan struct{}, max(slots/2, 1)),
		waitsToRetry: waitsToRetry,
	}
}

// visitResult is what a sweep needs to know of a row's visit.
type visitResult struct {
	// settled says that the visit is over, nothing has failed and nothing more is due.
	settled bool
	slow    bool
}

// visit does what is due for a row. It returns when that is over, or has proved slow and can go on by itself.
// The error is about the database or ctx.
func (w *sweeper[K, S, E]) visit(ctx context.Context, row listedRow[K], clock clock, isRetry bool) (visitResult, error) {
	if cap(w.slots) == 1 {
		start := time.Now()
		settled := w.expire(ctx, row, clock)
		return visitResult{settled: settled, slow: time.Since(start) > slowStep}, w.takeError()
	}

	if isRetry && !w.waitsToRetry && len(w.retrySlots) == cap(w.retrySlots) {
		return visitResult{}, nil
	}
	// These waits end, since each row under way has a limit, and stops when ctx ends.
	if isRetry {
		w.retrySlots <- struct{}{}
	}
	w.slots <- struct{}{}
	idle := w.busy.add(row.id.String)
	done := make(chan bool, 1)
	w.running.Go(func() {
		settled := w.expire(ctx, row, clock)
		idle()
		<-w.slots
		if isRetry {
			<-w.retrySlots
		}
		done <- settled
	})
	select {
	case settled := <-done:
		return visitResult{settled: settled}, w.takeError()
	case <-time.After(slowStep):
		return visitResult{slow: true}, w.takeError()
	}
}

// expire runs a row's time-outs, and records what has come of it.
func (w *sweeper[K, S, E]) expire(ctx context.Context, row listedRow[K], clock clock) (settled bool) {
	if err := ctx.Err(); err != nil {
		w.setError(err)
		return false
	}
	if err := w.table.checkKey(ctx, row); err != nil {
		w.failRow(row, clock, err)
		return false
	}
	x := w.newExpiry(w.scope, row.key, w.table.queries.tryLockForTimeout)
	err := x.run(ctx)
	w.count(x.counts)

	_, unavailable := errors.AsType[unavailableError](err)
	switch {
	case err == nil:
		return x.counts.Failed == 0 && !x.unfinished
	case errors.Is(err, ErrNoRow):
		// It has been deleted, or another transaction has it locked.
	case ctx.Err() != nil:
		w.backoffs.noteInterruption(row.record, clock.now())
		w.setError(withContextError(ctx, err))
	case unavailable:
		w.setError(err)
	case isConflict(err):
		// There is no back-off, so the next sweep or event tries again.
		w.count(Swept{Failed: 1})
		w.report(w.table.rowError(row.key, err))
	default:
		w.failRow(row, clock, err)
	}
	return false
}

// failRow reports a row that cannot even be locked, and backs off from it.
func (w *sweeper[K, S, E]) failRow(row listedRow[K], clock clock, err error) {
	w.backOffInMemory(row.record, clock)
	w.count(Swept{Failed: 1})
	w.report(w.table.rowError(row.name(), err))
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

// wait returns once no row is under way.
func (w *sweeper[K, S, E]) wait() (Swept, error) {
	w.running.Wait()
	return w.counts, w.takeError()
}
