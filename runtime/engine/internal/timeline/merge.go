package timeline

import (
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/model"
)

const (
	// A timeline holds at most maxSpans, and spansPerLane more for each lane. No merging can leave a lane less than one.
	maxSpans     = 50_000
	spansPerLane = 4
	// maxKept is how many failed attempts keep their own span and their error. As many killed ones do.
	maxKept = 1000
	// Spans of different vertices are merged only if they are this many times shorter than the grain.
	// Without that, two vertices that take turns on a slot would fill any amount of memory.
	mixingFactor = 16
)

// severalVertices is the vertex of a span that was merged from spans of different vertices.
const severalVertices model.VertexID = -1

// span is a time for which one attempt held a slot, or several such times in a row.
type span struct {
	start, end time.Duration
	// busy leaves out the gaps between the spans that were merged.
	busy   time.Duration
	vertex model.VertexID
	// task and attempt mean nothing if isMerged is set.
	task, attempt int32
	isMerged      bool
	endings
	// reason is why the attempt failed or was killed. A span that has one is never merged.
	reason string
}

// endings counts the attempts that have ended in a span. All are 0 if its attempt has only begun to wait.
type endings struct{ succeeded, failed, killed int }

// mergeIfFull halves the number of spans when they reach the limit. It merges the shortest first, and doubles the
// grain until that is enough. So the whole run is shown in the same detail, and a slow attempt keeps its own span.
func (t *Timeline) mergeIfFull() {
	limit := maxSpans + spansPerLane*len(t.lanes)
	if t.spans <= limit {
		return
	}
	for {
		t.spans = 0
		for i := range t.lanes {
			l := &t.lanes[i]
			l.spans = mergeNeighbours(l.spans, t.grain)
			t.spans += len(l.spans)
		}
		if t.spans <= limit/2 {
			break
		}
		t.grain *= 2
	}
	// A lane that was busy earlier must not keep its memory, or each lane in turn could grow to the limit.
	for i := range t.lanes {
		l := &t.lanes[i]
		if cap(l.spans) > 4*len(l.spans) {
			l.spans = slices.Clone(l.spans)
		}
	}
}

// mergeNeighbours works in place.
func mergeNeighbours(spans []span, grain time.Duration) []span {
	merged := spans[:0]
	for _, next := range spans {
		last := len(merged) - 1
		if last >= 0 && merged[last].canAbsorb(next, grain) {
			merged[last].absorb(next)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

func (s *span) canAbsorb(next span, grain time.Duration) bool {
	if s.reason != "" || next.reason != "" {
		return false
	}
	if s.vertex != next.vertex {
		grain /= mixingFactor
	}
	return next.end-s.start <= grain
}

func (s *span) absorb(next span) {
	s.isMerged = true
	s.end = next.end
	s.busy += next.busy
	s.succeeded += next.succeeded
	s.failed += next.failed
	s.killed += next.killed
	if s.vertex != next.vertex {
		s.vertex = severalVertices
	}
}
