// Command client talks to an unreliable server over loopback TCP. It backs off between dials, holds
// requests while it is not connected, and picks up where it was after a lost connection or a suspension.
//
// It shows a statechart at work. client.fsm has the states, client.go has the hooks, and
// sim_test.go tries many orders of events in the simulator.
package main

//go:generate go tool fsmgen gen --strict client.fsm

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

func main() {
	if err := run(log.New(os.Stdout, "", 0)); err != nil {
		log.Fatal(err)
	}
}

// run starts a server and a client, tells the story, and stops both.
func run(out *log.Logger) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	server, err := startServer(2, "request 2")
	if err != nil {
		return err
	}
	const requests = 5
	replies := make(chan string, requests)
	onReply := func(reply string) {
		out.Print("  the server says: ", reply)
		replies <- reply
	}
	d := dispatch.New()
	ref := dispatch.Attach(d, newClient(Config{Address: server.address(), Dial: dialTCP, OnReply: onReply, Logf: out.Printf}))

	storyErr := user{ref, replies, out}.act(ctx)
	end := context.Background() // The client must close even if the story has run out of time.
	return errors.Join(storyErr, ref.Call(end, ClientEventClose("the work is done")), d.Close(end), server.stop())
}

// user is the program that uses the client.
type user struct {
	client  *dispatch.Ref[ClientEvent]
	replies <-chan string
	out     *log.Logger
}

func (u user) act(ctx context.Context) error {
	for _, scene := range []struct {
		events  []ClientEvent
		replies int
	}{
		// The server turns two dials away, and later hangs up on the second request.
		{[]ClientEvent{ClientEventSubmit(1), ClientEventSubmit(2), ClientEventSubmit(3), ClientEventLogin("secret"), ClientEventOpen()}, 3},
		{[]ClientEvent{ClientEventSuspend(), ClientEventSubmit(4), ClientEventResume()}, 1},
		{[]ClientEvent{ClientEventLogout(), ClientEventSubmit(5)}, 0},
	} {
		if err := u.send(ctx, scene.events); err != nil {
			return err
		}
		if err := u.await(ctx, scene.replies); err != nil {
			return err
		}
	}
	return nil
}

func (u user) send(ctx context.Context, events []ClientEvent) error {
	for _, ev := range events {
		result, err := u.client.CallWithResult(ctx, ev)
		if err != nil {
			return err
		}
		if result.Deferred {
			u.out.Printf("%v: held in %s", ev, result.From)
		}
	}
	return nil
}

func (u user) await(ctx context.Context, replies int) error {
	for range replies {
		select {
		case <-u.replies:
		case <-ctx.Done():
			return fmt.Errorf("waiting for a reply: %w", ctx.Err())
		}
	}
	return nil
}
