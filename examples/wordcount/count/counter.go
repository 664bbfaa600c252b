package count

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"slices"
	"sync"
)

// counter counts words. It does the job of a map[string]uint64, but keeps all its words in one byte slice.
// With millions of words that is much faster, because the garbage collector has no strings to track.
type counter struct {
	// entries is in the order in which the words were first seen, so that equal input gives equal records.
	entries []entry
	// text holds the words of the entries, end to end.
	text []byte
	// slots is a hash table with linear probing, which finds a word's entry. Its length is a power of two.
	slots []slot
	seed  maphash.Seed
}

// entry is a word and its count. The word is counter.text[start:end].
type entry struct {
	sortKey
	start, end int
}

// slot is a place in the hash table.
type slot struct {
	hash uint32
	// number is the index in counter.entries plus 1. It is 0 in an empty slot.
	number uint32
}

// counterPool lets a task reuse the memory of an earlier task's counter.
var counterPool = sync.Pool{New: func() any { return &counter{seed: maphash.MakeSeed(), slots: make([]slot, 1<<10)} }}

// newCounter returns an empty counter. Call free when it is no longer needed.
func newCounter() *counter { return counterPool.Get().(*counter) }

func (c *counter) free() {
	c.reset()
	counterPool.Put(c)
}

// reset empties the counter, and keeps its memory.
func (c *counter) reset() {
	clear(c.slots)
	c.entries = c.entries[:0]
	c.text = c.text[:0]
}

func (c *counter) word(e entry) []byte { return c.text[e.start:e.end] }

// add increases a word's count.
func (c *counter) add(word []byte, count uint64) {
	hash := uint32(maphash.Bytes(c.seed, word))
	prefix := prefixOf(word)
	mask := uint32(len(c.slots) - 1)
	i := hash & mask
	for ; c.slots[i].number != 0; i = (i + 1) & mask {
		if c.slots[i].hash != hash {
			continue
		}
		e := &c.entries[c.slots[i].number-1]
		// Most words fit in the prefix, so they can be compared without reading c.text.
		if e.prefix == prefix && e.end-e.start == len(word) && (len(word) <= prefixSize || bytes.Equal(c.word(*e), word)) {
			e.count += count
			return
		}
	}
	// The word is new, and slot i is empty.
	start := len(c.text)
	c.text = append(c.text, word...)
	c.entries = append(c.entries, entry{sortKey: sortKey{count: count, prefix: prefix}, start: start, end: len(c.text)})
	c.slots[i] = slot{hash: hash, number: uint32(len(c.entries))}
	if 2*len(c.entries) > len(c.slots) {
		c.grow()
	}
}

// grow doubles the hash table.
func (c *counter) grow() {
	slots := make([]slot, 2*len(c.slots))
	mask := uint32(len(slots) - 1)
	for _, s := range c.slots {
		if s.number == 0 {
			continue
		}
		i := s.hash & mask
		for slots[i].number != 0 {
			i = (i + 1) & mask
		}
		slots[i] = s
	}
	c.slots = slots
}

// sort puts the entries in the order of the output: highest count first, and then by word.
// It invalidates the hash table, so do not call add afterwards.
func (c *counter) sort() {
	slices.SortFunc(c.entries, func(a, b entry) int {
		if order := a.compare(b.sortKey); order != 0 {
			return order
		}
		return bytes.Compare(c.word(a), c.word(b))
	})
}

// sortKey decides nearly every comparison of two entries without reading their words, which are elsewhere in memory.
type sortKey struct {
	count uint64
	// prefix is the word's first eight bytes, padded with zeros, as a number that sorts as they do.
	prefix uint64
}

const prefixSize = 8

// prefixOf returns the prefix for a word's sortKey.
func prefixOf(word []byte) uint64 {
	if cap(word) >= prefixSize {
		// Avoid a copy: read eight bytes of the buffer that holds the word, and clear those beyond its end.
		excessBits := 8 * max(prefixSize-len(word), 0)
		return binary.BigEndian.Uint64(word[:prefixSize]) >> excessBits << excessBits
	}
	var padded [prefixSize]byte
	copy(padded[:], word)
	return binary.BigEndian.Uint64(padded[:])
}

// compare puts the highest count first. If it returns 0, the whole words must be compared.
func (k sortKey) compare(other sortKey) int {
	if k.count != other.count {
		return cmp.Compare(other.count, k.count)
	}
	return cmp.Compare(k.prefix, other.prefix)
}
