package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// commitLimit bounds a commit, which the caller's context does not.
	commitLimit = 30 * time.Second
	// busyLimit is how long the store waits for one of SQLite's locks.
	busyLimit = time.Minute
	// callersBusyLimit is that in a caller's transaction. It is short, since one that has already read will never get the lock.
	callersBusyLimit = 5 * time.Second
)

// database begins and ends transactions on a pool of connections.
type database struct {
	pool    *sql.DB
	dialect Dialect
	// busyTimeout is SQLite's setting in milliseconds, once it has been read.
	busyTimeout atomic.Pointer[int]
}

// unavailableError means that a transaction could not begin, which is no fault of any row.
type unavailableError struct{ error }

func (e unavailableError) Unwrap() error { return e.error }

// transact runs work in a new transaction, and commits that unless work fails.
// The end of ctx rolls it back, but only until the commit begins: a commit that is cut short leaves its outcome in doubt.
func (d *database) transact(ctx context.Context, work func(*transaction) error) error {
	lifetime, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	detach := context.AfterFunc(ctx, cancel)
	defer detach()

	tx, err := d.begin(ctx, lifetime)
	if err != nil {
		return unavailableError{withContextError(ctx, err)}
	}
	tr := &transaction{db: d, tx: tx, lifetime: lifetime, owned: true}
	defer tr.rollBack() // After a commit it does nothing.
	if err := work(tr); err != nil {
		return withContextError(ctx, err)
	}

	detach()
	if err := ctx.Err(); err != nil {
		return err
	}
	limit := time.AfterFunc(commitLimit, cancel)
	defer limit.Stop()
	if err := d.commit(tr); err != nil {
		return fmt.Errorf("%w: %w", ErrCommit, err)
	}
	return nil
}

// withContextError makes sure that errors.Is finds the end of ctx, when that has caused some other error.
func withContextError(ctx context.Context, err error) error {
	if ctx.Err() == nil || errors.Is(err, ctx.Err()) {
		return err
	}
	if errors.Is(err, context.Canceled) {
		// The deadline of ctx has cancelled a context of the store's, which is nothing for errors.Is to find.
		return fmt.Errorf("%w: %s", ctx.Err(), err.Error())
	}
	return fmt.Errorf("%w: %w", ctx.Err(), err)
}

func (d *database) begin(ctx, lifetime context.Context) (*sql.Tx, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if d.dialect == PostgreSQL {
		// The row's lock orders steps. At a stricter level, a step that had waited for it would fail.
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

func (d *database) commit(tr *transaction) error {
	if d.dialect == PostgreSQL || d.waitsByItself(tr) {
		return tr.tx.Commit()
	}
	// Outside WAL mode a commit must wait for readers, and Tx.Commit can be tried only once.
	// So a statement commits, and leaves an empty transaction for Tx.Commit to end.
	err := retryWhileBusy(tr.lifetime, commitLimit, func() error { return tr.exec("COMMIT") })
	if err != nil {
		return err
	}
	if err := tr.exec("BEGIN"); err == nil {
		_ = tr.tx.Commit() // The step is stored, whatever becomes of this.
	}
	return nil
}

// waitsByItself reports whether SQLite's connections have a busy time-out.
func (d *database) waitsByItself(tr *transaction) bool {
	if known := d.busyTimeout.Load(); known != nil {
		return *known > 0
	}
	var milliseconds int
	if err := tr.tx.QueryRowContext(tr.lifetime, "PRAGMA busy_timeout").Scan(&milliseconds); err != nil {
		return false
	}
	d.busyTimeout.Store(&milliseconds)
	return milliseconds > 0
}

// read runs queries that take no locks. It may run them again.
func (d *database) read(ctx context.Context, work func(querier) error) error {
	if d.dialect == SQLite {
		return retryWhileBusy(ctx, busyLimit, func() error { return work(d.pool) })
	}
	// Where the default level is serializable, even a lone query can fail, or make others fail.
	tx, err := d.begin(ctx, ctx)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	return work(tx)
}

// retryWhileBusy tries again while SQLite says that another connection has a lock.
// Drivers have error types of their own, but all pass on SQLite's message.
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
