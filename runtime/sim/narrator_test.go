package sim_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	fsm "github.com/fsmgen/fsmgen/runtime/internal/testfsm"
	"github.com/fsmgen/fsmgen/runtime/sim"
	"github.com/fsmgen/fsmgen/runtime/sim/story"
)

// storyOf returns a failure as it is read back from JSON, once it has made sure that the steps match the trace.
func storyOf(t *testing.T, f *sim.Failure) *story.Story {
	t.Helper()
	content, err := json.Marshal(f)
	require.NoError(t, err)
	s, err := story.Parse(content)
	require.NoError(t, err)
	require.Len(t, s.Steps, len(f.Trace))
	for i, step := range s.Steps {
		require.Equal(t, strings.TrimLeft(f.Trace[i], " "), step.Text)
	}
	return s
}

// outline returns each step without its text, as "from > to: event = state (fault)".
func outline(s *story.Story) []string {
	var lines []string
	for _, step := range s.Steps {
		line := s.Participants[step.From].Name
		if step.To != step.From {
			line += " > " + s.Participants[step.To].Name
		}
		if step.Event != "" {
			line += ": " + step.Event
		}
		if step.State != "" {
			line += " = " + step.State
		}
		if step.Fault != "" {
			line += fmt.Sprintf(" (%s)", step.Fault)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestStepsOfARace(t *testing.T) {
	s := storyOf(t, failure(t, lateNote, sim.FirstSeed(500)))
	assert.Equal(t, []string{
		"closer > Probe#1: Stop",
		"Probe#1: Stop = Stopped",
		"writer > Probe#1: Note",
		"Probe#1: Note = Stopped",
		"Probe#1 = Stopped (failed)",
	}, outline(s))
	assert.Equal(t, []story.Participant{
		{Role: story.Sender, Name: "closer"},
		{Role: story.Machine, Name: "Probe#1", State: "Ready"},
		{Role: story.Sender, Name: "writer"},
		{Role: story.Machine, Name: "Probe#2", State: "Ready"},
	}, s.Participants)
	assert.Equal(t, string(sim.Rejected), s.Kind)
	assert.GreaterOrEqual(t, s.Seed, uint64(500))
}

func TestStepsOfALivelock(t *testing.T) {
	f := refutation(t, func(w *sim.World) {
		answer := func(n *node, _ int) fsm.NodeReactOutcome {
			n.tellPeer(0, 0)
			return same
		}
		a, b := newNode(w, "a", answer), newNode(w, "b", answer)
		a.peers = append(a.peers, b.Ref)
		b.peers = append(b.peers, a.Ref)
		w.Sender("user", a.post(1))
	})
	s := storyOf(t, f)
	assert.ElementsMatch(t, []string{"a > b: Tell = Idle", "b > a: Tell = Idle"}, outline(s)[s.CycleStart():])
	assert.Equal(t, f.Replay, s.Replay)
}

func TestStepsOfATimeout(t *testing.T) {
	assert.Equal(t, []string{
		"order: Tell = Waiting",
		"the clock",
		"customer > order: Tell",
		"order: Tell = Hurrying",
		"the clock",
		"the clock > order: LongUp = Done",
	}, outline(storyOf(t, refutation(t, latePayment))))
}

func TestStepsOfAJobAndADoThatUseANetwork(t *testing.T) {
	s := storyOf(t, failure(t, func(w *sim.World) {
		r := newRecorder(w, "r")
		link := sim.Link(w.Network(sim.Faults{}), r.Ref)
		n := newNode(w, "n", func(*node, int) fsm.NodeReactOutcome { return working })
		n.work = func(context.Context) error { return link.Send(fsm.NodeEventTell(1)) }
		n.tell(0)
		w.Sender("user", sim.Do("writes", func() { _ = link.Send(fsm.NodeEventTell(2)) }))
		never(w, func() bool { return len(r.seen) == 2 })
	}))
	assert.Subset(t, outline(s), []string{
		"Working/Worked of n > the network: Tell",
		"Working/Worked of n",
		"user",
		"user > the network: Tell",
		"the network > r: Tell",
	})
}

func TestStepsOfAJobThatFails(t *testing.T) {
	s := storyOf(t, failure(t, func(w *sim.World) {
		p := newProbe(w)
		p.submit(w.Pool(1), 1)
		never(w, func() bool { return len(p.Notes) > 0 && p.Notes[0] == 0 })
	}))
	assert.Equal(t, []string{"jobs of Probe#1 (failed)", "jobs of Probe#1 > Probe#1", "Probe#1: Result = Ready"}, outline(s))
}

func TestStepsOfALostMessage(t *testing.T) {
	s := storyOf(t, refutation(t, func(w *sim.World) {
		r := newRecorder(w, "r")
		n := newNode(w, "n", func(n *node, _ int) fsm.NodeReactOutcome {
			n.tellPeer(0, 1)
			return done
		})
		n.peers = append(n.peers, sim.Link(w.Network(sim.Faults{Drop: true}), r.Ref))
		n.tell(0)
		w.Eventually("it arrives", func() bool { return len(r.seen) > 0 })
	}))
	assert.Equal(t, []string{"n: Tell = Done", "n > the network: Tell", "the network > r: Tell (lost)"}, outline(s))
}

func TestStepOfACrashHasTheRestartedState(t *testing.T) {
	s := storyOf(t, failure(t, func(w *sim.World) {
		n := newNode(w, "n", func(*node, int) fsm.NodeReactOutcome { return done })
		n.tell(0)
		forgot := false
		sim.MayCrash(w, n.Ref, 1, func([]byte) (*fsm.NodeMachine, error) {
			forgot = n.machine.State() == fsm.NodeStateDone
			n.machine = fsm.NewNodeMachine(n)
			return n.machine, nil
		})
		w.MayRestIn("Idle")
		never(w, func() bool { return forgot })
	}))
	assert.Equal(t, []string{"n: Tell = Done", "n = Idle (failed)"}, outline(s))
}

func TestMachinesOfOneNameAreTwoParticipants(t *testing.T) {
	s := storyOf(t, failure(t, func(w *sim.World) {
		for range 2 {
			dispatch.AttachAs(w.Dispatcher(), "desk", fsm.NewDeskMachine(fsm.Clerk{}))
		}
		w.AtRest("never", func() error { return assert.AnError })
	}))
	require.Len(t, s.Participants, 2)
	assert.Contains(t, s.Participants[1].State, "+", "the state has a leaf of each region")
}
