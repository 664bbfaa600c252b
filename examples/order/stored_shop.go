package main

import (
	"context"
	"fmt"
	"io"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

// storedShop is hooks that write in the step's own transaction.
type storedShop struct{ log io.Writer }

func (storedShop) Charge(ctx context.Context, amount Cents, card string) (OrderChargeOutcome, error) {
	if amount <= 0 {
		return 0, errBadAmount
	}
	tx := sqlstore.Tx(ctx)
	result, err := tx.ExecContext(ctx, `UPDATE cards SET balance = balance - $1 WHERE name = $2 AND balance >= $1`, amount, card)
	if err != nil {
		return 0, err
	}
	if charged, err := result.RowsAffected(); err != nil || charged == 0 {
		return OrderChargeDeclined, err
	}
	_, err = tx.ExecContext(ctx, `UPDATE orders SET card = $1, charged = $2 WHERE id = $3`, card, amount, sqlstore.Key[int64](ctx))
	return OrderChargeApproved, err
}

// NotifyWarehouse waits for the commit, since a message cannot be rolled back.
func (s storedShop) NotifyWarehouse(ctx context.Context) {
	id := sqlstore.Key[int64](ctx)
	sqlstore.AfterCommit(ctx, func(context.Context) { _, _ = fmt.Fprintf(s.log, "warehouse: pack order %d\n", id) })
}

func (storedShop) RecordTracking(ctx context.Context, tracking string) error {
	_, err := sqlstore.Tx(ctx).ExecContext(ctx, `UPDATE orders SET tracking = $1 WHERE id = $2`, tracking, sqlstore.Key[int64](ctx))
	return err
}

func (storedShop) Refund(ctx context.Context) (OrderRefundOutcome, error) {
	_, err := sqlstore.Tx(ctx).ExecContext(ctx,
		`UPDATE cards SET balance = balance + charged FROM orders WHERE id = $1 AND name = card`, sqlstore.Key[int64](ctx))
	return OrderRefundRefunded, err
}
