package main

import (
	"context"
	"time"
)

// pretendClock runs an order's time-outs without making the example wait.
type pretendClock map[string]timeout

type timeout struct {
	left  time.Duration
	event OrderEvent
}

func (c pretendClock) Start(name string, after time.Duration, ev OrderEvent) {
	c[name] = timeout{after, ev}
}

func (c pretendClock) Stop(name string) { delete(c, name) }

// advance lets time pass, and fires what falls due.
func (c pretendClock) advance(ctx context.Context, order *OrderMachine, by time.Duration) error {
	for name, t := range c {
		if t.left -= by; t.left > 0 {
			c[name] = t
			continue
		}
		delete(c, name)
		if err := order.Fire(ctx, t.event); err != nil {
			return err
		}
	}
	return nil
}
