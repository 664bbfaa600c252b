package sqlstore

// This file has the calls that send a row an event, or ask what it would do.

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// Result says what a caller's own event did.
type Result[S Name] struct {
	// State is the row's state when the call returned, after any steps that followed the event.
	State S `json:"state"`
	// From and To are the state before and after the event's own step.
	// For a duplicate, one is zero if the machine no longer has that state.
	From S `json:"from,omitzero"`
	To   S `json:"to,omitzero"`
	// Outcome is the hook's choice, on a multiple arc.
	Outcome string `json:"outcome,omitempty"`
	// One of these is set if the event was accepted, but took no arc.
	Ignored  bool `json:"ignored,omitempty"`
	Deferred bool `json:"deferred,omitempty"`
	// Duplicate means that the row had seen the event's id, so nothing was fired.
	// The fields above, apart from State, then tell what the event did the first time.
	Duplicate bool `json:"duplicate,omitempty"`
}

// Fire takes one step of a row's machine in a transaction of its own, and returns the new state.
// It first fires the row's overdue time-outs, as separate steps. After an error, the event has
// changed nothing in the database, unless the error wraps [ErrCommit].
//
// If ctx is from [Store.Join] or is a hook's context, and that transaction is on the
// same pool, Fire runs in it. Such calls from several goroutines run one at a time.
func (s *Store[K, S, E]) Fire(ctx context.Context, key K, ev E) (S, error) {
	state, _, err := s.fire(ctx, hookScope(ctx, s.table.db), key, ev)
	return state, s.table.rowError(key, err)
}

// FireIn is like Fire, but runs in the caller's transaction. The row stays locked until tx ends.
// After an error, tx is still usable, and holds only the steps of any overdue time-outs.
//
// Once tx has committed, call afterCommit to run what hooks have passed to [AfterCommit].
// It is never nil, even after an error.
func (s *Store[K, S, E]) FireIn(ctx context.Context, tx *sql.Tx, key K, ev E) (state S, afterCommit func(context.Context), err error) {
	scope := callersScope(ctx, s.table.db, stdTx{tx})
	state, _, err = s.fire(ctx, scope, key, ev)
	return state, scope.joined.runQueued, s.table.rowError(key, err)
}

// FireWithResult is Fire, and also says what ev itself did.
func (s *Store[K, S, E]) FireWithResult(ctx context.Context, key K, ev E) (Result[S], error) {
	state, did, err := s.fire(ctx, hookScope(ctx, s.table.db), key, ev)
	if err != nil {
		return Result[S]{}, s.table.rowError(key, err)
	}
	return s.result(state, did), nil
}

func (s *Store[K, S, E]) fire(ctx context.Context, scope scope, key K, ev E) (S, transition, error) {
	var state, none S
	var did transition
	err := s.withRow(ctx, scope, key, s.locker(ctx, key), func(r *row[K, S, E]) (err error) {
		did, err = r.fireForCaller(ctx, ev, "")
		if err != nil {
			return err
		}
		state = r.machine.State()
		return r.save(ctx)
	})
	if err != nil {
		return none, transition{}, err
	}
	return state, did, nil
}

// errDuplicate ends the step of a duplicate before the machine is built.
var errDuplicate = errors.New("duplicate")

// FireOnce is FireWithResult for an event that may be delivered several times. id is the sender's name
// for the event, of up to 255 bytes. The row takes the event once, even if the deliveries race.
//
// The id is stored with the step. So an event that failed or was rejected can be sent again,
// and after [ErrCommit] it is safe to repeat the call. Each row has its own set of ids.
func (s *Store[K, S, E]) FireOnce(ctx context.Context, key K, id string, ev E) (Result[S], error) {
	result, err := s.fireOnce(ctx, key, id, ev)
	if err != nil {
		return Result[S]{}, s.table.rowError(key, err)
	}
	return result, nil
}

