// Package payment is an idempotent payment, on a network that duplicates requests. The bug is to note an order only
// when its charge has finished, so that a duplicate which comes sooner starts a second charge.
package payment

//go:generate go tool fsmgen gen .

import (
	"context"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

type till struct {
	self   *dispatch.Ref[TillEvent]
	pool   commit.Executor
	charge func(order int)
	log    *[]string
	bug    bool
	known  map[int]bool
}

func (t *till) IsKnown(_ context.Context, order int) (bool, error) { return t.known[order], nil }

func (t *till) StartCharge(ctx context.Context, order int) error {
	if !t.bug {
		t.known[order] = true
	}
	_, err := commit.Submit(ctx, t.pool, t.self, func(context.Context) (int, error) {
		t.charge(order)
		return order, nil
	}, TillEventCharged)
	return err
}

func (t *till) Record(_ context.Context, order int, err error) error {
	t.known[order] = true
	*t.log = append(*t.log, fmt.Sprint("charged order ", order))
	return err
}

// Scenario returns a shop that asks for some orders to be paid. With bug, an order is unknown while it is being charged.
func Scenario(orders int, bug bool) sim.Scenario {
	return func(w *sim.World) {
		charges := make([]int, orders)
		w.Track(&charges) // Only closures reach the bank's books.
		var log []string
		w.Exclude(&log) // The order of its lines decides nothing.

		hooks := &till{pool: w.ReliablePool(2), log: &log, bug: bug, known: map[int]bool{}}
		hooks.charge = func(order int) { charges[order]++ }
		hooks.self = dispatch.AttachAs(w.Dispatcher(), "till", NewTillMachine(hooks))
		link := sim.Link(w.Network(sim.Faults{Reorder: true, Duplicate: true}), hooks.self)
		var requests []sim.Message
		for order := range orders {
			requests = append(requests, sim.Do(fmt.Sprint("sends order ", order), func() {
				_ = link.Send(TillEventPay(order)) // A link's Send never fails.
			}))
			w.Eventually(fmt.Sprintf("order %d is charged", order), func() bool { return charges[order] > 0 })
		}
		w.Sender("the shop", requests...)

		w.Invariant("charged at most once", func() error {
			for order, times := range charges {
				if times > 1 {
					return fmt.Errorf("order %d is charged %d times", order, times)
				}
			}
			return nil
		})
	}
}
