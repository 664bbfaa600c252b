// Package journal keeps a DAG's history on disk, in bbolt, so that a run can go on after a crash, a stop or a failure.
//
//	j, err := journal.Open("state")
//	defer j.Close()
//	err = g.Run(ctx, engine.WithHistory(j, inputVersion), engine.WithTempDir("state"))
//
// See docs/recovery.md.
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

// Open's errors, for errors.Is. After any of them the journal is as it was.
var (
	ErrInUse   = errors.New("it is in use by another run")
	ErrDamaged = errors.New("it is damaged")
	ErrNewer   = errors.New("it is of a newer format")
)

// Journal is an engine.History in a folder. Entries go to disk in the background: while one batch is being flushed, the next gathers.
type Journal struct {
	dir     string
	segment *segment

	mu sync.Mutex
	// entries holds all of them. Those from durable on are not yet on disk.
	entries []engine.Entry
	durable int
	// flushed is closed when the batch being written is done. It is nil while none is.
	flushed chan struct{}
	// err ends all writing, since an entry after a lost one would mislead.
	err error
	// claimed is true from Claim until Release.
	claimed bool
}

var errClosed = errors.New("the journal is closed")

// Open reads and checks the journal in a folder, or starts one there, and holds it until Close.
func Open(dir string) (*Journal, error) {
	j := &Journal{dir: dir}
	err := os.MkdirAll(dir, 0o777)
	if err == nil {
		var segments int
		if j.entries, segments, err = readAll(dir); err == nil {
			j.durable = len(j.entries)
			j.segment, err = createSegment(dir, segments+1, j.durable)
		}
	}
	if err != nil {
		return nil, j.wrap(err)
	}
	return j, nil
}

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

// Past implements engine.History.
func (j *Journal) Past() ([]engine.Entry, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clip(j.entries), j.wrap(j.err)
}

// Append implements engine.History.
func (j *Journal) Append(e engine.Entry) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err != nil {
		return j.wrap(j.err)
	}
	if j.entries = append(j.entries, e); j.flushed == nil {
		j.flushed = make(chan struct{})
		go j.flush()
	}
	return nil
}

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
		if j.flushed = nil; err == nil && j.durable < len(j.entries) {
			j.flushed = make(chan struct{})
		}
	}
}

// Sync implements engine.History.
func (j *Journal) Sync(ctx context.Context) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	for wanted := len(j.entries); j.durable < wanted; {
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

// Close writes what is left, and lets another process open the journal.
func (j *Journal) Close() error {
	j.mu.Lock()
	again := errors.Is(j.err, errClosed)
	if j.err == nil {
		j.err = errClosed
	}
	j.mu.Unlock()
	if again {
		return nil
	}
	return errors.Join(j.Sync(context.Background()), j.wrap(j.segment.close()))
}
