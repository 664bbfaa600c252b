package history

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/failure"
)

// Log appends to a run's History. It works the same if there is none, or if that panics.
type Log struct {
	history   History
	onFailure func(error)
	// lost is why an entry was not appended. No later one is, since that would leave a gap.
	lost atomic.Pointer[error]
}

// IsKept reports whether the run has a History.
func (l *Log) IsKept() bool { return l.history != nil }

// OnFailure sets what hears of the first entry that Record cannot append.
func (l *Log) OnFailure(report func(error)) { l.onFailure = report }

// Record appends an entry. It is for the dispatcher's goroutine.
func (l *Log) Record(e Entry) {
	if err := l.append(e); err != nil {
		l.onFailure(err)
	}
}

// append returns only the first failure.
func (l *Log) append(e Entry) error {
	if l.history == nil || l.lost.Load() != nil {
		return nil
	}
	err := wrap(failure.Guard(func() error { return l.history.Append(e) }))
	if err != nil {
		l.lost.Store(&err)
	}
	return err
}

// Sync waits until every entry so far would outlast a crash. It is for jobs.
func (l *Log) Sync(ctx context.Context) error {
	if l.history == nil {
		return nil
	}
	if lost := l.lost.Load(); lost != nil {
		return *lost
	}
	return wrap(l.history.Sync(ctx))
}

// Close lets another run use the History.
func (l *Log) Close() {
	if exclusive, isExclusive := l.history.(Exclusive); isExclusive {
		exclusive.Release()
	}
}

// wrap marks an error as one of history.
func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrHistory, err)
}
