// Package driver states what package sqlstore needs from a database library.
//
// Most programs never import it. Package sqlstore implements it for database/sql, and
// contrib/pgxstore for pgx. A driver only carries statements to the database. All SQL, and
// every decision about steps, time-outs and jobs, stays in package sqlstore.
package driver

import "context"

// Statement is one SQL statement, with what is to be done with its result.
type Statement struct {
	SQL string
	// Args holds values that database/sql would accept, and the user's keys.
	Args []any
	// Scan, if set, is called for each row of the result. Its error ends the statement.
	Scan func(Row) error
	// Affected, if set, receives the number of rows that the statement has changed. It cannot be set together with Scan.
	Affected *int64
}

// Row is one row of a result.
type Row interface {
	// Scan takes a [database/sql.Scanner] for each column, or a pointer to a string, an integer or a time.
	Scan(destinations ...any) error
}

// Pool is a pool of connections. It is safe for concurrent use.
//
// Two Pool values must be equal, by ==, exactly if they stand for the same pool.
// That is how a nested step knows that it can share a transaction.
type Pool interface {
	// Begin waits for a connection for as long as ctx allows, and begins a transaction at read committed,
	// if the database has that level. It may put off sending BEGIN until the transaction is first used.
	// The transaction is rolled back when lifetime ends, even if another goroutine is using it.
	Begin(ctx, lifetime context.Context) (Tx, error)
	// Run runs a statement outside any transaction.
	Run(ctx context.Context, statement Statement) error
	// MaxConnections returns the pool's limit, or 0 if it has none.
	MaxConnections() int
}

// Tx is a transaction. Its dynamic type must be comparable.
//
// A hook that outlasts its limit may still be using the transaction when the store rolls it back.
// So Rollback must be safe on any goroutine, and all use of the transaction must fail after it.
type Tx interface {
	// Run runs statements in order, in one round trip if it can, and stops at the first error.
	Run(ctx context.Context, statements ...Statement) error
	// Commit ends the transaction. It must fail if the database has rolled back instead.
	Commit() error
	// Rollback does nothing to a transaction that has ended.
	Rollback() error
}

// Pipeliner is an optional interface of a [Tx] in PostgreSQL, which saves a round trip.
type Pipeliner interface {
	// CommitAfter sends statements together with the commit. If the database refuses one of them,
	// nothing is committed, and the error is a [*StatementError]. Any other error is the commit's.
	CommitAfter(statements ...Statement) error
}

// StatementError says which of the statements given to CommitAfter the database has refused.
type StatementError struct {
	Index int
	Err   error
}

func (e *StatementError) Error() string { return e.Err.Error() }

// Unwrap returns Err.
func (e *StatementError) Unwrap() error { return e.Err }
