package records

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"sort"

	"github.com/fsmgen/fsmgen/runtime/edge"
)

// Reader reads what Writers wrote. The zero value is ready, and can be used again and again.
type Reader struct {
	inline  bytes.Reader
	from    io.ReaderAt
	scratch [entrySize]byte
	err     error
}

// Visit gets a record, which it may keep and change, and returns false to stop.
type Visit func(partition int, record []byte) bool

// ReadInline visits some partitions of data that is held in memory.
func (r *Reader) ReadInline(data []byte, partitions edge.Range, visit Visit) error {
	r.inline.Reset(data)
	return r.read(&r.inline, int64(len(data)), partitions, visit)
}

// ReadFile visits some partitions of a file that was written with this size.
func (r *Reader) ReadFile(path string, size int64, partitions edge.Range, visit Visit) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return r.read(file, size, partitions, visit)
}

// CheckFile reads a whole file that was written with this size, and returns an error if it is not as it was written.
func CheckFile(path string, size int64) error {
	var r Reader
	return r.ReadFile(path, size, edge.Range{End: math.MaxInt}, func(int, []byte) bool { return true })
}

func (r *Reader) read(from io.ReaderAt, size int64, partitions edge.Range, visit Visit) error {
	r.from, r.err = from, nil
	footer := r.sealedAt(size-footerSize, footerSize)
	if r.err != nil {
		return r.err
	}
	entries := int(order.Uint64(footer))
	start := size - footerSize - int64(entries)*entrySize
	entryAt := func(i int) entry { return parseEntry(r.sealedAt(start+int64(i)*entrySize, entrySize)) }
	var e entry
	first := sort.Search(entries, func(i int) bool {
		probed := entryAt(i)
		if probed.partition >= partitions.First {
			e = probed
		}
		return r.err != nil || probed.partition >= partitions.First
	})
	for i := first; i < entries; i++ {
		if i > first {
			e = entryAt(i)
		}
		if r.err != nil || e.partition >= partitions.End || !r.visitBlock(e, visit) {
			break
		}
	}
	return r.err
}

func (r *Reader) visitBlock(e entry, visit Visit) bool {
	block := make([]byte, e.size)
	if r.readAt(block, e.offset); r.err == nil && Checksum(block) != e.sum {
		r.err = ErrDamaged
	}
	for r.err == nil && len(block) > 0 {
		size, start := binary.Uvarint(block)
		end := start + int(size)
		if !visit(e.partition, block[start:end:end]) {
			return false
		}
		block = block[end:]
	}
	return r.err == nil
}

func (r *Reader) sealedAt(offset int64, size int) []byte {
	b := r.scratch[:size]
	if r.readAt(b, offset); r.err == nil && !isSealed(b) {
		r.err = ErrDamaged
	}
	return b
}

func (r *Reader) readAt(b []byte, offset int64) {
	if r.err != nil {
		return
	}
	if _, r.err = r.from.ReadAt(b, offset); r.err != nil && (offset < 0 || errors.Is(r.err, io.EOF)) {
		r.err = ErrDamaged
	}
}
