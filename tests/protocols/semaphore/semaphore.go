// Package semaphore is a semaphore whose clients sleep while it is busy. The bug is a lost wake-up:
// the permit is released after a client has found it busy, but before that client has gone to sleep.
package semaphore

//go:generate go tool fsmgen gen .

import (
	"context"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

type permit struct {
	clients  []dispatch.Sender[ClientEvent]
	bug      bool
	sleepers []int
}

func (p *permit) LooksAgain(context.Context) (bool, error) { return !p.bug, nil }

func (p *permit) HasSleepers(context.Context) (bool, error) { return len(p.sleepers) > 0, nil }

func (p *permit) Enqueue(_ context.Context, client int) error {
	p.sleepers = append(p.sleepers, client)
	return nil
}

func (p *permit) WakeFirst(ctx context.Context) error {
	first := p.sleepers[0]
	p.sleepers = p.sleepers[1:]
	return p.SendGranted(ctx, first)
}

func (p *permit) SendGranted(_ context.Context, client int) error {
	return p.clients[client].Send(ClientEventGranted())
}

func (p *permit) SendBusy(_ context.Context, client int) error {
	return p.clients[client].Send(ClientEventBusy())
}

type client struct {
	number int
	permit dispatch.Sender[PermitEvent]
}

func (c *client) SendTry(context.Context) error { return c.permit.Send(PermitEventTry(c.number)) }

func (c *client) SendSleep(context.Context) error { return c.permit.Send(PermitEventSleep(c.number)) }

func (c *client) SendRelease(context.Context) error { return c.permit.Send(PermitEventRelease()) }

// Scenario returns some clients, which may want the permit again and again. With bug, a client can sleep while the permit is free.
func Scenario(clients int, bug bool) sim.Scenario {
	return func(w *sim.World) {
		network := w.Network(sim.Faults{})
		hooks := &permit{bug: bug}
		permitRef := dispatch.AttachAs(w.Dispatcher(), "permit", NewPermitMachine(hooks))
		for i := range clients {
			name := fmt.Sprint("client ", i)
			m := NewClientMachine(&client{i, sim.Link(network, permitRef)})
			ref := dispatch.AttachAs(w.Dispatcher(), name, m)
			hooks.clients = append(hooks.clients, sim.Link(network, ref))
			w.AnyTime("its program", sim.Post(ref, ClientEventWant()))
			w.LeadsTo(name+" is woken",
				func() bool { return m.State() == ClientStateAsleep },
				func() bool { return m.State() == ClientStateWorking })
		}
	}
}
