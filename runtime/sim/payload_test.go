package sim_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

// request is a payload with a channel for the answer. It is an error only so that a node's event can carry it.
type request struct{ answer chan int }

func (request) Error() string { return "request" }

type answerer struct{ *node }

func (answerer) React(_ context.Context, ev fsm.NodeEvent) (fsm.NodeReactOutcome, error) {
	payload, _ := ev.AsWorked()
	asked, _ := errors.AsType[request](payload)
	asked.answer <- 1
	return same, nil
}

func newAnswerer(w *sim.World) *dispatch.Ref[fsm.NodeEvent] {
	w.MayRestIn("Idle")
	return dispatch.Attach(w.Dispatcher(), fsm.NewNodeMachine(answerer{&node{}}))
}

func TestEachPayloadKeepsItsOwnChannel(t *testing.T) {
	scenario := func(w *sim.World) {
		ref := newAnswerer(w)
		w.Sender("p", sim.Post(ref, fsm.NodeEventWorked(request{make(chan int, 1)})))
		w.Sender("q", sim.Post(ref, fsm.NodeEventWorked(request{make(chan int, 1)})))
	}
	sim.Run(t, scenario, sim.Runs(20))
}

func TestEachMessageOnALinkKeepsItsOwnChannel(t *testing.T) {
	proof := search(t, func(w *sim.World) {
		link := sim.Link(w.Network(sim.Faults{}), newAnswerer(w))
		first, second := make(chan int, 1000), make(chan int, 1000)
		_ = link.Send(fsm.NodeEventWorked(request{first}))
		_ = link.Send(fsm.NodeEventWorked(request{second}))
		w.AtRest("both are answered", func() error { return errorIf(len(first) != 1 || len(second) != 1) })
	})
	require.Nil(t, proof.Failure)
}
