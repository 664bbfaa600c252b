package order

// Entry is a step in the queue, or a message in a channel. A channel is a sender or a link.
type Entry struct {
	Action Action
	Traits Traits
	// Behind is for a message. It counts the steps at the head of the queue that it cannot go ahead of.
	Behind int32
	// From is for a step. It is the channel that waits for the step to be taken, or 0.
	From int32
}

// Traits say how a message may be delivered.
type Traits uint16

// These are the traits.
const (
	// Reorders lets the message overtake earlier ones of its channel.
	Reorders Traits = 1 << iota
	Drops
	Duplicates
	// Waits holds up the channel until the message's step has been taken.
	Waits
	// Optional is for something that need never happen. With Duplicates, it stays possible for ever.
	Optional
	// Early exempts the message from late sending, since more matters than its place in the queue.
	Early

	// counted is set if the message counts against its link's capacity until its step.
	counted
	// inQueue is set while the message's step is queued, and kept if the channel is to have the message again after that.
	inQueue
	kept
	// fresh is set on a lasting message that has been neither delivered nor lost since it was last sent.
	fresh
	// joined is set on a step that the same action has queued as the one before it. Nothing can come between the two.
	joined
)

func (t Traits) has(all Traits) bool { return t&all == all }

// lasts reports whether a message may come any number of times, in any order, or never.
// Such a message is never removed, and sending it again changes nothing.
func (t Traits) lasts() bool { return t.has(Reorders|Drops|Duplicates) || t.has(Optional|Duplicates) }

// blocks reports whether the later messages of an ordered channel must wait for this one.
func (t Traits) blocks() bool { return !t.has(inQueue) || t&(Waits|kept) != 0 }

// isImmediate reports whether an action happens at once, and not in its turn in the queue.
func (a Action) isImmediate() bool { return a.Kind == Call || a.Kind == Crash }

// compare gives the messages of an unordered link a standard order.
func compare(a, b Entry) int {
	if a.Action.ID != b.Action.ID {
		return int(a.Action.ID - b.Action.ID)
	}
	if a.Traits != b.Traits {
		return int(a.Traits) - int(b.Traits)
	}
	return int(a.Behind - b.Behind)
}
