package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// batchTime is how long a batch goes on starting steps. It waits as long again for the last of them.
	batchTime = slowStep / 2
	// batchWriteLimit is how long the server may take over one of a batch's writes.
	batchWriteLimit = 250 * time.Millisecond
)

// batch takes the next step of several due rows under one transaction's locks, and saves them together.
//
// The steps stay independent, because no hook ever gets that transaction. A step that asks for one, is slow or
// must write a back-off is the batch's last. The batch commits the others, and that step goes on in a transaction of its own.
type batch[K comparable, S Name, E fmt.Stringer] struct {
	*expirer[K, S, E]
	scope scope
	// cancel ends the context of the hooks.
	cancel context.CancelFunc

	// saved has the steps that were committed.
	saved []*member[K, S, E]
	// straggler is the step that must go on in a transaction of its own, if any.
	// holdExpiry cancels it if it has not locked its row again when its hold ends (see loan.go).
	straggler  *member[K, S, E]
	holdExpiry *time.Timer
	// The rest of the rows are as they were. skipped has those that somebody else has locked.
	skipped []listedRow[K]
	// unreached has the rows that the batch has had no time for.
	unreached []listedRow[K]
	// unsaved has the rows that the batch has failed to lock, read or save. Each is tried again on its own.
	unsaved []listedRow[K]
}

// member is one row's step in a batch.
type member[K comparable, S Name, E fmt.Stringer] struct {
	listed listedRow[K]
	stored lockedRow[K]
	expiry *expiry[K, S, E]
	step   *step
	// done receives the error of the step's work.
	done chan error
}

// runBatch returns once the batch's transaction has ended. The caller must then call finishStraggler.
func (e *expirer[K, S, E]) runBatch(ctx context.Context, scope scope, rows []listedRow[K]) (b *batch[K, S, E], hooksCtx context.Context) {
	b = &batch[K, S, E]{expirer: e, scope: scope}
	hooksCtx, b.cancel = context.WithCancel(ctx)
	var finished []*member[K, S, E]
	locked := false
	err := e.table.db.transact(ctx, func(tr *transaction) error {
		members, serverClock, err := b.lock(ctx, tr, rows)
		if err != nil {
			return err
		}
		locked = true
		finished = b.runSteps(hooksCtx, tr, members)
		return b.save(ctx, tr, finished, serverClock)
	})
	for _, m := range finished {
		m.step.transaction.loan.end()
		m.step.transaction.afterEnd.release()
	}

	if !locked {
		b.unsaved = rows
	}
	if err != nil {
		for _, m := range b.saved {
			b.unsaved = append(b.unsaved, m.listed)
		}
		b.saved = nil
	}
	for _, m := range b.saved {
		m.expiry.recordProgress()
	}
	e.sizer.grow(len(b.saved))
	if b.straggler != nil || len(b.unsaved) > 0 || len(b.unreached) > 0 {
		e.sizer.shrink()
	}
	return b, hooksCtx
}

func (b *batch[K, S, E]) lock(ctx context.Context, tr *transaction, rows []listedRow[K]) ([]*member[K, S, E], clock, error) {
	records, serverClock, err := b.table.lockMany(ctx, tr, rows)
	if err != nil {
		return nil, nil, err
	}
	clock := b.table.clock
	if clock == nil {
		clock = serverClock
	}
	var members []*member[K, S, E]
	for _, row := range rows {
		stored, ok := records[row.id]
		if !ok && !b.table.hasExactKey(row) {
			b.unsaved = append(b.unsaved, row) // On its own, its key is checked.
			continue
		}
		if !ok {
			b.skipped = append(b.skipped, row)
			continue
		}
		locked := lockedRow[K]{record: stored, key: row.key, ownKey: row.key, clock: clock, dueBy: clock.now()}
		members = append(members, &member[K, S, E]{listed: row, stored: locked})
	}
	return members, serverClock, nil
}

// runSteps runs the members' hooks one after another, and returns the members that have finished.
func (b *batch[K, S, E]) runSteps(ctx context.Context, tr *transaction, members []*member[K, S, E]) (finished []*member[K, S, E]) {
	began := time.Now()
	tooSlow := time.NewTimer(2 * batchTime)
	defer tooSlow.Stop()
	for _, m := range members {
		if b.straggler != nil || time.Since(began) > batchTime || ctx.Err() != nil {
			b.unreached = append(b.unreached, m.listed)
			continue
		}
		b.start(ctx, tr, m)
		select {
		case err := <-m.done:
			if err == nil && m.expiry.failure != nil {
				// The row cannot be read, so no hook has run. It goes again on its own, which reports it.
				b.unsaved = append(b.unsaved, m.listed)
				continue
			}
			if err == nil {
				finished = append(finished, m)
				continue
			}
			m.done <- err // finishStraggler deals with it.
		case <-m.step.transaction.loan.recalled:
		case <-tooSlow.C:
		}
		b.straggler = m
	}
	return finished
}

