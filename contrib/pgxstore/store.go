package pgxstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/fsmgen/fsmgen/runtime/contract"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

// New is [sqlstore.New] for a pgx pool. The table's Dialect may be left out.
func New[K comparable, S, Kind sqlstore.Name, E sqlstore.Event[Kind], M sqlstore.Machine[S, E], PS contract.NameParser[S], PK contract.NameParser[Kind]](
	pool *pgxpool.Pool, table sqlstore.Table, build func(S) (M, error), options ...sqlstore.Option,
) (*sqlstore.Store[K, S, E], error) {
	if pool == nil {
		return nil, errors.New("pgxstore: New needs a pool")
	}
	if table.Dialect != 0 && table.Dialect != sqlstore.PostgreSQL {
		return nil, errors.New("pgxstore: the table's Dialect must be PostgreSQL, or be left out")
	}
	table.Dialect = sqlstore.PostgreSQL
	return sqlstore.NewOnDriver[K, S, Kind, E, M, PS, PK](driverPool{pool}, table, build, options...)
}

// Tx returns the transaction of the step whose hook was given ctx. It panics
// anywhere else, and in the hooks of a store that does not come from [New].
//
// The transaction differs from pgx's own in three ways. Its Commit and Rollback return [ErrStepOwnsTx],
// though those of a nested transaction from its Begin work as usual. Its Conn returns nil. And once it
// has ended, it and its results return [pgx.ErrTxClosed], even to a hook that is still running.
func Tx(ctx context.Context) pgx.Tx {
	step, ok := sqlstore.DriverTx(ctx).(stepTx)
	if !ok {
		panic("pgxstore: Tx was called in a step that runs on database/sql; call sqlstore.Tx there")
	}
	return &hookTx{step: step}
}

// Join is [sqlstore.Store.Join] for a pgx transaction. Calls that are given the context joined, on any
// store of the same pool, run in tx. Call afterCommit once tx is committed, to run the work that hooks have queued.
//
// A hook may pass the transaction that it has from [Tx]. Its own step then runs the queued work.
func Join[K comparable, S sqlstore.Name, E fmt.Stringer](ctx context.Context, store *sqlstore.Store[K, S, E], tx pgx.Tx) (joined context.Context, afterCommit func(context.Context)) {
	if hook, ok := tx.(*hookTx); ok {
		return store.JoinDriver(ctx, hook.step)
	}
	return store.JoinDriver(ctx, newCallersTx(tx))
}
