package engine

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/fsmgen/fsmgen/runtime/model"
)

// History keeps what the runs of one DAG have done, so that one can go on where another
// stopped. Package journal has one. After a crash it may lack its last entries, but no others.
type History interface {
	// Past returns, in order, what earlier runs have appended.
	Past() ([]Entry, error)
	// Append is called on the dispatcher, and must not wait. Its error may be that of an earlier entry.
	Append(e Entry) error
	// Sync returns when all that has been appended would outlast a crash. Several may run at once.
	Sync(ctx context.Context) error
}

var (
	// ErrHistory is wrapped by every error of a History.
	ErrHistory = errors.New("history")
	// ErrOtherHistory is Start's error for a history of another DAG or input. Nothing has been appended.
	ErrOtherHistory = errors.New("it is of another DAG or input")
)

// Entry is one thing that a run has done. A History need not know what they mean, and can keep them as JSON.
type Entry struct {
	Kind EntryKind
	// Name is that of the DAG, vertex or group. Part names its input or output, or the source of an edge into it.
	Name string `json:",omitempty"`
	Part string `json:",omitempty"`

	Attempt  model.AttemptID `json:",omitzero"`
	End      model.End       `json:",omitempty"`
	Cause    model.Cause     `json:",omitempty"`
	Fatal    bool            `json:",omitempty"`
	Granted  bool            `json:",omitempty"`
	Count    int             `json:",omitempty"`
	Text     string          `json:",omitempty"`
	Time     time.Time       `json:",omitzero"`
	Outline  []string        `json:",omitempty"`
	Splits   [][]byte        `json:",omitempty"`
	Messages []model.Message `json:",omitempty"`
}

// EntryKind is a sort of Entry.
type EntryKind string

// The kinds, with the fields that each has besides Name. Journals store these texts.
const (
	RunOpened  EntryKind = "run opened" // Text, which is the run's id, Part, which is its WithTempDir, and Outline
	RunCleared EntryKind = "run cleared"

	DAGStarted       EntryKind = "dag started"
	DAGEnding        EntryKind = "dag ending" // End, Cause and Text, of an end that is final and no success
	DAGCommitStarted EntryKind = "dag commit started"
	DAGFinished      EntryKind = "dag finished" // as DAGEnding

	InputInitialized     EntryKind = "input initialized"  // Part, Splits
	VertexPlanned        EntryKind = "vertex planned"     // Count, which sources partition for
	VertexConfigured     EntryKind = "vertex configured"  // Count
	VertexInitialized    EntryKind = "vertex initialized" // Time
	VertexStarted        EntryKind = "vertex started"     // Time
	VertexCommitStarted  EntryKind = "vertex commit started"
	VertexCommitFinished EntryKind = "vertex commit finished"
	VertexFinished       EntryKind = "vertex finished" // End
	GroupCommitStarted   EntryKind = "group commit started"
	GroupCommitFinished  EntryKind = "group commit finished"
	CommitWithdrawn      EntryKind = "commit withdrawn" // Part, which names the output

	EdgeDefined EntryKind = "edge defined" // Part, and a custom router's partitions as Count
	EdgeRouted  EntryKind = "edge routed"  // Part, and a digest of its router's answers as Text

	AttemptStarted  EntryKind = "attempt started"  // Attempt, without Name
	AttemptFinished EntryKind = "attempt finished" // Attempt, End, and Messages and Granted or else Cause, Fatal and Text
)

// recorder is a History that may be missing, or may panic.
type recorder struct {
	history History
	// lost is why an entry was not appended. No later one is, which would leave a gap.
	lost atomic.Pointer[error]
}

// append returns only the first failure.
func (r *recorder) append(e Entry) error {
	if r.history == nil || r.lost.Load() != nil {
		return nil
	}
	err := historyError(guarded(func() error { return r.history.Append(e) }))
	if err != nil {
		r.lost.Store(&err)
	}
	return err
}

func (r *recorder) sync(ctx context.Context) error {
	if r.history == nil {
		return nil
	}
	if lost := r.lost.Load(); lost != nil {
		return *lost
	}
	return historyError(r.history.Sync(ctx))
}

func historyError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrHistory, err)
}

// record fails the run as soon as history does, since no commit could follow.
func (r *Run) record(e Entry) {
	if err := r.recorder.append(e); err != nil {
		r.dag.terminate(model.RecoveryFailure, err)
	}
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
