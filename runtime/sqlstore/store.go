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

// Store fires events at the rows of one table. K is the type of the table's key, and S and E
// are the machine's State and Event types. A Store is safe for concurrent use.
type Store[K comparable, S Name, E fmt.Stringer] struct {
	table      *rowTable[K]
	definition *definition[S, E]
	expirer    *expirer[K, S, E]
	scanner    *scanner[K]
}

// Option changes a default of [New].
type Option func(*config)

type config struct {
	// clock is nil if the database server's clock is used.
	clock     clock
	onError   func(error)
	stepLimit time.Duration
}

func defaultConfig(dialect Dialect) config {
	c := config{
		onError:   func(err error) { slog.Error("sqlstore", "error", err) },
		stepLimit: 30 * time.Second,
	}
	if dialect == SQLite {
		c.clock = time.Now
		c.stepLimit = 3 * time.Second // It is shorter because a step holds the only write lock.
	}
	return c
}

// WithClock sets the clock by which deadlines are set and checked.
// The default is the server's clock in PostgreSQL, and time.Now in SQLite.
func WithClock(now func() time.Time) Option {
	return func(c *config) { c.clock = now }
}

// WithErrorHandler sets the function that receives the errors which no call returns: those of
// time-outs and of SweepEvery. The default logs them with log/slog.
//
// The handler runs after the store's own transaction has ended, so it may use the database.
// Under FireIn it runs while the caller's transaction is still open. One call of Sweep or
// SweepEvery never runs it twice at once.
func WithErrorHandler(handle func(error)) Option {
	return func(c *config) { c.onError = handle }
}

// WithStepLimit sets how long a time-out's step may take. Each function that the step passes to
// [AfterCommit] has the same limit. The default is 30 seconds in PostgreSQL, and 3 seconds in SQLite.
func WithStepLimit(limit time.Duration) Option {
	return func(c *config) { c.stepLimit = limit }
}

// New returns a store for a table. It does not touch the database. Give the key's type as the
// first type argument, and Go infers the rest. The store calls build to make a machine for each
// step, so build usually calls the generated Restore. New refuses a statechart, with [ErrStatechart].
func New[K comparable, S, Kind Name, E Event[Kind], M Machine[S, E], PS contract.NameParser[S], PK contract.NameParser[Kind]](
	db *sql.DB, table Table, build func(S) (M, error), options ...Option,
) (*Store[K, S, E], error) {
	if db == nil || build == nil {
		return nil, errors.New("sqlstore: New needs a database and a function that builds machines")
	}
	if err := refuseStatechartType[M](); err != nil {
		return nil, fmt.Errorf("sqlstore: table %q: %w", table.Name, err)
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
		build:      func(state S) (Machine[S, E], error) { return build(state) },
		parseState: parse[S, PS],
		names:      renamer{state: rename[S, PS], event: rename[Kind, PK]},
	}
	return &Store[K, S, E]{
		table:      rows,
		definition: def,
		expirer:    &expirer[K, S, E]{table: rows, definition: def, limit: c.stepLimit, onError: c.onError},
		scanner:    &scanner[K]{table: rows, lacksTimeouts: def.lacksTimeouts},
	}, nil
}

// Fire takes one step of a row's machine in a transaction of its own, and returns the new state.
// It first fires the row's overdue time-outs, as separate steps. After an error, the event has
// changed nothing in the database, unless the error wraps [ErrCommit].
//
// If ctx is a hook's context, and that hook's step uses the same *sql.DB, Fire joins the hook's
// transaction. Such calls from several goroutines run one at a time.
func (s *Store[K, S, E]) Fire(ctx context.Context, key K, ev E) (S, error) {
	state, err := s.fire(ctx, hookScope(ctx, s.table.db), key, ev)
	return state, s.table.rowError(key, err)
}

// FireIn is like Fire, but runs in the caller's transaction. The row stays locked until tx ends.
// After an error, tx is still usable, and holds only the steps of any overdue time-outs.
//
// Once tx has committed, call afterCommit to run what hooks have passed to [AfterCommit].
// It is never nil, even after an error.
func (s *Store[K, S, E]) FireIn(ctx context.Context, tx *sql.Tx, key K, ev E) (state S, afterCommit func(context.Context), err error) {
	scope := callersScope(ctx, s.table.db, tx)
	state, err = s.fire(ctx, scope, key, ev)
	return state, scope.joined.runQueued, s.table.rowError(key, err)
}

// StartTimeouts starts the time-outs of a row that tx has inserted, or whose state tx has set.
// Without this call, they start at a later sweep or event.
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

// load locks a row and builds its machine.
func (s *Store[K, S, E]) load(ctx context.Context, st *step, key K) (*row[K, S, E], error) {
	stored, err := s.table.lock(ctx, st, s.table.queries.lock, key)
	if err != nil {
		return nil, err
	}
	return restoreRow(s.table, s.definition, st, stored)
}

// fire usually takes one step. If that finds a time-out overdue, it gives up the step, runs the
// time-outs and tries again. Otherwise a late sweep would let the event overtake a deadline.
func (s *Store[K, S, E]) fire(ctx context.Context, scope scope, key K, ev E) (S, error) {
	var none S
	unlock, err := scope.lock(ctx)
	if err != nil {
		return none, err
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
		overdue = !caughtUp && s.expirer.isOverdue(r)
		if overdue {
			return nil
		}
		if err := r.fire(ctx, ev); err != nil {
			return err
		}
		state = r.machine.State()
		return r.save(ctx)
	}

	if err := scope.run(ctx, work); err != nil {
		return none, err
	}
	if !overdue {
		return state, nil
	}
	if err := s.expirer.catchUp(ctx, scope, key); err != nil {
		return none, err
	}
	caughtUp = true
	if err := scope.run(ctx, work); err != nil {
		return none, err
	}
	return state, nil
}

// Swept counts the time-outs of one sweep.
type Swept struct {
	// Failed also counts the rows that could not be read or written. The error handler has received each failure.
	Fired, Failed int
}

// Sweep fires each due time-out in a transaction of its own, and starts the time-outs that are
// missing from their rows. Any number of sweeps can run at once, in any number of processes.
//
// A time-out that fails goes to the error handler, and is retried with back-off. Sweep itself
// returns an error only if the database cannot be queried or ctx ends. A time-out that the end
// of ctx interrupts stays due.
func (s *Store[K, S, E]) Sweep(ctx context.Context) (Swept, error) {
	sweeper := newSweeper(s.expirer, waitForRetrySlot)
	err := newSweep(sweeper, s.scanner).run(ctx)
	counts, lateErr := sweeper.wait()
	if err == nil {
		err = lateErr
	}
	if err != nil {
		return counts, s.sweepError(withContextError(ctx, err))
	}
	return counts, nil
}

// SweepEvery sweeps at once and then after each pause, until ctx ends. Its errors go to the error
// handler. A slow step does not hold up the next sweep, but SweepEvery waits for it before returning.
func (s *Store[K, S, E]) SweepEvery(ctx context.Context, pause time.Duration) {
	sweeper := newSweeper(s.expirer, leaveForNextSweep)
	defer func() { _, _ = sweeper.wait() }() // By then ctx has ended, which is not a failure.
	for ctx.Err() == nil {
		err := newSweep(sweeper, s.scanner).run(ctx)
		if err != nil && !hasEnded(ctx) {
			sweeper.report(s.sweepError(err))
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

func (s *Store[K, S, E]) sweepError(err error) error {
	return fmt.Errorf("sqlstore: sweep of table %q: %w", s.table.Name, err)
}
