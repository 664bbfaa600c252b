package sqlstore

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// scope decides where the steps of one call run: each in a new transaction, or all in one that is already open.
type scope struct {
	db *database
	// caller is the step whose hook made the call, if any.
	caller *step
	// joined is the step that the call's steps nest in. If it is nil, each gets a new transaction.
	joined *step
	// host is the running step whose transaction the call shares, if any. It differs from
	// joined only when a hook passes its transaction to FireIn or StartTimeouts.
	host *step
	// reporting is held while the error handler runs for the call's sweep. It is nil outside a sweep.
	reporting *sync.Mutex
}

// hookScope returns the scope for Fire. If a hook is making the call, the
// scope joins the innermost of the running steps that uses the same pool.
func hookScope(ctx context.Context, db *database) scope {
	s := scope{db: db, caller: runningStep(ctx)}
	if s.caller != nil {
		s.reporting = s.caller.reporting
	}
	for outer := s.caller; outer != nil && s.joined == nil; outer = outer.parent {
		if outer.transaction.db.pool == db.pool {
			s.joined = outer
		}
	}
	s.host = s.joined
	return s
}

// callersScope returns a scope that joins tx. Its joined step only collects the work for AfterCommit.
func callersScope(ctx context.Context, db *database, tx driver.Tx) scope {
	s := hookScope(ctx, db)
	tr := callersTransaction(db, tx)
	if s.host.usesTx(tx) {
		tr = s.host.transaction
	} else {
		s.host = nil
	}
	s.joined = &step{transaction: tr, parent: s.caller, reporting: s.reporting}
	return s
}

// lock keeps other calls from the same hook out of the transaction until unlock is called.
func (s scope) lock(ctx context.Context) (unlock func(), err error) {
	if s.host == nil {
		return func() {}, nil
	}
	return s.host.lockNesting(ctx)
}

// run runs work as one step. If the step has its own transaction, run commits it and then runs the queued work.
func (s scope) run(ctx context.Context, work func(*step) error) error {
	for {
		err := s.runOnce(ctx, work)
		if !errors.Is(err, errHeld) || hasEnded(ctx) {
			return err
		}
		time.Sleep(holdPoll)
	}
}

func (s scope) runOnce(ctx context.Context, work func(*step) error) error {
	if s.joined != nil {
		tr := s.joined.transaction
		// If the database has rolled back, the step's statements would be committed on their own.
		if err := tr.checkOpen(); err != nil {
			return withContextError(ctx, err)
		}
		tr.beforeHookUse()
		return s.joined.nest(tr.withSavepoint, work)
	}
	st := &step{parent: s.caller, reporting: s.reporting}
	err := s.db.transact(ctx, func(tr *transaction) error {
		defer st.over.Store(true)
		st.transaction = tr
		return work(st)
	})
	if err == nil {
		st.runQueued(ctx)
	}
	return err
}

// runAlone is lock and run in one, for a call that takes a single step.
func (s scope) runAlone(ctx context.Context, work func(*step) error) error {
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return s.run(ctx, work)
}

// lastSavepoint returns the function that makes the last part of a step atomic.
// The cheaper, lazy one will do if the store commits straight afterwards.
func (s scope) lastSavepoint(tr *transaction) func(func() error) error {
	if s.joined != nil {
		return tr.withSavepoint
	}
	return tr.withLastSavepoint
}

// report passes err to an error handler. For a call from a hook, it waits until the store's
// outermost transaction has ended, because the handler may need that connection or its locks.
func (s scope) report(handler func(error), err error) {
	call := func() {
		if s.reporting != nil {
			s.reporting.Lock()
			defer s.reporting.Unlock()
		}
		handler(err)
	}
	var outermost *transaction
	for st := s.caller; st != nil; st = st.parent {
		if st.transaction.owned {
			outermost = st.transaction
		}
	}
	if outermost == nil {
		call()
		return
	}
	outermost.afterEnd.add(call)
}
