package pgxstore

import (
	"context"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// callersTx implements [driver.Tx] on a transaction that the store's caller has begun, and will end.
// The store rolls it back only if it cannot undo a step alone.
type callersTx struct {
	session
	tx pgx.Tx
	// rollBack makes a second rollback wait until the first is over.
	rollBack sync.Once
}

func newCallersTx(tx pgx.Tx) *callersTx {
	return &callersTx{session: session{target: tx, conn: tx.Conn()}, tx: tx}
}

func (t *callersTx) Run(ctx context.Context, statements ...driver.Statement) error {
	if err := t.enter(); err != nil {
		return err
	}
	defer t.leave()
	return t.run(ctx, statements)
}

func (t *callersTx) beforeHookStatement(context.Context) error { return nil }

func (t *callersTx) Commit() error {
	if err := t.enter(); err != nil {
		return err
	}
	defer t.leave()
	return t.tx.Commit(context.Background())
}

// Rollback interrupts a call that is under way and waits for it, because the caller will use the transaction next.
// It never fails: pgx closes a connection that cannot roll back, which has the same effect.
func (t *callersTx) Rollback() error {
	t.rollBack.Do(func() {
		if !t.end() {
			t.disconnect()
			t.call.Lock()
		} else if t.hasOpenResults() {
			t.disconnect()
		}
		ctx, cancel := context.WithTimeout(context.Background(), rollbackLimit)
		defer cancel()
		_ = t.tx.Rollback(ctx)
	})
	return nil
}

// hasOpenResults reports whether some results have not been read. The connection must have been claimed.
func (t *callersTx) hasOpenResults() bool {
	// An empty batch sends nothing, and fails if the transaction is closed. Its connection may then be somebody else's.
	err := t.tx.SendBatch(context.Background(), &pgx.Batch{}).Close()
	return err == nil && t.conn != nil && t.conn.PgConn().IsBusy()
}
