package enginetest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine"
)

// Work is a task's function that waits at the gate "vertex/task/attempt".
func (r *Rig) Work(ctx context.Context, t *engine.Task) error {
	t.Progress(0)
	return r.await(ctx, fmt.Sprintf("%s/%d/%d", t.Vertex(), t.Index(), t.Attempt()))
}

// AddVertex adds a vertex whose function is Work.
func (r *Rig) AddVertex(name string, tasks int, options ...engine.VertexOption) *engine.Vertex {
	return r.Graph.Vertex(name, tasks, r.Work, options...)
}

// AddSix adds Tez's graph of the six vertices v1 to v6, and returns them by number. v3 feeds v5 through this router.
func (r *Rig) AddSix(router edge.Router, options ...engine.VertexOption) (v [7]*engine.Vertex) {
	for i, name := range []string{"v1", "v2", "v3", "v4", "v5", "v6"} {
		v[i+1] = r.AddVertex(name, min(i+1, 2), options...)
	}
	for _, e := range [][2]int{{1, 3}, {2, 3}, {3, 4}, {4, 6}, {5, 6}} {
		r.Graph.Connect(v[e[0]], v[e[1]], edge.ScatterGather)
	}
	r.Graph.Connect(v[3], v[5], router)
	v[6].Output("o", r.Sink("o"))
	return v
}

// Splits returns an initializer of n splits that waits at the gate "input NAME".
func (r *Rig) Splits(input string, n int) engine.Initializer {
	return func(ctx context.Context) ([][]byte, error) { return make([][]byte, n), r.await(ctx, "input "+input) }
}

// Sink is a committer that counts its calls. Its commit waits at the gate "commit NAME".
type Sink struct {
	// SlowSetup has its set-up wait at the gate "set up NAME".
	SlowSetup       bool
	Commits, Aborts int

	rig  *Rig
	name string
}

// Sink returns a new Sink.
func (r *Rig) Sink(name string) *Sink {
	r.Sinks[name] = &Sink{rig: r, name: name}
	return r.Sinks[name]
}

// Setup implements commit.Committer.
func (s *Sink) Setup(ctx context.Context) error {
	if s.SlowSetup {
		return s.rig.await(ctx, "set up "+s.name)
	}
	return nil
}

// Commit implements commit.Committer.
func (s *Sink) Commit(ctx context.Context) error {
	s.Commits++
	return s.rig.await(ctx, "commit "+s.name)
}

// Abort implements commit.Committer.
func (s *Sink) Abort(context.Context) error {
	s.Aborts++
	return nil
}

// CustomScatter routes as its Kind does, and is of the kind Custom.
type CustomScatter struct{ edge.Kind }

// History is an engine.History in memory.
type History struct {
	Entries []engine.Entry
	// Fails, if set, says whether a Sync fails.
	Fails func() bool

	// Synced counts the entries that would outlast a crash.
	Synced int

	mu sync.Mutex
}

// Past implements engine.History.
func (h *History) Past() ([]engine.Entry, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.Entries), nil
}

// Append implements engine.History.
func (h *History) Append(e engine.Entry) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.Entries = append(h.Entries, e)
	return nil
}

// Sync implements engine.History.
func (h *History) Sync(context.Context) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.Fails != nil && h.Fails() {
		return ErrBoom
	}
	h.Synced = len(h.Entries)
	return nil
}

// HasSyncedACommit reports whether the start of some commit would outlast a crash.
func (h *History) HasSyncedACommit() bool {
	return slices.ContainsFunc(h.Entries[:h.Synced], func(e engine.Entry) bool { return strings.HasSuffix(string(e.Kind), "commit started") })
}

// Sleep waits for a time, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
