package journal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/fsmgen/fsmgen/runtime/engine"
)

// Open wraps these errors, so test for them with errors.Is. After any of them the journal is unchanged.
var (
	// ErrInUse means that the journal is already open or, from Claim, that it is already claimed.
	ErrInUse = errors.New("it is in use by another run")
	// ErrDamaged means that a file or an entry is missing, or is not as it was written.
	ErrDamaged = errors.New("it is damaged")
	// ErrNewer means that a later version of this package wrote the journal.
	ErrNewer = errors.New("it is of a newer format")
)

// Journal is an [engine.History] that is stored in a folder. It is safe for concurrent use.
type Journal struct {
	dir     string
	segment *segment

	mu sync.Mutex
	// entries holds the entries of all runs. The first durable of them are on disk.
	entries []engine.Entry
	durable int
	// flushed is closed when the current batch has been written. It is nil while no batch is being written.
	flushed chan struct{}
	// err is the first failure to write, or errClosed. Once it is set, Append accepts nothing more.
	err error
	// closed is set by the first call of Close.
	closed bool
	// claimed is true from Claim until Release.
	claimed bool
}

var errClosed = errors.New("the journal is closed")

// Open reads and checks the journal in a folder, or starts a new one there. It locks the journal until Close.
func Open(dir string) (*Journal, error) {
	j := &Journal{dir: dir}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, j.wrap(err)
	}
	entries, segments, err := readAll(dir)
	if err != nil {
		return nil, j.wrap(err)
	}
	j.segment, err = createSegment(dir, segments+1, len(entries))
	if err != nil {
		return nil, j.wrap(err)
	}
	j.entries = entries
	j.durable = len(entries)
	return j, nil
}

// wrap adds the journal's folder to an error. It returns nil for nil.
func (j *Journal) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("journal in %s: %w", j.dir, err)
}

// Claim reserves the journal for one run, because two runs that shared it would mix their entries.
// It fails with an error that wraps [ErrInUse] while an earlier claim has not been released.
// The engine calls Claim and Release around each run, so programs do not need to.
func (j *Journal) Claim() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.claimed {
		return j.wrap(ErrInUse)
	}
	j.claimed = true
	return nil
}

// Release ends the claim of a successful [Journal.Claim], so that another run can use the journal.
func (j *Journal) Release() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.claimed = false
}

// Past implements [engine.History]. It returns the entries so far, including those of earlier runs.
func (j *Journal) Past() ([]engine.Entry, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clip(j.entries), j.wrap(j.err)
}

// Append implements [engine.History]. It queues an entry, and does not wait for it to reach the disk.
func (j *Journal) Append(e engine.Entry) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err != nil {
		return j.wrap(j.err)
	}
	j.entries = append(j.entries, e)
	if j.flushed == nil {
		j.flushed = make(chan struct{})
		go j.flush()
	}
	return nil
}

// flush writes batches until no entries are waiting or a write fails. It runs in its own goroutine, and releases
// the mutex during each write so that the next batch can gather.
func (j *Journal) flush() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for j.flushed != nil {
		batch := j.entries[j.durable:]
		j.mu.Unlock()
		err := j.segment.write(batch)
		j.mu.Lock()
		if err == nil {
			j.durable += len(batch)
		} else {
			j.err = err
		}
		close(j.flushed)
		j.flushed = nil
		if err == nil && j.durable < len(j.entries) {
			j.flushed = make(chan struct{})
		}
	}
}

// Sync implements [engine.History]. It waits until the entries appended so far are on disk.
func (j *Journal) Sync(ctx context.Context) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	wanted := len(j.entries)
	for j.durable < wanted {
		flushed := j.flushed
		if flushed == nil || ctx.Err() != nil {
			return errors.Join(j.wrap(j.err), ctx.Err())
		}
		j.mu.Unlock()
		select {
		case <-flushed:
		case <-ctx.Done():
		}
		j.mu.Lock()
	}
	return nil
}

// Close writes the remaining entries and unlocks the journal. Further calls do nothing.
func (j *Journal) Close() error {
	j.mu.Lock()
	alreadyClosed := j.closed
	j.closed = true
	if j.err == nil {
		j.err = errClosed
	}
	j.mu.Unlock()
	if alreadyClosed {
		return nil
	}
	return errors.Join(j.Sync(context.Background()), j.wrap(j.segment.close()))
}
