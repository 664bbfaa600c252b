package count

import (
	"bufio"
	"bytes"
	"container/heap"
	"context"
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
	heap.Init(&lists)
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
			heap.Pop(&lists)
		} else {
			first.advance()
			heap.Fix(&lists, 0)
		}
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
func readLists(ctx context.Context, t *engine.Task) (lists listHeap, size int, err error) {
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

// listHeap implements heap.Interface. Its first list is the one whose current entry comes next in the output.
type listHeap []*sortedList

func (h listHeap) Len() int       { return len(h) }
func (h listHeap) Swap(i, j int)  { h[i], h[j] = h[j], h[i] }
func (h *listHeap) Push(list any) { *h = append(*h, list.(*sortedList)) }

func (h listHeap) Less(i, j int) bool {
	if order := h[i].compare(h[j].sortKey); order != 0 {
		return order < 0
	}
	return bytes.Compare(h[i].word, h[j].word) < 0
}

func (h *listHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
