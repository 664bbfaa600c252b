package store

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/contrib/pgxstore"
	"github.com/fsmgen/fsmgen/runtime/sqlstore"
	"github.com/fsmgen/fsmgen/tests/integration/shop"
	"github.com/fsmgen/fsmgen/tests/integration/shop/queries"
)

// mailer is a River worker that notes the orders whose receipts it has sent.
type mailer struct {
	river.WorkerDefaults[shop.Receipt]
	mu   sync.Mutex
	sent []int64
}

func (m *mailer) Work(_ context.Context, job *river.Job[shop.Receipt]) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sent = append(m.sent, job.Args.OrderID)
	return nil
}

func (m *mailer) orders() []int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Sorted(slices.Values(m.sent))
}

// startRiver adds River's tables, and works its jobs until the test ends.
func (db *database) startRiver(worker *mailer) *river.Client[pgx.Tx] {
	riverDriver := riverpgxv5.New(db.pool.(pgxPool).native)
	silent := slog.New(slog.DiscardHandler)
	migrator, err := rivermigrate.New(riverDriver, &rivermigrate.Config{Logger: silent})
	require.NoError(db.t, err)
	_, err = migrator.Migrate(db.t.Context(), rivermigrate.DirectionUp, nil)
	require.NoError(db.t, err)

	workers := river.NewWorkers()
	river.AddWorker(workers, worker)
	client, err := river.NewClient(riverDriver, &river.Config{
		Logger:   silent,
		Queues:   map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 2}},
		Workers:  workers,
		PollOnly: true, // LISTEN does not work behind PgBouncer.
	})
	require.NoError(db.t, err)
	require.NoError(db.t, client.Start(context.Background()))
	db.t.Cleanup(func() { assert.NoError(db.t, client.Stop(context.Background())) })
	return client
}

func TestReceiptIsMailedAndPaymentStoredIfAndOnlyIfTheStepCommits(t *testing.T) {
	t.Parallel()
	on(t, []backend{nativePgx}, payForOrders)
	t.Run("behind PgBouncer", func(t *testing.T) { behindPgBouncer(t, []backend{nativePgx}, payForOrders) })
}

func payForOrders(t *testing.T, db *database) {
	const paid, paidInCallersTx, refusedByHook, refusedByUpdate, refusedByCommit, rolledBackByCaller = 1, 2, 3, 4, 5, 6
	ctx := t.Context()
	pool := db.pool.(pgxPool).native
	db.exec(readFile(t, "../shop/queries/schema.sql"))
	db.exec("INSERT INTO orders (id) VALUES (1), (3), (4), (5), (6)")
	db.exec("ALTER TABLE orders ADD CONSTRAINT frozen CHECK (id <> 4 OR state = 'Cart')")
	db.exec("INSERT INTO payments VALUES ($1, 1)", refusedByCommit)
	worker := &mailer{}
	orders, err := shop.NewOrders(pool, db.startRiver(worker))
	require.NoError(t, err)

	_, err = orders.Fire(ctx, refusedByHook, shop.OrderEventPay(0))
	assert.ErrorContains(t, err, "payments_cents_check")
	_, err = orders.Fire(ctx, refusedByUpdate, shop.OrderEventPay(400))
	assert.ErrorContains(t, err, "frozen")
	_, err = orders.Fire(ctx, refusedByCommit, shop.OrderEventPay(500))
	assert.ErrorIs(t, err, sqlstore.ErrCommit)
	tx, err := pool.Begin(ctx)
	require.NoError(t, err)
	joined, _ := pgxstore.Join(ctx, orders, tx)
	_, err = orders.Fire(joined, rolledBackByCaller, shop.OrderEventPay(600))
	assert.NoError(t, err)
	require.NoError(t, tx.Rollback(ctx))

	require.NoError(t, shop.Checkout(ctx, pool, orders, paidInCallersTx, 200))
	_, err = orders.Fire(ctx, paid, shop.OrderEventPay(100))
	require.NoError(t, err)

	eventually(t, func() bool { return len(worker.orders()) >= 2 })
	assert.Equal(t, []int64{paid, paidInCallersTx}, worker.orders())
	assert.Len(t, db.column("SELECT id FROM river_job"), 2, "no other job can ever be worked")
	assert.Equal(t, []string{"5"}, db.column("SELECT last_value FROM river_job_id_seq"), "three more were inserted and rolled back")
	assert.Equal(t, []string{"1", "2"}, db.column("SELECT id FROM orders WHERE state = 'Paid' ORDER BY id"))
	payments, err := queries.New(pool).ListPayments(ctx)
	require.NoError(t, err)
	assert.Equal(t, []queries.Payment{{OrderID: paid, Cents: 100}, {OrderID: paidInCallersTx, Cents: 200}, {OrderID: refusedByCommit, Cents: 1}}, payments)
}
