package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/fsmgen/fsmgen/runtime/model"
)

// Task is one attempt at a task, as its function sees it. Its methods are safe on any goroutine until
// the function returns. A failure to read or write fails the attempt even if the function drops the error.
type Task struct {
	spec     Spec
	link     Link
	vertices map[string]TaskFunc
	// attempt ends when the attempt is told to stop. From then on it makes no file, since the run may have cleared up.
	attempt context.Context

	mu       sync.Mutex
	ends     *ends
	files    []*OutputFile
	messages []model.Message
	// err is the first failure, and errReturned once the function has returned.
	err error
}

var errReturned = errors.New("the task's function has returned")

// Vertex returns the name of the task's vertex.
func (t *Task) Vertex() string { return t.spec.Vertex }

// Index returns the task's number, from 0.
func (t *Task) Index() int { return int(t.spec.Attempt.Task.Index) }

// Tasks returns how many tasks the vertex has.
func (t *Task) Tasks() int { return t.spec.Tasks }

// Attempt returns which run of the task this is, from 0.
func (t *Task) Attempt() int { return int(t.spec.Attempt.Number) }

// ID tells this attempt from every other of the run, as Winner.Attempt does.
func (t *Task) ID() model.AttemptID { return t.spec.Attempt }

// Progress reports how much of the task is done, from 0 to 1, and that it is alive. It is cheap.
func (t *Task) Progress(done float64) { t.link.Heartbeat(float32(done)) }

// Splits returns the task's share of an input.
func (t *Task) Splits(input string) [][]byte {
	splits, ok := t.spec.Splits[input]
	if !ok {
		_ = t.fail(t.lacks("input", input))
	}
	return splits
}

// AwaitCommit waits until this attempt alone of its task may do what cannot be undone. If
// the attempt then fails, the next one is let through, but only when this one has returned.
func (t *Task) AwaitCommit(ctx context.Context) error { return t.link.AwaitCommit(ctx) }

// Tell sends a message to the manager of any vertex, if and when this attempt wins.
func (t *Task) Tell(vertex string, payload []byte) {
	if t.vertices[vertex] == nil {
		_ = t.fail(Fatal(fmt.Errorf("there is no vertex %q to tell", vertex)))
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.messages = append(t.messages, model.Message{Kind: model.ForManager, To: vertex, Payload: slices.Clone(payload)})
}

// lacks is the error for a wrong name, which no retry can mend.
func (t *Task) lacks(what, name string) error {
	return Fatal(fmt.Errorf("the vertex has no %s %q", what, name))
}

func (t *Task) fail(err error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.failLocked(err)
}

// failure returns what has failed the attempt so far, or nil.
func (t *Task) failure() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.err
}

func (t *Task) failLocked(err error) error {
	if t.err == nil {
		t.err = err
	}
	return err
}

// finish takes what the function returned, and gives the attempt's messages or its error.
func (t *Task) finish(returned error) ([]model.Message, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// The task's own failure is the likely cause of the function's, so its marks come first.
	err := t.err
	if err == nil || errors.Is(returned, err) {
		err = returned
	} else if returned != nil {
		err = fmt.Errorf("%w; then: %w", err, returned)
	}
	if err == nil {
		err = t.attempt.Err()
	}
	if t.err = errReturned; err != nil {
		return nil, err
	}
	for _, file := range t.files {
		message, err := file.finish(t.spec.Durable)
		if err != nil {
			return nil, err
		}
		t.messages = append(t.messages, message)
	}
	for _, w := range t.ends.writers() {
		message, err := w.records.Finish()
		if err != nil {
			return nil, err
		}
		if message.To = w.target.Vertex; message.Sizes != nil {
			t.messages = append(t.messages, message)
		}
	}
	return t.messages, nil
}

func (t *Task) discard() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.err = errReturned
	for _, file := range t.files {
		_ = file.file.Close() // It is left to the output's committer, which passes over all but winners.
	}
	for _, w := range t.ends.writers() {
		w.records.Discard()
	}
}
