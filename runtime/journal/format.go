package journal

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"path/filepath"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

// A journal is files numbered from 1, one for each process that has written to it. No file is
// opened for writing twice, so no damage can make bbolt write over what is sound.
//
// Each is a bbolt database with one bucket. Its key "format" has the format's version, and its key "count" the number of
// entries so far, in all files. Entry n has the key n in 8 bytes, big-endian. Each value is the CRC-32C of its key and
// text, in 4 bytes, and then that text, which is JSON.
//
// Format 2 has the layout of format 1. Its entries can have kinds and checksums that a reader of format 1 would not honour.
const format = 2

var (
	bucketName = []byte("journal")
	formatKey  = []byte("format")
	countKey   = []byte("count")
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

const (
	segmentPattern = "journal-*.db"
	sumSize        = 4
)

func segmentPath(dir string, number int) string {
	return filepath.Join(dir, fmt.Sprintf("journal-%06d.db", number))
}

func entryKey(n int) []byte { return binary.BigEndian.AppendUint64(nil, uint64(n)) }

func checksum(key, text []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, text)
}

type stored interface{ int | engine.Entry }

func encode[T stored](key []byte, value *T) ([]byte, error) {
	text, err := json.Marshal(value)
	return append(binary.BigEndian.AppendUint32(make([]byte, 0, sumSize+len(text)), checksum(key, text)), text...), err
}

// decode reports whether the value is whole.
func decode[T stored](key, value []byte, into *T) bool {
	return len(value) > sumSize && binary.BigEndian.Uint32(value) == checksum(key, value[sumSize:]) && json.Unmarshal(value[sumSize:], into) == nil
}
