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

// shop holds the hooks of one order, and what they remember.
type shop struct {
	log io.Writer
	// balances stands for the bank.
	balances map[string]Cents

	card     string
	charged  Cents
	packed   bool
	tracking string
}

// Charge returns an outcome for what the machine expects, and an error for what it does not.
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
	s.card, s.charged = card, amount
	return OrderChargeApproved, nil
}

func (s *shop) NotifyWarehouse(context.Context) {
	_, _ = fmt.Fprintf(s.log, "warehouse: pack an order of %v\n", s.charged)
}

func (s *shop) RecordTracking(_ context.Context, tracking string) error {
	if tracking == "" {
		return errNoTracking
	}
	s.tracking = tracking
	return nil
}

func (s *shop) Refund(context.Context) (OrderRefundOutcome, error) {
	if s.packed {
		return OrderRefundPacked, nil
	}
	s.balances[s.card] += s.charged
	s.charged = 0
	return OrderRefundRefunded, nil
}
