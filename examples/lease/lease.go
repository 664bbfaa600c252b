// Package lease proves that two clients never hold a lease at once, which is true only if their time-outs are short enough.
//
// A lease is a lock that frees itself, so a client that dies cannot keep it for ever. No message says that it has ended.
// The server and the client each run a timer, and the client's must fall due first. [sim.Prove] tries each order
// of events that the lengths of the timers allow, so it can tell a safe term from one that is a millisecond too long.
//
// The machines are in server.fsm and client.fsm. This file has their hooks, and the scenario.
package lease

//go:generate go tool fsmgen gen .

import (
	"context"
	"fmt"
	"time"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

type server struct {
	clients []dispatch.Sender[ClientEvent]
}

func (s *server) SendGrant(_ context.Context, client, attempt int) error {
	return s.clients[client].Send(ClientEventGrant(attempt))
}

type client struct {
	number  int
	server  dispatch.Sender[ServerEvent]
	term    time.Duration
	attempt int // Tells the answer to the latest request from a late answer to an earlier one.
}

func (c *client) SendRequest(context.Context) error {
	c.attempt++
	return c.server.Send(ServerEventRequest(c.number, c.attempt))
}

func (c *client) IsLatest(_ context.Context, attempt int) (bool, error) {
	return attempt == c.attempt, nil
}

func (c *client) Term(context.Context) time.Duration { return c.term }

// Scenario returns a server whose leases last 10 s, and clients that count on 9 s. With bug, they count on 11 s.
func Scenario(clients int, bug bool) sim.Scenario {
	if bug {
		return WithTerm(clients, 11*time.Second)
	}
	return WithTerm(clients, 9*time.Second)
}

// WithTerm returns a server whose leases last 10 s, and clients that count on term. Each wants the lease twice.
func WithTerm(clients int, term time.Duration) sim.Scenario {
	return func(w *sim.World) {
		network := w.Network(sim.Faults{Drop: true})
		hooks := &server{}
		serverRef := dispatch.AttachAs(w.Dispatcher(), "server", NewServerMachine(hooks))
		machines := make([]*ClientMachine, clients)
		for i := range machines {
			machines[i] = NewClientMachine(&client{number: i, server: sim.Link(network, serverRef), term: term})
			ref := dispatch.AttachAs(w.Dispatcher(), fmt.Sprint("client ", i), machines[i])
			hooks.clients = append(hooks.clients, sim.Link(network, ref))
			want := sim.Post(ref, ClientEventWant())
			w.Sender(fmt.Sprint("user ", i), want, want)
		}

		w.Invariant("one holder", func() error {
			var holders []int
			for i, m := range machines {
				if m.State() == ClientStateHolding {
					holders = append(holders, i)
				}
			}
			if len(holders) > 1 {
				return fmt.Errorf("clients %v hold the lease", holders)
			}
			return nil
		})
	}
}
