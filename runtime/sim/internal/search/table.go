package search

import (
	"math/bits"
)

// table is the set of states that have been found, numbered in that order. A state is a list of cells, each a small number.
//
// The cells are packed into a key of a few words. Nobody knows beforehand how large a cell gets, or how many
// there are. So a cell takes further bits at the end of the key when it needs them. In the earlier keys those are zero.
type table struct {
	// fields has the bits of each cell, least significant first, and owners the cell of each bit in use.
	fields [][]field
	limits []uint64
	owners []owner

	// chunks holds the keys, each of that many words.
	chunks [][]uint64
	words  int
	count  uint32
	// slots is a hash table with linear probing. Each slot has a state's number plus one. The bits
	// that no number needs yet have part of the key's hash, which saves looking at most of the keys that differ.
	slots []uint32

	// base is the key of the state that has been loaded, and cells that state. next is the key that is being made from it.
	base, next []uint64
	cells      []uint32
}

// owner says what a bit of a key is worth, and in which cell.
type owner struct {
	cell  int32
	value uint32
}

// field is some adjacent bits of a key.
type field struct {
	word         int
	shift, width uint8
	mask         uint64
}

const (
	chunkBits = 12
	chunkSize = 1 << chunkBits
)

func newTable() *table {
	return &table{words: 1, slots: make([]uint32, 256), base: make([]uint64, 1), next: make([]uint64, 1)}
}

func (t *table) bytes() int { return 8*t.words*int(t.count) + 4*len(t.slots) }

func (t *table) key(state uint32) []uint64 {
	from := int(state%chunkSize) * t.words
	return t.chunks[state>>chunkBits][from : from+t.words]
}

// load makes a state the base for the next ones. It decodes only the bits in which that differs from the old base.
func (t *table) load(state uint32) {
	key := t.key(state)
	for w, word := range key {
		for differing := word ^ t.base[w]; differing != 0; differing &= differing - 1 {
			o := t.owners[64*w+bits.TrailingZeros64(differing)]
			t.cells[o.cell] ^= o.value
		}
		t.base[w] = word
		t.next[w] = word
	}
}

// reserve makes sure that there is such a cell.
func (t *table) reserve(cell int32) {
	for int(cell) >= len(t.cells) {
		t.cells = append(t.cells, 0)
		t.fields = append(t.fields, nil)
		t.limits = append(t.limits, 1)
	}
}

// set changes a cell of the next state, in which it must still be as in the base.
func (t *table) set(cell int32, value uint32) {
	if value != t.cells[cell] {
		t.write(cell, value)
	}
}

func (t *table) write(cell int32, value uint32) {
	for uint64(value) >= t.limits[cell] {
		t.widen(cell)
	}
	rest := uint64(value)
	for _, f := range t.fields[cell] {
		t.next[f.word] = t.next[f.word]&^f.mask | rest<<f.shift&f.mask
		rest >>= f.width
	}
}

// widen adds bits to a cell.
func (t *table) widen(cell int32) {
	used := len(t.owners)
	if used == 64*t.words {
		t.addWord()
	}
	has := bits.TrailingZeros64(t.limits[cell])
	width := min(max(has/2, 1), 64-used%64)
	t.fields[cell] = append(t.fields[cell], field{used / 64, uint8(used % 64), uint8(width), (1<<width - 1) << (used % 64)})
	t.limits[cell] <<= width
	for i := range width {
		t.owners = append(t.owners, owner{cell, 1 << (has + i)})
	}
}

func (t *table) addWord() {
	for c, old := range t.chunks {
		wider := make([]uint64, 0, chunkSize*(t.words+1))
		for from := 0; from < len(old); from += t.words {
			wider = append(append(wider, old[from:from+t.words]...), 0)
		}
		t.chunks[c] = wider
	}
	t.words++
	t.base = append(t.base, 0)
	t.next = append(t.next, 0)
}

// hash gives the same result when a word of zeros is added to the key. Its high half picks a slot, and its low half is the tag.
func hash(key []uint64) uint64 {
	var sum uint64
	factor := uint64(0x9e3779b97f4a7c15)
	for _, word := range key {
		high, low := bits.Mul64(word, factor)
		sum += high ^ low
		factor += 0xd1342543de82ef96
	}
	return sum * 0xbf58476d1ce4e5b9
}

// add returns the number of the next state, and begins another from the base.
func (t *table) add() (state uint32, isNew bool) {
	state, isNew = t.find(t.next)
	copy(t.next, t.base)
	return state, isNew
}

// find returns the number of the state that has a key, and adds that state if it is new.
func (t *table) find(key []uint64) (state uint32, isNew bool) {
	sum := hash(key)
	slots := t.slots
	mask := uint32(len(slots) - 1)
	tag := uint32(sum) &^ mask
	for slot := uint32(sum>>32) & mask; ; slot = (slot + 1) & mask {
		content := slots[slot]
		if content == 0 {
			slots[slot] = tag | (t.count + 1)
			return t.insert(key), true
		}
		if state := content&mask - 1; content&^mask == tag && t.hasKey(state, key) {
			return state, false
		}
	}
}

func (t *table) hasKey(state uint32, key []uint64) bool {
	own := t.chunks[state>>chunkBits][int(state%chunkSize)*len(key):]
	var differing uint64
	for w, word := range key {
		differing |= word ^ own[w]
	}
	return differing == 0
}

func (t *table) insert(key []uint64) (state uint32) {
	state = t.count
	if state%chunkSize == 0 {
		t.chunks = append(t.chunks, make([]uint64, 0, min(int(state), chunkSize)*t.words))
	}
	chunk := &t.chunks[len(t.chunks)-1]
	*chunk = append(*chunk, key...)
	t.count++
	if int(t.count) > len(t.slots)/2 {
		t.growSlots()
	}
	return state
}

// roomy is the number of slots up to which time matters more than memory.
const roomy = 1 << 20

func (t *table) growSlots() {
	size := max(2*len(t.slots), min(16*len(t.slots), roomy))
	t.slots = make([]uint32, size)
	mask := uint32(size - 1)
	for state := range t.count {
		sum := hash(t.key(state))
		slot := uint32(sum>>32) & mask
		for t.slots[slot] != 0 {
			slot = (slot + 1) & mask
		}
		t.slots[slot] = uint32(sum)&^mask | (state + 1)
	}
}
