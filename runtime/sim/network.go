package sim

import (
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// Faults says what a network may do to messages, apart from delaying them.
type Faults struct {
	// Reorder lets a message overtake an earlier one on the same link.
	Reorder bool
	// Drop lets any message be lost.
	Drop bool
	// Duplicate lets any message arrive again, any number of times.
	Duplicate bool
	// Capacity, if it is not 0, makes a link lose each message that is sent while that many are on their way.
	// It needs Drop. It keeps the states finite if a machine sends again after each time-out.
	Capacity int
}

// Network carries events between machines.
type Network struct {
	world  *World
	faults Faults
}

// Network returns a network with these faults. Use [Link] to reach a machine through it.
func (w *World) Network(faults Faults) *Network {
	if faults.Capacity < 0 || faults.Capacity > 0 && !faults.Drop {
		panic("sim: a network's Capacity must not be negative, and needs Drop")
	}
	return &Network{w, faults}
}

// Link returns a new connection to a machine, for hooks to use in place of its Ref. The machine gets a copy
// of each payload, as it was when it was sent. Messages on different links can always overtake each other.
func Link[E dispatch.Event](n *Network, to *dispatch.Ref[E]) dispatch.Sender[E] {
	if to == nil {
		panic("sim: Link needs a machine that has been attached")
	}
	w := n.world
	w.members.of(to)
	l := link[E]{world: w, to: to, number: w.links, capacity: int32(n.faults.Capacity)}
	w.links++
	if n.faults.Reorder {
		l.traits |= order.Reorders
	}
	if n.faults.Drop {
		l.traits |= order.Drops
	}
	if n.faults.Duplicate {
		l.traits |= order.Duplicates
	}
	return l
}

// networkName is the sender of a link's messages, in a trace.
const networkName = "the network"

type link[E dispatch.Event] struct {
	world            *World
	to               *dispatch.Ref[E]
	number, capacity int32
	traits           order.Traits
}

func (l link[E]) String() string { return "a link to " + l.to.Name() }

// Send implements dispatch.Sender. As with a datagram, it cannot know whether the message will arrive.
func (l link[E]) Send(ev E) error {
	w := l.world
	it := item{step: dispatch.Queued{Owner: l.to, Event: ev}, sender: networkName}
	w.trace.add(line{kind: eventTransmitted, by: w.trace.actor, machine: l.to, ev: it.step.Event})
	action := order.Action{Kind: order.Event, Machine: w.members.of(l.to).number, ID: w.catalog.numberCopy(it, &w.members)}
	w.outbox.add(order.Effect{Kind: order.Transmit, Action: action, Traits: l.traits, Link: l.number, Capacity: l.capacity})
	return nil
}

// traceFault adds a line for a move in which a link loses or duplicates a message.
func (w *World) traceFault(m order.Move) {
	kind := eventLost
	if m.Kind == order.Duplicate {
		kind = eventDuplicated
	}
	step := w.itemOf(m.Action).step
	w.trace.add(line{kind: kind, machine: step.Owner, ev: step.Event})
}
