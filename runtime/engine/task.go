package engine

import (
	"context"
	"iter"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/worker"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Task is one attempt at a task, as its function sees it. Its methods are safe on any goroutine until
// the function returns. A failure to read or write fails the attempt even if the function drops the error.
type Task worker.Task

func (t *Task) inner() *worker.Task { return (*worker.Task)(t) }

// Vertex returns the name of the task's vertex.
func (t *Task) Vertex() string { return t.inner().Spec().Vertex }

// Index returns the task's number, from 0.
func (t *Task) Index() int { return int(t.ID().Task.Index) }

// Tasks returns how many tasks the vertex has.
func (t *Task) Tasks() int { return t.inner().Spec().Tasks }

// Attempt returns which run of the task this is, from 0.
func (t *Task) Attempt() int { return int(t.ID().Number) }

// ID tells this attempt from every other of the run, as Winner.Attempt does.
func (t *Task) ID() model.AttemptID { return t.inner().Spec().Attempt }

// Progress reports how much of the task is done, from 0 to 1, and that it is alive. It is cheap.
func (t *Task) Progress(done float64) { t.inner().Progress(done) }

// Splits returns the task's share of an input.
func (t *Task) Splits(input string) [][]byte { return t.inner().Splits(input) }

// Record is one record that a source task has written. Its Data is the reader's to keep and change.
// Source names the vertex that it came from, From the attempt, and Partition the partition.
type Record = worker.Record

// Read yields this task's records from a source vertex or group, and waits for those not yet made. Their
// order is always the same: by source vertex, by task, by partition, and then as written. An error ends them.
func (t *Task) Read(ctx context.Context, from string) iter.Seq2[Record, error] {
	return t.inner().Read(ctx, from)
}

// Lost reports that what a record refers to, such as a file elsewhere, is gone, so that its source
// task runs again. Return the error: this attempt ends, and is replaced without spending a failure.
func (t *Task) Lost(record Record, why error) error { return t.inner().Lost(record, why) }

// To returns the writer of the edge to a vertex.
func (t *Task) To(vertex string) *Writer { return (*Writer)(t.inner().To(vertex)) }

// Tell sends a message to the manager of any vertex, if and when this attempt wins.
func (t *Task) Tell(vertex string, payload []byte) { t.inner().Tell(vertex, payload) }

// OutputFile is a file that a task has made with Create. It has the methods of an os.File for reading, writing and seeking.
// Each write is a heartbeat. If a write, a seek or any other change fails, the attempt fails too, even if the task drops the error.
// Name returns the path at which the file is staged, for a library or program that must open it itself.
type OutputFile = worker.OutputFile

// Create makes a file of a Directory output, which is published only if this attempt wins. The
// name is relative, and may have folders. The file is closed, at the latest, when the function returns.
func (t *Task) Create(output, name string) (*OutputFile, error) {
	return t.inner().Create(output, name)
}

// Place returns where attempts write an output, as its Collector says. For a Directory, use Create.
func (t *Task) Place(output string) string { return t.inner().Place(output) }

// AwaitCommit waits until this attempt alone of its task may do what cannot be undone. If
// the attempt then fails, the next one is let through, but only when this one has returned.
func (t *Task) AwaitCommit(ctx context.Context) error { return t.inner().AwaitCommit(ctx) }

// Writer writes records to one edge. Consumers see them only if this attempt wins.
type Writer worker.Writer

func (w *Writer) inner() *worker.Writer { return (*worker.Writer)(w) }

// Partitions returns how many partitions the edge has: 1 on a one-to-one or broadcast edge, and never 0.
func (w *Writer) Partitions() int { return w.inner().Partitions() }

// Write adds a copy of a record to a partition.
func (w *Writer) Write(partition int, record []byte) error { return w.inner().Write(partition, record) }

// WriteByKey writes a record to the partition of a key, which is the same in every task and process.
func (w *Writer) WriteByKey(key, record []byte) error { return w.inner().WriteByKey(key, record) }

// Shared is a value that is built once from a broadcast source, and that all of a vertex's tasks in one process then
// use, such as the table of a hash join. Unlike a sync.Once, it keeps no failure, and it is built again
// whenever the source's tasks have run again. It holds the latest value of each vertex for as long as it is reachable itself.
type Shared[T any] worker.Shared[T]

// NewShared returns a value that build makes from the records of a source vertex or group. Make it beside the DAG, not in a task.
func NewShared[T any](from string, build func(ctx context.Context, records iter.Seq2[Record, error]) (T, error)) *Shared[T] {
	return (*Shared[T])(worker.NewShared(from, build))
}

// Get waits for the source as Read does, and returns the value, which tasks must not change.
// If the task that is building it fails, only that task gets the error, and the next one builds it.
func (s *Shared[T]) Get(ctx context.Context, t *Task) (T, error) {
	return (*worker.Shared[T])(s).Get(ctx, t.inner())
}
