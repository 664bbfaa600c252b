// Package history writes what a run does to a History, and reads it back at a restart.
//
// Open replays the entries into a Recovered state, which is plain data. The run then goes through the
// ordinary machines from their first states, and the hooks take from that state what has been done before.
package history

import (
	"context"
	"errors"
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

// Exclusive is a History that serves one run at a time. Two runs that shared one would remove each other's work.
type Exclusive interface {
	History
	// Claim comes before a run appends anything, or acts on what it has read. It fails while an earlier claim has not been released.
	Claim() error
	// Release comes when that run is done, or has failed to start.
	Release()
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
