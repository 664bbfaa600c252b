package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"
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
	pool    *sql.DB
	dialect Dialect
	// retriesCommits caches the result of mustRetryCommit.
	retriesCommits atomic.Pointer[bool]
}

// transact runs work in a new transaction, and commits it unless work fails.
//
// The end of ctx rolls the transaction back, but only until the commit begins,
// because nobody would know the outcome of a commit that was cut short.
func (d *database) transact(ctx context.Context, work func(*transaction) error) error {
	lifetime, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	detach := context.AfterFunc(ctx, cancel)
	defer detach()

	tx, err := d.begin(ctx, lifetime)
	if err != nil {
		return unavailableError{withContextError(ctx, err)}
	}
	tr := &transaction{db: d, tx: tx, lifetime: lifetime, owned: true, lostTo: new(atomic.Pointer[error])}
	defer tr.afterEnd.release()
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
		err = d.commitSQLite(tr)
	} else {
		limit := time.AfterFunc(commitLimit, cancel)
		defer limit.Stop()
		err = tx.Commit()
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrCommit, err)
	}
	return nil
}

// begin waits for as long as ctx allows, and returns a transaction that is rolled back when lifetime ends.
func (d *database) begin(ctx, lifetime context.Context) (*sql.Tx, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if d.dialect == PostgreSQL {
		// The row's lock already orders steps. At a stricter level, a step that had waited for the lock would fail.
		return d.pool.BeginTx(lifetime, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	}
	var tx *sql.Tx
	err := retryWhileBusy(ctx, busyLimit, func() error {
		var err error
		tx, err = d.pool.BeginTx(lifetime, nil)
		return err
	})
	return tx, err
}

// querier is a *sql.DB or a *sql.Tx.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// read runs queries that take no locks. It may call work more than once.
func (d *database) read(ctx context.Context, work func(querier) error) error {
	if d.dialect == SQLite {
		return retryWhileBusy(ctx, busyLimit, func() error { return work(d.pool) })
	}
	// The transaction sets the isolation level. If the default is serializable, even a single query can fail or make others fail.
	tx, err := d.begin(ctx, ctx)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	return work(tx)
}

// eachRow runs a query, and calls scan for each row of its result.
func eachRow(ctx context.Context, from querier, query string, args []any, scan func(*sql.Rows) error) error {
	rows, err := from.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// commitSQLite commits, and waits for readers if it must.
func (d *database) commitSQLite(tr *transaction) error {
	if !d.mustRetryCommit(tr) {
		return tr.tx.Commit()
	}
	// Tx.Commit can be called only once. So commit with a statement, which can be retried,
	// and then begin an empty transaction for Tx.Commit to end.
	err := retryWhileBusy(tr.lifetime, commitLimit, func() error { return tr.exec("COMMIT") })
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
	if err := tr.tx.QueryRow("PRAGMA busy_timeout").Scan(&timeout); err != nil {
		return true
	}
	var mode string
	if err := tr.tx.QueryRow("PRAGMA journal_mode").Scan(&mode); err != nil {
		return true
	}
	retries := timeout <= 0 && mode != "wal"
	d.retriesCommits.Store(&retries)
	return retries
}

// retryWhileBusy calls try again for as long as SQLite says that another connection holds a lock.
// It goes by SQLite's message, because each driver has its own error type.
func retryWhileBusy(ctx context.Context, limit time.Duration, try func() error) error {
	const longestPause = 20 * time.Millisecond
	start := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		err := try()
		if err == nil || !strings.Contains(err.Error(), "database is locked") || time.Since(start) > limit {
			return err
		}
		select {
		case <-time.After(rand.N(pause)):
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ctx.Err(), err)
		}
	}
}
