package sqlstore

import (
	"database/sql"
	"maps"
	"sync"
	"time"
)

const (
	// What fails is tried again after firstRetry, then twice as long each time, up to lastRetry.
	firstRetry = time.Second
	lastRetry  = 5 * time.Minute
	// unreadableRetry is the pause for a row that this program cannot read.
	unreadableRetry = time.Minute
)

// retryDelay returns the pause after a failure, given how many came before it.
func retryDelay(earlierFailures int) time.Duration {
	return min(firstRetry<<min(max(earlierFailures, 0), 10), lastRetry)
}

// backoffs remembers the failures that could not be written to their rows.
type backoffs struct {
	mu   sync.Mutex
	rows map[rowVersion]attempt
	// pruneAt is the number of rows at which set next prunes them. A Store that never sweeps needs that.
	pruneAt int
}

// rowVersion is a row with what it holds. Once that has changed, its back-off no longer applies.
type rowVersion struct {
	id sql.NullString
	content
}

// get returns when a row is next to be tried. Failures is zero if nothing is remembered of it.
func (b *backoffs) get(row record) attempt {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.rows[rowVersion{row.id, row.content}]
}

// holds reports whether a row is to be left alone for now.
func (b *backoffs) holds(row record, now instant) bool {
	next := b.get(row)
	return next.Failures > 0 && next.Due > now
}

func (b *backoffs) set(row record, next attempt, now instant) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.rows) >= b.pruneAt {
		b.pruneLocked(now)
	}
	if b.rows == nil {
		b.rows = map[rowVersion]attempt{}
	}
	b.rows[rowVersion{row.id, row.content}] = next
}

// prune forgets the rows that have not failed again long after their turn came: they are mended or gone.
func (b *backoffs) prune(now instant) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pruneLocked(now)
}

func (b *backoffs) pruneLocked(now instant) {
	maps.DeleteFunc(b.rows, func(_ rowVersion, next attempt) bool { return next.Due.add(lastRetry) < now })
	b.pruneAt = 2*len(b.rows) + 1
}
