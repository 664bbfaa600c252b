package order

import (
	"slices"
	"time"
)

// Move is one thing that can happen next.
type Move struct {
	Kind MoveKind
	Role Role
	// route is that of a message that is delivered.
	route Route
	// Lasts is set if the message stays in its channel whatever becomes of it.
	Lasts bool
	// Channel and Index locate the message of a Send, a Duplicate or a Drop.
	Channel, Index int32
	// Action is that of the step, the message, the job or the timer.
	Action Action
	// Wait is for Advance and Pass.
	Wait time.Duration
}

// MoveKind is a kind of Move. The kinds are listed from the most to the least ordinary.
type MoveKind uint8

// These are the kinds of move.
const (
	// Step takes the step at the head of the queue.
	Step MoveKind = iota
	// Job performs an action of a job.
	Job
	// Send delivers a message.
	Send
	// Expire queues a time-out.
	Expire
	// Advance and Pass move a [Timeline]: the first to Wait after its next alarm, and the second by Wait.
	Advance
	Pass
	// Duplicate delivers a message, and leaves a copy in its channel.
	Duplicate
	Drop
	// Stop ends a run that is at rest.
	Stop
)

// Role says what fairness asks of a move.
type Role uint8

const (
	// Due is a move that cannot be put off for ever.
	Due Role = iota
	// Repeat is the delivery of a link's lasting message. It is due only if the message is sent again and again.
	Repeat
	// Hasty is a time-out that falls due while other work is waiting.
	Hasty
	// Fault is a move that need never happen, and is assumed to stop happening in the end.
	Fault
)

// Needs returns the action that must be performed for a move, if there is one.
func (m *Move) Needs() (action Action, needed bool) {
	action = m.Action
	action.Route = m.route
	return action, m.Kind != Expire && m.Kind != Drop
}

// JobMove returns the move for an action of a job.
func JobMove(action Action) Move {
	if action.Kind == FailJob {
		return Move{Kind: Job, Role: Fault, Action: action}
	}
	return Move{Kind: Job, Action: action}
}

// AppendMoves appends the moves of the queue and of all the channels.
func (s *State) AppendMoves(moves []Move) []Move {
	if queue := s.Part(QueuePart); len(queue) > 0 {
		moves = append(moves, Move{Kind: Step, Action: queue[0].Action})
	}
	for channel := int32(1); channel < s.Parts(); channel++ {
		moves = s.AppendMovesOf(moves, channel)
	}
	return moves
}

// AppendMovesOf appends the moves of one channel.
func (s *State) AppendMovesOf(moves []Move, channel int32) []Move {
	entries := s.Part(channel)
	blocked := false
	for i := range entries {
		e := &entries[i]
		if blocked && !e.Traits.has(Drops) {
			break
		}
		m := Move{Kind: Send, Role: e.Traits.role(), Channel: channel, Index: int32(i), Action: e.Action}
		m.route = s.routeOf(e)
		m.Lasts = e.Traits.lasts()
		maySend := !blocked && s.maySend(e)
		blocked = blocked || !e.Traits.has(Reorders) && e.Traits.blocks()
		if maySend {
			moves = append(moves, m)
		}
		m.Role = Fault
		if maySend && !m.Lasts && e.Traits.has(Duplicates) {
			m.Kind = Duplicate
			moves = append(moves, m)
		}
		if e.Traits&(Drops|inQueue) == Drops && (!m.Lasts || e.Traits.has(fresh)) {
			m.Kind = Drop
			m.route = FromQueue
			moves = append(moves, m)
		}
	}
	return moves
}

// role returns the role of a message's delivery.
func (t Traits) role() Role {
	switch {
	case t.has(Optional):
		return Fault
	case t.lasts() && !t.has(fresh):
		return Repeat
	}
	return Due
}

func (s *State) isLate(e *Entry) bool { return s.SendsLate && !e.Traits.has(Early) }

func (s *State) routeOf(e *Entry) Route {
	switch {
	case s.isLate(e):
		return Direct
	case e.Action.isImmediate():
		return FromQueue
	}
	return ToQueue
}

// maySend reports whether a message could go now, if its channel has none to send first.
func (s *State) maySend(e *Entry) bool {
	if !s.isLate(e) {
		return !e.Traits.has(inQueue)
	}
	queue := s.parts[QueuePart].entries
	return len(queue) == 0 || e.Behind == 0 && !queue[0].Traits.has(joined)
}

// IsDue reports whether a channel has a message that must be delivered in the end, even if it cannot be just now.
func (s *State) IsDue(channel int32) bool { return slices.ContainsFunc(s.Part(channel), Entry.isDue) }

func (e Entry) isDue() bool { return !e.Traits.has(inQueue) && e.Traits.role() == Due }

// QueuesOnlyTimeouts reports whether the queue has no step but those of time-outs.
func (s *State) QueuesOnlyTimeouts() bool {
	return !slices.ContainsFunc(s.Part(QueuePart), func(e Entry) bool { return e.Action.Kind != Timeout })
}

// Party is something that a fair run must give a turn: the queue, a channel or one of its messages, a job or a timer.
type Party struct {
	Channel int32
	Action  Action
}

// AppendWaiting appends the queue and the messages that are waiting for a turn, even if they cannot have it just now.
func (s *State) AppendWaiting(parties []Party) []Party {
	if s.queueLength() > 0 {
		parties = append(parties, Party{})
	}
	for channel := int32(1); channel < s.Parts(); channel++ {
		for _, e := range s.Part(channel) {
			if !e.isDue() {
				continue
			}
			parties = append(parties, Party{channel, e.Action})
			if !e.Traits.has(Reorders) {
				break
			}
		}
	}
	return parties
}

// Repeats returns the party for the message of an effect, if that puts a lasting one on a link.
func (e Effect) Repeats() (Party, bool) {
	return Party{e.Channel(), e.Action}, e.Kind == Transmit && e.Traits.lasts()
}
