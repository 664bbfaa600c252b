package main

import (
	"context"
	"fmt"
	"time"
)

// The pause between dials starts at firstPause, and doubles up to longestPause.
const (
	firstPause   = 10 * time.Millisecond
	longestPause = 30 * time.Second
)

// Config is what a client needs from its program.
type Config struct {
	Address string
	Dial    func(ctx context.Context, address string) (Conn, error)
	// OnReply and Logf run on the dispatcher, so they must not wait.
	OnReply func(reply string)
	Logf    func(format string, args ...any)
}

// client is the hooks of a Client. It holds only data: the machine remembers which requests
// are waiting, whether the user has logged in, and which results still count.
type client struct {
	config  Config
	machine *ClientMachine

	conn    Conn
	token   string
	request int
	pause   time.Duration
}

// newClient returns a machine that is ready to be attached. Send it Close before you close its dispatcher.
func newClient(config Config) *ClientMachine {
	c := &client{config: config, pause: firstPause}
	c.machine = NewClientMachine(c)
	c.machine.ObserveDiscards(closeLateConn)
	return c.machine
}

// closeLateConn closes the connection of a dial that succeeded after the client had moved on.
func closeLateConn(result ClientEvent) {
	if conn, err, ok := result.AsDialed(); ok && err == nil {
		conn.Close()
	}
}

func (c *client) Audit(_ context.Context, from ClientState, ev ClientEvent, to ClientState) error {
	c.config.Logf("%v: %v -> %v", ev, from, to)
	return nil
}

func (c *client) HasAddress(context.Context) (bool, error) { return c.config.Address != "", nil }

// Dial is a job, so it reads only the configuration, which never changes.
func (c *client) Dial(ctx context.Context) (Conn, error) { return c.config.Dial(ctx, c.config.Address) }

func (c *client) KeepConn(_ context.Context, conn Conn, dialErr error) (ClientKeepConnOutcome, error) {
	if dialErr != nil {
		c.config.Logf("  %v; next try in %v", dialErr, c.pause)
		return ClientKeepConnFailed, nil
	}
	c.conn = conn
	c.pause = firstPause
	return ClientKeepConnOk, nil
}

func (c *client) Pause(context.Context) time.Duration { return c.pause }

func (c *client) LengthenPause(context.Context) error {
	c.pause = min(2*c.pause, longestPause)
	return nil
}

func (c *client) HangUp(context.Context) { c.conn.Close() }

func (c *client) KeepToken(_ context.Context, token string) error {
	c.token = token
	return nil
}

// Greet runs at a login, and again on each new connection.
func (c *client) Greet(context.Context) { c.conn.Send(fmt.Sprintf("login %q", c.token)) }

func (c *client) TakeLeave(context.Context) error {
	c.conn.Send("logout")
	return nil
}

func (c *client) KeepRequest(_ context.Context, id int) error {
	c.request = id
	return nil
}

// Write runs again on a new connection if the reply has not come, so a server may get a request twice.
func (c *client) Write(context.Context) { c.conn.Send(fmt.Sprint("request ", c.request)) }

// Receive is a job.
func (*client) Receive(ctx context.Context, conn Conn) (Conn, string, error) {
	reply, err := conn.Receive(ctx)
	return conn, reply, err
}

func (c *client) Deliver(_ context.Context, reply string, readErr error) (ClientDeliverOutcome, error) {
	if readErr != nil {
		c.config.Logf("  the connection is lost")
		return ClientDeliverLost, nil //nolint:nilerr // A lost connection is an outcome, and the step must succeed.
	}
	c.config.OnReply(reply)
	return ClientDeliverAnswered, nil
}

// Release names the requests that Closed is about to drop.
func (c *client) Release(_ context.Context, why string) {
	c.config.Logf("  closed because %s", why)
	for _, ev := range c.machine.Deferred() {
		if id, ok := ev.AsSubmit(); ok {
			c.config.Logf("  request %d was never sent", id)
		}
	}
}
