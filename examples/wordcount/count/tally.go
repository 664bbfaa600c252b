package count

import (
	"cmp"
	"encoding/binary"
	"strings"
)

// entry is a word and its count. As a record, it is the count as a uvarint and then the word.
type entry struct {
	word  string
	count uint64
}

func (e entry) appendRecord(b []byte) []byte {
	return append(binary.AppendUvarint(b, e.count), e.word...)
}

func parseRecord(record []byte) (word []byte, count uint64) {
	count, size := binary.Uvarint(record)
	return record[size:], count
}

// byRank puts the highest count first, and equal counts in the order of their bytes.
func byRank(a, b entry) int {
	if a.count != b.count {
		return cmp.Compare(b.count, a.count)
	}
	return strings.Compare(a.word, b.word)
}

// tally keeps its entries in the order first seen, so that equal input gives equal records.
type tally struct {
	places  map[string]int
	entries []entry
}

func newTally() *tally { return &tally{places: map[string]int{}} }

func (t *tally) add(word []byte, count uint64) {
	if i, ok := t.places[string(word)]; ok {
		t.entries[i].count += count
		return
	}
	e := entry{string(word), count}
	t.places[e.word] = len(t.entries)
	t.entries = append(t.entries, e)
}
