package sqlstore

import (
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
			failure = caught(func() error {
				return st.nest(ctx, func(st *step) error { return s.fireDue(ctx, st, key, lock, now, &v) })
			})
			if failure == nil || errors.Is(failure, errSkipped) || ctx.Err() != nil {
				return failure
			}
			return s.putOff(ctx, st, key, now, &v)
		})
	})
	switch _, panicked := errors.AsType[*panicError](err); {
	case errors.Is(err, errSkipped):
		return visit{}, ErrNoRow
	case panicked:
		// It was work for after the commit, so the step stands.
		failure, err = errors.Join(failure, err), nil
	case errors.Is(err, ErrCommit) && ctx.Err() == nil:
		// A deferred constraint fails only here.
		failure, err = err, transact(ctx, func(st *step) error { return s.putOff(ctx, st, key, now, &v) })
	}
	if failure != nil && err == nil {
		s.onError(s.wrap(key, failure))
	}
	return v, err
}

// errSkipped is ErrNoRow for the swept row itself, which a hook's own Fire can also give. The row is gone, or locked by another.
var errSkipped = errors.New("skipped")

func (s *Store[K, S, E]) fireDue(ctx context.Context, st *step, key K, lock string, now time.Time, v *visit) error {
	r, err := s.load(ctx, st, key, lock)
	if errors.Is(err, ErrNoRow) {
		return errSkipped
	} else if err != nil {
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
			r, err := s.load(ctx, st, key, s.queries.lock)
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

const unreadableRetry = time.Minute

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
