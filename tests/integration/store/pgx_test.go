package store

import (
	"cmp"
	"context"
	"database/sql"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/contrib/pgxstore"
	"github.com/fsmgen/fsmgen/tests/integration/ticket"
)

// nativePgx is PostgreSQL through contrib/pgxstore.
var nativePgx = func() backend {
	b := postgres
	b.name = "pgx"
	b.openPool = openPgxPool
	return b
}()

// pgxPool is a native pool of pgx.
type pgxPool struct {
	native *pgxpool.Pool
	db     *sql.DB
}

func openPgxPool(t *testing.T, _, source string, limit int) pool {
	// A pgx pool always has a limit. With this one, a sweep runs as many rows at once as on a pool that has none.
	const plenty = 64
	config, err := pgxpool.ParseConfig(source)
	require.NoError(t, err)
	config.MaxConns = int32(cmp.Or(limit, plenty))
	return openPgxConfig(t, config)
}

func openPgxConfig(t *testing.T, config *pgxpool.Config) pgxPool {
	native, err := pgxpool.NewWithConfig(context.Background(), config)
	require.NoError(t, err)
	p := pgxPool{native: native, db: stdlib.OpenDBFromPool(native)}
	t.Cleanup(p.close)
	return p
}

func (p pgxPool) standard() *sql.DB { return p.db }

func (p pgxPool) close() {
	_ = p.db.Close()
	p.native.Close()
}

func (p pgxPool) begin(ctx context.Context) (libraryTx, error) {
	tx, err := p.native.Begin(ctx)
	return pgxTx{tx}, err
}

func (pgxPool) hookTx(ctx context.Context) libraryTx { return pgxTx{pgxstore.Tx(ctx)} }

type pgxTx struct{ tx pgx.Tx }

func (p pgxTx) exec(ctx context.Context, query string, args []any) error {
	_, err := p.tx.Exec(ctx, query, args...)
	return err
}

func (p pgxTx) queryRow(ctx context.Context, query string, args []any) scanner {
	return p.tx.QueryRow(ctx, query, args...)
}

func (p pgxTx) prepare(ctx context.Context, query string) (func() error, error) {
	_, err := p.tx.Prepare(ctx, "prepared", query)
	return func() error { return p.exec(context.Background(), "prepared", nil) }, err
}

func (p pgxTx) join(ctx context.Context, store *ticketStore) (context.Context, func(context.Context)) {
	return pgxstore.Join(ctx, store, p.tx)
}

func (p pgxTx) startTimeouts(ctx context.Context, store *ticketStore, key int64) error {
	joined, _ := p.join(ctx, store)
	return store.StartTimeouts(joined, nil, key)
}

func (p pgxTx) fireIn(ctx context.Context, store *ticketStore, key int64, ev ticket.Event) (ticket.State, func(context.Context), error) {
	joined, afterCommit := p.join(ctx, store)
	state, err := store.Fire(joined, key, ev)
	return state, afterCommit, err
}

func (p pgxTx) commit() error   { return p.tx.Commit(context.Background()) }
func (p pgxTx) rollback() error { return p.tx.Rollback(context.Background()) }
