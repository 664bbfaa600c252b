package sqlstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

// visit is what came of looking at a row. more says that another of its time-outs is due.
type visit struct {
	Swept
	more bool
}

func (s *Store[K, S, E]) expireAll(ctx context.Context, transact transactor, key K, lock string, now time.Time) (swept Swept, err error) {
	for v := (visit{more: true}); v.more; swept.add(v.Swept) {
		if v, err = s.expire(ctx, transact, key, lock, now); err != nil {
			break
		}
	}
	return swept, err
}

// expire fires a row's first time-out that is due, or else brings its deadline up to date. If the time-out
// fails, it is put off under the same lock, so that no other process tries it again at once.
func (s *Store[K, S, E]) expire(ctx context.Context, transact transactor, key K, lock string, now time.Time) (v visit, err error) {
	var failure error
	err = caught(func() error {
		return transact(ctx, func(st *step) error {
			// A lock taken under the savepoint would go with it.
			stored, err := s.read(ctx, st, key, lock)
			switch {
			case errors.Is(err, errSeveralRows):
				failure = err
			case err != nil:
				return err
			default:
				failure = caught(func() error {
					return st.nest(ctx, func(st *step) error { return s.fireDue(ctx, st, key, stored, now, &v) })
				})
			}
			if failure == nil || ctx.Err() != nil {
				return failure
			}
			return s.putOff(ctx, st, key, now, &v)
		})
	})
	switch _, panicked := errors.AsType[*panicError](err); {
	case panicked:
		// It was work for after the commit, so the step stands.
		failure, err = errors.Join(failure, err), nil
	case err != nil && !errors.Is(ctx.Err(), context.Canceled) && (failure != nil || errors.Is(err, ErrCommit)):
		// A hook has cost the whole transaction or all the sweep's time, or a deferred constraint has failed.
		failure = cmp.Or(failure, err)
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), putOffGrace)
		defer cancel()
		if err = cmp.Or(transact(grace, func(st *step) error { return s.putOff(grace, st, key, now, &v) }), ctx.Err()); err != nil {
			err = errors.Join(failure, err)
		}
	}
	if failure != nil && err == nil {
		s.onError(s.wrap(key, failure))
	}
	return v, err
}

func (s *Store[K, S, E]) fireDue(ctx context.Context, st *step, key K, stored columns, now time.Time, v *visit) error {
	r, err := s.restore(ctx, st, key, stored)
	if err != nil {
		return err
	}
	// The Deadline column may have been moved by hand.
	r.timeouts.changed = true
	due := r.timeouts.due(now)
	if due == nil {
		return r.save(ctx)
	}
	due.Due, due.Failures = 0, 0
	if err := r.fire(ctx, due.ev); err != nil {
		return err
	}
	*v = visit{Swept{Fired: 1}, r.timeouts.due(now) != nil}
	return nil
}

// putOff follows a failure. The row's other time-outs keep their turns.
func (s *Store[K, S, E]) putOff(ctx context.Context, outer *step, key K, now time.Time, v *visit) error {
	*v = visit{Swept: Swept{Failed: 1}}
	err := caught(func() error {
		return outer.nest(ctx, func(st *step) error {
			r, err := s.load(ctx, st, key)
			if err != nil {
				return err
			}
			if due := r.timeouts.due(now); due != nil {
				due.Due = dueAfter(s.now(), min(firstRetry<<min(due.Failures, 10), lastRetry))
				due.Failures++
			}
			r.timeouts.changed, v.more = true, r.timeouts.due(now) != nil
			return r.save(ctx)
		})
	})
	if err == nil {
		return nil
	}
	// This program cannot read the row, as when a newer one has written it. That one may yet sweep it.
	v.more = false
	_, err = outer.tx.ExecContext(ctx, s.queries.putOff, s.table.deadlineValue(s.now().Add(unreadableRetry)), key)
	return err
}

const (
	unreadableRetry = time.Minute
	// putOffGrace is how long a failure may take to record, even past the end of a context.
	putOffGrace = time.Second
)

type panicError struct{ text string }

func (e *panicError) Error() string { return e.text }

// caught keeps one row's panic from ending the sweep of all.
func caught(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &panicError{fmt.Sprintf("panic: %v\n%s", value, debug.Stack())}
		}
	}()
	return f()
}
