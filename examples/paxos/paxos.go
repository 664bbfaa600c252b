// Package paxos proves that single-decree Paxos chooses only one value, and shows what goes wrong without its cleverest rule.
//
// A proposer first asks the acceptors to promise that they will ignore all earlier ballots. Once a majority has promised,
// it asks them to accept a value. The value is chosen when a majority has accepted it.
//
// The clever rule is that each promise names what the acceptor has last accepted, and the proposer must give up its own
// value for the latest of those. Any two majorities share an acceptor, so a chosen value is passed on to every later ballot.
//
// The machines are in proposer.fsm and acceptor.fsm. This file has their hooks, and the scenario for [sim.Prove].
package paxos

//go:generate go tool fsmgen gen .

import (
	"context"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

const (
	acceptors = 3
	majority  = acceptors/2 + 1
)

// A proposal is a value and the ballot that carried it. Ballots count from 1, so the zero proposal means "none".
type proposal struct {
	ballot int
	value  string
}

type proposer struct {
	acceptors []dispatch.Sender[AcceptorEvent]
	stubborn  bool // The bug: it keeps its own value, whatever the promises say.

	ballot    int
	value     string
	adoptedAt int          // The ballot from which value was adopted, or 0.
	answered  map[int]bool // A set, so that an answer which arrives twice counts once.
}

func (p *proposer) SendPrepare(context.Context) error {
	p.tellAll(AcceptorEventPrepare(p.ballot))
	return nil
}

func (p *proposer) CountPromise(_ context.Context, acceptor, ballot int, value string) (ProposerCountPromiseOutcome, error) {
	if ballot > p.adoptedAt && !p.stubborn {
		p.adoptedAt = ballot
		p.value = value
	}
	p.answered[acceptor] = true
	if len(p.answered) < majority {
		return ProposerCountPromiseTooFew, nil
	}
	clear(p.answered)
	return ProposerCountPromiseMajority, nil
}

func (p *proposer) SendAccept(context.Context) {
	p.tellAll(AcceptorEventAccept(p.ballot, p.value))
}

func (p *proposer) CountAccepted(_ context.Context, acceptor int) (ProposerCountAcceptedOutcome, error) {
	p.answered[acceptor] = true
	if len(p.answered) < majority {
		return ProposerCountAcceptedTooFew, nil
	}
	clear(p.answered)
	return ProposerCountAcceptedMajority, nil
}

func (p *proposer) tellAll(ev AcceptorEvent) {
	for _, link := range p.acceptors {
		_ = link.Send(ev) // Paxos treats a failure to send as one more lost message.
	}
}

type acceptor struct {
	number    int
	proposers map[int]dispatch.Sender[ProposerEvent] // By their ballots.

	promised int
	accepted proposal
}

func (a *acceptor) IsOutdated(_ context.Context, ballot int) (bool, error) {
	return ballot < a.promised, nil
}

func (a *acceptor) SendPromise(_ context.Context, ballot int) error {
	a.promised = ballot
	return a.proposers[ballot].Send(ProposerEventPromise(a.number, a.accepted.ballot, a.accepted.value))
}

func (a *acceptor) SendAccepted(_ context.Context, ballot int, value string) error {
	a.promised = ballot
	a.accepted = proposal{ballot, value}
	return a.proposers[ballot].Send(ProposerEventAccepted(a.number))
}

// Scenario returns three acceptors and some proposers, on a network that reorders, loses and duplicates messages.
// With bug, each proposer insists on its own value.
func Scenario(proposers int, bug bool) sim.Scenario {
	return func(w *sim.World) {
		network := w.Network(sim.Faults{Reorder: true, Drop: true, Duplicate: true})
		hooks := make([]*proposer, proposers)
		machines := make([]*ProposerMachine, proposers)
		refs := make([]*dispatch.Ref[ProposerEvent], proposers)
		for i := range proposers {
			hooks[i] = &proposer{stubborn: bug, ballot: i + 1, value: string(rune('A' + i)), answered: map[int]bool{}}
			machines[i] = NewProposerMachine(hooks[i])
			refs[i] = dispatch.AttachAs(w.Dispatcher(), "proposer "+hooks[i].value, machines[i])
			w.AnyTime("a client", sim.Post(refs[i], ProposerEventStart()))
		}
		for number := range acceptors {
			a := &acceptor{number: number, proposers: map[int]dispatch.Sender[ProposerEvent]{}}
			ref := dispatch.AttachAs(w.Dispatcher(), fmt.Sprint("acceptor ", number), NewAcceptorMachine(a))
			for i, p := range hooks {
				p.acceptors = append(p.acceptors, sim.Link(network, ref))
				a.proposers[p.ballot] = sim.Link(network, refs[i])
			}
		}

		w.Invariant("one value is chosen", func() error {
			chosen := ""
			for i, p := range hooks {
				if machines[i].State() != ProposerStateDecided {
					continue
				}
				if chosen != "" && chosen != p.value {
					return fmt.Errorf("both %s and %s are chosen", chosen, p.value)
				}
				chosen = p.value
			}
			return nil
		})
	}
}
