package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

const (
	// commitLimit is the time limit of a commit, to which the caller's context does not apply.
	commitLimit = 30 * time.Second
	// busyLimit is how long the store waits for one of SQLite's locks.
	busyLimit = time.Minute
	// callersBusyLimit replaces busyLimit in a caller's transaction. It is short because
	// a transaction that has already read can never get the write lock by waiting.
	callersBusyLimit = 5 * time.Second
)

// database begins and ends transactions on a pool of connections.
type database struct {
	pool    driver.Pool
	dialect Dialect
	// retriesCommits caches the result of mustRetryCommit.
	retriesCommits atomic.Pointer[bool]
}

// transact runs work in a new transaction, and commits it unless work fails.
//
// The end of ctx rolls the transaction back, but only until the commit begins,
// because nobody would know the outcome of a commit that was cut short.
func (d *database) transact(ctx context.Context, work func(*transaction) error) error {
	return d.transactAs(ctx, &transaction{db: d, owned: true}, work)
}

// transactAs is transact for a transaction value that a step already refers to.
func (d *database) transactAs(ctx context.Context, tr *transaction, work func(*transaction) error) error {
	defer tr.afterEnd.release()
	lifetime, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	detach := context.AfterFunc(ctx, cancel)
	defer detach()

	tx, err := d.begin(ctx, lifetime)
	if err != nil {
		return unavailableError{withContextError(ctx, err)}
	}
	tr.tx = tx
	tr.lifetime = lifetime
	defer tr.rollBack() // This does nothing after a commit.
	if err := work(tr); err != nil {
		return withContextError(ctx, tr.explain(err))
	}

	detach()
	if err := ctx.Err(); err != nil {
		return err
	}
	if tr.ended.Load() {
		return tr.explain(errTransactionLost)
	}
	if d.dialect == SQLite {
		return commitError(d.commitSQLite(tr))
	}
	limit := time.AfterFunc(commitLimit, cancel)
	defer limit.Stop()
	if len(tr.withCommit) == 0 {
		return commitError(tx.Commit())
	}
	return commitError(tx.(driver.Pipeliner).CommitAfter(tr.withCommit...))
}

// commitError explains the error of a commit, or of a statement that was sent with it.
func commitError(err error) error {
	refused, isRefusal := errors.AsType[*driver.StatementError](err)
	switch {
	case err == nil:
		return nil
	case !isRefusal:
		return fmt.Errorf("%w: %w", ErrCommit, err)
	case strings.Contains(refused.Error(), notSavedMark):
		return ErrNotSaved
	}
	return explainNUL(refused.Err)
}

// begin waits for as long as ctx allows, and returns a transaction that is rolled back when lifetime ends.
func (d *database) begin(ctx, lifetime context.Context) (driver.Tx, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var tx driver.Tx
	err := d.retryWhileBusy(ctx, busyLimit, func() error {
		var err error
		tx, err = d.pool.Begin(ctx, lifetime)
		return err
	})
	return tx, err
}

// queryAll runs a query that takes no locks, and returns what scan makes of each row.
func queryAll[T any](ctx context.Context, d *database, query string, args []any, scan func(driver.Row) (T, error)) ([]T, error) {
	var all []T
	statement := driver.Statement{SQL: query, Args: args, Scan: func(row driver.Row) error {
		item, err := scan(row)
		all = append(all, item)
		return err
	}}
	if d.dialect != PostgreSQL {
		err := d.retryWhileBusy(ctx, busyLimit, func() error {
			all = nil
			return d.pool.Run(ctx, statement)
		})
		return all, err
	}
	// The transaction sets the isolation level. If the default is serializable, even a single query can fail or make others fail.
	tx, err := d.begin(ctx, ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }()
	err = tx.Run(ctx, statement)
	return all, err
}

// queryValue runs a query whose result has one column and at most one row. It returns otherwise if there is no row.
func queryValue[T any](ctx context.Context, d *database, otherwise T, query string, args ...any) (T, error) {
	values, err := queryAll(ctx, d, query, args, func(row driver.Row) (value T, err error) {
		err = row.Scan(&value)
		return value, err
	})
	if len(values) == 0 {
		return otherwise, err
	}
	return values[0], err
}

func (d *database) count(ctx context.Context, query string, args ...any) (int, error) {
	return queryValue(ctx, d, 0, query, args...)
}

// update runs one statement in a transaction of its own, and returns how many rows it affected.
func (d *database) update(ctx context.Context, statement string, args ...any) (affected int64, err error) {
	err = d.transact(ctx, func(tr *transaction) error {
		return d.retryWhileBusy(ctx, busyLimit, func() error {
			affected, err = tr.update(ctx, statement, args...)
			return err
		})
	})
	return affected, err
}

// commitSQLite commits, and waits for readers if it must.
func (d *database) commitSQLite(tr *transaction) error {
	if !d.mustRetryCommit(tr) {
		return tr.tx.Commit()
	}
	// Tx.Commit can be called only once. So commit with a statement, which can be retried,
	// and then begin an empty transaction for Tx.Commit to end.
	err := d.retryWhileBusy(tr.lifetime, commitLimit, func() error { return tr.exec("COMMIT") })
	if err != nil {
		return err
	}
	if err := tr.exec("BEGIN"); err == nil {
		_ = tr.tx.Commit() // The step is already stored, so an error here does not matter.
	}
	return nil
}

// mustRetryCommit reports whether a commit in SQLite fails at once if there are readers. It does
// unless the database is in WAL mode, or the connection has a busy time-out. The settings are read once.
func (d *database) mustRetryCommit(tr *transaction) bool {
	known := d.retriesCommits.Load()
	if known != nil {
		return *known
	}
	var timeout int
	var mode string
	err := tr.tx.Run(context.Background(), scanInto("PRAGMA busy_timeout", nil, &timeout), scanInto("PRAGMA journal_mode", nil, &mode))
	if err != nil {
		return true
	}
	retries := timeout <= 0 && mode != "wal"
	d.retriesCommits.Store(&retries)
	return retries
}

// retryWhileBusy calls try again for as long as SQLite says that another connection holds a lock.
func (d *database) retryWhileBusy(ctx context.Context, limit time.Duration, try func() error) error {
	if d.dialect != SQLite {
		return try()
	}
	const longestPause = 20 * time.Millisecond
	start := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		err := try()
		if err == nil || !isBusy(err) || time.Since(start) > limit {
			return err
		}
		select {
		case <-time.After(rand.N(pause)):
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ctx.Err(), err)
		}
	}
}
