package records

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/model"
)

const (
	// InlineLimit is the most data, with its index, that is kept in memory and not in a file.
	InlineLimit = 4 << 10
	// bufferLimit is how much a Writer gathers, over all partitions, before it writes blocks.
	bufferLimit = 8 << 20
)

// Writer buffers records by partition, and writes them as blocks when the buffer is full. End with Finish or
// Discard.
type Writer struct {
	path string
	// file is nil until the first spill.
	file *os.File
	out  *bufio.Writer

	// blocks holds only the partitions that have records, which may be few of very many.
	blocks map[int]*[]byte
	// buffered is the total size of blocks.
	buffered int
	index    []indexEntry
	// written is the total size of the blocks in index, and so the offset of the next one.
	written int64
	// records counts the calls of Write.
	records int64
}

// NewWriter returns a writer that makes the file, and its folder, only if the records need one.
func NewWriter(path string) *Writer { return &Writer{path: path, blocks: map[int]*[]byte{}} }

// Write adds a copy of a record to a partition.
func (w *Writer) Write(partition int, record []byte) error {
	block := w.blocks[partition]
	if block == nil {
		block = new([]byte)
		w.blocks[partition] = block
	}
	before := len(*block)
	// Double a full block. append alone would grow a large one by only a quarter, and so copy it more often.
	if need := len(record) + binary.MaxVarintLen64; cap(*block)-before < need {
		*block = slices.Grow(*block, max(before, need))
	}
	*block = append(binary.AppendUvarint(*block, uint64(len(record))), record...)
	w.records++
	w.buffered += len(*block) - before
	if w.buffered < bufferLimit {
		return nil
	}
	return w.spill()
}

// spill writes the gathered blocks to the file.
func (w *Writer) spill() error {
	if w.file == nil {
		if err := os.MkdirAll(filepath.Dir(w.path), 0o700); err != nil {
			return err
		}
		file, err := os.Create(w.path)
		if err != nil {
			return err
		}
		w.file = file
		w.out = bufio.NewWriterSize(file, 64<<10)
	}
	// A bufio.Writer keeps its first error for Flush.
	w.drainBlocks(func(block []byte) { _, _ = w.out.Write(block) })
	return w.out.Flush()
}

// drainBlocks adds the buffered blocks to the index, passes each to emit in order of partition, and empties the
// buffer.
func (w *Writer) drainBlocks(emit func(block []byte)) {
	start := len(w.index)
	for partition := range w.blocks {
		w.index = append(w.index, indexEntry{partition: partition})
	}
	added := w.index[start:]
	slices.SortFunc(added, byPartition)
	for i := range added {
		e := &added[i]
		block := *w.blocks[e.partition]
		e.offset = w.written
		e.size = int64(len(block))
		e.sum = Checksum(block)
		w.written += e.size
		emit(block)
	}
	clear(w.blocks)
	w.buffered = 0
}

func byPartition(a, b indexEntry) int { return cmp.Compare(a.partition, b.partition) }

// Finish returns a Data message that says where the records are. After an error, call Discard.
func (w *Writer) Finish() (model.Message, error) {
	m := model.Message{Kind: model.Data, Records: w.records}
	size := w.buffered + len(w.blocks)*entrySize + footerSize
	if w.file == nil && size <= InlineLimit {
		m.Payload = make([]byte, 0, size)
		w.drainBlocks(func(block []byte) { m.Payload = append(m.Payload, block...) })
		m.Payload, m.Sizes = w.appendIndex(m.Payload)
		return m, nil
	}
	if err := w.spill(); err != nil {
		return m, err
	}
	index, sizes := w.appendIndex(nil)
	m.FileSize = w.written + int64(len(index))
	m.Sizes = sizes
	m.Digest = digestOf(index)
	_, err := w.file.Write(index)
	return m, errors.Join(err, w.file.Close())
}

// appendIndex appends the index and the footer to b. It also returns the size of each partition that has records.
func (w *Writer) appendIndex(b []byte) ([]byte, []model.PartitionSize) {
	slices.SortStableFunc(w.index, byPartition)
	var sizes []model.PartitionSize
	for _, e := range w.index {
		if len(sizes) == 0 || sizes[len(sizes)-1].Partition != e.partition {
			sizes = append(sizes, model.PartitionSize{Partition: e.partition})
		}
		sizes[len(sizes)-1].Bytes += e.size
		b = e.appendTo(b)
	}
	footerStart := len(b)
	b = byteOrder.AppendUint64(b, uint64(len(w.index)))
	return appendChecksum(b, footerStart), sizes
}

// Discard removes the file, if there is one. A file that it cannot remove is removed later with its folder.
func (w *Writer) Discard() {
	if w.file != nil {
		_ = w.file.Close()
		_ = os.Remove(w.path)
	}
}
