// Command order takes two orders through the machine in order.fsm.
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
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	bank := map[string]Cents{"visa": 1000, "amex": 9000}
	paid, _, err := newOrder(ctx, &shop{log: out, balances: bank})
	if err != nil {
		return err
	}
	for _, ev := range []OrderEvent{
		OrderEventShip("1Z999"), // too early
		OrderEventPay(4250, "visa"),
		OrderEventPay(4250, "amex"),
		OrderEventShip("1Z999"),
	} {
		if err := paid.Fire(ctx, ev); errors.Is(err, ErrOrderRejected) {
			_, _ = fmt.Fprintln(out, err)
		} else if err != nil {
			return err
		}
	}

	forgotten, clock, err := newOrder(ctx, &shop{log: out, balances: bank})
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintln(out, "another cart is left for an hour")
	return clock.advance(ctx, forgotten, time.Hour)
}

func newOrder(ctx context.Context, s *shop) (*OrderMachine, pretendClock, error) {
	order := NewOrderMachine(s)
	order.Observe(func(step OrderStep) {
		event := step.Event.String()
		if step.Outcome != "" {
			event += " (" + step.Outcome + ")"
		}
		_, _ = fmt.Fprintf(s.log, "%v: %v -> %v\n", event, step.From, step.To)
	})
	// A machine with `after` refuses to run until something keeps its time.
	clock := pretendClock{}
	return order, clock, order.RunTimers(ctx, clock)
}
