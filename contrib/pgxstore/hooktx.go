package pgxstore

import (
	"context"
	"errors"
	"reflect"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// ErrStepOwnsTx is the error of Commit and Rollback on the transaction that [Tx] returns.
var ErrStepOwnsTx = errors.New("pgxstore: a hook must not commit or roll back its step's transaction; return an error to undo the step")

// stepTx is a transaction in which steps run: the store's own, or a caller's.
type stepTx interface {
	driver.Tx
	guard() *session
	// beforeHookStatement makes sure that the server is in the transaction. The connection must have been claimed.
	beforeHookStatement(ctx context.Context) error
}

// hookTx is the [pgx.Tx] that hooks get. It stands for the step's transaction, or for a savepoint in it.
type hookTx struct {
	step stepTx
	// savepoint is empty for the step's transaction itself.
	savepoint string
	// closed is set once the savepoint is released or rolled back. The session's lock guards it.
	closed bool
}

// use makes one call to pgx, unless the transaction has ended or is in use.
func use[T any](ctx context.Context, h *hookTx, call func(*session) (T, error)) (T, error) {
	var none T
	s := h.step.guard()
	if err := s.enter(); err != nil {
		return none, err
	}
	defer s.leave()
	if h.closed {
		return none, pgx.ErrTxClosed
	}
	if err := h.step.beforeHookStatement(ctx); err != nil {
		return none, err
	}
	return call(s)
}

func (h *hookTx) Begin(ctx context.Context) (pgx.Tx, error) {
	return use(ctx, h, func(s *session) (pgx.Tx, error) {
		s.savepoints++
		name := "pgxstore_" + strconv.Itoa(s.savepoints)
		if _, err := s.target.Exec(ctx, "SAVEPOINT "+name); err != nil {
			return nil, err
		}
		return &hookTx{step: h.step, savepoint: name}, nil
	})
}

func (h *hookTx) Commit(ctx context.Context) error {
	return h.endSavepoint(ctx, "RELEASE SAVEPOINT ")
}

func (h *hookTx) Rollback(ctx context.Context) error {
	return h.endSavepoint(ctx, "ROLLBACK TO SAVEPOINT ")
}

func (h *hookTx) endSavepoint(ctx context.Context, command string) error {
	if h.savepoint == "" {
		return ErrStepOwnsTx
	}
	_, err := use(ctx, h, func(s *session) (pgconn.CommandTag, error) {
		h.closed = true
		return s.target.Exec(ctx, command+h.savepoint)
	})
	return err
}

func (h *hookTx) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	return use(ctx, h, func(s *session) (pgconn.CommandTag, error) { return s.target.Exec(ctx, sql, args...) })
}

func (h *hookTx) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	rows, err := use(ctx, h, func(s *session) (pgx.Rows, error) { return s.target.Query(ctx, sql, args...) })
	return guardRows(h.step.guard(), rows, err)
}

func (h *hookTx) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	row, err := use(ctx, h, func(s *session) (pgx.Row, error) { return s.target.QueryRow(ctx, sql, args...), nil })
	return guardRow(h.step.guard(), row, err)
}

func (h *hookTx) SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults {
	results, err := use(ctx, h, func(s *session) (pgx.BatchResults, error) { return s.target.SendBatch(ctx, batch), nil })
	if err != nil {
		return pgx.FailedBatchResults(batch, err)
	}
	return guardedBatch{results: results, session: h.step.guard()}
}

func (h *hookTx) CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, source pgx.CopyFromSource) (int64, error) {
	return use(ctx, h, func(s *session) (int64, error) { return s.target.CopyFrom(ctx, table, columns, source) })
}

func (h *hookTx) Prepare(ctx context.Context, name, sql string) (*pgconn.StatementDescription, error) {
	return use(ctx, h, func(s *session) (*pgconn.StatementDescription, error) { return s.target.Prepare(ctx, name, sql) })
}

// LargeObjects sets the one private field of [pgx.LargeObjects] by reflection. Only pgx's own
// transactions can make that type otherwise, and its statements would then bypass the session.
func (h *hookTx) LargeObjects() pgx.LargeObjects {
	var objects pgx.LargeObjects
	field := reflect.ValueOf(&objects).Elem().FieldByName("tx")
	reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Set(reflect.ValueOf(h))
	return objects
}

// Conn returns nil, because nothing could stop a hook from using the connection after it has gone back to the pool.
func (h *hookTx) Conn() *pgx.Conn { return nil }

// Config returns a value in which only ConnConfig is set. River looks for this method before it tries
// Conn, to learn the query mode. It must know that mode to encode its jobs behind PgBouncer.
func (h *hookTx) Config() *pgxpool.Config {
	conn := h.step.guard().conn
	if conn == nil {
		return nil
	}
	return &pgxpool.Config{ConnConfig: conn.Config()}
}
