// Package records reads and writes the data that one attempt sends along one edge: records, grouped by partition.
//
// The data has three parts:
//
//	blocks   each holds records of one partition, and each record is a uvarint length and then its bytes
//	index    one entry for each block, sorted by partition and then by the order of writing
//	footer   the number of entries in the index
//
// A [Writer] keeps small data in memory, to travel inside a message, and puts larger data in a file. A [Reader]
// finds the partitions that it wants by binary search in the index. Each block, each entry and the footer has its
// own checksum, so a reader verifies everything that it relies on without reading the rest.
package records

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"hash/fnv"
)

// ErrDamaged means that the data is not as it was written.
var ErrDamaged = errors.New("the data is damaged")

const (
	entrySize    = 4 + 8 + 8 + 4 + checksumSize // The fields of an indexEntry, and their checksum.
	footerSize   = 8 + checksumSize             // The number of entries, and its checksum.
	checksumSize = 4
)

var (
	byteOrder  = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Checksum returns the CRC-32C of data. It is the same in every process, so it also serves to choose a key's
// partition.
func Checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// digestOf returns a hash that identifies all the data. Hashing the index is enough, because it has the partition,
// size and checksum of every block.
func digestOf(index []byte) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write(index) // A hash never fails.
	return hash.Sum64()
}

// indexEntry locates one block, and holds the block's checksum.
type indexEntry struct {
	partition    int
	offset, size int64
	sum          uint32
}

func (e indexEntry) appendTo(b []byte) []byte {
	start := len(b)
	b = byteOrder.AppendUint32(b, uint32(e.partition))
	b = byteOrder.AppendUint64(b, uint64(e.offset))
	b = byteOrder.AppendUint64(b, uint64(e.size))
	return appendChecksum(byteOrder.AppendUint32(b, e.sum), start)
}

func parseEntry(b []byte) indexEntry {
	return indexEntry{
		partition: int(byteOrder.Uint32(b)),
		offset:    int64(byteOrder.Uint64(b[4:])),
		size:      int64(byteOrder.Uint64(b[12:])),
		sum:       byteOrder.Uint32(b[20:]),
	}
}

// appendChecksum appends the checksum of b[start:] to b.
func appendChecksum(b []byte, start int) []byte {
	return byteOrder.AppendUint32(b, Checksum(b[start:]))
}

// hasValidChecksum reports whether b ends with the checksum of the rest of b.
func hasValidChecksum(b []byte) bool {
	end := len(b) - checksumSize
	return Checksum(b[:end]) == byteOrder.Uint32(b[end:])
}
