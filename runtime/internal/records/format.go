// Package records holds the data that one attempt writes to one edge: records, by partition.
//
// The data is blocks and then an index. A block is records of one partition, each a
// uvarint length and its bytes. The index has an entry for each block, by partition and
// then in the order written, and ends with the number of entries. Blocks, entries and that
// number each have a checksum, so a reader checks all that it relies on and reads no more.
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
	entrySize  = 4 + 8 + 8 + 4 + sumSize
	footerSize = 8 + sumSize
	sumSize    = 4
)

var (
	order      = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// Checksum is the same in every process, so it also serves to pick a key's partition.
func Checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// digestOf stands for all the data, since the index has the partition, size and checksum of every block.
func digestOf(index []byte) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write(index) // A hash never fails.
	return hash.Sum64()
}

type entry struct {
	partition    int
	offset, size int64
	sum          uint32
}

func (e entry) appendTo(b []byte) []byte {
	start := len(b)
	b = order.AppendUint32(b, uint32(e.partition))
	b = order.AppendUint64(b, uint64(e.offset))
	b = order.AppendUint64(b, uint64(e.size))
	return seal(order.AppendUint32(b, e.sum), start)
}

func parseEntry(b []byte) entry {
	return entry{int(order.Uint32(b)), int64(order.Uint64(b[4:])), int64(order.Uint64(b[12:])), order.Uint32(b[20:])}
}

// seal appends the checksum of b from start on.
func seal(b []byte, start int) []byte { return order.AppendUint32(b, Checksum(b[start:])) }

func isSealed(b []byte) bool {
	end := len(b) - sumSize
	return Checksum(b[:end]) == order.Uint32(b[end:])
}
