package count

import (
	"bytes"
	"hash/maphash"
	"slices"
	"sync"
)

// tally counts words. It is not a map, since a string for each of millions of words keeps the garbage collector busy.
type tally struct {
	seed maphash.Seed
	// slots is open-addressed. Each has half of a word's hash above its number in entries, counted from 1.
	slots []uint64
	// entries are in the order first seen, so that equal input gives equal records.
	entries []entry
	text    []byte
}

type entry struct {
	rank
	start, end int
}

const numberBits = 32

var spareTallies = sync.Pool{New: func() any { return &tally{seed: maphash.MakeSeed(), slots: make([]uint64, 1<<10)} }}

func newTally() *tally {
	t, _ := spareTallies.Get().(*tally)
	return t
}

func (t *tally) reset() {
	clear(t.slots)
	t.entries, t.text = t.entries[:0], t.text[:0]
}

// free keeps the memory for the next task.
func (t *tally) free() {
	t.reset()
	spareTallies.Put(t)
}

func (t *tally) word(e *entry) []byte { return t.text[e.start:e.end] }

func (t *tally) add(word []byte, count uint64) {
	hash, head, mask := maphash.Bytes(t.seed, word)>>numberBits, headOf(word), uint64(len(t.slots)-1)
	at := hash & mask
	for ; t.slots[at] != 0; at = (at + 1) & mask {
		if slot := t.slots[at]; slot>>numberBits == hash {
			if e := &t.entries[uint32(slot)-1]; e.head == head && e.end-e.start == len(word) && (len(word) <= 8 || bytes.Equal(t.word(e), word)) {
				e.count += count
				return
			}
		}
	}
	t.entries = append(t.entries, entry{rank{count, head}, len(t.text), len(t.text) + len(word)})
	t.text = append(t.text, word...)
	if t.slots[at] = hash<<numberBits | uint64(len(t.entries)); 2*len(t.entries) > len(t.slots) {
		t.grow()
	}
}

func (t *tally) grow() {
	slots := make([]uint64, 2*len(t.slots))
	mask := uint64(len(slots) - 1)
	for _, slot := range t.slots {
		if slot != 0 {
			at := slot >> numberBits & mask
			for slots[at] != 0 {
				at = (at + 1) & mask
			}
			slots[at] = slot
		}
	}
	t.slots = slots
}

// sort ends the counting.
func (t *tally) sort() {
	slices.SortFunc(t.entries, func(a, b entry) int {
		return a.compare(b.rank, func() ([]byte, []byte) { return t.text[a.start:a.end], t.text[b.start:b.end] })
	})
}
