// Package recovery is two-phase commit with a coordinator that crashes. The bug is to announce a decision that has not been saved.
package recovery

//go:generate go tool fsmgen gen .

import (
	"context"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

type coordinator struct {
	participants []dispatch.Sender[ParticipantEvent]
	agreed       []bool
}

func (c *coordinator) Note(_ context.Context, participant int) error {
	c.agreed[participant] = true
	return nil
}

func (c *coordinator) AllAgree(context.Context) (bool, error) {
	return !slices.Contains(c.agreed, false), nil
}

func (c *coordinator) SendPrepare(context.Context) error { return c.tellAll(ParticipantEventPrepare()) }

func (c *coordinator) SendCommit(context.Context) error { return c.tellAll(ParticipantEventCommit()) }

func (c *coordinator) SendAbort(context.Context) error { return c.tellAll(ParticipantEventAbort()) }

func (c *coordinator) tellAll(ev ParticipantEvent) error {
	for _, p := range c.participants {
		if err := p.Send(ev); err != nil {
			return err
		}
	}
	return nil
}

type participant struct {
	number      int
	coordinator dispatch.Sender[CoordinatorEvent]
	world       *sim.World
}

func (p *participant) Vote(context.Context) (ParticipantVoteOutcome, error) {
	if p.world.Choose(2) == 0 {
		return ParticipantVoteYes, p.coordinator.Send(CoordinatorEventYes(p.number))
	}
	return ParticipantVoteNo, p.coordinator.Send(CoordinatorEventNo())
}

// Scenario returns some participants, and a coordinator that may crash twice. With bug, a crash loses its decision.
func Scenario(participants int, bug bool) sim.Scenario {
	return func(w *sim.World) {
		w.Track() // The restart changes only the hooks.
		network := w.Network(sim.Faults{})
		hooks := &coordinator{agreed: make([]bool, participants)}
		ref := dispatch.AttachAs(w.Dispatcher(), "coordinator", NewCoordinatorMachine(hooks))
		for i := range participants {
			m := NewParticipantMachine(&participant{i, sim.Link(network, ref), w})
			participantRef := dispatch.AttachAs(w.Dispatcher(), fmt.Sprint("participant ", i), m)
			hooks.participants = append(hooks.participants, sim.Link(network, participantRef))
		}
		w.Sender("the application", sim.Post(ref, CoordinatorEventBegin()))

		sim.MayCrash(w, ref, 2, func(snapshot []byte) (*CoordinatorMachine, error) {
			clear(hooks.agreed)
			if err := ref.Send(CoordinatorEventRecover()); err != nil {
				return nil, err
			}
			if bug {
				return NewCoordinatorMachine(hooks), nil
			}
			return RestoreCoordinatorSnapshot(hooks, snapshot)
		})
	}
}
