package engine

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/fsmgen/fsmgen/runtime/model"
)

// History keeps the milestones of the runs of one DAG. A run whose history says that
// it has finished ends the same way at once, and no commit that has started is repeated.
type History interface {
	// Past returns what earlier runs have appended.
	Past() ([]Entry, error)
	// Append is called on the dispatcher, and must not wait.
	Append(e Entry)
	// Sync returns when all that has been appended would outlast a crash. Several may run at once.
	Sync(ctx context.Context) error
}

// ErrHistory is wrapped by the errors of a History.
var ErrHistory = errors.New("history")

// Entry is one milestone.
type Entry struct {
	Kind EntryKind
	// Name is that of the DAG, vertex or group.
	Name string
	// End is set when something has finished.
	End model.End
}

// EntryKind is a sort of milestone.
type EntryKind string

// The milestones. An entry that says that a commit starts is synced before it does.
const (
	DAGStarted          EntryKind = "dag started"
	DAGCommitStarted    EntryKind = "dag commit started"
	DAGFinished         EntryKind = "dag finished"
	VertexCommitStarted EntryKind = "vertex commit started"
	VertexFinished      EntryKind = "vertex finished"
	GroupCommitStarted  EntryKind = "group commit started"
	GroupCommitFinished EntryKind = "group commit finished"
)

// recorder is a History that may be missing, or may panic.
type recorder struct {
	history History
	// lost is why an entry was not appended.
	lost atomic.Pointer[error]
}

func (r *recorder) append(e Entry) {
	if r.history == nil {
		return
	}
	if err := guarded(func() error { r.history.Append(e); return nil }); err != nil {
		r.lost.Store(&err)
	}
}

func (r *recorder) sync(ctx context.Context) error {
	if r.history == nil {
		return nil
	}
	if lost := r.lost.Load(); lost != nil {
		return historyError(*lost)
	}
	return historyError(r.history.Sync(ctx))
}

func historyError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrHistory, err)
}