func (b *batch[K, S, E]) start(ctx context.Context, tr *transaction, m *member[K, S, E]) {
	m.expiry = b.newExpiry(b.scope, m.listed.key, b.table.queries.tryLockForTimeout)
	m.expiry.keepsWrites = true
	// If the step never gets a transaction of its own, it is given the batch's once that has ended, so that its statements fail.
	lent := &transaction{db: tr.db, tx: tr.tx, lifetime: tr.lifetime, owned: true, loan: newLoan()}
	m.step = &step{transaction: lent, reporting: b.scope.reporting}
	m.done = make(chan error, 1)
	go func() {
		err := errGoexit
		defer func() { m.done <- err }()
		defer m.step.over.Store(true)
		err = m.expiry.work(ctx, m.step, m.stored)
	}()
}

// save writes the finished steps, and holds the straggler's row.
func (b *batch[K, S, E]) save(ctx context.Context, tr *transaction, finished []*member[K, S, E], serverClock clock) error {
	b.saved = finished
	// A trigger could hang on one row. Ending the context instead would cost the transaction.
	if err := tr.exec(fmt.Sprintf("SET LOCAL statement_timeout = %d", batchWriteLimit.Milliseconds())); err != nil {
		return err
	}
	all := make([]writes[K], len(finished))
	for i, m := range finished {
		all[i] = m.expiry.writes
	}
	if err := tr.withSavepoint(func() error { return b.table.saveMany(ctx, tr, all) }); err != nil {
		b.saveEach(ctx, tr, finished)
	}
	if b.straggler == nil {
		return nil
	}
	b.holdExpiry = time.AfterFunc(holdLength, b.cancel)
	err := tr.withSavepoint(func() error { return b.table.hold(ctx, tr, b.straggler.stored, serverClock.after(holdLength)) })
	if err != nil {
		b.cancel() // The row refuses updates, so its step could not be saved either.
	}
	return nil
}

// saveEach finds the rows that have failed the batch's UPDATE, so that the hooks of the others need not run again.
func (b *batch[K, S, E]) saveEach(ctx context.Context, tr *transaction, finished []*member[K, S, E]) {
	b.saved = nil
	giveUp := time.Now().Add(4 * batchWriteLimit)
	for _, m := range finished {
		err := context.DeadlineExceeded
		if time.Now().Before(giveUp) {
			err = tr.withSavepoint(func() error { return b.table.saveAll(ctx, tr, m.expiry.writes) })
		}
		if err == nil {
			b.saved = append(b.saved, m)
		} else {
			b.unsaved = append(b.unsaved, m.listed)
		}
	}
}

// errNotRelocked means that a straggler has lost its row, through no fault of its own.
var errNotRelocked = errors.New("the row could not be locked again")

// finishStraggler gives the straggler its own transaction, and waits for its step. ctx is the one that runBatch returned.
func (b *batch[K, S, E]) finishStraggler(ctx context.Context) error {
	m := b.straggler
	if b.holdExpiry == nil {
		b.cancel() // The batch's transaction was lost, and the row's lock with it.
	}
	relocked := false
	err := b.table.db.transactAs(ctx, m.step.transaction, func(tr *transaction) error {
		again, err := b.table.read(ctx, tr, b.table.queries.lockForTimeout, m.stored.key)
		if err != nil {
			return err
		}
		stillHeld := b.holdExpiry.Stop()
		relocked = stillHeld && again.equalButForHold(m.stored.content)
		if !relocked {
			return errNotRelocked
		}
		tr.loan.end()
		if err := <-m.done; err != nil {
			return err
		}
		return withLimit(ctx, b.limit, func(ctx context.Context) error { return b.table.saveAll(ctx, tr, m.expiry.writes) })
	})
	if !relocked {
		b.cancel()
		m.step.transaction.loan.end()
		<-m.done //nolint:errcheck // The step is void, whatever its result.
		return errNotRelocked
	}
	if err == nil {
		m.step.runQueued(ctx)
	}
	return m.expiry.conclude(ctx, err)
}
