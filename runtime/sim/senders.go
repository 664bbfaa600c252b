package sim

import "github.com/fsmgen/fsmgen/runtime/dispatch"

// Message is an event for a Sender to send.
type Message struct {
	send func() error
	// to and ev are nil for a Do, which has a description in their place.
	to          dispatch.Member
	ev          dispatch.Event
	description string
	// waits is set if the sender goes on only when the event has been handled.
	waits         bool
	mayBeRejected bool
}

// Post is an event whose sender goes on at once, as after Ref.Post.
func Post[E dispatch.Event](ref *dispatch.Ref[E], ev E) Message {
	return Message{to: ref, ev: ev, send: func() error { return ref.Send(ev) }}
}

// Call is an event whose sender goes on only when it has been handled, as after Ref.Call.
func Call[E dispatch.Event](ref *dispatch.Ref[E], ev E) Message {
	m := Post(ref, ev)
	m.waits = true
	return m
}

// Do is a function call in place of an event, such as a cancellation. The trace
// shows the description after the sender's name. f must not wait.
func Do(description string, f func()) Message {
	send := func() error {
		f()
		return nil
	}
	return Message{description: description, send: send}
}

// MayBeRejected marks an event whose rejection is no fault, as when a user cancels too late.
func (m Message) MayBeRejected() Message {
	m.mayBeRejected = true
	return m
}

// Sender adds someone outside who sends these events in order, at any moments. A
// stand-in can add one in mid-run, for an answer that comes only after a request.
func (w *World) Sender(name string, messages ...Message) {
	w.senders.all = append(w.senders.all, &sender{name: name, messages: messages})
}

// senders holds a world's senders, and follows their events through the dispatcher's queue.
// The queue is first in, first out, so an event is identified by the number of the
// dispatcher's step that will handle it.
type senders struct {
	dispatcher *dispatch.Dispatcher
	trace      *trace
	all        []*sender
	// step is the number of the dispatcher's current or latest step. It counts control events too.
	step int
	// rejectable lists, in order, the steps whose events may be rejected.
	rejectable []int
}

type sender struct {
	name string
	// messages holds those that it has yet to send.
	messages []Message
	// awaitedStep must have been taken before it sends another.
	awaitedStep int
}

// appendMoves appends a move for each sender that can send now.
func (ss *senders) appendMoves(moves []move) []move {
	for id, s := range ss.all {
		if len(s.messages) > 0 && s.awaitedStep <= ss.step {
			moves = append(moves, move{kind: sendMessage, id: id})
		}
	}
	return moves
}

// sendNext sends the next message of one sender.
func (ss *senders) sendNext(id int) {
	s := ss.all[id]
	m := s.messages[0]
	s.messages = s.messages[1:]
	if err := m.send(); err != nil {
		ss.trace.add(line{kind: sendRefused, label: s.name, machine: m.to, ev: m.ev, err: err})
		return
	}
	if m.to == nil {
		ss.trace.add(line{kind: senderActed, label: s.name + " " + m.description})
		return
	}
	ss.trace.add(line{kind: eventSent, label: s.name, machine: m.to, ev: m.ev})
	// The event is the last in the queue.
	step := ss.step + ss.dispatcher.Stats().Queued
	if m.waits {
		s.awaitedStep = step
	}
	if m.mayBeRejected {
		ss.rejectable = append(ss.rejectable, step)
	}
}

// beforeStep and afterStep are called around each step of the dispatcher.
func (ss *senders) beforeStep() { ss.step++ }

func (ss *senders) afterStep() {
	if ss.currentMayBeRejected() {
		ss.rejectable = ss.rejectable[1:]
	}
}

// currentMayBeRejected reports whether the event that is being handled may be rejected.
func (ss *senders) currentMayBeRejected() bool {
	return len(ss.rejectable) > 0 && ss.rejectable[0] == ss.step
}
