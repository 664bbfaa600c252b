package sim

import "github.com/fsmgen/fsmgen/runtime/dispatch"

// Message is an event for a Sender to send.
type Message struct {
	to   dispatch.Member
	ev   dispatch.Event
	send func() error
	// deed says what a Do does, in place of to and ev.
	deed          string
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

// Do is a call in place of an event, such as a cancellation. The trace shows deed after the sender's name. f must not wait.
func Do(deed string, f func()) Message {
	return Message{deed: deed, send: func() error { f(); return nil }}
}

// MayBeRejected marks an event whose sender can be told no, such as a user who cancels too late.
func (m Message) MayBeRejected() Message {
	m.mayBeRejected = true
	return m
}

type sender struct {
	name     string
	messages []Message
	// awaits is the number of the queued event that must be handled first.
	awaits int
}

// Sender adds someone outside who sends these events in order, at any moments. A
// stand-in can add one in mid-run, for an answer that comes only after a request.
func (w *World) Sender(name string, messages ...Message) {
	w.senders = append(w.senders, &sender{name: name, messages: messages})
}

func (w *World) send(s *sender) {
	m := s.messages[0]
	s.messages = s.messages[1:]
	if err := m.send(); err != nil {
		w.note(line{kind: refused, who: s.name, to: m.to, ev: m.ev, err: err})
		return
	}
	if m.to == nil {
		w.note(line{kind: acts, who: s.name + " " + m.deed})
		return
	}
	w.note(line{kind: sends, who: s.name, to: m.to, ev: m.ev})
	// All that is accepted is either taken from the queue or in it.
	number := w.taken + w.d.Stats().Queued
	if m.waits {
		s.awaits = number
	}
	if m.mayBeRejected {
		w.tolerant = append(w.tolerant, number)
	}
}
