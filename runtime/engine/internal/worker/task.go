package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/protocol"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Task is one attempt, as its function sees it. Package engine documents it for users.
//
// It remembers its first failure, so that the attempt fails even if the function drops the error.
type Task struct {
	spec     protocol.Spec
	link     protocol.Link
	launcher *Launcher
	// attempt ends when the attempt is told to stop. From then on it makes no file, since the run may have cleaned up.
	attempt context.Context

	mu       sync.Mutex
	edges    *edgeIndex
	files    []*OutputFile
	messages []model.Message
	// err is the first failure. It becomes errReturned once the function has returned.
	err error
}

var errReturned = errors.New("the task's function has returned")

// Spec returns what the attempt is to do.
func (t *Task) Spec() *protocol.Spec { return &t.spec }

// Progress is a heartbeat, with the share of the work that is done.
func (t *Task) Progress(done float64) { t.link.Heartbeat(float32(done)) }

// AwaitCommit waits for the task's commit grant.
func (t *Task) AwaitCommit(ctx context.Context) error { return t.link.AwaitCommit(ctx) }

// Splits returns the task's share of an input.
func (t *Task) Splits(input string) [][]byte {
	splits, exists := t.spec.Splits[input]
	if !exists {
		_ = t.fail(unknownName("input", input))
	}
	return splits
}

// Place returns where attempts write an output.
func (t *Task) Place(output string) string {
	place, exists := t.spec.Places[output]
	if !exists {
		_ = t.fail(unknownName("output", output))
	}
	return place
}

// Tell adds a message for a vertex's manager to the attempt's result.
func (t *Task) Tell(vertex string, payload []byte) {
	if t.launcher.code[vertex] == nil {
		_ = t.fail(protocol.Fatal(fmt.Errorf("there is no vertex %q to tell", vertex)))
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.messages = append(t.messages, model.Message{Kind: model.ForManager, To: vertex, Payload: slices.Clone(payload)})
}

// unknownName is the error for a wrong name, which no retry can mend.
func unknownName(what, name string) error {
	return protocol.Fatal(fmt.Errorf("the vertex has no %s %q", what, name))
}

// fail returns err, and keeps it if it is the attempt's first failure. It does nothing for nil.
func (t *Task) fail(err error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.failLocked(err)
}

func (t *Task) failLocked(err error) error {
	if t.err == nil {
		t.err = err
	}
	return err
}

// failure returns what has failed the attempt so far, or nil.
func (t *Task) failure() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.err
}

// checkAliveLocked returns an error if the attempt has failed, returned or been told to stop.
func (t *Task) checkAliveLocked() error {
	if t.err == nil {
		t.err = t.attempt.Err()
	}
	return t.err
}

// finish takes what the function returned, and gives the attempt's messages or its error.
func (t *Task) finish(returned error) ([]model.Message, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	err := joinFailures(t.err, returned)
	t.err = errReturned
	if err == nil {
		err = t.attempt.Err()
	}
	if err != nil {
		return nil, err
	}
	for _, file := range t.files {
		message, err := file.finish(t.spec.Durable)
		if err != nil {
			return nil, err
		}
		t.messages = append(t.messages, message)
	}
	for _, w := range t.edges.openedWriters() {
		message, err := w.records.Finish()
		if err != nil {
			return nil, err
		}
		message.To = w.target.Vertex
		if message.Sizes != nil {
			t.messages = append(t.messages, message)
		}
	}
	return t.messages, nil
}

// joinFailures puts a failed read or write ahead of the function's own error, of which it is the likely cause.
func joinFailures(earlier, returned error) error {
	switch {
	case earlier == nil || errors.Is(returned, earlier):
		return returned
	case returned == nil:
		return earlier
	}
	return fmt.Errorf("%w; then: %w", earlier, returned)
}

// discard removes the records of an attempt that has not succeeded.
func (t *Task) discard() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.err = errReturned
	for _, file := range t.files {
		_ = file.file.Close() // The output's committer removes it, since that takes only the winners' files.
	}
	for _, w := range t.edges.openedWriters() {
		w.records.Discard()
	}
}

// edgeIndex finds a task's edges by name, however many it has.
type edgeIndex struct {
	// sources has indexes of Spec.Sources, by vertex name and by group name.
	sources map[string][]int
	// targets has indexes of Spec.Targets, by vertex name.
	targets map[string]int
	// writers has the writer for each of Spec.Targets, or nil if the task has not asked for it.
	writers []*Writer
}

// edgesLocked builds the index when the task first needs it.
func (t *Task) edgesLocked() *edgeIndex {
	if t.edges != nil {
		return t.edges
	}
	t.edges = &edgeIndex{sources: map[string][]int{}, targets: map[string]int{}, writers: make([]*Writer, len(t.spec.Targets))}
	for i, source := range t.spec.Sources {
		if source.NoRecords {
			continue
		}
		t.edges.sources[source.Vertex] = []int{i}
		if source.Via != source.Vertex {
			t.edges.sources[source.Via] = append(t.edges.sources[source.Via], i)
		}
	}
	for i, target := range t.spec.Targets {
		t.edges.targets[target.Vertex] = i
	}
	return t.edges
}

// openedWriters also works on a nil index.
func (e *edgeIndex) openedWriters() []*Writer {
	if e == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(e.writers), func(w *Writer) bool { return w == nil })
}
