package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"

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

	wasRead bool
}

// Read yields this task's records from a source vertex or group, waiting for those not yet made. Their
// order is always the same: by source vertex, by task, by partition, and then as written. An error ends them.
func (t *Task) Read(ctx context.Context, from string) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		r := t.newReading(ctx, yield)
		edges, err := t.edgesFrom(from)
		if err != nil {
			r.stop(err)
		}
		for _, i := range edges {
			if r.next.Source = t.spec.Sources[i].Vertex; !r.readEdge(i) {
				return
			}
		}
	}
}

// edgesFrom returns the indexes in Spec.Sources of a source vertex or group.
func (t *Task) edgesFrom(from string) ([]int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	edges := t.findEnds().sources[from]
	if edges == nil {
		return nil, t.lacks("edge for records from", from)
	}
	return edges, nil
}

// fetchedEdge says where all of a task's records from one source vertex are.
type fetchedEdge struct {
	source string
	pieces []Piece
}

// fetchAll waits until all the task's records from a source vertex or group have been made.
func (t *Task) fetchAll(ctx context.Context, from string) ([]fetchedEdge, error) {
	edges, err := t.edgesFrom(from)
	if err != nil {
		return nil, err
	}
	var all []fetchedEdge
	for _, i := range edges {
		fetched := fetchedEdge{source: t.spec.Sources[i].Vertex}
		for batch := (Batch{}); !batch.Last; {
			batch, err = t.link.Fetch(ctx, Fetch{Edge: i, From: batch.Next})
			if err != nil {
				return nil, err
			}
			fetched.pieces = append(fetched.pieces, batch.Pieces...)
		}
		all = append(all, fetched)
	}
	return all, nil
}

// readFetched is Read for what fetchAll has returned.
func (t *Task) readFetched(ctx context.Context, input []fetchedEdge) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		r := t.newReading(ctx, yield)
		for _, fetched := range input {
			r.next.Source = fetched.source
			r.readPieces(fetched.pieces)
		}
	}
}

// Lost reports that what a record refers to, such as a file elsewhere, is gone, so that its source
// task runs again. Return the error: this attempt ends, and is replaced without spending a failure.
func (t *Task) Lost(record Record, why error) error {
	if !record.wasRead {
		return t.fail(Fatal(errors.New("the record given to Lost did not come from Read")))
	}
	return t.lose(record, cmp.Or(why, fs.ErrNotExist), true)
}

func (t *Task) lose(record Record, why error, certain bool) error {
	err := fmt.Errorf("cannot read the data of task %d of vertex %q: %w", record.From.Task.Index, record.Source, why)
	return t.fail(mark(err, &Fault{Lost: &record.From, Certain: certain}))
}

// reading is one loop over Read.
type reading struct {
	task    *Task
	ctx     context.Context
	yield   func(Record, error) bool
	reader  records.Reader
	next    Record
	stopped bool
}

func (t *Task) newReading(ctx context.Context, yield func(Record, error) bool) *reading {
	return &reading{task: t, ctx: ctx, yield: yield, next: Record{wasRead: true}}
}

// readEdge reports whether the loop goes on.
func (r *reading) readEdge(edge int) bool {
	for batch := (Batch{}); !batch.Last && !r.stopped; {
		var err error
		if batch, err = r.task.link.Fetch(r.ctx, Fetch{Edge: edge, From: batch.Next}); err != nil {
			r.stop(err)
		}
		r.readPieces(batch.Pieces)
	}
	return !r.stopped
}

func (r *reading) readPieces(pieces []Piece) {
	visit := r.visit
	for i := 0; i < len(pieces) && !r.stopped; i++ {
		r.readPiece(&pieces[i], visit)
	}
}

func (r *reading) readPiece(piece *Piece, visit records.Visit) {
	spec := &r.task.spec
	var err error
	if r.next.From = piece.From; piece.FileSize == 0 {
		err = r.reader.ReadInline(piece.Payload, piece.Partitions, visit)
	} else {
		err = r.reader.ReadFile(dataPath(spec.WorkDir, piece.From, spec.Attempt.Task.Vertex), piece.FileSize, piece.Partitions, visit)
	}
	if err != nil {
		r.stop(r.task.lose(r.next, err, errors.Is(err, fs.ErrNotExist) || errors.Is(err, records.ErrDamaged)))
	}
}

func (r *reading) visit(partition int, data []byte) bool {
	if err := r.ctx.Err(); err != nil {
		r.stop(err)
		return false
	}
	r.task.link.Heartbeat(0)
	r.next.Partition, r.next.Data = partition, data
	r.stopped = !r.yield(r.next, nil)
	return !r.stopped
}

// stop also fails the attempt, since it has not had all its input.
func (r *reading) stop(err error) {
	r.stopped = true
	r.yield(Record{}, r.task.fail(err))
}
