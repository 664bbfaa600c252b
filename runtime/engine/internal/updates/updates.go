// Package updates keeps the changes of a run's vertices, for any number of readers.
package updates

import (
	"context"
	"iter"
	"sync"

	"github.com/fsmgen/fsmgen/generated/vertex"
)

// Update is a change in a vertex, with its state and task count after that.
type Update struct {
	Vertex string
	Change Change
	State  vertex.State
	Tasks  int
}

// Change is a sort of Update.
type Change string

// The sorts of Update. Configured means that the task count is final.
const (
	StateChanged Change = "state changed"
	TasksChanged Change = "tasks changed"
	Configured   Change = "configured"
)

// Log holds every update of a run. Its methods are safe on any goroutine.
type Log struct {
	mu  sync.Mutex
	all []Update
	// grown is closed by the next update. It is nil while nobody waits.
	grown chan struct{}
}

// NewLog returns an empty log, with space for the usual updates of so many vertices.
func NewLog(vertices int) *Log {
	const usualUpdates = 5
	return &Log{all: make([]Update, 0, usualUpdates*vertices)}
}

// Add appends an update, and wakes the readers.
func (l *Log) Add(update Update) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.all = append(l.all, update)
	if l.grown != nil {
		close(l.grown)
		l.grown = nil
	}
}

// Follow yields every update from the first on. It ends with ctx, or when done is closed and all have been yielded.
func (l *Log) Follow(ctx context.Context, done <-chan struct{}) iter.Seq[Update] {
	return func(yield func(Update) bool) {
		seen := 0
		isDone := false
		for {
			updates, grown := l.after(seen)
			seen += len(updates)
			for _, update := range updates {
				if !yield(update) {
					return
				}
			}
			if isDone {
				return
			}
			select {
			case <-grown:
			case <-done:
				isDone = true
			case <-ctx.Done():
				return
			}
		}
	}
}

// after returns the updates that follow so many, and a channel that the next one closes.
func (l *Log) after(seen int) ([]Update, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.grown == nil {
		l.grown = make(chan struct{})
	}
	return l.all[seen:], l.grown
}
