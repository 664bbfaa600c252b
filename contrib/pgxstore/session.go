package pgxstore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// rollbackLimit is how long a rollback, or a request to cancel a statement, waits for the server.
const rollbackLimit = 5 * time.Second

// These are the values of [pgconn.PgConn.TxStatus].
const (
	statusIdle   = 'I'
	statusFailed = 'E'
)

var errInUse = errors.New("pgxstore: another call is using the step's transaction, which takes one at a time")

// preparer is a pgx connection or transaction.
type preparer interface {
	querier
	Prepare(ctx context.Context, name, sql string) (*pgconn.StatementDescription, error)
}

// session guards a connection for the length of one transaction. It lets
// one call use the connection at a time, and none once the transaction has ended.
type session struct {
	// target takes the statements. It is conn, or a caller's transaction on conn.
	target preparer
	// conn is nil if a caller's transaction does not show its connection.
	conn *pgx.Conn
	// call is held during each call to pgx, and guards the connection and savepoints.
	call  sync.Mutex
	ended atomic.Bool
	// savepoints counts the savepoints that hooks have set, so that each gets a name of its own.
	savepoints int
}

// enter claims the connection for one call, which must end with leave. It refuses a second
// call in place of waiting, because the first may be running the very code that makes the second.
func (s *session) enter() error {
	if s.ended.Load() {
		return pgx.ErrTxClosed
	}
	if !s.call.TryLock() {
		return errInUse
	}
	if s.ended.Load() {
		s.call.Unlock()
		return pgx.ErrTxClosed
	}
	return nil
}

func (s *session) leave() { s.call.Unlock() }

// end refuses all later calls. It reports whether it has claimed the connection, which it cannot while a call is under way.
func (s *session) end() (claimed bool) {
	s.ended.Store(true)
	return s.call.TryLock()
}

// disconnect makes the server roll back, and any call that is under way fail.
// It uses only those parts of pgx that are safe beside such a call.
func (s *session) disconnect() {
	if s.conn == nil {
		return
	}
	socket := s.conn.PgConn().Conn()
	// The deadline keeps a statement from being sent after the request to cancel it.
	_ = socket.SetDeadline(time.Now())
	// A server that is running a statement does not notice a closed socket, and would keep its locks.
	ctx, cancel := context.WithTimeout(context.Background(), rollbackLimit)
	defer cancel()
	_ = s.conn.PgConn().CancelRequest(ctx)
	_ = socket.Close()
}

// run runs the store's statements. The connection must have been claimed.
func (s *session) run(ctx context.Context, statements []driver.Statement) error {
	switch len(statements) {
	case 0:
		return nil
	case 1:
		return s.explain(runOne(ctx, s.target, statements[0]))
	default:
		_, err := runBatch(ctx, s.target, statements)
		return s.explain(err)
	}
}

// explain adds the cause to pgx's "conn busy".
func (s *session) explain(err error) error {
	// The connection of a caller's transaction that is closed may be somebody else's already.
	if err == nil || s.conn == nil || errors.Is(err, pgx.ErrTxClosed) || !s.conn.PgConn().IsBusy() {
		return err
	}
	return fmt.Errorf("pgxstore: Rows or BatchResults of the transaction are still open, or a Row has not been scanned: %w", err)
}

// guard lets a transaction that embeds a session hand it to hooks.
func (s *session) guard() *session { return s }
