package pgxstore

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// driverPool implements [driver.Pool]. It holds only the pool, so two values for one pool are equal.
type driverPool struct{ pool *pgxpool.Pool }

func (p driverPool) Begin(ctx, lifetime context.Context) (driver.Tx, error) {
	pooled, err := p.pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	return newOwnTx(lifetime, pooled), nil
}

func (p driverPool) Run(ctx context.Context, statement driver.Statement) error {
	return runOne(ctx, p.pool, statement)
}

func (p driverPool) MaxConnections() int { return int(p.pool.Stat().MaxConns()) }
