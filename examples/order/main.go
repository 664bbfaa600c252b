// Command order takes orders through the machine in order.fsm: first in memory, and then in SQL rows.
//
// Read order.fsm first, then its hooks in shop.go, and their tests in shop_test.go. main.go runs the machine
// on a dispatcher. stored.go runs the same machine in a database, with the hooks in stored_shop.go.
package main

//go:generate go tool fsmgen gen order.fsm
//go:generate go tool fsmdraw -o ../../docs/img/order.svg order.fsm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
	if err := runStored(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// run keeps orders in memory.
func run(ctx context.Context, out io.Writer) error {
	// The dispatcher runs the orders and their time-outs. A manual clock lets this example skip ahead in time.
	clock := &dispatch.ManualClock{}
	d := dispatch.New(dispatch.WithClock(clock))
	bank := map[string]Cents{"visa": 1000, "amex": 9000}

	order := dispatch.Attach(d, newOrder(&shop{log: out, balances: bank}))
	events := []OrderEvent{
		OrderEventShip("1Z999"),     // This is rejected, because the order has not been paid for.
		OrderEventPay(4250, "visa"), // This card is declined.
		OrderEventPay(4250, "amex"),
		OrderEventShip("1Z999"),
	}
	for _, event := range events {
		err := order.Call(ctx, event)
		if errors.Is(err, ErrOrderRejected) {
			_, _ = fmt.Fprintln(out, err)
		} else if err != nil {
			return errors.Join(err, d.Close(ctx))
		}
	}

	_, _ = fmt.Fprintln(out, "another cart is left for an hour")
	dispatch.Attach(d, newOrder(&shop{log: out, balances: bank}))
	clock.Advance(time.Hour)
	drainErr := d.Drain(ctx) // Wait until the time-out has been handled.
	closeErr := d.Close(ctx)
	return errors.Join(drainErr, closeErr)
}

// newOrder returns a machine that calls the shop's hooks, and prints each step that it takes.
func newOrder(s *shop) *OrderMachine {
	order := NewOrderMachine(s)
	order.Observe(func(step OrderStep) {
		event := step.Event.String()
		if step.Outcome != "" {
			event += " (" + step.Outcome + ")"
		}
		_, _ = fmt.Fprintf(s.log, "%v: %v -> %v\n", event, step.From, step.To)
	})
	return order
}
