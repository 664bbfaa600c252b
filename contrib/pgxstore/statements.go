package pgxstore

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// querier is what a pgx pool, connection and transaction have in common.
type querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
	CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, source pgx.CopyFromSource) (int64, error)
}

func runOne(ctx context.Context, on querier, statement driver.Statement) error {
	exec := func() (pgconn.CommandTag, error) { return on.Exec(ctx, statement.SQL, statement.Args...) }
	query := func() (pgx.Rows, error) { return on.Query(ctx, statement.SQL, statement.Args...) }
	return readResult(statement, exec, query)
}

// runBatch runs statements in one round trip, or two if pgx has yet to prepare some of them on this connection.
// If one fails, failed is its index. It is len(statements) for an error that comes after the last result.
func runBatch(ctx context.Context, on querier, statements []driver.Statement) (failed int, err error) {
	batch := &pgx.Batch{QueuedQueries: make([]*pgx.QueuedQuery, 0, len(statements))}
	for _, statement := range statements {
		batch.Queue(statement.SQL, statement.Args...)
	}
	results := on.SendBatch(ctx, batch)
	for i, statement := range statements {
		if err := readResult(statement, results.Exec, results.Query); err != nil {
			_ = results.Close() // The first error is the one to report.
			return culprit(statements, i, err), err
		}
	}
	return len(statements), results.Close()
}

// culprit returns the index of the statement that caused an error in the result at index i. They differ
// if pgx could not prepare a statement or encode its arguments, because it reports that in the first result.
func culprit(statements []driver.Statement, i int, err error) int {
	if unsent, ok := errors.AsType[pgx.ErrPreprocessingBatch](err); ok {
		return max(i, slices.IndexFunc(statements, func(s driver.Statement) bool { return s.SQL == unsent.SQL() }))
	}
	return i
}

// readResult gets a statement's result from exec or from query, whichever suits it, and hands that over.
func readResult(statement driver.Statement, exec func() (pgconn.CommandTag, error), query func() (pgx.Rows, error)) error {
	if statement.Scan == nil {
		tag, err := exec()
		if statement.Affected != nil {
			*statement.Affected = tag.RowsAffected()
		}
		return err
	}
	rows, err := query()
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := statement.Scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
