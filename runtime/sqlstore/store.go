// Package sqlstore runs machines whose states live in the rows of your own SQL table.
// Each event is one transaction: lock the row, restore the machine, step, save, commit.
// So any number of processes can share the table, and time-outs outlast them all.
//
//	orders, err := sqlstore.New[int64](db, table, func(s order.State) (*order.Machine, error) {
//		return order.Restore(hooks, s)
//	})
//	state, err := orders.Fire(ctx, 17, order.EventPay(4250, "visa"))
//
// See docs/sqlstore.md.
//
// # Design
//
// The package has four layers, and each uses only those before it.
//
//   - A database begins and commits each transaction. A step is a transaction or a savepoint, with what its
//     hooks have asked for. A rowTable locks, saves and lists rows, by the SQL in queries.
//   - A schedule is one row's time-outs, and a definition is what the machine declares. Neither touches the
//     database. A row joins them to a locked row and its machine.
//   - An expirer runs the steps of time-outs under a limit, and backs off from those that fail.
//   - A sweep finds the rows that need the expirer: those that are due, those that are new, and those that the
//     patrol finds out of date. A sweeper runs them, side by side where they are slow.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

// Store fires events of type E at the rows of a table whose keys are of type K. It is safe on any goroutine.
type Store[K comparable, S Name, E fmt.Stringer] struct {
	table      *rowTable[K]
	definition *definition[S, E]
	expirer    *expirer[K, S, E]
	patrol     *patrol[K]
}

// Option changes a default of New.
type Option func(*config)

type config struct {
	clock     clock
	onError   func(error)
	stepLimit time.Duration
}

func defaultConfig(dialect Dialect) config {
	c := config{onError: func(err error) { slog.Error("sqlstore", "error", err) }, stepLimit: 30 * time.Second}
	if dialect == SQLite {
		c.clock = time.Now
		c.stepLimit = 3 * time.Second // A step holds the only write lock.
	}
	return c
}

// WithClock sets the time that deadlines are set and judged by. The default is the server's in PostgreSQL, and time.Now in SQLite.
func WithClock(now func() time.Time) Option { return func(c *config) { c.clock = now } }

// WithErrorHandler sets what hears of failures that no caller does: those of time-outs, and of SweepEvery. The default logs them.
// One call of Sweep or SweepEvery never runs it twice at once.
func WithErrorHandler(handle func(error)) Option { return func(c *config) { c.onError = handle } }

// WithStepLimit sets how long a time-out's step may take, and each piece of work that it gives to AfterCommit.
// The default is 30 seconds in PostgreSQL, and 3 seconds in SQLite.
func WithStepLimit(limit time.Duration) Option { return func(c *config) { c.stepLimit = limit } }

// New returns a store, and does not touch the database. Name the key's type, and Go works out the rest.
// build makes a machine for each step, usually by the generated Restore.
func New[K comparable, S, Kind Name, E Event[Kind], M Machine[S, E], PS contract.NameParser[S], PK contract.NameParser[Kind]](
	db *sql.DB, table Table, build func(S) (M, error), options ...Option,
) (*Store[K, S, E], error) {
	if db == nil || build == nil {
		return nil, errors.New("sqlstore: New needs a database and a function that builds machines")
	}
	if err := table.check(); err != nil {
		return nil, fmt.Errorf("sqlstore: table %q: %w", table.Name, err)
	}
	c := defaultConfig(table.Dialect)
	for _, option := range options {
		option(&c)
	}
	if c.stepLimit <= 0 {
		return nil, fmt.Errorf("sqlstore: the step limit must be positive, not %v", c.stepLimit)
	}

	rows := &rowTable[K]{
		Table:   table,
		db:      &database{pool: db, dialect: table.Dialect},
		queries: newQueries(table, c.stepLimit),
		clock:   c.clock,
	}
	def := &definition[S, E]{
		build:        func(state S) (Machine[S, E], error) { return build(state) },
		parseState:   parse[S, PS],
		currentState: rename[S, PS],
		currentEvent: rename[Kind, PK],
	}
	return &Store[K, S, E]{
		table:      rows,
		definition: def,
		expirer:    &expirer[K, S, E]{table: rows, definition: def, limit: c.stepLimit, onError: c.onError},
		patrol:     &patrol[K]{table: rows, lacksTimeouts: def.lacksTimeouts},
	}, nil
}

// Fire takes one step of a row's machine in a transaction of its own, and returns the new state. After an error
// the row and the hooks' writes are unchanged, unless it wraps ErrCommit. Time-outs that are overdue go first.
//
// Given a hook's context, it joins the hook's transaction, if that is on the same database.
func (s *Store[K, S, E]) Fire(ctx context.Context, key K, ev E) (S, error) {
	return s.fire(ctx, hookScope(ctx, s.table.db), key, ev)
}

