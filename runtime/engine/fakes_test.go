package engine

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/fsmgen/fsmgen/runtime/edge"
)

type memoryHistory struct {
	mu      sync.Mutex
	entries []Entry
	synced  int
	fails   func() bool
}

func (h *memoryHistory) Past() ([]Entry, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.entries), nil
}

func (h *memoryHistory) Append(e Entry) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.entries = append(h.entries, e)
	return nil
}

func (h *memoryHistory) Sync(context.Context) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.fails != nil && h.fails() {
		return errBoom
	}
	h.synced = len(h.entries)
	return nil
}

func (h *memoryHistory) hasSyncedACommit() bool {
	return slices.ContainsFunc(h.entries[:h.synced], func(e Entry) bool { return strings.HasSuffix(string(e.Kind), "commit started") })
}

func cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// customScatter is of the kind Custom.
type customScatter struct{ edge.Kind }

func overJSON[T any](sent T) (received T) {
	text, err := json.Marshal(sent)
	if err == nil {
		err = json.Unmarshal(text, &received)
	}
	if err != nil {
		panic(err)
	}
	return received
}
