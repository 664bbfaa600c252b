package pgxstore

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

var (
	beginStatement  = driver.Statement{SQL: "BEGIN ISOLATION LEVEL READ COMMITTED"}
	commitStatement = driver.Statement{SQL: "COMMIT"}

	errEndedByHook = errors.New("pgxstore: a hook must not end its step's transaction")
)

// ownTx is a transaction that the store has begun, on a connection from the pool.
// It implements [driver.Tx] and [driver.Pipeliner].
type ownTx struct {
	session
	pooled   *pgxpool.Conn
	lifetime context.Context
	// stopWatching cancels the rollback that waits for lifetime to end.
	stopWatching func() bool
	// begun is set once the server has run BEGIN. The session's lock guards it.
	begun bool
	// finish runs the commit or the rollback, and makes any other wait until that is over.
	finish sync.Once
}

func newOwnTx(lifetime context.Context, pooled *pgxpool.Conn) *ownTx {
	conn := pooled.Conn()
	t := &ownTx{session: session{target: conn, conn: conn}, pooled: pooled, lifetime: lifetime}
	t.stopWatching = context.AfterFunc(lifetime, func() { t.finish.Do(t.rollBackAndRelease) })
	return t
}

func (t *ownTx) Run(ctx context.Context, statements ...driver.Statement) error {
	if err := t.enter(); err != nil {
		return err
	}
	defer t.leave()
	return t.runInside(ctx, statements)
}

// runInside runs statements inside the transaction, which it begins if need be.
func (t *ownTx) runInside(ctx context.Context, statements []driver.Statement) error {
	if t.begun {
		if t.status() == statusIdle {
			return errEndedByHook // The server would commit each statement on its own.
		}
		return t.run(ctx, statements)
	}
	err := t.run(ctx, slices.Concat([]driver.Statement{beginStatement}, statements))
	// If pgx could not prepare a statement, it has not sent BEGIN either.
	t.begun = t.status() != statusIdle
	return err
}

func (t *ownTx) beforeHookStatement(ctx context.Context) error { return t.runInside(ctx, nil) }

func (t *ownTx) status() byte { return t.conn.PgConn().TxStatus() }

func (t *ownTx) Commit() error { return t.CommitAfter() }

func (t *ownTx) CommitAfter(statements ...driver.Statement) error {
	t.stopWatching()
	err := pgx.ErrTxClosed
	t.finish.Do(func() { err = t.commitAndRelease(statements) })
	return err
}

func (t *ownTx) commitAndRelease(statements []driver.Statement) error {
	if !t.end() {
		t.abandon()
		return errInUse
	}
	defer t.release()
	if !t.begun {
		if err := t.runInside(t.lifetime, nil); err != nil {
			return err
		}
	}
	switch {
	case t.status() == statusIdle:
		return errEndedByHook
	case t.status() == statusFailed && len(statements) == 0:
		// The server would take COMMIT for ROLLBACK, and report no error.
		return pgx.ErrTxCommitRollback
	}

	failed, err := runBatch(t.lifetime, t.conn, slices.Concat(statements, []driver.Statement{commitStatement}))
	if failed < len(statements) && t.skippedCommit(err) {
		return &driver.StatementError{Index: failed, Err: t.explain(err)}
	}
	return t.explain(err)
}

// skippedCommit reports whether it is certain that the server has not run the COMMIT of a batch
// that failed. It is not if the connection was lost, even with an error that names a statement.
func (t *ownTx) skippedCommit(err error) bool {
	_, unsent := errors.AsType[pgx.ErrPreprocessingBatch](err)
	return unsent || !t.conn.IsClosed() && t.status() != statusIdle
}

// Rollback never fails, because a connection that cannot roll back is closed, which has the same effect.
func (t *ownTx) Rollback() error {
	t.stopWatching()
	t.finish.Do(t.rollBackAndRelease)
	return nil
}

func (t *ownTx) rollBackAndRelease() {
	if t.end() {
		t.release()
	} else {
		t.abandon()
	}
}

// release rolls back unless the transaction is over, and gives the connection
// back. The pool closes a connection that is busy or still in a transaction.
func (t *ownTx) release() {
	defer t.pooled.Release()
	switch {
	case t.conn.PgConn().IsBusy():
		t.disconnect()
	case t.status() != statusIdle:
		ctx, cancel := context.WithTimeout(context.Background(), rollbackLimit)
		defer cancel()
		_, _ = t.conn.Exec(ctx, "ROLLBACK")
	}
}

// abandon gives up a connection that a call is still using. The
// connection leaves the pool for good, so it does not matter when that call returns.
func (t *ownTx) abandon() {
	t.disconnect()
	t.pooled.Hijack()
}
