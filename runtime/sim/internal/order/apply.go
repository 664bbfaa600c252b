package order

import "slices"

// Begin makes a move that is possible, as far as the State can alone.
// The caller must perform any action that the move needs, and then call Finish.
func (s *State) Begin(m *Move) {
	s.current = *m
	if m.Kind == Expire {
		s.Clock.Expire(m.Action)
		s.push(Entry{Action: m.Action})
		return
	}
	s.Clock.Act()
	switch m.Kind {
	case Step:
		s.takeStep(0)
	case Send, Duplicate:
		s.send(m)
	case Drop:
		s.drop(m)
	}
}

// SetUp applies the effects of setting up the system.
func (s *State) SetUp(effects []Effect) {
	// Nothing can go ahead of the steps that are queued by now. So the messages need not count them.
	s.applyToChannels(effects)
	s.applyToQueueAndTimers(effects, joined)
	s.end()
}

// Finish ends a move with the effects of its action.
func (s *State) Finish(effects []Effect) {
	if s.current.route == ToQueue {
		s.finishOffer(len(effects) > 0)
	} else {
		s.applyToQueueAndTimers(effects, 0)
		// A message cannot go ahead of anything that is queued by now.
		s.holdBackRest()
		s.applyToChannels(effects)
	}
	s.end()
}

func (s *State) end() {
	s.Clock.Settle()
	s.current = Move{}
	if s.Canonical {
		s.sortChanged()
	}
}

func (s *State) push(e Entry) {
	queue := s.edit(QueuePart)
	queue.entries = append(queue.entries, e)
	s.countTimeout(e.Action, 1)
}

func (s *State) countTimeout(action Action, change int32) {
	if action.Kind != Timeout || s.Canonical {
		return
	}
	for int(action.Machine) >= len(s.timeouts) {
		s.timeouts = append(s.timeouts, 0)
	}
	s.timeouts[action.Machine] += change
}

// takeStep takes a step out of the queue, and lets go of the messages that were waiting for it.
func (s *State) takeStep(index int32) {
	step := s.Part(QueuePart)[index]
	s.remove(QueuePart, index)
	s.countTimeout(step.Action, -1)
	if step.From != 0 {
		s.release(step.From, step.Action)
	}
	if !s.SendsLate {
		return
	}
	for channel := int32(1); channel < s.Parts(); channel++ {
		for i, e := range s.parts[channel].entries {
			if e.Behind > index {
				s.edit(channel).entries[i].Behind--
			}
		}
	}
}

// cancelStep removes a step that is not going to be taken.
func (s *State) cancelStep(index int32) {
	wasJoined := s.parts[QueuePart].entries[index].Traits.has(joined)
	s.takeStep(index)
	if rest := s.parts[QueuePart].entries[index:]; len(rest) > 0 && !wasJoined {
		rest[0].Traits &^= joined
	}
}

func (s *State) cancelStepsOf(machine int32) {
	for i := s.queueLength() - 1; i >= 0; i-- {
		if s.parts[QueuePart].entries[i].Action.Machine == machine {
			s.cancelStep(i)
		}
	}
}

// applyToQueueAndTimers gives the first step that it queues the traits in follows.
func (s *State) applyToQueueAndTimers(effects []Effect, follows Traits) {
	for i := range effects {
		e := &effects[i]
		switch e.Kind {
		case Queue:
			s.push(Entry{Action: e.Action, Traits: follows})
			follows = joined
		case StartTimer:
			s.stopTimer(e.Action)
			s.Clock.Start(e.Action, e.Length, e.SinceAttach)
		case StopTimer:
			s.stopTimer(e.Action)
		case LoseQueue:
			s.cancelStepsOf(e.Action.Machine)
		}
	}
}

func (s *State) stopTimer(timer Action) {
	s.Clock.Stop(timer)
	mayBeQueued := s.Canonical || int(timer.Machine) < len(s.timeouts) && s.timeouts[timer.Machine] > 0
	if !mayBeQueued {
		return
	}
	if i := slices.IndexFunc(s.Part(QueuePart), func(e Entry) bool { return e.Action == timer }); i >= 0 {
		s.cancelStep(int32(i))
	}
}
