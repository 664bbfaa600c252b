package engine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/fsmgen/fsmgen/runtime/commit"
	"github.com/fsmgen/fsmgen/runtime/internal/records"
	"github.com/fsmgen/fsmgen/runtime/model"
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
		_ = t.failLocked(t.lacks("edge to", vertex))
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

// Create makes a file of a Directory output, which is published only if this attempt wins. The
// name is relative, and may have folders. The file is closed, at the latest, when the function returns.
func (t *Task) Create(output, name string) (*os.File, error) {
	place := t.Place(output)
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.failLocked(t.attempt.Err()) != nil || t.err != nil:
		return nil, t.err
	case !filepath.IsAbs(place) || filepath.Ext(place) != attemptsSuffix:
		return nil, t.failLocked(Fatal(fmt.Errorf("output %q is not a Directory", output)))
	case !filepath.IsLocal(name):
		return nil, t.failLocked(Fatal(fmt.Errorf("the name %q is not inside output %q", name, output)))
	}
	path := filepath.Join(place, attemptName(t.spec.Attempt), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, t.failLocked(err)
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, t.failLocked(err)
	}
	t.files = append(t.files, createdFile{file, output, name})
	return file, nil
}

type createdFile struct {
	*os.File
	output, name string
}

func (f createdFile) finish(durable bool) (model.Message, error) {
	if err := f.Close(); err != nil && !errors.Is(err, os.ErrClosed) {
		return model.Message{}, err
	}
	info, err := os.Stat(f.Name())
	if err != nil {
		return model.Message{}, err
	}
	if durable {
		err = commit.Flush(f.Name())
	}
	return model.Message{Kind: model.Wrote, To: f.output, Payload: []byte(f.name), FileSize: info.Size()}, err
}
