package main

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// Cents is an amount of money.
type Cents int64

func (c Cents) String() string { return fmt.Sprintf("$%d.%02d", c/100, c%100) }

var (
	errBadAmount   = errors.New("the amount must be above zero")
	errUnknownCard = errors.New("the bank knows no such card")
	errNoTracking  = errors.New("a parcel needs a tracking number")
)

// shop implements the hooks of one order, and holds the order's data.
type shop struct {
	log io.Writer
	// balances stands in for a bank. It maps each card to the money on it.
	balances map[string]Cents

	card     string
	charged  Cents
	packed   bool
	tracking string
}

// Charge takes a payment. A declined card is an outcome, because the machine has an arc for it. Anything that the
// machine does not expect is an error, which leaves the state unchanged.
func (s *shop) Charge(_ context.Context, amount Cents, card string) (OrderChargeOutcome, error) {
	balance, known := s.balances[card]
	switch {
	case amount <= 0:
		return 0, errBadAmount
	case !known:
		return 0, errUnknownCard
	case balance < amount:
		return OrderChargeDeclined, nil
	}
	s.balances[card] -= amount
	s.card = card
	s.charged = amount
	return OrderChargeApproved, nil
}

// NotifyWarehouse runs when the order enters Paid.
func (s *shop) NotifyWarehouse(context.Context) {
	_, _ = fmt.Fprintf(s.log, "warehouse: pack an order of %v\n", s.charged)
}

// RecordTracking stores the parcel's tracking number.
func (s *shop) RecordTracking(_ context.Context, tracking string) error {
	if tracking == "" {
		return errNoTracking
	}
	s.tracking = tracking
	return nil
}

// Refund returns the payment, unless the order has already been packed.
func (s *shop) Refund(context.Context) (OrderRefundOutcome, error) {
	if s.packed {
		return OrderRefundPacked, nil
	}
	s.balances[s.card] += s.charged
	s.charged = 0
	return OrderRefundRefunded, nil
}
