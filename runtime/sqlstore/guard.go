package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"reflect"
)

// guardedTx is the *sql.Tx that hooks get on SQLite and MySQL. Before it passes a statement to the real
// transaction, it checks that the transaction is still open. Without that check, the writes of
// a hook that carries on after the database has rolled back would be committed one by one.
//
// Package database/sql offers no way to wrap a Tx, so this file implements a small driver
// whose only transaction forwards to the real one.
type guardedTx struct {
	pool *sql.DB
	tx   *sql.Tx
}

func newGuardedTx(target *transaction, tx *sql.Tx) *guardedTx {
	pool := sql.OpenDB(guardConn{target, tx})
	wrapper, _ := pool.Begin() // Nothing in guardConn can make it fail.
	return &guardedTx{pool, wrapper}
}

var errHookEndedTx = errors.New("a hook must not commit or roll back its step's transaction")

// close ends the wrapper, and closes any Rows that a hook has left open. It fails if a hook has already ended it.
func (g *guardedTx) close() error {
	defer func() { _ = g.pool.Close() }()
	if err := g.tx.Rollback(); err != nil {
		return errHookEndedTx
	}
	return nil
}

// guardConn implements driver.Driver, driver.Connector, driver.Conn and driver.Tx.
type guardConn struct {
	target *transaction
	// tx is the transaction that target wraps.
	tx *sql.Tx
}

func (c guardConn) Open(string) (driver.Conn, error)             { return c, nil }
func (c guardConn) Connect(context.Context) (driver.Conn, error) { return c, nil }
func (c guardConn) Driver() driver.Driver                        { return c }
func (c guardConn) Begin() (driver.Tx, error)                    { return c, nil }
func (guardConn) Commit() error                                  { return errHookEndedTx }
func (guardConn) Rollback() error                                { return nil }
func (guardConn) Close() error                                   { return nil }

// CheckNamedValue leaves arguments for the real driver to convert.
func (guardConn) CheckNamedValue(*driver.NamedValue) error { return nil }

// Prepare only keeps the text, so that each use of the statement is checked like any other.
func (c guardConn) Prepare(query string) (driver.Stmt, error) { return guardStmt{c, query}, nil }

func (c guardConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if err := c.target.checkOpenForHook(); err != nil {
		return nil, err
	}
	ctx, release := c.bind(ctx)
	defer release()
	result, err := c.tx.ExecContext(ctx, query, arguments(args)...)
	return result, c.target.noteHookResult(err)
}

func (c guardConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if err := c.target.checkOpenForHook(); err != nil {
		return nil, err
	}
	ctx, release := c.bind(ctx)
	rows, err := c.tx.QueryContext(ctx, query, arguments(args)...)
	if err != nil {
		release()
		return nil, c.target.noteHookResult(err)
	}
	guarded := &guardRows{target: c.target, rows: rows, release: release}
	guarded.types, err = rows.ColumnTypes()
	if err != nil {
		return nil, errors.Join(err, guarded.Close())
	}
	return guarded, nil
}

// bind returns a context that also ends with the transaction, whichever context the hook gave to its statement.
func (c guardConn) bind(ctx context.Context) (bound context.Context, release func()) {
	bound, cancel := context.WithCancel(ctx)
	detach := context.AfterFunc(c.target.lifetime, cancel)
	return bound, func() {
		detach()
		cancel()
	}
}

// arguments turns the driver's values back into arguments for the real transaction.
func arguments(values []driver.NamedValue) []any {
	args := make([]any, len(values))
	for i, value := range values {
		args[i] = sql.Named(value.Name, value.Value) // An empty name leaves the argument positional.
	}
	return args
}

// guardStmt implements driver.Stmt.
type guardStmt struct {
	conn  guardConn
	query string
}

func (s guardStmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.query, args)
}

func (s guardStmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.query, args)
}

// Exec and Query are required by driver.Stmt, but database/sql always calls the two methods above instead.
func (guardStmt) Exec([]driver.Value) (driver.Result, error) { return nil, errors.ErrUnsupported }
func (guardStmt) Query([]driver.Value) (driver.Rows, error)  { return nil, errors.ErrUnsupported }
func (guardStmt) NumInput() int                              { return -1 }
func (guardStmt) Close() error                               { return nil }

// guardRows implements driver.Rows over the rows of the real transaction.
type guardRows struct {
	target  *transaction
	rows    *sql.Rows
	types   []*sql.ColumnType
	release func()
	// atEnd is set once the current result has been read. rows is then at the next result, if hasNext is set.
	atEnd, hasNext bool
}

func (r *guardRows) Columns() []string {
	names := make([]string, len(r.types))
	for i, column := range r.types {
		names[i] = column.Name()
	}
	return names
}

func (r *guardRows) Next(values []driver.Value) error {
	more := !r.atEnd && r.rows.Next()
	if !more {
		return cmp.Or(r.endResult(), io.EOF)
	}
	targets := make([]any, len(values))
	for i := range values {
		targets[i] = (*any)(&values[i])
	}
	return r.rows.Scan(targets...)
}

// endResult finds out whether another result follows, as it can from a stored procedure in MySQL.
func (r *guardRows) endResult() error {
	if !r.atEnd {
		r.atEnd = true
		r.hasNext = r.rows.NextResultSet()
	}
	return r.target.noteHookResult(r.rows.Err())
}

func (r *guardRows) HasNextResultSet() bool { return r.hasNext }

func (r *guardRows) NextResultSet() error {
	err := r.endResult()
	if err != nil || !r.hasNext {
		return cmp.Or(err, io.EOF)
	}
	r.atEnd = false
	r.types, err = r.rows.ColumnTypes()
	return err
}

func (r *guardRows) Close() error {
	defer r.release()
	err := r.rows.Close()
	// A statement can still fail while the rest of its rows are skipped.
	_ = r.target.noteHookResult(cmp.Or(err, r.rows.Err()))
	return err
}

func (r *guardRows) ColumnTypeDatabaseTypeName(i int) string { return r.types[i].DatabaseTypeName() }
func (r *guardRows) ColumnTypeScanType(i int) reflect.Type   { return r.types[i].ScanType() }
func (r *guardRows) ColumnTypeNullable(i int) (bool, bool)   { return r.types[i].Nullable() }
func (r *guardRows) ColumnTypeLength(i int) (int64, bool)    { return r.types[i].Length() }
