// Package exchange holds the data on the edges of a run, and serves it to the tasks that read.
//
// An Edge has one entry for each source task, whatever the number of target tasks. Nothing is pushed:
// a reader asks for a batch, and the edge's router then says which entries and partitions are for it.
package exchange

import (
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/protocol"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// End is the vertex at either end of an edge.
type End interface {
	// Tasks returns its task count, which may be vm.Deferred.
	Tasks() int
	// Distance returns its distance from a root.
	Distance() int32
}

// Producer is the attempt whose records count for a source task.
type Producer interface {
	ID() model.AttemptID
	// IsStale reports whether it has read records that have since been replaced.
	IsStale() bool
	// IsReleased reports whether its records are gone, and must be made again before they can be read.
	IsReleased() bool
	// Remake has its task run again. It reports false if that has already been asked for.
	Remake() bool
}

// Waiter is a reader that waits for more data.
type Waiter interface {
	// Review is called when there may be some.
	Review()
}

// Edge is one edge of a run.
type Edge struct {
	plan     *plan.Edge
	from, to End
	router   edge.Router
	// partitions is how many each source task writes. It is negative until the edge is defined.
	partitions int
	past       pastRouter

	// entries is by source task. It is nil until the source's task count is final.
	entries  []entry
	isPaused bool
	// waiters holds readers by the source task that they wait for, or by wholeEdge.
	waiters map[int][]Waiter

	// versions is by source task, and outlasts the records themselves.
	versions []Version
	// readers is nil until a source task's records have changed.
	readers *readerIndex

	traffic traffic
}

// entry is what a source task has written to an edge.
type entry struct {
	// producer is nil while the task has no winner.
	producer Producer
	hasData  bool
	// The records are in payload if they are few, and otherwise in a file of fileSize bytes.
	payload  []byte
	fileSize int64
}

// wholeEdge is what a reader waits for until the edge is open, and while it is paused.
const wholeEdge = -1

// New returns an edge that is neither defined nor open.
func New(planned *plan.Edge, from, to End, log *history.Log, recovered history.Edge) *Edge {
	return &Edge{
		plan:       planned,
		from:       from,
		to:         to,
		router:     planned.Router,
		partitions: -1,
		past:       pastRouter{Edge: recovered, log: log},
	}
}

// Plan returns the edge as it was declared.
func (e *Edge) Plan() *plan.Edge { return e.plan }

// SourceDistance returns the source's distance from a root.
func (e *Edge) SourceDistance() int32 { return e.from.Distance() }

// Open lets readers in, once the source's task count is final.
func (e *Edge) Open() {
	e.entries = make([]entry, e.from.Tasks())
	e.wake(wholeEdge)
}

// Pause holds readers back while the source's files are being checked.
func (e *Edge) Pause() { e.isPaused = true }

// Resume undoes Pause.
func (e *Edge) Resume() {
	e.isPaused = false
	e.wake(wholeEdge)
}

// Put makes an attempt's Data message the entry of its task.
func (e *Edge) Put(producer Producer, data model.Message) {
	source := int(data.From.Task.Index)
	e.entries[source] = entry{
		producer: producer,
		hasData:  data.Payload != nil || data.FileSize > 0,
		payload:  data.Payload,
		fileSize: data.FileSize,
	}
	e.wake(source)
}

// Withdraw takes back the entry of a source task that must run again.
func (e *Edge) Withdraw(source int) { e.entries[source] = entry{} }

// DropPayload frees the memory of records that have been released.
func (e *Edge) DropPayload(source int) { e.entries[source].payload = nil }

// HasData reports whether a source task has a winner that has written any record here.
func (e *Edge) HasData(source int) bool { return source < len(e.entries) && e.entries[source].hasData }

// Await has a reader reviewed when a source task's entry may be ready.
func (e *Edge) Await(source int, w Waiter) {
	if !e.isReadable() {
		source = wholeEdge
	}
	if e.waiters == nil {
		e.waiters = map[int][]Waiter{}
	}
	e.waiters[source] = append(e.waiters[source], w)
}

func (e *Edge) isReadable() bool { return e.entries != nil && !e.isPaused }

func (e *Edge) wake(source int) {
	waiters := e.waiters[source]
	delete(e.waiters, source)
	for _, w := range waiters {
		w.Review()
	}
}

// A batch ends at either limit, so that a step stays short and a batch can cross a network.
const (
	maxBatchSources = 1 << 10
	maxBatchBytes   = 1 << 20
)

// Reader is a target task.
type Reader interface {
	Index() int
	// NeedsInput reports whether it is worth running source tasks again for this reader.
	NeedsInput() bool
}

// Fill adds a reader's pieces to a batch, in the order of the source's tasks, until it comes to
// data that is not there. It reports whether the batch is worth sending. An error is the router's.
func (e *Edge) Fill(batch *protocol.Batch, reader Reader) (isReady bool, err error) {
	if !e.isReadable() {
		return false, nil
	}
	err = e.consult(func() error {
		var fillErr error
		isReady, fillErr = e.fill(batch, reader)
		return fillErr
	})
	return isReady, err
}

func (e *Edge) fill(batch *protocol.Batch, reader Reader) (isReady bool, err error) {
	shape := e.shape()
	if err := e.matchPastRouting(shape); err != nil {
		return false, err
	}
	target := reader.Index()
	sources := e.router.Sources(shape, target)
	if err := checkRange(sources, shape.Sources, "source tasks"); err != nil {
		return false, err
	}
	batch.Next = max(batch.Next, sources.First)
	end := min(sources.End, batch.Next+maxBatchSources)
	for bytes := 0; batch.Next < end && bytes < maxBatchBytes; batch.Next++ {
		partitions := e.router.Reads(shape, target, batch.Next)
		if partitions.First == partitions.End {
			continue
		}
		if err := checkRange(partitions, shape.Partitions, "partitions"); err != nil {
			return false, err
		}
		entry := &e.entries[batch.Next]
		isReleased := entry.isReleased()
		if isReleased && reader.NeedsInput() {
			e.remake(shape, target, edge.Range{First: batch.Next, End: sources.End})
		}
		if isReleased || entry.producer == nil || entry.producer.IsStale() {
			return len(batch.Pieces) > 0, nil
		}
		if !entry.hasData {
			continue
		}
		if batch.Pieces == nil {
			// A reader that has got far is likely to go on, so its batches start larger.
			batch.Pieces = make([]protocol.Piece, 0, min(end-batch.Next, 1+4*(batch.Next-sources.First)))
		}
		batch.Pieces = append(batch.Pieces, protocol.Piece{From: entry.producer.ID(), Partitions: partitions, Payload: entry.payload, FileSize: entry.fileSize})
		bytes += len(entry.payload)
	}
	batch.Last = batch.Next >= sources.End
	return true, nil
}

func (e *entry) isReleased() bool { return e.hasData && e.producer.IsReleased() }

// remake asks at once for all the released data that a reader will come to. The first of the sources is released.
func (e *Edge) remake(shape edge.Shape, target int, sources edge.Range) {
	isFirstToAsk := e.entries[sources.First].producer.Remake()
	if !isFirstToAsk {
		return
	}
	for source := sources.First + 1; source < sources.End; source++ {
		entry := &e.entries[source]
		if entry.isReleased() && e.reads(shape, target, source) {
			entry.producer.Remake()
		}
	}
}
