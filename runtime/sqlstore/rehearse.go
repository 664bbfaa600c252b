package sqlstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// Rehearsal runs functions as the hooks and jobs of one row, in a transaction that is never committed.
// It is the base of package storetest, which is easier to use. E is the machine's Event type.
//
// Hooks can call [Tx], [Key], [Now], [Fail] and [AfterCommit], and can step other rows of any Store on
// the same pool. The machine itself is the caller's, so the store neither builds nor saves it.
// The row's state column therefore goes out of date, and the store refuses to step the row under the rehearsal's contexts.
// Use a Rehearsal on one goroutine at a time.
type Rehearsal[E fmt.Stringer] struct {
	// root contains the row's steps, and collects their work for AfterCommit.
	root *step
	// ownsTransaction is false if the transaction is that of an earlier Rehearsal.
	ownsTransaction bool
}

// rehearsalKey is the context key of the transaction that the rehearsals on one pool share.
type rehearsalKey struct{ pool driver.Pool }

// Rehearse begins a transaction, and adds a row to it. insert must add the row through [Tx], in
// the state that it is given, and return the key. Call [Rehearsal.RollBack] when you are done.
//
// If ctx comes from [Rehearsal.Join] on the same pool, the two rehearsals share one transaction.
// Rehearse joins no other transaction, since that one could be committed.
func (s *Store[K, S, E]) Rehearse(ctx context.Context, state S, insert func(context.Context, S) (K, error)) (*Rehearsal[E], error) {
	r, err := beginRehearsal[E](ctx, s.table.db)
	if err != nil {
		return nil, s.table.failure("rehearsal", err)
	}
	ready := false
	defer func() {
		if !ready {
			r.RollBack()
		}
	}()
	if err := r.root.transaction.takeWriteLock(ctx, s.table.queries.writeLock); err != nil {
		return nil, s.table.failure("rehearsal", err)
	}

	r.root.clock = s.table.localClock()
	var key K
	err = r.RunStep(ctx, func(ctx context.Context) (err error) {
		key, err = insert(ctx, state)
		return err
	})
	if err != nil {
		return nil, s.table.rowError("(new)", err)
	}
	stored, err := s.locker(ctx, key)(r.root)
	if err != nil {
		return nil, s.table.rowError(key, err)
	}
	r.root.row = s.table.rowID(stored.record)
	r.root.key = stored.key
	r.root.clock = stored.clock
	ready = true
	return r, nil
}

func beginRehearsal[E fmt.Stringer](ctx context.Context, db *database) (*Rehearsal[E], error) {
	if shared, ok := ctx.Value(rehearsalKey{db.pool}).(*transaction); ok {
		return &Rehearsal[E]{root: &step{transaction: shared}}, nil
	}
	tx, err := db.begin(ctx, context.WithoutCancel(ctx))
	if err != nil {
		return nil, withContextError(ctx, err)
	}
	return &Rehearsal[E]{root: &step{transaction: callersTransaction(db, tx)}, ownsTransaction: true}, nil
}

// Join returns a context under which the calls of any Store on the same pool run in the rehearsal's transaction.
func (r *Rehearsal[E]) Join(ctx context.Context) context.Context {
	tr := r.root.transaction
	ctx = context.WithValue(ctx, rehearsalKey{tr.db.pool}, tr)
	return context.WithValue(ctx, stepKey{}, r.root)
}

// RunStep calls hooks with the context that a step of the row would give them. It returns their error, joined
// with any that they give to [Fail]. After an error their writes are undone, and the transaction is still usable.
// Otherwise it runs what they have passed to [AfterCommit], with a context from [Rehearsal.Join].
func (r *Rehearsal[E]) RunStep(ctx context.Context, hooks func(context.Context) error) error {
	ctx = r.Join(ctx)
	err := hookScope(ctx, r.root.transaction.db).runAlone(ctx, func(st *step) error {
		st.key = r.root.key
		return st.runHooks(ctx, func(ctx context.Context) error { return replaceRaisedError(hooks(ctx)) })
	})
	r.runQueued(ctx)
	return err
}

// RunJob makes one attempt at a job of the row. In work, [JobKey] and [Attempt] return the given values,
// and calls of a Store join the transaction. retry is set if the result's error comes from [Retry].
func (r *Rehearsal[E]) RunJob(ctx context.Context, jobKey string, attempt int, work func(context.Context) E) (result E, retry bool) {
	ctx = r.Join(ctx)
	job := jobContext{rowKey: r.root.key, jobKey: jobKey, attempt: attempt, clock: r.root.clock}
	result = work(context.WithValue(ctx, jobContextKey{}, job))
	r.runQueued(ctx)
	return result, errors.As(failureOf(result), new(retryError))
}

// runQueued runs the work for AfterCommit, and then any that the steps of that work have queued.
func (r *Rehearsal[E]) runQueued(ctx context.Context) {
	for queued := r.root.takeQueued(); len(queued) > 0; queued = r.root.takeQueued() {
		for _, work := range queued {
			work(context.WithoutCancel(ctx))
		}
	}
}

// RollBack ends the rehearsal. If it has begun the transaction, that is rolled back, with the writes of any rehearsal that shares it.
// Later calls with its contexts fail, and so cannot commit anything.
func (r *Rehearsal[E]) RollBack() {
	_ = r.root.endHooks(nil) // Nothing is saved, so no failure matters.
	if r.ownsTransaction {
		r.root.transaction.rollBack()
	}
}
