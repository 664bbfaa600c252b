// Package twophase is the two-phase commit of Leslie Lamport's TwoPhase specification, as machines with ordinary hooks.
// Its states are exactly those of the specification, in which a message that has been sent can be received at any later time.
package twophase

//go:generate go tool fsmgen gen .

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

type manager struct {
	participants []dispatch.Sender[ParticipantEvent]
	prepared     []bool
}

func (m *manager) Note(_ context.Context, participant int) error {
	m.prepared[participant] = true
	return nil
}

func (m *manager) AllPrepared(context.Context) (bool, error) {
	return !slices.Contains(m.prepared, false), nil
}

func (m *manager) SendCommit(context.Context) error { return m.tellAll(ParticipantEventCommit()) }

func (m *manager) SendAbort(context.Context) error { return m.tellAll(ParticipantEventAbort()) }

func (m *manager) tellAll(ev ParticipantEvent) error {
	for _, p := range m.participants {
		if err := p.Send(ev); err != nil {
			return err
		}
	}
	return nil
}

type participant struct {
	number  int
	manager dispatch.Sender[ManagerEvent]
}

func (p *participant) SendPrepared(context.Context) error {
	return p.manager.Send(ManagerEventPrepared(p.number))
}

// Scenario returns a system of n participants, in which none may commit if another aborts.
func Scenario(n int) sim.Scenario {
	return func(w *sim.World) {
		network := w.Network(sim.Faults{Reorder: true, Drop: true, Duplicate: true})
		hooks := &manager{prepared: make([]bool, n)}
		tm := dispatch.AttachAs(w.Dispatcher(), "manager", NewManagerMachine(hooks))
		w.AnyTime("the application", sim.Post(tm, ManagerEventCommit()), sim.Post(tm, ManagerEventAbort()))

		machines := make([]*ParticipantMachine, n)
		for i := range machines {
			machines[i] = NewParticipantMachine(&participant{i, sim.Link(network, tm)})
			rm := dispatch.AttachAs(w.Dispatcher(), fmt.Sprint("participant ", i), machines[i])
			hooks.participants = append(hooks.participants, sim.Link(network, rm))
			w.AnyTime("its work", sim.Post(rm, ParticipantEventPrepare()), sim.Post(rm, ParticipantEventGiveUp()))
		}
		w.Invariant("consistent", func() error {
			var committed, aborted bool
			for _, m := range machines {
				committed = committed || m.State() == ParticipantStateCommitted
				aborted = aborted || m.State() == ParticipantStateAborted
			}
			if committed && aborted {
				return errors.New("one participant has committed, and another has aborted")
			}
			return nil
		})
	}
}