func (s *Store[K, S, E]) fireOnce(ctx context.Context, key K, id string, ev E) (result Result[S], err error) {
	if s.eventIDs == nil {
		return result, errNoEventIDs
	}
	if err := checkEventID(id); err != nil {
		return result, err
	}
	var stored lockedRow[K]
	var earlier transition
	lock := func(st *step) (_ lockedRow[K], err error) {
		stored, err = s.table.lockForCaller(ctx, st, key, s.eventIDs.lookUp(key, id, &earlier))
		if err == nil && stored.ownKey != key {
			err = st.transaction.tx.Run(ctx, s.eventIDs.lookUp(stored.ownKey, id, &earlier))
		}
		if err == nil && earlier.effect == "" && s.table.Dialect == MySQL && !st.transaction.owned {
			err = st.transaction.write(ctx, s.eventIDs.lookUpLatest(stored.ownKey, id, &earlier)...)
		}
		if err == nil && earlier.effect != "" {
			err = errDuplicate
		}
		return stored, err
	}
	err = s.withRow(ctx, hookScope(ctx, s.table.db), key, lock, func(r *row[K, S, E]) error {
		did, err := r.fireForCaller(ctx, ev, id)
		if err != nil {
			return err
		}
		result = s.result(r.machine.State(), did)
		return r.save(ctx, s.eventIDs.add(stored.ownKey, id, did, stored.clock.now()))
	})
	if err != errDuplicate { //nolint:errorlint // A wrapped one means that the step could not be ended cleanly.
		return result, err
	}

	if s.definition.names.event(earlier.event) != ev.String() {
		return result, fmt.Errorf("%w: %q was the id of event %s, not %v", ErrBadEventID, id, earlier.event, ev)
	}
	state, err := s.definition.state(stored.record)
	result = s.result(state, earlier)
	result.Duplicate = true
	return result, err
}

func (s *Store[K, S, E]) result(state S, did transition) Result[S] {
	result := Result[S]{State: state, Outcome: did.outcome, Ignored: did.effect == EffectIgnored, Deferred: did.effect == EffectDeferred}
	result.From, _ = s.definition.parseState(did.from)
	result.To, _ = s.definition.parseState(did.to)
	return result
}

// Can returns nil, or the error with which Fire would refuse the event now. It fires the row's overdue
// time-outs as Fire does, and then runs only guards, whose writes through [Tx] are undone. It cannot tell whether a hook would fail.
func (s *Store[K, S, E]) Can(ctx context.Context, key K, ev E) error {
	return s.ask(ctx, key, func(ctx context.Context, machine Machine[S, E]) error { return machine.Can(ctx, ev) })
}

// Actions returns a row's state, and the stored names of the events that would take an arc now,
// apart from internal ones. It asks guards as Can does. One that needs the event's payload may go either way.
func (s *Store[K, S, E]) Actions(ctx context.Context, key K) (S, []string, error) {
	var state, none S
	actions := []string{} // In JSON, this is a list even if it stays empty.
	err := s.ask(ctx, key, func(ctx context.Context, machine Machine[S, E]) error {
		names, err := machine.ActionNames(ctx)
		state = machine.State()
		actions = append(actions, names...)
		return err
	})
	if err != nil {
		return none, nil, err
	}
	return state, actions, nil
}

// errAnswered ends a question as if it had failed, which undoes whatever its guards have written or queued.
var errAnswered = errors.New("the question has been answered")

// ask puts a question to a row's machine, and saves nothing.
func (s *Store[K, S, E]) ask(ctx context.Context, key K, question func(context.Context, Machine[S, E]) error) error {
	scope := hookScope(ctx, s.table.db)
	err := s.withRow(ctx, scope, key, s.locker(ctx, key), func(r *row[K, S, E]) error {
		answer := func() error {
			err := r.step.runHooks(ctx, func(ctx context.Context) error { return question(ctx, r.machine) })
			return cmp.Or(err, errAnswered)
		}
		if scope.joined == nil {
			return answer()
		}
		// Undoing the whole step would release the row's lock, which the caller's transaction keeps.
		return unlessAnswered(r.step.undoable(answer))
	})
	return s.table.rowError(key, unlessAnswered(err))
}

func unlessAnswered(err error) error {
	if err == errAnswered { //nolint:errorlint // A wrapped one means that the step could not be ended cleanly.
		return nil
	}
	return err
}

// withRow runs work as one step of a row, after its leftover steps and overdue time-outs.
func (s *Store[K, S, E]) withRow(ctx context.Context, scope scope, key K, lock func(*step) (lockedRow[K], error), work func(*row[K, S, E]) error) error {
	unlock, err := scope.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return s.expirer.afterOverdue(ctx, scope, key, lock, work)
}
