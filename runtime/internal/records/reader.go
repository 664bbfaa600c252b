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

// Reader reads what a Writer wrote. The zero value is ready to use, and a Reader can be reused.
type Reader struct {
	inline  bytes.Reader
	from    io.ReaderAt
	scratch [entrySize]byte
	// err is the first error of the current read. Once it is set, readAt does nothing.
	err error
}

// Visit receives one record, which it may keep and change. It returns false to stop reading.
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

// read visits the records of some partitions, in data of the given size.
func (r *Reader) read(from io.ReaderAt, size int64, partitions edge.Range, visit Visit) error {
	r.from = from
	r.err = nil
	footer := r.readChecked(size-footerSize, footerSize)
	if r.err != nil {
		return r.err
	}
	entries := int(byteOrder.Uint64(footer))
	indexStart := size - footerSize - int64(entries)*entrySize
	entryAt := func(i int) indexEntry { return parseEntry(r.readChecked(indexStart+int64(i)*entrySize, entrySize)) }

	// The search keeps the entry that it finds, so that the entry is not read from the file twice.
	var e indexEntry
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
		if r.err != nil || e.partition >= partitions.End {
			break
		}
		more := r.visitBlock(e, visit)
		if !more {
			break
		}
	}
	return r.err
}

// visitBlock reads and verifies a block, and visits its records. It reports whether reading should continue.
func (r *Reader) visitBlock(e indexEntry, visit Visit) bool {
	block := make([]byte, e.size) // The visitor may keep the records, so the buffer is not reused.
	r.readAt(block, e.offset)
	if r.err == nil && Checksum(block) != e.sum {
		r.err = ErrDamaged
	}
	for r.err == nil && len(block) > 0 {
		size, start := binary.Uvarint(block)
		end := start + int(size)
		more := visit(e.partition, block[start:end:end])
		if !more {
			return false
		}
		block = block[end:]
	}
	return r.err == nil
}

// readChecked reads an index entry or the footer, and verifies the checksum at its end.
// The result is valid until the next call.
func (r *Reader) readChecked(offset int64, size int) []byte {
	b := r.scratch[:size]
	r.readAt(b, offset)
	if r.err == nil && !hasValidChecksum(b) {
		r.err = ErrDamaged
	}
	return b
}

// readAt fills b, unless an earlier read has failed. A range outside the data means that it is damaged.
func (r *Reader) readAt(b []byte, offset int64) {
	if r.err != nil {
		return
	}
	_, r.err = r.from.ReadAt(b, offset)
	if r.err != nil && (offset < 0 || errors.Is(r.err, io.EOF)) {
		r.err = ErrDamaged
	}
}