// FireIn is Fire in the caller's transaction, which an error leaves usable, and as it was but for overdue time-outs.
// The row stays locked until that ends. Once it has committed, call afterCommit, which does what hooks have queued; it is never nil.
func (s *Store[K, S, E]) FireIn(ctx context.Context, tx *sql.Tx, key K, ev E) (state S, afterCommit func(context.Context), err error) {
	scope := callersScope(ctx, s.table.db, tx)
	state, err = s.fire(ctx, scope, key, ev)
	return state, scope.joined.runQueued, err
}

// StartTimeouts starts those of a row that tx has inserted, or whose state it has set. Without it, they start at a later sweep or event.
func (s *Store[K, S, E]) StartTimeouts(ctx context.Context, tx *sql.Tx, key K) error {
	scope := callersScope(ctx, s.table.db, tx)
	unlock, err := scope.lock(ctx)
	if err != nil {
		return s.table.rowError(key, err)
	}
	defer unlock()

	err = scope.run(ctx, func(st *step) error {
		r, err := s.load(ctx, st, key)
		if err != nil {
			return err
		}
		if r.timeouts == nil {
			return nil
		}
		if err := r.startAllTimeouts(ctx); err != nil {
			return err
		}
		return r.save(ctx)
	})
	return s.table.rowError(key, err)
}

func (s *Store[K, S, E]) load(ctx context.Context, st *step, key K) (*row[K, S, E], error) {
	stored, err := s.table.lock(ctx, st, s.table.queries.lock, key)
	if err != nil {
		return nil, err
	}
	return restoreRow(s.table, s.definition, st, stored)
}

func (s *Store[K, S, E]) fire(ctx context.Context, scope scope, key K, ev E) (S, error) {
	var none S
	unlock, err := scope.lock(ctx)
	if err != nil {
		return none, s.table.rowError(key, err)
	}
	defer unlock()

	var state S
	overdue := false
	caughtUp := false
	work := func(st *step) error {
		r, err := s.load(ctx, st, key)
		if err != nil {
			return err
		}
		overdue = !caughtUp && s.isOverdue(r)
		if overdue {
			return nil
		}
		if err := r.fire(ctx, ev); err != nil {
			return err
		}
		state = r.machine.State()
		return r.save(ctx)
	}

	err = scope.run(ctx, work)
	if err == nil && overdue {
		// Otherwise a late sweep would let the event beat a deadline that has passed.
		err = s.catchUp(ctx, scope, key)
		if err == nil {
			caughtUp = true
			err = scope.run(ctx, work)
		}
	}
	if err != nil {
		return none, s.table.rowError(key, err)
	}
	return state, nil
}

// isOverdue reports whether a row's time-outs have work to do before an event.
func (s *Store[K, S, E]) isOverdue(r *row[K, S, E]) bool {
	return r.timeouts != nil && r.timeouts.pending() != nil && !s.expirer.backoffs.holds(r.stored.record, r.stored.dueBy)
}

// catchUp runs a row's overdue time-outs as a sweep would, with none of the caller's context values.
// If the caller gives up they are cancelled, which does not count as their failure.
func (s *Store[K, S, E]) catchUp(ctx context.Context, scope scope, key K) error {
	lock := s.table.queries.lockForTimeout
	if scope.joined != nil {
		lock = s.table.queries.lock // The other would change a setting for the rest of the caller's transaction.
	}
	if err := s.expirer.newExpiry(scope, key, lock).run(withoutValues{ctx}); err != nil {
		return withContextError(ctx, err)
	}
	return nil
}

// withoutValues is a context that ends with the one it wraps, but hides its values.
type withoutValues struct{ context.Context }

func (withoutValues) Value(any) any { return nil }

// Swept counts the time-outs of one sweep.
type Swept struct {
	// Failed also counts rows that could not be read or written. The error handler has heard of each.
	Fired, Failed int
}

// Sweep fires each time-out that is due, in a transaction of its own, and starts those that are missing. Any number can run at
// once, in any processes. A time-out that fails is tried again later and later. The error is about the database, never one row.
func (s *Store[K, S, E]) Sweep(ctx context.Context) (Swept, error) {
	sweeper := newSweeper(s.expirer, true)
	err := newSweep(sweeper, s.patrol).run(ctx)
	counts, lateErr := sweeper.wait()
	if err == nil {
		err = lateErr
	}
	return counts, s.sweepError(err)
}

// SweepEvery sweeps now and then after each pause, until ctx ends. The error handler hears of failures.
// A slow step does not hold up the next sweep, but SweepEvery waits for it before it returns.
func (s *Store[K, S, E]) SweepEvery(ctx context.Context, pause time.Duration) {
	sweeper := newSweeper(s.expirer, false)
	defer func() { _, _ = sweeper.wait() }() // ctx has ended, which is no failure.
	for ctx.Err() == nil {
		err := newSweep(sweeper, s.patrol).run(ctx)
		if err != nil && ctx.Err() == nil {
			sweeper.report(s.sweepError(err))
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

func (s *Store[K, S, E]) sweepError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("sqlstore: sweep of table %q: %w", s.table.Name, err)
}
