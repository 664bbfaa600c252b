package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	_ "modernc.org/sqlite"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

const schema = `
CREATE TABLE orders (
	id INTEGER PRIMARY KEY, card TEXT, charged INTEGER, tracking TEXT,
	state TEXT NOT NULL DEFAULT 'Cart', deadline INTEGER, timeouts TEXT
);
CREATE INDEX orders_due ON orders (deadline);
CREATE INDEX orders_new ON orders (deadline) WHERE timeouts IS NULL;
CREATE TABLE cards (name TEXT PRIMARY KEY, balance INTEGER NOT NULL);
INSERT INTO cards VALUES ('amex', 9000);
INSERT INTO orders (id) VALUES (1), (2);`

// ordersTable tells the store which columns hold an order's state and time-outs.
var ordersTable = sqlstore.Table{
	Dialect:  sqlstore.SQLite,
	Name:     "orders",
	Key:      "id",
	State:    "state",
	Deadline: "deadline",
	Timeouts: "timeouts",
}

// replica stands for one process of a shop. It keeps no state of its own, because everything is in the database.
type replica struct {
	db     *sql.DB
	orders *sqlstore.Store[int64, OrderState, OrderEvent]
}

// startReplica opens the database at path. The replica's clock always shows now.
func startReplica(path string, out io.Writer, now time.Time) (*replica, error) {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return nil, err
	}
	// For each step, the store reads the row's state and calls restore to get a machine in that state.
	restore := func(state OrderState) (*OrderMachine, error) {
		return RestoreOrderMachine(storedShop{log: out}, state)
	}
	clock := func() time.Time { return now }
	orders, err := sqlstore.New[int64](db, ordersTable, restore, sqlstore.WithClock(clock))
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &replica{db: db, orders: orders}, nil
}

func (r *replica) close() { _ = r.db.Close() }

// runStored keeps orders in SQL rows, which several replicas share.
func runStored(ctx context.Context, out io.Writer) error {
	dir, err := os.MkdirTemp("", "shop")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "shop.db")

	first, err := startReplica(path, out, time.Now())
	if err != nil {
		return err
	}
	defer first.close()
	second, err := startReplica(path, out, time.Now())
	if err != nil {
		return err
	}
	defer second.close()

	if _, err := first.db.ExecContext(ctx, schema); err != nil {
		return err
	}
	// A sweep starts the time-outs of new rows, and fires those that are due. A real shop would run SweepEvery.
	if _, err := first.orders.Sweep(ctx); err != nil {
		return err
	}

	// One payment succeeds. The other finds the order already paid, and is rejected.
	_, _ = fmt.Fprintln(out, "\nin SQL rows: two replicas take the same payment at once")
	pay := OrderEventPay(4250, "amex")
	var both sync.WaitGroup
	var firstErr, secondErr error
	both.Go(func() { _, firstErr = first.orders.Fire(ctx, 1, pay) })
	both.Go(func() { _, secondErr = second.orders.Fire(ctx, 1, pay) })
	both.Wait()
	_, _ = fmt.Fprintln(out, errors.Join(firstErr, secondErr))

	// Order 2 was never paid for, so its time-out fires.
	_, _ = fmt.Fprintln(out, "an hour later, a new replica sweeps")
	later, err := startReplica(path, out, time.Now().Add(time.Hour))
	if err != nil {
		return err
	}
	defer later.close()
	if _, err := later.orders.Sweep(ctx); err != nil {
		return err
	}
	return printSummary(ctx, later.db, out)
}

func printSummary(ctx context.Context, db *sql.DB, out io.Writer) error {
	const query = `SELECT group_concat(state, ', ' ORDER BY id), (SELECT balance FROM cards) FROM orders`
	var states string
	var balance Cents
	if err := db.QueryRowContext(ctx, query).Scan(&states, &balance); err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, "the orders are %s, and the card has %v left\n", states, balance)
	return nil
}
