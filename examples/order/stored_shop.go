package main

import (
	"context"
	"fmt"
	"io"

	"github.com/fsmgen/fsmgen/runtime/sqlstore"
)

// storedShop implements the hooks with SQL. They use the transaction that also stores the new state, so both are
// committed or neither is.
type storedShop struct{ log io.Writer }

// Charge takes the amount from the card, if the card has that much.
func (storedShop) Charge(ctx context.Context, amount Cents, card string) (OrderChargeOutcome, error) {
	if amount <= 0 {
		return 0, errBadAmount
	}
	tx := sqlstore.Tx(ctx)
	result, err := tx.ExecContext(ctx, `UPDATE cards SET balance = balance - $1 WHERE name = $2 AND balance >= $1`, amount, card)
	if err != nil {
		return 0, err
	}
	updated, err := result.RowsAffected()
	if err != nil {
		return 0, err
	}
	if updated == 0 {
		return OrderChargeDeclined, nil
	}
	_, err = tx.ExecContext(ctx, `UPDATE orders SET card = $1, charged = $2 WHERE id = $3`, card, amount, sqlstore.Key[int64](ctx))
	return OrderChargeApproved, err
}

// NotifyWarehouse sends its message only after the commit, because a message cannot be rolled back.
func (s storedShop) NotifyWarehouse(ctx context.Context) {
	id := sqlstore.Key[int64](ctx)
	sqlstore.AfterCommit(ctx, func(context.Context) { _, _ = fmt.Fprintf(s.log, "warehouse: pack order %d\n", id) })
}

// RecordTracking stores the parcel's tracking number in the order's row.
func (storedShop) RecordTracking(ctx context.Context, tracking string) error {
	_, err := sqlstore.Tx(ctx).ExecContext(ctx, `UPDATE orders SET tracking = $1 WHERE id = $2`, tracking, sqlstore.Key[int64](ctx))
	return err
}

// Refund returns the payment to the card.
func (storedShop) Refund(ctx context.Context) (OrderRefundOutcome, error) {
	_, err := sqlstore.Tx(ctx).ExecContext(ctx,
		`UPDATE cards SET balance = balance + charged FROM orders WHERE id = $1 AND name = card`, sqlstore.Key[int64](ctx))
	return OrderRefundRefunded, err
}
