// Package altbit is the alternating bit protocol, over links that lose and duplicate messages. The bug is to trust any acknowledgement.
package altbit

//go:generate go tool fsmgen gen .

import (
	"context"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim"
)

type transmitter struct {
	receiver dispatch.Sender[ReceiverEvent]
	items    int
	bug      bool

	next int
	bit  bool
}

func (t *transmitter) SendItem(context.Context) {
	_ = t.receiver.Send(ReceiverEventFrame(t.bit, t.next)) // If it fails, the time-out sends it again.
}

func (t *transmitter) IsAwaited(_ context.Context, bit bool) (bool, error) {
	return bit == t.bit || t.bug, nil
}

func (t *transmitter) Advance(context.Context, bool) (TransmitterAdvanceOutcome, error) {
	t.next++
	t.bit = !t.bit
	if t.next == t.items {
		return TransmitterAdvanceLast, nil
	}
	return TransmitterAdvanceMore, nil
}

type receiver struct {
	transmitter dispatch.Sender[TransmitterEvent]
	expected    bool
	delivered   []int
}

func (r *receiver) IsNew(_ context.Context, bit bool) (bool, error) { return bit == r.expected, nil }

func (r *receiver) Deliver(ctx context.Context, bit bool, item int) error {
	r.delivered = append(r.delivered, item)
	r.expected = !bit
	return r.Acknowledge(ctx, bit)
}

func (r *receiver) Acknowledge(_ context.Context, bit bool) error {
	return r.transmitter.Send(TransmitterEventAck(bit))
}

// Scenario returns the transfer of some items, which must all arrive, once each and in order. With bug, an Ack's bit is not checked.
func Scenario(items int, bug bool) sim.Scenario {
	return func(w *sim.World) {
		network := w.Network(sim.Faults{Drop: true, Duplicate: true, Capacity: 2})
		r := &receiver{}
		receiverRef := dispatch.AttachAs(w.Dispatcher(), "receiver", NewReceiverMachine(r))
		t := &transmitter{receiver: sim.Link(network, receiverRef), items: items, bug: bug}
		transmitterRef := dispatch.AttachAs(w.Dispatcher(), "transmitter", NewTransmitterMachine(t))
		r.transmitter = sim.Link(network, transmitterRef)

		w.Invariant("in order", func() error {
			for i, item := range r.delivered {
				if item != i {
					return fmt.Errorf("item %d came in place of item %d", item, i)
				}
			}
			return nil
		})
		w.Eventually("every item is delivered", func() bool { return len(r.delivered) == items })
	}
}
