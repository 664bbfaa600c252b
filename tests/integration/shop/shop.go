// Package shop holds the samples of docs/pgx.md: hooks that use sqlc's queries and River in their step's transaction.
// To regenerate the folder queries, run sqlc generate there.
package shop

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"

	"github.com/fsmgen/fsmgen/contrib/pgxstore"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/shop/queries"
)

// Orders is the store of orders.
type Orders = sqlstore.Store[int64, OrderState, OrderEvent]

// NewOrders returns a store whose steps queue their e-mail in jobs.
func NewOrders(pool *pgxpool.Pool, jobs *river.Client[pgx.Tx]) (*Orders, error) {
	table := sqlstore.Table{Name: "orders", Key: "id", State: "state"}
	return pgxstore.New[int64](pool, table, func(s OrderState) (*OrderMachine, error) {
		return RestoreOrderMachine(hooks{jobs}, s)
	})
}

type hooks struct{ jobs *river.Client[pgx.Tx] }

func (hooks) RecordPayment(ctx context.Context, cents int64) error {
	payment := queries.AddPaymentParams{OrderID: sqlstore.Key[int64](ctx), Cents: cents}
	return queries.New(pgxstore.Tx(ctx)).AddPayment(ctx, payment)
}

// Receipt is the arguments of the River job that e-mails a receipt.
type Receipt struct{ OrderID int64 }

// Kind names the job for River.
func (Receipt) Kind() string { return "receipt" }

func (h hooks) SendReceipt(ctx context.Context) {
	_, err := h.jobs.InsertTx(ctx, pgxstore.Tx(ctx), Receipt{OrderID: sqlstore.Key[int64](ctx)}, nil)
	sqlstore.Fail(ctx, err) // An enter hook cannot return its error.
}

// Checkout creates an order and pays for it, both or neither.
func Checkout(ctx context.Context, pool *pgxpool.Pool, orders *Orders, id, cents int64) error {
	tx, err := pool.Begin(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback(ctx) }()
	if _, err := tx.Exec(ctx, "INSERT INTO orders (id) VALUES ($1)", id); err != nil {
		return err
	}
	joined, afterCommit := pgxstore.Join(ctx, orders, tx)
	if _, err := orders.Fire(joined, id, OrderEventPay(cents)); err != nil {
		return err
	}
	if err := tx.Commit(ctx); err != nil {
		return err
	}
	afterCommit(ctx)
	return nil
}
