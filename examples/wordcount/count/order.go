package count

import (
	"bufio"
	"bytes"
	"context"
	"slices"
	"strconv"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

// linesPerReport is how many lines order writes before it reports progress and checks for cancellation.
const linesPerReport = 4096

// order is the function of the last vertex. It merges the sorted lists of the sum tasks, and writes the result.
func order(ctx context.Context, t *engine.Task) error {
	lists, size, err := readLists(ctx, t)
	if err != nil {
		return err
	}
	file, err := t.Create(output, "part-00000")
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 256<<10)
	var line []byte
	done := 0 // About how many bytes of the records have been merged.

	// A sorted slice is also a heap.
	slices.SortFunc(lists, compareLists)
	for lines := 0; len(lists) > 0; lines++ {
		first := lists[0]
		line = appendLine(line[:0], first.word, first.count)
		if _, err := out.Write(line); err != nil {
			return err
		}
		done += len(first.word) + 2
		if lines%linesPerReport == 0 {
			t.Progress(float64(done) / float64(size))
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		if len(first.records) == 0 {
			lists[0] = lists[len(lists)-1]
			lists = lists[:len(lists)-1]
		} else {
			first.advance()
		}
		siftDown(lists)
	}
	return out.Flush()
}

// appendLine appends a line of the output: a word, a tab and the word's count.
func appendLine(line, word []byte, count uint64) []byte {
	line = append(line, word...)
	line = append(line, '\t')
	line = strconv.AppendUint(line, count, 10)
	return append(line, '\n')
}

// sortedList is the output of one sum task, which is read one entry at a time.
type sortedList struct {
	// word and sortKey are those of the current entry.
	word []byte
	sortKey
	// records holds the entries after the current one.
	records [][]byte
}

// readLists returns a list for each sum task that wrote anything, and their total size in bytes.
func readLists(ctx context.Context, t *engine.Task) (lists []*sortedList, size int, err error) {
	// The records of each source task arrive together, in the order in which they were written.
	previousTask := int32(-1)
	for record, err := range t.Read(ctx, Sum) {
		if err != nil {
			return nil, 0, err
		}
		if record.From.Task.Index != previousTask {
			previousTask = record.From.Task.Index
			lists = append(lists, &sortedList{})
		}
		list := lists[len(lists)-1]
		list.records = append(list.records, record.Data)
		size += len(record.Data)
	}
	for _, list := range lists {
		list.advance()
	}
	return lists, size, nil
}

// advance moves to the next entry, which must exist.
func (l *sortedList) advance() {
	word, count, rest := cutEntry(l.records[0])
	l.word = word
	l.sortKey = sortKey{count: count, prefix: prefixOf(word)}
	l.records[0] = rest
	if len(rest) == 0 {
		l.records = l.records[1:]
	}
}

// compareLists puts first the list whose current entry comes next in the output.
func compareLists(a, b *sortedList) int {
	if order := a.compare(b.sortKey); order != 0 {
		return order
	}
	return bytes.Compare(a.word, b.word)
}

// siftDown restores a binary heap whose first list has changed. It runs once for each line of the output,
// on one core, where the interface calls of container/heap would slow the whole run.
func siftDown(heap []*sortedList) {
	for parent := 0; 2*parent+1 < len(heap); {
		child := 2*parent + 1
		if child+1 < len(heap) && compareLists(heap[child+1], heap[child]) < 0 {
			child++
		}
		if compareLists(heap[parent], heap[child]) < 0 {
			return
		}
		heap[parent], heap[child] = heap[child], heap[parent]
		parent = child
	}
}
