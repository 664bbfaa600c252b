package sqlstore

import (
	"database/sql"
	"maps"
	"sync"
	"time"
)

const (
	// A failed step is retried after firstRetry. The pause then doubles each time, up to lastRetry.
	firstRetry = time.Second
	lastRetry  = 5 * time.Minute
	// unreadableRetry is the pause for a row that this program cannot read.
	unreadableRetry = time.Minute
)

// retryDelay returns the pause after a failure, given how many failures came before it.
func retryDelay(earlierFailures int) time.Duration {
	return min(firstRetry<<min(max(earlierFailures, 0), 10), lastRetry)
}

// backoffs remembers, in this process only, the rows whose steps have failed or been interrupted.
// It covers the failures that could not be written to their rows.
type backoffs struct {
	mu   sync.Mutex
	rows map[rowVersion]backoff
	// pruneAt is the size at which set next prunes the map, so that it stays bounded in a Store that never sweeps.
	pruneAt int
}

// backoff is what is remembered about one row.
type backoff struct {
	attempt
	// interruptions counts the sweeps whose contexts ended in the middle of the row's step.
	interruptions int
}

// rowVersion identifies a row together with its content, so that a back-off lapses when the row changes.
type rowVersion struct {
	id sql.NullString
	content
}

// versionOf gives the same result for a row that has been listed as for one that has been locked.
func versionOf(row record) rowVersion {
	if len(row.memory.String) > maxListedMemory {
		row.memory.String = largeMemory
	}
	return rowVersion{row.id, row.content}
}

// get returns what is remembered about a row, or the zero value.
func (b *backoffs) get(row record) backoff {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.rows[versionOf(row)]
}

// holds reports whether a row has failed, and its next attempt is still in the future.
func (b *backoffs) holds(row record, now instant) bool {
	next := b.get(row)
	return next.Failures > 0 && next.Due > now
}

func (b *backoffs) set(row record, next backoff, now instant) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.rows) >= b.pruneAt {
		b.pruneLocked(now)
	}
	if b.rows == nil {
		b.rows = map[rowVersion]backoff{}
	}
	b.rows[versionOf(row)] = next
}

// noteInterruption records that a sweep ended during a row's step. The row stays due.
func (b *backoffs) noteInterruption(row record, now instant) {
	next := b.get(row)
	next.interruptions++
	if next.Failures == 0 {
		next.Due = now // Pruning counts from this time.
	}
	b.set(row, next, now)
}

// prune forgets the rows that were due long ago and have not failed since. They have been repaired or deleted.
func (b *backoffs) prune(now instant) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pruneLocked(now)
}

func (b *backoffs) pruneLocked(now instant) {
	maps.DeleteFunc(b.rows, func(_ rowVersion, next backoff) bool { return next.Due.add(lastRetry) < now })
	b.pruneAt = 2*len(b.rows) + 1
}

// busyRows tracks the rows whose time-outs are running in this process, so that a sweep does not
// start them again. A row's lock is not enough, because an abandoned hook outlives its transaction.
type busyRows struct {
	mu     sync.Mutex
	counts map[string]int
}

// add marks a row as busy until done is called.
func (b *busyRows) add(id string) (done func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.counts == nil {
		b.counts = map[string]int{}
	}
	b.counts[id]++
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.counts[id]--
		if b.counts[id] == 0 {
			delete(b.counts, id)
		}
	}
}

func (b *busyRows) contains(id string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.counts[id] > 0
}
