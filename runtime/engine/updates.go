package engine

import (
	"context"
	"iter"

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

// Configured means that the task count is final.
const (
	StateChanged Change = "state changed"
	TasksChanged Change = "tasks changed"
	Configured   Change = "configured"
)

type updateLog struct {
	all []Update
	// grown is closed by the next update. It is nil while nobody waits.
	grown chan struct{}
}

func (v *vertexRun) announce(change Change) {
	log := &v.run.updates
	log.all = append(log.all, Update{v.name, change, v.machine.State(), v.count})
	if log.grown != nil {
		close(log.grown)
		log.grown = nil
	}
}

// Updates yields every change in any vertex, in order and from the start of the run, until the
// run is done or ctx ends. A slow reader misses none, and does not hold the run up.
func (r *Run) Updates(ctx context.Context) iter.Seq[Update] {
	return func(yield func(Update) bool) {
		for seen, last := 0, false; ; {
			updates, grown := r.updatesAfter(seen)
			for _, update := range updates {
				if seen++; !yield(update) {
					return
				}
			}
			if last {
				return
			}
			select {
			case <-grown:
			case <-r.done:
				last = true
			case <-ctx.Done():
				return
			}
		}
	}
}

func (r *Run) updatesAfter(seen int) ([]Update, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.updates.grown == nil {
		r.updates.grown = make(chan struct{})
	}
	return r.updates.all[seen:], r.updates.grown
}
