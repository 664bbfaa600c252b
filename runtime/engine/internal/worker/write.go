package worker

import (
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/protocol"
	"github.com/fsmgen/fsmgen/runtime/internal/records"
)

// Writer writes records to one edge.
type Writer struct {
	task    *Task
	target  protocol.Target
	records *records.Writer
}

// To returns the writer of the edge to a vertex. For a wrong name it fails the task, and returns a writer that refuses every record.
func (t *Task) To(vertex string) *Writer {
	t.mu.Lock()
	defer t.mu.Unlock()
	edges := t.edgesLocked()
	i, exists := edges.targets[vertex]
	if !exists {
		_ = t.failLocked(unknownName("edge for records to", vertex))
		return &Writer{task: t, target: protocol.Target{Partitions: 1}}
	}
	if edges.writers[i] == nil {
		target := t.spec.Targets[i]
		path := protocol.DataPath(t.spec.WorkDir, t.spec.Attempt, target.ID)
		edges.writers[i] = &Writer{task: t, target: target, records: records.NewWriter(path)}
	}
	return edges.writers[i]
}

// Partitions returns how many partitions the edge has.
func (w *Writer) Partitions() int { return w.target.Partitions }

// Write adds a copy of a record to a partition.
func (w *Writer) Write(partition int, record []byte) error {
	t := w.task
	t.link.Heartbeat(0)
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.checkAliveLocked(); err != nil {
		return err
	}
	if partition < 0 || partition >= w.Partitions() {
		err := fmt.Errorf("the edge to %q has partitions 0 to %d, not %d", w.target.Vertex, w.Partitions()-1, partition)
		return t.failLocked(protocol.Fatal(err))
	}
	return t.failLocked(w.records.Write(partition, record))
}

// WriteByKey writes a record to the partition of a key.
func (w *Writer) WriteByKey(key, record []byte) error {
	// The checksum alone is linear, which would put similar keys into few partitions. Multiplying mixes its bits.
	mixed := uint64(records.Checksum(key) * 0x9E3779B1)
	return w.Write(int(mixed*uint64(w.Partitions())>>32), record)
}
