package order

import "slices"

// QueuePart is the number of the dispatcher's queue among the parts of a State. Each other part is a channel.
const QueuePart = 0

// Channel returns the part of the link of a Transmit. Links have the odd numbers, and senders the even ones.
func (e Effect) Channel() int32 { return 2*e.Link + 1 }

const firstSenderPart = 2

// State is the queue, the channels and the timers of one system at one moment.
type State struct {
	Clock Clock
	// SendsLate turns on late sending, which the package's overview describes.
	SendsLate bool
	// Canonical is for a search, which must recognise a state. It sorts unordered
	// links, and does not record which lasting messages have yet to be delivered.
	Canonical bool

	parts []part
	// changed lists the parts that have been edited since ForgetChanges.
	changed []int32
	// No sender's part below freeSender is empty.
	freeSender int32
	// timeouts counts each machine's time-outs in the queue, which saves searching a long one. It is not kept if Canonical is set.
	timeouts []int32
	// current is the move that has been begun.
	current Move
	// sent has the traits of that move's message, and sending is the entry for it if it is to be queued.
	sent    Traits
	sending Entry
}

// part is the queue or one channel.
type part struct {
	entries []Entry
	// borrowed is set if entries must be copied before it is edited. spare is the memory for that copy.
	borrowed bool
	spare    []Entry
	changed  bool
}

// Parts returns the number of parts that have been used.
func (s *State) Parts() int32 { return int32(len(s.parts)) }

// Part returns the entries of the queue or of a channel. The caller must not change them.
func (s *State) Part(number int32) []Entry {
	if int(number) >= len(s.parts) {
		return nil
	}
	return s.parts[number].entries
}

// Load replaces a part. The State never changes the entries that it is given.
func (s *State) Load(number int32, entries []Entry) {
	p := s.reach(number)
	p.entries = entries
	p.borrowed = true
	s.freeSender = 0
}

// Changed lists the parts that moves have edited since ForgetChanges.
func (s *State) Changed() []int32 { return s.changed }

// ForgetChanges empties the list of Changed.
func (s *State) ForgetChanges() {
	for _, number := range s.changed {
		s.parts[number].changed = false
	}
	s.changed = s.changed[:0]
}

func (s *State) reach(number int32) *part {
	for int(number) >= len(s.parts) {
		s.parts = append(s.parts, part{})
	}
	return &s.parts[number]
}

// edit returns a part for changing. The pointer is valid until a part with a higher number is first used.
func (s *State) edit(number int32) *part {
	p := s.reach(number)
	if !p.changed {
		p.changed = true
		s.changed = append(s.changed, number)
	}
	if p.borrowed {
		p.borrowed = false
		p.spare = append(slices.Grow(p.spare[:0], len(p.entries)+4), p.entries...)
		p.entries = p.spare
	}
	return p
}

func (s *State) queueLength() int32 { return int32(len(s.Part(QueuePart))) }

// remove deletes an entry of the queue or of a channel.
func (s *State) remove(number, index int32) {
	p := s.edit(number)
	if index == 0 {
		p.entries = p.entries[1:]
	} else {
		p.entries = slices.Delete(p.entries, int(index), int(index)+1)
	}
	if len(p.entries) == 0 && number%2 == 0 && number != QueuePart {
		s.freeSender = min(s.freeSender, number)
	}
}

// newSender returns the first part that is free for a sender.
func (s *State) newSender() int32 {
	s.freeSender = max(s.freeSender, firstSenderPart)
	for len(s.Part(s.freeSender)) > 0 {
		s.freeSender += 2
	}
	return s.freeSender
}

// sortChanged puts the unordered links that a move has edited in their standard order.
func (s *State) sortChanged() {
	for _, number := range s.changed {
		entries := s.parts[number].entries
		if number%2 == 1 && len(entries) > 1 && entries[0].Traits.has(Reorders) {
			slices.SortFunc(entries, compare)
		}
	}
}
