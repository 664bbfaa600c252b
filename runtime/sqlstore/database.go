package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// commitLimit bounds a commit, which the caller's context does not.
const commitLimit = 30 * time.Second

// database begins and ends transactions on a pool of connections.
type database struct {
	pool    *sql.DB
	dialect Dialect
	// oneTry is the answer of commitsAtOneTry, once that is known.
	oneTry atomic.Pointer[bool]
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
	defer tr.afterEnd.release()
	defer tr.rollBack() // After a commit it does nothing.
	if err := work(tr); err != nil {
		return withContextError(ctx, err)
	}

	detach()
	if err := ctx.Err(); err != nil {
		return err
	}
	if tr.ended.Load() {
		return errTransactionLost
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

// withContextError makes sure that errors.Is finds the end of ctx, when that has caused some other error.
func withContextError(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		return err
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && errors.Is(err, context.Canceled) {
		// The deadline has cancelled one of the store's own contexts. Hide that, since the caller cancelled nothing.
		return fmt.Errorf("%w: %s", ctx.Err(), err.Error())
	}
	if errors.Is(err, ctx.Err()) {
		return err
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
