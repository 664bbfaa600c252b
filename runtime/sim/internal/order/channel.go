package order

import "slices"

// send is the part of Begin for a message that is delivered.
func (s *State) send(m *Move) {
	e := s.Part(m.Channel)[m.Index]
	stays := m.Kind == Duplicate || e.Traits.lasts()
	s.sent = e.Traits
	awaitsStep := m.route == ToQueue && (stays || e.Traits&(Waits|counted) != 0)
	switch {
	case awaitsStep:
		traits := e.Traits&^fresh | inQueue
		if stays {
			traits |= kept
		}
		s.edit(m.Channel).entries[m.Index].Traits = traits
		s.sending = Entry{Action: e.Action, From: m.Channel}
		return
	case !stays:
		s.remove(m.Channel, m.Index)
	case e.Traits.has(fresh):
		s.edit(m.Channel).entries[m.Index].Traits &^= fresh
	}
	s.sending = Entry{Action: e.Action}
}

// finishOffer queues the message of a ToQueue action, unless its machine has refused it.
func (s *State) finishOffer(accepted bool) {
	if accepted {
		s.push(s.sending)
	} else if s.sending.From != 0 {
		s.release(s.sending.From, s.sending.Action)
	}
}

// release tells a channel that the step of one of its messages has left the queue.
func (s *State) release(channel int32, action Action) {
	p := s.edit(channel)
	i := slices.IndexFunc(p.entries, func(e Entry) bool { return e.Action == action && e.Traits.has(inQueue) })
	if p.entries[i].Traits.has(kept) {
		p.entries[i].Traits &^= inQueue | kept
	} else {
		s.remove(channel, int32(i))
	}
}

// holdBackRest follows a late delivery. The messages that had to wait for its step cannot go ahead of what is queued by now.
func (s *State) holdBackRest() {
	m := &s.current
	behind := s.queueLength()
	if m.route != Direct || behind == 0 {
		return
	}
	stays := m.Kind == Duplicate || s.sent.lasts()
	switch {
	case stays && s.sent.has(Reorders):
		s.edit(m.Channel).entries[m.Index].Behind = behind
	case stays:
		entries := s.edit(m.Channel).entries
		for i := range entries {
			entries[i].Behind = behind
		}
	case s.sent.has(Waits) && len(s.Part(m.Channel)) > 0:
		s.edit(m.Channel).entries[0].Behind = behind
	}
}

func (s *State) drop(m *Move) {
	if s.Part(m.Channel)[m.Index].Traits.lasts() {
		s.edit(m.Channel).entries[m.Index].Traits &^= fresh
	} else {
		s.remove(m.Channel, m.Index)
	}
}

func (s *State) applyToChannels(effects []Effect) {
	var sender int32
	for i := range effects {
		switch e := &effects[i]; e.Kind {
		case Transmit:
			s.transmit(e)
		case AddSender:
			sender = s.newSender()
		case Script:
			message := s.newMessage(e)
			p := s.edit(sender)
			if len(p.entries) > 0 && !e.Traits.has(Reorders) {
				message.Behind = 0 // It follows the first in any case.
			}
			p.entries = append(p.entries, message)
		}
	}
}

func (s *State) newMessage(e *Effect) Entry {
	message := Entry{Action: e.Action, Traits: e.Traits}
	if s.isLate(&message) {
		message.Behind = s.queueLength()
	}
	return message
}

// transmit puts a message on its link, unless the link is full, or could make that message by duplication.
func (s *State) transmit(e *Effect) {
	link := e.Channel()
	message := s.newMessage(e)
	if e.Traits.lasts() && !s.Canonical {
		message.Traits |= fresh
	}
	if e.Capacity > 0 {
		message.Traits |= counted
	}

	entries := s.Part(link)
	if i := twinOf(entries, message); i >= 0 {
		traits := entries[i].Traits | message.Traits&fresh
		if traits.has(inQueue) {
			traits |= kept
		}
		if traits != entries[i].Traits {
			s.edit(link).entries[i].Traits = traits
		}
		return
	}
	if e.Capacity == 0 || len(entries) < int(e.Capacity) {
		p := s.edit(link)
		p.entries = append(p.entries, message)
	}
}

// twinOf returns the index of an earlier message that can stand for a new one too, or -1.
func twinOf(entries []Entry, message Entry) int {
	if !message.Traits.has(Drops | Duplicates) {
		return -1
	}
	if message.Traits.has(Reorders) {
		return slices.IndexFunc(entries, func(e Entry) bool { return e.Action == message.Action })
	}
	if last := len(entries) - 1; last >= 0 && entries[last].Action == message.Action {
		return last
	}
	return -1
}
