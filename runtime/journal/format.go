package journal

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"path/filepath"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

// format is the version of the layout that this package writes.
//
// A journal is a folder of segments, numbered from 1: one for each Open that has written entries. No segment is
// opened for writing twice, so damage cannot make bbolt overwrite good data.
//
// A segment is a bbolt database with one bucket. The key "format" holds this version, and the key "count" holds the
// number of entries in this and all earlier segments. The key of entry n is n in 8 bytes, big-endian.
// Each value is a 4-byte CRC-32C of the key and the text, followed by that text, which is JSON.
//
// Format 2 has the same layout as format 1, but its entries can have kinds and checksums that a reader
// of format 1 would not honour.
const format = 2

var (
	bucketName = []byte("journal")
	formatKey  = []byte("format")
	countKey   = []byte("count")
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

const (
	segmentPattern = "journal-*.db"
	checksumSize   = 4
)

func segmentPath(dir string, number int) string {
	return filepath.Join(dir, fmt.Sprintf("journal-%06d.db", number))
}

func entryKey(n int) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

func checksum(key, text []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, text)
}

// storedValue is what a segment stores: an entry, or a number for the format or the count.
type storedValue interface{ int | engine.Entry }

// encode returns the bytes to store under a key: a checksum, and then the value as JSON.
func encode[T storedValue](key []byte, value *T) ([]byte, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	encoded := make([]byte, 0, checksumSize+len(text))
	encoded = binary.BigEndian.AppendUint32(encoded, checksum(key, text))
	return append(encoded, text...), nil
}

// decode reverses encode. It returns false if the bytes are missing or damaged.
func decode[T storedValue](key, encoded []byte) (value T, ok bool) {
	if len(encoded) <= checksumSize {
		return value, false
	}
	text := encoded[checksumSize:]
	if binary.BigEndian.Uint32(encoded) != checksum(key, text) {
		return value, false
	}
	err := json.Unmarshal(text, &value)
	return value, err == nil
}
