package store

import (
	"context"
	"database/sql"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

// ticketStore is the store that most tests use.
type ticketStore = sqlstore.Store[int64, ticket.State, ticket.Event]

// pool hides which library a store runs on.
type pool interface {
	// standard returns the same connections as a *sql.DB, for the tests' own statements.
	standard() *sql.DB
	begin(ctx context.Context) (libraryTx, error)
	// hookTx returns the transaction of the step whose hook was given ctx.
	hookTx(ctx context.Context) libraryTx
	close()
}

// libraryTx is a transaction of a pool.
type libraryTx interface {
	exec(ctx context.Context, query string, args []any) error
	queryRow(ctx context.Context, query string, args []any) scanner
	// prepare returns a function that runs a prepared statement.
	prepare(ctx context.Context, query string) (run func() error, err error)
	// join is Store.Join. Calls on any store of the pool run in this transaction if they are given joined.
	join(ctx context.Context, store *ticketStore) (joined context.Context, afterCommit func(context.Context))
	// startTimeouts starts a new ticket's time-outs in this transaction.
	startTimeouts(ctx context.Context, store *ticketStore, key int64) error
	// fireIn steps a ticket in this transaction, as Store.FireIn does.
	fireIn(ctx context.Context, store *ticketStore, key int64, ev ticket.Event) (state ticket.State, afterCommit func(context.Context), err error)
	commit() error
	rollback() error
}

type scanner interface {
	Scan(destinations ...any) error
}

// transaction is a test's or a hook's transaction, which takes statements with $1 parameters.
type transaction struct {
	libraryTx
	backend backend
}

func (tx transaction) exec(ctx context.Context, query string, args ...any) error {
	query, args = tx.backend.spell(query, args)
	return tx.libraryTx.exec(ctx, query, args)
}

func (tx transaction) queryRow(ctx context.Context, query string, args ...any) scanner {
	query, args = tx.backend.spell(query, args)
	return tx.libraryTx.queryRow(ctx, query, args)
}

// sqlPool is a pool of database/sql.
type sqlPool struct{ db *sql.DB }

func openSQLPool(t *testing.T, driver, source string, limit int) pool {
	db := open(t, driver, source)
	db.SetMaxOpenConns(limit)
	return sqlPool{db}
}

func open(t *testing.T, driver, source string) *sql.DB {
	db, err := sql.Open(driver, source)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func (p sqlPool) standard() *sql.DB { return p.db }
func (p sqlPool) close()            { _ = p.db.Close() }

func (p sqlPool) begin(ctx context.Context) (libraryTx, error) {
	tx, err := p.db.BeginTx(ctx, nil)
	return sqlTx{tx}, err
}

func (sqlPool) hookTx(ctx context.Context) libraryTx { return sqlTx{sqlstore.Tx(ctx)} }

type sqlTx struct{ tx *sql.Tx }

func (s sqlTx) exec(ctx context.Context, query string, args []any) error {
	_, err := s.tx.ExecContext(ctx, query, args...)
	return err
}

func (s sqlTx) queryRow(ctx context.Context, query string, args []any) scanner {
	return s.tx.QueryRowContext(ctx, query, args...)
}

func (s sqlTx) prepare(ctx context.Context, query string) (func() error, error) {
	prepared, err := s.tx.PrepareContext(ctx, query)
	return func() error {
		_, err := prepared.Exec()
		return err
	}, err
}

func (s sqlTx) join(ctx context.Context, store *ticketStore) (context.Context, func(context.Context)) {
	return store.Join(ctx, s.tx)
}

func (s sqlTx) startTimeouts(ctx context.Context, store *ticketStore, key int64) error {
	return store.StartTimeouts(ctx, s.tx, key)
}

func (s sqlTx) fireIn(ctx context.Context, store *ticketStore, key int64, ev ticket.Event) (ticket.State, func(context.Context), error) {
	return store.FireIn(ctx, s.tx, key, ev)
}

func (s sqlTx) commit() error   { return s.tx.Commit() }
func (s sqlTx) rollback() error { return s.tx.Rollback() }
