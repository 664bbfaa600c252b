// Package protocol holds the messages between the engine and whatever runs an attempt.
//
// The engine gives a Launcher a Spec. While the attempt runs, it asks for input and for permission
// to commit through a Link. It ends with a Result. All of these messages are plain data that
// encoding/json can carry, so an attempt may run in another process.
package protocol

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/internal/records"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Launcher runs attempts.
type Launcher interface {
	// Launch returns when the attempt has ended. The end of ctx asks the attempt to stop. An error
	// means that the attempt could not be run or was lost; its own failure belongs in the Result.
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

// Stage is the part of a Spec that a vertex's attempts share. Nothing may change it.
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

// Fetch asks for the data of the edge at an index of Sources, starting at the source task From.
type Fetch struct {
	Edge, From int
	// NoWait takes what is there, which may be nothing. A launcher can send that along with the Spec, and save a round trip.
	NoWait bool `json:",omitempty"`
}

// Batch is data in the order of the source's tasks. Unless it is the Last, fetch again from Next.
type Batch struct {
	Pieces []Piece `json:",omitempty"`
	Next   int
	Last   bool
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

// Trimmed returns the batch without the records of other tasks, for a launcher that has to copy it.
func (b Batch) Trimmed() Batch {
	trimmed := Batch{Next: b.Next, Last: b.Last}
	var reader records.Reader
	for _, piece := range b.Pieces {
		if piece.FileSize == 0 {
			piece.Payload = piece.ownRecords(&reader)
		}
		if piece.FileSize > 0 || piece.Payload != nil {
			trimmed.Pieces = append(trimmed.Pieces, piece)
		}
	}
	return trimmed
}

// ownRecords returns a payload of only the piece's partitions, or nil if they are empty.
// A payload that cannot be read comes back whole, for the task to report.
func (p Piece) ownRecords(reader *records.Reader) []byte {
	own := records.NewWriter("") // A part of a payload never needs a file.
	readErr := reader.ReadInline(p.Payload, p.Partitions, func(partition int, data []byte) bool {
		return own.Write(partition, data) == nil
	})
	message, finishErr := own.Finish()
	switch {
	case readErr != nil || finishErr != nil:
		return p.Payload
	case message.Sizes == nil:
		return nil
	}
	return message.Payload
}

// AttemptName is unique in a history, and safe in a path. A restart finds files by it.
func AttemptName(id model.AttemptID) string {
	return fmt.Sprintf("v%d-t%d-a%d-r%d", int32(id.Task.Vertex), id.Task.Index, id.Number, id.Restart)
}

// DataPath is the file in which an attempt keeps its records for one target vertex.
func DataPath(workDir string, from model.AttemptID, to model.VertexID) string {
	return filepath.Join(workDir, fmt.Sprintf("%s-to-v%d", AttemptName(from), int32(to)))
}
