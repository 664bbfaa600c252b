package engine

import (
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/internal/records"
)

// Writer writes records to one edge. Consumers see them only if this attempt wins.
type Writer struct {
	task    *Task
	target  Target
	records *records.Writer
}

// To returns the writer of the edge to a vertex.
func (t *Task) To(vertex string) *Writer {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := t.findEnds()
	i, ok := e.targets[vertex]
	if !ok {
		_ = t.failLocked(t.lacks("edge for records to", vertex))
		return &Writer{task: t, target: Target{Partitions: 1}}
	}
	if target := t.spec.Targets[i]; e.opened[i] == nil {
		e.opened[i] = &Writer{t, target, records.NewWriter(dataPath(t.spec.WorkDir, t.spec.Attempt, target.ID))}
	}
	return e.opened[i]
}

// Partitions returns how many there are: 1 on a one-to-one or broadcast edge, and never 0.
func (w *Writer) Partitions() int { return w.target.Partitions }

// Write adds a copy of a record to a partition.
func (w *Writer) Write(partition int, record []byte) error {
	t := w.task
	t.link.Heartbeat(0)
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.failLocked(t.attempt.Err()) != nil || t.err != nil:
		return t.err
	case partition < 0 || partition >= w.Partitions():
		return t.failLocked(Fatal(fmt.Errorf("the edge to %q has partitions 0 to %d, not %d", w.target.Vertex, w.Partitions()-1, partition)))
	}
	return t.failLocked(w.records.Write(partition, record))
}

// WriteByKey writes a record to the partition of a key, which is the same in every task and process.
func (w *Writer) WriteByKey(key, record []byte) error {
	// The checksum alone is linear, which would crowd keys that are alike into few partitions.
	mixed := uint64(records.Checksum(key) * 0x9E3779B1)
	return w.Write(int(mixed*uint64(w.Partitions())>>32), record)
}

// Place returns where attempts write an output, as its Collector says. For a Directory, use Create.
func (t *Task) Place(output string) string {
	place, ok := t.spec.Places[output]
	if !ok {
		_ = t.fail(t.lacks("output", output))
	}
	return place
}
