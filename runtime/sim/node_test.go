package sim_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

// These stand for a node's internal events, where any other input is the number of a Tell.
const (
	shortUp = -1 - iota
	longUp
	worked
	failed
)

// These are where a node can go.
const (
	same     = fsm.NodeReactSame
	idle     = fsm.NodeReactIdle
	waiting  = fsm.NodeReactWaiting
	hurrying = fsm.NodeReactHurrying
	working  = fsm.NodeReactWorking
	done     = fsm.NodeReactDone
)

// reaction is all that a node does. Unless it keeps data of its own, a proof can see through it.
type reaction func(n *node, input int) fsm.NodeReactOutcome

type node struct {
	*dispatch.Ref[fsm.NodeEvent]
	machine     *fsm.NodeMachine
	react       reaction                    `sim:"-"`
	work        func(context.Context) error `sim:"-"`
	short, long time.Duration
	peers       []dispatch.Sender[fsm.NodeEvent]
	seen        []int
}

func newNode(w *sim.World, name string, react reaction) *node {
	n := &node{react: react, short: time.Minute, long: 10 * time.Minute}
	n.machine = fsm.NewNodeMachine(n)
	n.Ref = dispatch.AttachAs(w.Dispatcher(), name, n.machine)
	return n
}

// newRecorder returns a node that notes its inputs, and may rest.
func newRecorder(w *sim.World, name string) *node {
	w.MayRestIn("Idle")
	return newNode(w, name, func(n *node, input int) fsm.NodeReactOutcome {
		n.seen = append(n.seen, input)
		return same
	})
}

func (n *node) React(_ context.Context, ev fsm.NodeEvent) (fsm.NodeReactOutcome, error) {
	input, _ := ev.AsTell()
	switch ev.Kind() {
	case fsm.NodeKindShortUp:
		input = shortUp
	case fsm.NodeKindLongUp:
		input = longUp
	case fsm.NodeKindWorked:
		input = worked
		if err, _ := ev.AsWorked(); err != nil {
			input = failed
		}
	}
	return n.react(n, input), nil
}

func (n *node) Short(context.Context) time.Duration { return n.short }
func (n *node) Long(context.Context) time.Duration  { return n.long }

func (n *node) Work(ctx context.Context) error {
	if n.work == nil {
		return nil
	}
	return n.work(ctx)
}

func (n *node) tell(input int) { _ = n.Send(fsm.NodeEventTell(input)) }

func (n *node) tellPeer(peer, input int) { _ = n.peers[peer].Send(fsm.NodeEventTell(input)) }

func (n *node) post(input int) sim.Message { return sim.Post(n.Ref, fsm.NodeEventTell(input)) }

func (n *node) restore(snapshot []byte) (machine *fsm.NodeMachine, err error) {
	n.machine, err = fsm.RestoreNodeSnapshot(n, snapshot)
	return n.machine, err
}

func search(t *testing.T, scenario sim.Scenario, options ...sim.Option) sim.Proof {
	t.Helper()
	proof, err := sim.Search(scenario, options...)
	require.NoError(t, err)
	return proof
}

// refutation returns the failure of a proof, once it has made sure that it replays.
func refutation(t *testing.T, scenario sim.Scenario, options ...sim.Option) *sim.Failure {
	t.Helper()
	proof := search(t, scenario, options...)
	require.Equal(t, sim.Refuted, proof.Verdict, "%v", proof)
	again := search(t, scenario, sim.Replay(proof.Failure.Replay))
	require.Equal(t, sim.Refuted, again.Verdict)
	require.Equal(t, proof.Failure.Trace, again.Failure.Trace)
	storyOf(t, proof.Failure)
	return proof.Failure
}
