package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

// network stands in for TCP and the server.
type network struct {
	world *sim.World
	// open counts the connections that the client has not closed.
	open int
}

func (n *network) dial(context.Context, string) (Conn, error) {
	n.open++
	return &fakeConn{network: n, readable: make(chan struct{})}, nil
}

type fakeConn struct {
	*network
	server session
	// readable is closed once Receive can return reply and err.
	readable chan struct{}
	reply    string
	err      error
}

// Send has the server answer at some later moment, or hang up instead.
func (c *fakeConn) Send(line string) {
	reply := c.server.answer(line)
	switch {
	case reply == "":
	case c.world.Choose(4) == 3:
		c.world.Sender("the server", sim.Do("hangs up", func() { c.arrive("", io.EOF) }))
	default:
		c.world.Sender("the server", sim.Do("answers", func() { c.arrive(reply, nil) }))
	}
}

func (c *fakeConn) arrive(reply string, err error) {
	c.reply = reply
	c.err = err
	close(c.readable)
}

func (c *fakeConn) Receive(ctx context.Context) (string, error) {
	if err := commit.Wait(ctx, c.readable); err != nil {
		return "", err
	}
	c.readable = make(chan struct{})
	return c.reply, c.err
}

func (c *fakeConn) Close() { c.open-- }

// simulation is a client whose user submits three requests, while an operator suspends and resumes it.
type simulation struct {
	network
	ref     *dispatch.Ref[ClientEvent]
	replies []string
}

var allReplies = []string{"done 1", "done 2", "done 3"}

func simulate(w *sim.World) *simulation {
	s := &simulation{network: network{world: w}}
	config := quietConfig()
	config.Dial = s.dial
	config.OnReply = func(reply string) { s.replies = append(s.replies, reply) }
	s.ref = dispatch.AttachAs(w.Dispatcher(), "client", newClient(config))

	w.Sender("the user", s.call(ClientEventSubmit(1)), s.call(ClientEventLogin("secret")), s.call(ClientEventSubmit(2)), s.call(ClientEventSubmit(3)))
	// If the client gives up while it is suspended, Resume is rejected. If it does not, the second Open is.
	w.Sender("the operator", s.call(ClientEventOpen()), s.call(ClientEventSuspend()),
		s.call(ClientEventResume()).MayBeRejected(), s.call(ClientEventOpen()).MayBeRejected())
	w.Invariant("replies come once each, in order", func() error {
		if len(s.replies) > len(allReplies) || !slices.Equal(s.replies, allReplies[:len(s.replies)]) {
			return fmt.Errorf("the replies are %q", s.replies)
		}
		return nil
	})
	return s
}

func (s *simulation) call(ev ClientEvent) sim.Message { return sim.Call(s.ref, ev) }

func (s *simulation) wantOpen(want int) func() error {
	return func() error {
		if s.open != want {
			return fmt.Errorf("%d connections are open", s.open)
		}
		return nil
	}
}

func TestEveryRequestIsAnsweredWhateverGoesWrong(t *testing.T) {
	sim.Run(t, func(w *sim.World) {
		s := simulate(w)
		w.MayRestIn("Known+Idle")
		w.AtRest("only the last connection is open", s.wantOpen(1))
		w.AtRest("all are answered", func() error {
			if len(s.replies) < len(allReplies) {
				return fmt.Errorf("the replies are %q", s.replies)
			}
			return nil
		})
	})
}

func TestClosingAtAnyMomentLeavesNoConnectionOrJob(t *testing.T) {
	report := sim.Run(t, func(w *sim.World) {
		s := simulate(w)
		w.Sender("the program", s.call(ClientEventLogout()).MayBeRejected(), s.call(ClientEventClose("it is exiting")))
		w.AtRest("all connections are closed", s.wantOpen(0))
	})
	// The server never sends a line that nobody has asked for.
	unasked := sim.Arc{Machine: "Client", From: "Idle", Event: "Received", Outcome: "answered", To: "Anonymous+Idle"}
	assert.Equal(t, []sim.Arc{unasked}, report.Untaken)
}
