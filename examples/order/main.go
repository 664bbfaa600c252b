// Command order takes orders through the machine in order.fsm: first in memory, and then in SQL rows.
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

func run(ctx context.Context, out io.Writer) error {
	// The dispatcher runs the orders and their time-outs. Its clock is a pretend one, so that nobody has to wait.
	clock := &dispatch.ManualClock{}
	d := dispatch.New(dispatch.WithClock(clock))
	bank := map[string]Cents{"visa": 1000, "amex": 9000}

	order := dispatch.Attach(d, newOrder(&shop{log: out, balances: bank}))
	for _, ev := range []OrderEvent{
		OrderEventShip("1Z999"), // too early
		OrderEventPay(4250, "visa"),
		OrderEventPay(4250, "amex"),
		OrderEventShip("1Z999"),
	} {
		if err := order.Call(ctx, ev); errors.Is(err, ErrOrderRejected) {
			_, _ = fmt.Fprintln(out, err)
		} else if err != nil {
			return errors.Join(err, d.Close(ctx))
		}
	}

	_, _ = fmt.Fprintln(out, "another cart is left for an hour")
	dispatch.Attach(d, newOrder(&shop{log: out, balances: bank}))
	clock.Advance(time.Hour)
	return errors.Join(d.Drain(ctx), d.Close(ctx))
}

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
