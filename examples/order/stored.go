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

var orders = sqlstore.Table{Dialect: sqlstore.SQLite, Name: "orders", Key: "id", State: "state", Deadline: "deadline", Timeouts: "timeouts"}

// replica stands for one process of a shop. It remembers nothing: all is in the database.
type replica struct {
	db     *sql.DB
	orders *sqlstore.Store[int64, OrderState, OrderEvent]
}

func startReplica(path string, out io.Writer, now time.Time) (r replica, err error) {
	r.db, err = sql.Open("sqlite", path)
	if err != nil {
		return r, err
	}
	r.orders, err = sqlstore.New[int64](r.db, orders, func(s OrderState) (*OrderMachine, error) {
		return RestoreOrderMachine(storedShop{out}, s)
	}, sqlstore.WithClock(func() time.Time { return now }))
	return r, err
}

// runStored keeps the same machine in SQL rows.
func runStored(ctx context.Context, out io.Writer) error {
	dir, err := os.MkdirTemp("", "shop")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	var replicas [3]replica
	for i, now := range []time.Time{time.Now(), time.Now(), time.Now().Add(time.Hour)} {
		replicas[i], err = startReplica(filepath.Join(dir, "shop.db"), out, now)
		if err != nil {
			return err
		}
		defer func() { _ = replicas[i].db.Close() }()
	}
	if _, err := replicas[0].db.ExecContext(ctx, schema); err != nil {
		return err
	}
	// A sweep starts the time-outs of new rows. A real shop runs SweepEvery.
	if _, err := replicas[0].orders.Sweep(ctx); err != nil {
		return err
	}

	_, _ = fmt.Fprintln(out, "\nin SQL rows: two replicas take the same payment at once")
	var both sync.WaitGroup
	var results [2]error
	for i := range results {
		both.Go(func() { _, results[i] = replicas[i].orders.Fire(ctx, 1, OrderEventPay(4250, "amex")) })
	}
	both.Wait()
	_, _ = fmt.Fprintln(out, errors.Join(results[:]...))

	_, _ = fmt.Fprintln(out, "an hour later, a new replica sweeps")
	if _, err := replicas[2].orders.Sweep(ctx); err != nil {
		return err
	}
	var states string
	var balance Cents
	err = replicas[2].db.QueryRowContext(ctx, `SELECT group_concat(state, ', ' ORDER BY id), (SELECT balance FROM cards) FROM orders`).Scan(&states, &balance)
	_, _ = fmt.Fprintf(out, "the orders are %s, and the card has %v left\n", states, balance)
	return err
}
