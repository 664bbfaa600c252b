package main

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newShop() *shop { return &shop{log: io.Discard, balances: map[string]Cents{"visa": 1000}} }

func TestOrderArcs(t *testing.T) {
	refunding := newShop()
	refunding.card, refunding.charged = "visa", 250

	RunOrderCases(t, func(from OrderState) (*OrderMachine, error) {
		return RestoreOrderMachine(newShop(), from)
	}, []OrderCase{
		{From: OrderStateCart, Event: OrderEventPay(1000, "visa"), Outcome: "approved", Want: OrderStatePaid},
		{From: OrderStateCart, Event: OrderEventPay(1001, "visa"), Outcome: "declined", Want: OrderStateCart},
		{From: OrderStateCart, Event: OrderEventPay(0, "visa"), Name: "for nothing", WantErr: errBadAmount},
		{From: OrderStateCart, Event: OrderEventPay(5, "diners"), Name: "by an unknown card", WantErr: errUnknownCard},
		{From: OrderStateCart, Event: OrderEventCancel(), Want: OrderStateCancelled},
		{From: OrderStateCart, Event: OrderEventExpire(), Want: OrderStateCancelled},
		{From: OrderStateCart, Event: OrderEventShip("1Z999"), WantErr: ErrOrderRejected},

		{From: OrderStatePaid, Event: OrderEventShip("1Z999"), Want: OrderStateShipped},
		{From: OrderStatePaid, Event: OrderEventShip(""), Name: "without a number", WantErr: errNoTracking},
		{
			From: OrderStatePaid, Event: OrderEventCancel(), Hooks: refunding, Outcome: "refunded", Want: OrderStateCancelled,
			Check: func(t *testing.T) { assert.Equal(t, Cents(1250), refunding.balances["visa"]) },
		},
		{From: OrderStatePaid, Event: OrderEventCancel(), Hooks: &shop{packed: true}, Outcome: "packed", WantErr: ErrOrderRejected},
	})
}

func TestRun(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	assert.Equal(t, `machine Order: event Ship in state Cart: rejected
Pay (declined): Cart -> Cart
warehouse: pack an order of $42.50
Pay (approved): Cart -> paid
Ship: paid -> Shipped
another cart is left for an hour
Expire: Cart -> Cancelled
`, out.String())
}

func TestRunStored(t *testing.T) {
	var out strings.Builder
	require.NoError(t, runStored(t.Context(), &out))
	assert.Equal(t, `
in SQL rows: two replicas take the same payment at once
warehouse: pack order 1
row 1 of orders: machine Order: event Pay in state paid: rejected
an hour later, a new replica sweeps
the orders are paid, Cancelled, and the card has $47.50 left
`, out.String())
}
