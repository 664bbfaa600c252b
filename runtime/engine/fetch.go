package engine

import (
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/edge"
)

// A batch ends at either limit, so that a step stays short and a Batch can cross a network.
const (
	batchSources = 1 << 10
	batchBytes   = 1 << 20
)

// wholeEdge is what a request waits for until the source is configured, and while its data is being checked.
const wholeEdge = -1

// serve reports whether a request has its answer, and otherwise has it woken when there is more.
func (e *edgeRun) serve(q *request, batch *Batch, noWait bool) bool {
	awaited := wholeEdge
	if e.from.configured && !e.from.checking {
		answer, err := e.fill(batch, q.attempt.task)
		if err != nil {
			e.to.failOnPlugin(err) // That stops the attempt.
		}
		q.attempt.noteFetched(e, batch.Next)
		if awaited = batch.Next; answer || err != nil {
			return answer
		}
	}
	if !noWait {
		e.waiters[awaited] = append(e.waiters[awaited], q)
	}
	return noWait
}

func (c *container) noteFetched(e *edgeRun, next int) {
	if c.fetched == nil {
		c.fetched = make([]int, len(e.to.sources))
	}
	c.fetched[e.sourceIndex] = max(c.fetched[e.sourceIndex], next)
}

// hasFetched reports whether the attempt may have been given the records of a source task.
func (c *container) hasFetched(e *edgeRun, source int) bool {
	return c.fetched != nil && source < c.fetched[e.sourceIndex]
}

func (e *edgeRun) wake(awaited int) {
	waiters := e.waiters[awaited]
	delete(e.waiters, awaited)
	reviewAll(waiters)
}

// fill adds to a batch, in the order of the source's tasks, until it comes to data that is
// not there. It reports whether the batch is worth an answer.
func (e *edgeRun) fill(batch *Batch, reader *taskRun) (answer bool, err error) {
	target := int(reader.id.Index)
	err = e.consult(func() error {
		shape := edge.Shape{Sources: e.from.count, Targets: e.to.count, Partitions: e.partitions}
		if err := e.matchRouting(shape); err != nil {
			return err
		}
		sources := e.router.Sources(shape, target)
		if err := checkRange(sources, shape.Sources, "source tasks"); err != nil {
			return err
		}
		batch.Next = max(batch.Next, sources.First)
		end, bytes := min(sources.End, batch.Next+batchSources), 0
		for ; batch.Next < end && bytes < batchBytes; batch.Next++ {
			partitions := e.router.Reads(shape, target, batch.Next)
			if partitions.First == partitions.End {
				continue
			} else if err := checkRange(partitions, shape.Partitions, "partitions"); err != nil {
				return err
			}
			m := &e.made[batch.Next]
			if m.isReleased() && reader.needsInput() {
				e.remakeFor(shape, target, edge.Range{First: batch.Next, End: sources.End})
			}
			if m.by == nil || m.by.stale || m.isReleased() {
				answer = len(batch.Pieces) > 0
				return nil
			}
			if m.hasData {
				if batch.Pieces == nil {
					batch.Pieces = make([]Piece, 0, min(end-batch.Next, 1+4*(batch.Next-sources.First)))
				}
				batch.Pieces, bytes = append(batch.Pieces, Piece{m.by.id, partitions, m.payload, m.fileSize}), bytes+len(m.payload)
			}
		}
		answer, batch.Last = true, batch.Next >= sources.End
		return nil
	})
	return answer, err
}

func checkRange(r edge.Range, size int, what string) error {
	if r.First != r.End && (r.First < 0 || r.First > r.End || r.End > size) {
		return fmt.Errorf("it names the %s %+v, and there are %d", what, r, size)
	}
	return nil
}
