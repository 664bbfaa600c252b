package sqlstore

import (
	"sync"
	"time"
)

const (
	// minBatch and maxBatch bound how many rows one transaction takes.
	minBatch = 4
	maxBatch = 256
	// quickHooks is how long a step's hooks may take, if it is to count towards a larger batch.
	quickHooks = time.Millisecond
)

// batchSizer learns from a Store's recent time-outs how many rows are worth locking together.
// A Store starts with single rows, and stays there if its hooks are slow or use their transactions.
type batchSizer struct {
	mu   sync.Mutex
	size int
}

func (b *batchSizer) get() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.size
}

// grow counts steps that could have shared a transaction.
func (b *batchSizer) grow(steps int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.size = min(b.size+steps, maxBatch)
}

// shrink counts a step that could not.
func (b *batchSizer) shrink() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.size /= 4
}
