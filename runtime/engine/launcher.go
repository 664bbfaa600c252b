package engine

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/internal/records"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Launcher runs attempts. All that passes through it and through Link is plain
// data that encoding/json can carry, so an attempt may run in another process.
type Launcher interface {
	// Launch returns when the attempt has ended, which ctx asks it to. An error means that
	// the attempt could not be run or was lost; its own failure belongs in the Result.
	Launch(ctx context.Context, spec Spec, link Link) (Result, error)
}

// Link is an attempt's way back to the engine. Its methods are safe on any goroutine.
type Link interface {
	// Heartbeat is a sign of life, with a progress from 0 to 1 that counts only if it has grown. It is cheap, and never waits.
	Heartbeat(progress float32)
	// Fetch waits until some of what is asked for has been made.
	Fetch(ctx context.Context, f Fetch) (Batch, error)
	// AwaitCommit waits until this attempt, and no other of its task, may commit.
	AwaitCommit(ctx context.Context) error
}

// ErrStopped is a Link's answer to an attempt that has been told to stop.
var ErrStopped = errors.New("the attempt has been stopped")

// Spec says what an attempt is to do.
type Spec struct {
	Attempt model.AttemptID
	// Splits holds the task's share of each input.
	Splits map[string][][]byte `json:",omitempty"`
	*Stage
}

// Stage is the part of a Spec that a vertex's attempts share. It is for reading.
type Stage struct {
	DAG, Vertex string
	Tasks       int
	// WorkDir holds intermediate data. The engine and all attempts must see the same folder there.
	WorkDir string
	// Durable asks for the files of outputs to be flushed, since history will say that they are made.
	Durable bool     `json:",omitempty"`
	Sources []Source `json:",omitempty"`
	Targets []Target `json:",omitempty"`
	// Places has each output, with its Collector's place if it has one.
	Places map[string]string `json:",omitempty"`
}

// Source is an edge into a vertex. Via names the group or vertex that was connected.
type Source struct {
	Vertex, Via string
	// NoRecords marks an edge.After, which cannot be read.
	NoRecords bool `json:",omitempty"`
}

// Target is an edge that carries records out of a vertex.
type Target struct {
	Vertex     string
	ID         model.VertexID
	Partitions int
}

// Fetch asks for the data of the edge at an index of Sources, from a source task on.
type Fetch struct {
	Edge, From int
	// NoWait takes what is there, which may be nothing. A launcher can send that along with the Spec, and spare a round trip.
	NoWait bool `json:",omitempty"`
}

// Batch is data in the order of the source's tasks. Unless it is the Last, fetch again from Next.
type Batch struct {
	Pieces []Piece `json:",omitempty"`
	Next   int
	Last   bool
}

// Trimmed returns the batch without the records of other tasks, for a launcher that has to copy it.
func (b Batch) Trimmed() Batch {
	var reader records.Reader
	whole := b.Pieces
	b.Pieces = nil
	for _, piece := range whole {
		if piece.FileSize == 0 {
			own := records.NewWriter("") // A part of a payload never needs a file.
			err := reader.ReadInline(piece.Payload, piece.Partitions, func(partition int, data []byte) bool { return own.Write(partition, data) == nil })
			// One that cannot be read is left for its reader to report.
			if message, finishErr := own.Finish(); err == nil && finishErr == nil {
				if piece.Payload = message.Payload; message.Sizes == nil {
					continue
				}
			}
		}
		b.Pieces = append(b.Pieces, piece)
	}
	return b
}

// Piece is what a task reads of one source attempt: partitions of Payload, or else of a file of FileSize.
type Piece struct {
	From       model.AttemptID
	Partitions edge.Range
	Payload    []byte `json:",omitempty"`
	FileSize   int64  `json:",omitempty"`
}

// Result is how an attempt ended: with a Fault, or else in success and with these messages.
type Result struct {
	Messages []model.Message `json:",omitempty"`
	Fault    *Fault          `json:",omitempty"`
}

// Fault is an attempt's error. Within one process, it wraps the original.
type Fault struct {
	Text string
	// Fatal and Killed are set by the functions Fatal and Interrupted.
	Fatal, Killed bool
	// Lost names a source attempt whose data could not be read. Certain says that it is surely gone or damaged.
	Lost    *model.AttemptID `json:",omitempty"`
	Certain bool

	cause error
}

func (f *Fault) Error() string { return f.Text }

// Unwrap returns the original error, or nil.
func (f *Fault) Unwrap() error { return f.cause }

// attemptName is unique in a run, and safe in a path. A restart finds files by it.
func attemptName(id model.AttemptID) string {
	return fmt.Sprintf("v%d-t%d-a%d-r%d", int32(id.Task.Vertex), id.Task.Index, id.Number, id.Restart)
}

func dataPath(workDir string, from model.AttemptID, to model.VertexID) string {
	return filepath.Join(workDir, fmt.Sprintf("%s-to-v%d", attemptName(from), int32(to)))
}
