package sqlstore

import (
	"context"
	"database/sql"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// stdPool is the driver for database/sql.
type stdPool struct {
	db      *sql.DB
	dialect Dialect
}

func (p stdPool) Begin(_, lifetime context.Context) (driver.Tx, error) {
	var options *sql.TxOptions
	if p.dialect != SQLite {
		// The row's lock already orders steps. At a stricter level, a step that had waited for the lock would fail.
		options = &sql.TxOptions{Isolation: sql.LevelReadCommitted}
	}
	if p.dialect == MySQL {
		return beginMySQL(lifetime, p.db, options)
	}
	tx, err := p.db.BeginTx(lifetime, options) // Until it is committed, lifetime ends with the other context.
	return stdTx{tx}, err
}

func (p stdPool) Run(ctx context.Context, statement driver.Statement) error {
	return runStd(ctx, p.db, statement)
}

func (p stdPool) MaxConnections() int { return p.db.Stats().MaxOpenConnections }

// adopt prepares a caller's transaction as Begin does the store's own.
func (p stdPool) adopt(tx driver.Tx) driver.Tx {
	if std, ok := tx.(stdTx); ok && p.dialect == MySQL {
		return &mySQLTx{stdTx: std, pool: p.db}
	}
	return tx
}

// stdTx implements driver.Tx.
type stdTx struct{ *sql.Tx }

// unwrapTx returns a transaction without the wrapper that it has in MySQL.
func unwrapTx(tx driver.Tx) driver.Tx {
	if wrapped, ok := tx.(*mySQLTx); ok {
		return wrapped.stdTx
	}
	return tx
}

func (t stdTx) Run(ctx context.Context, statements ...driver.Statement) error {
	for _, statement := range statements {
		if err := runStd(ctx, t.Tx, statement); err != nil {
			return err
		}
	}
	return nil
}

// stdRunner is a *sql.DB or a *sql.Tx.
type stdRunner interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func runStd(ctx context.Context, on stdRunner, statement driver.Statement) error {
	if statement.Scan != nil {
		return queryStd(ctx, on, statement)
	}
	result, err := on.ExecContext(ctx, statement.SQL, statement.Args...)
	if err != nil || statement.Affected == nil {
		return err
	}
	*statement.Affected, err = result.RowsAffected()
	return err
}

func queryStd(ctx context.Context, on stdRunner, statement driver.Statement) error {
	rows, err := on.QueryContext(ctx, statement.SQL, statement.Args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := statement.Scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
