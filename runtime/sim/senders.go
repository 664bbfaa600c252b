package sim

import (
	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// Message is an event for a Sender to send.
type Message struct {
	// to and ev are nil for a Do, which has a call and a description in their place.
	to          dispatch.Member
	ev          dispatch.Event
	call        func()
	description string
	// waits is set if the sender goes on only when the event has been handled.
	waits         bool
	mayBeRejected bool
}

// Post is an event whose sender goes on at once, as after Ref.Post.
func Post[E dispatch.Event](ref *dispatch.Ref[E], ev E) Message { return Message{to: ref, ev: ev} }

// Call is an event whose sender goes on only when it has been handled, as after Ref.Call.
func Call[E dispatch.Event](ref *dispatch.Ref[E], ev E) Message {
	return Message{to: ref, ev: ev, waits: true}
}

// Do is a function call in place of an event, such as a cancellation. The trace
// shows the description after the sender's name. f must not wait.
func Do(description string, f func()) Message { return Message{description: description, call: f} }

// MayBeRejected marks an event whose rejection is no fault, as when a user cancels too late.
func (m Message) MayBeRejected() Message {
	m.mayBeRejected = true
	return m
}

// Sender adds someone outside who sends these events in order, at any moments. A
// stand-in can add one in mid-run, for an answer that comes only after a request.
func (w *World) Sender(name string, messages ...Message) {
	w.outbox.senders = append(w.outbox.senders, sender{name: name, messages: messages})
}

// AnyTime adds someone outside who may send each of these events at any moment, any number of
// times, or never. Like a Call, each comes again only when it has been handled.
func (w *World) AnyTime(name string, messages ...Message) {
	w.outbox.senders = append(w.outbox.senders, sender{name, messages, order.Optional | order.Duplicates | order.Reorders})
}

type sender struct {
	name     string
	messages []Message
	traits   order.Traits
}

// call is the function of a Do, with the name of its sender.
type call struct {
	f      func()
	sender string
}

// call calls the function of a Do.
func (w *World) call(slot int32) {
	it := w.data.calls.items[slot]
	if !it.lasts {
		w.data.calls.remove(slot)
	}
	w.trace.add(line{kind: senderActed, label: it.sender, from: it.call.sender})
	w.checker.catchPanic(it.call.f)
}
