package count

import (
	"bytes"
	"cmp"
	"encoding/binary"
)

// A record is one or more entries, each a count, a length and a word. The numbers are uvarints.

func appendEntry(record, word []byte, count uint64) []byte {
	return append(binary.AppendUvarint(binary.AppendUvarint(record, count), uint64(len(word))), word...)
}

func cutEntry(record []byte) (word []byte, count uint64, rest []byte) {
	count, n := binary.Uvarint(record)
	size, m := binary.Uvarint(record[n:])
	record = record[n+m:]
	return record[:size], count, record[size:]
}

// rank decides nearly every comparison of two words without a look at the words.
type rank struct {
	count uint64
	// head is the first eight bytes.
	head uint64
}

func headOf(word []byte) uint64 {
	if cap(word) >= 8 {
		return binary.BigEndian.Uint64(word[:8]) &^ (1<<(64-8*min(len(word), 8)) - 1)
	}
	var head [8]byte
	copy(head[:], word)
	return binary.BigEndian.Uint64(head[:])
}

// compare puts the highest count first, and equal counts in the order of their words' bytes.
func (r rank) compare(other rank, words func() (mine, theirs []byte)) int {
	switch {
	case r.count != other.count:
		return cmp.Compare(other.count, r.count)
	case r.head != other.head:
		return cmp.Compare(r.head, other.head)
	}
	return bytes.Compare(words())
}
