package count

import (
	"encoding/binary"
)

// A record holds one or more entries. Each entry is a count, the length of a word, and the word itself.
// The two numbers are uvarints.

// appendEntry appends a word and its count to a record.
func appendEntry(record, word []byte, count uint64) []byte {
	record = binary.AppendUvarint(record, count)
	record = binary.AppendUvarint(record, uint64(len(word)))
	return append(record, word...)
}

// cutEntry returns the first entry of a record, and the rest of the record.
func cutEntry(record []byte) (word []byte, count uint64, rest []byte) {
	count, n := binary.Uvarint(record)
	record = record[n:]
	size, n := binary.Uvarint(record)
	record = record[n:]
	return record[:size], count, record[size:]
}
