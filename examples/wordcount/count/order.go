package count

import (
	"bufio"
	"context"
	"slices"
	"strconv"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

// order merges what each summing task has sorted, and writes the result.
func order(ctx context.Context, t *engine.Task) error {
	heap, size, err := readRuns(ctx, t)
	if err != nil {
		return err
	}
	file, err := t.Create(output, "part-00000")
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 256<<10)
	for lines, done := 0, 0; len(heap) > 0; lines++ {
		first := heap[0]
		line := append(append(out.AvailableBuffer(), first.word...), '\t')
		line = append(strconv.AppendUint(line, first.count, 10), '\n')
		if _, err := out.Write(line); err != nil {
			return err
		}
		if done += len(first.word) + 2; lines%4096 == 0 {
			if t.Progress(float64(done) / float64(size)); ctx.Err() != nil {
				return ctx.Err()
			}
		}
		if !first.advance() {
			heap[0], heap = heap[len(heap)-1], heap[:len(heap)-1]
		}
		sinkFirst(heap)
	}
	return out.Flush()
}

// run is the records of one summing task, and the entry of them that is next.
type run struct {
	rank
	word    []byte
	records [][]byte
}

// readRuns returns them sorted, which makes a heap, and their size in bytes.
func readRuns(ctx context.Context, t *engine.Task) (runs []*run, size int, err error) {
	last := int32(-1)
	for record, err := range t.Read(ctx, Sum) {
		if err != nil {
			return nil, 0, err
		}
		if source := record.From.Task.Index; source != last {
			runs, last = append(runs, &run{}), source
		}
		r := runs[len(runs)-1]
		r.records, size = append(r.records, record.Data), size+len(record.Data)
	}
	for _, r := range runs {
		r.advance()
	}
	slices.SortFunc(runs, compareRuns)
	return runs, size, nil
}

func (r *run) advance() bool {
	if len(r.records[0]) == 0 {
		if r.records = r.records[1:]; len(r.records) == 0 {
			return false
		}
	}
	r.word, r.count, r.records[0] = cutEntry(r.records[0])
	r.head = headOf(r.word)
	return true
}

func compareRuns(a, b *run) int {
	return a.compare(b.rank, func() ([]byte, []byte) { return a.word, b.word })
}

func sinkFirst(heap []*run) {
	for at, child := 0, 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && compareRuns(heap[child+1], heap[child]) < 0 {
			child++
		}
		if compareRuns(heap[at], heap[child]) < 0 {
			return
		}
		heap[at], heap[child] = heap[child], heap[at]
	}
}
