package sim

import (
	"cmp"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/sim/internal/memory"
)

// catalog numbers events by their values, and timers by their names. A run has one for the messages
// on its network. All the Worlds of a search share one, which also has every event that is plain data.
type catalog struct {
	reader *memory.Reader
	// isShared is set in a search.
	isShared   bool
	entries    []catalogEntry
	numbers    map[catalogKey]int32
	timerNames []string
	// hidden names a part of a network's message that could not be read, if there has been one.
	hidden string
}

type catalogEntry struct {
	item    item
	machine int32
	// origin is set if the payload refers to anything. Each delivery then gets a copy.
	origin *members
}

type catalogKey struct {
	machine       int32
	sender        string
	mayBeRejected bool
	event         memory.Fingerprint
}

func (c *catalog) timerNumber(name string) int32 {
	number := slices.Index(c.timerNames, name)
	if number < 0 {
		number = len(c.timerNames)
		c.timerNames = append(c.timerNames, name)
	}
	return int32(number)
}

// read reads an item's event, and reports whether nothing in it is out of reach.
func (c *catalog) read(it *item, ms *members) (isComplete bool) {
	c.reader.Reset()
	c.reader.Handles = ms.numbers
	memory.Value(c.reader, &it.step.Event)
	return c.reader.Hidden == "" && c.reader.Closure == "" && !c.reader.HasChannels
}

// numberIfPlain numbers an event, unless it refers to data that the sender may share with the receiver.
func (c *catalog) numberIfPlain(it item, ms *members) (number int32, ok bool) {
	if it.step.Event == nil || !c.read(&it, ms) || c.reader.Objects() > 0 {
		return 0, false
	}
	return c.number(it, ms, true), true
}

// numberCopy numbers a copy of a network's message.
func (c *catalog) numberCopy(it item, ms *members) int32 {
	isComplete := c.read(&it, ms)
	if !isComplete {
		c.hidden = cmp.Or(c.reader.Hidden, c.reader.Closure, "a channel")
	}
	return c.number(it, ms, isComplete)
}

// number must follow read. An event that has not been read completely is equal to no other.
func (c *catalog) number(it item, ms *members, isComplete bool) int32 {
	entry := catalogEntry{item: it, machine: ms.of(it.step.Owner).number}
	key := catalogKey{entry.machine, it.sender, it.mayBeRejected, c.reader.Fingerprint()}
	if number, known := c.numbers[key]; known && isComplete {
		return number
	}
	if c.reader.Objects() > 0 || c.reader.HasHandles {
		entry.origin = ms
		entry.item.step.Event = memory.Clone(c.reader, it.step.Event, func(same memory.Address) memory.Address { return same })
	}
	if c.numbers == nil {
		c.numbers = map[catalogKey]int32{}
	}
	c.numbers[key] = int32(len(c.entries))
	c.entries = append(c.entries, entry)
	return c.numbers[key]
}

// item returns a numbered event, for the World that has these members.
func (c *catalog) item(number int32, ms *members) item {
	entry := &c.entries[number]
	it := entry.item
	it.step.Owner = ms.all[entry.machine].ref
	if entry.origin != nil {
		it.step.Event = memory.Clone(c.reader, it.step.Event, func(a memory.Address) memory.Address { return ms.translate(a, entry.origin) })
	}
	return it
}
