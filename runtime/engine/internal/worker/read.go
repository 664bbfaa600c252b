package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/protocol"
	"github.com/fsmgen/fsmgen/runtime/internal/records"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Record is one record that a source task has written.
type Record struct {
	// Data is the reader's to keep and change.
	Data []byte
	// Source names the vertex, and From the attempt.
	Source    string
	From      model.AttemptID
	Partition int

	// wasRead tells a record that Read has yielded from one that the user made.
	wasRead bool
}

// Read yields this task's records from a source vertex or group, and waits for those that are not yet made.
func (t *Task) Read(ctx context.Context, from string) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		r := t.newReading(ctx, yield)
		edges, err := t.edgesFrom(from)
		if err != nil {
			r.stop(err)
		}
		for _, edge := range edges {
			r.readEdge(edge)
		}
	}
}

// Lost fails the attempt because something that a record refers to is gone.
func (t *Task) Lost(record Record, why error) error {
	if !record.wasRead {
		return t.fail(protocol.Fatal(errors.New("the record given to Lost did not come from Read")))
	}
	return t.fail(lostInput(record, cmp.Or(why, fs.ErrNotExist), true))
}

func lostInput(record Record, why error, certain bool) error {
	err := fmt.Errorf("cannot read the data of task %d of vertex %q: %w", record.From.Task.Index, record.Source, why)
	return protocol.Lost(err, record.From, certain)
}

// edgesFrom returns the indexes in Spec.Sources of a source vertex or group.
func (t *Task) edgesFrom(from string) ([]int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	edges := t.edgesLocked().sources[from]
	if edges == nil {
		return nil, unknownName("edge for records from", from)
	}
	return edges, nil
}

// reading is the state of one loop over a task's records.
type reading struct {
	task   *Task
	ctx    context.Context
	yield  func(Record, error) bool
	reader records.Reader
	// next has the source of the records that are being yielded.
	next Record
	// stopped is set once the loop has ended, by an error or by the user's break.
	stopped bool
}

func (t *Task) newReading(ctx context.Context, yield func(Record, error) bool) *reading {
	return &reading{task: t, ctx: ctx, yield: yield, next: Record{wasRead: true}}
}

// readEdge yields the records of the edge at an index of Spec.Sources, a batch at a time.
func (r *reading) readEdge(edge int) {
	var batch protocol.Batch
	for !batch.Last && !r.stopped {
		var err error
		batch, err = r.task.link.Fetch(r.ctx, protocol.Fetch{Edge: edge, From: batch.Next})
		if err != nil {
			r.stop(err)
			return
		}
		r.readPieces(r.task.spec.Sources[edge].Vertex, batch.Pieces)
	}
}

func (r *reading) readPieces(source string, pieces []protocol.Piece) {
	r.next.Source = source
	visit := r.visit // One closure serves all the pieces.
	for i := 0; i < len(pieces) && !r.stopped; i++ {
		r.readPiece(&pieces[i], visit)
	}
}

func (r *reading) readPiece(piece *protocol.Piece, visit records.Visit) {
	r.next.From = piece.From
	var err error
	if piece.FileSize == 0 {
		err = r.reader.ReadInline(piece.Payload, piece.Partitions, visit)
	} else {
		spec := &r.task.spec
		path := protocol.DataPath(spec.WorkDir, piece.From, spec.Attempt.Task.Vertex)
		err = r.reader.ReadFile(path, piece.FileSize, piece.Partitions, visit)
	}
	if err != nil {
		certain := errors.Is(err, fs.ErrNotExist) || errors.Is(err, records.ErrDamaged)
		r.stop(lostInput(r.next, err, certain))
	}
}

// visit yields one record, and reports whether the loop goes on.
func (r *reading) visit(partition int, data []byte) bool {
	if err := r.ctx.Err(); err != nil {
		r.stop(err)
		return false
	}
	r.task.link.Heartbeat(0)
	r.next.Partition = partition
	r.next.Data = data
	r.stopped = !r.yield(r.next, nil)
	return !r.stopped
}

// stop yields an error. That also fails the attempt, since it has not had all its input.
func (r *reading) stop(err error) {
	r.stopped = true
	r.yield(Record{}, r.task.fail(err))
}
