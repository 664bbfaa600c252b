// Package timeline keeps what a run did and when, and writes that in the Trace Event format.
//
// Each slot has a lane of spans. A span is a time for which one attempt held the slot, so an attempt that
// waits for input has several. Each vertex and each commit has a lane with one span, which is called a phase.
//
//   - attempt.go follows an attempt from lane to lane.
//   - merge.go keeps the number of spans bounded.
//   - trace.go writes the file.
//
// A run that keeps no timeline has a nil *Timeline, and the methods that record then do nothing. Only a step may call them.
package timeline

import (
	"slices"
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/failure"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Timeline is the record of one run. All its times count from the start of the run.
type Timeline struct {
	plan *plan.Plan
	now  func() time.Duration

	// vertices is by vertex id, and commits by output id.
	vertices, commits []phase

	lanes []lane
	// freeLanes holds the indexes of the lanes that have no attempt.
	freeLanes []int
	// spans counts the finished spans of all lanes.
	spans int
	// grain is the longest that a merged span may be.
	grain time.Duration
	// failed and killed count the attempts that have ended so.
	failed, killed int
}

// lane is the history of one slot.
type lane struct {
	spans []span
	// While isBusy is set, holder has had the slot since that time.
	isBusy bool
	holder model.AttemptID
	since  time.Duration
}

// phase is the time for which a vertex or a commit has run.
type phase struct {
	hasBegun   bool
	start, end time.Duration
	// outcome is 0 while it runs.
	outcome model.End
	reason  string
}

// New returns the timeline of a run that starts now. clock must never go back.
func New(p *plan.Plan, clock func() time.Duration) *Timeline {
	origin := clock()
	return &Timeline{
		plan:     p,
		now:      func() time.Duration { return clock() - origin },
		vertices: make([]phase, len(p.Vertices)),
		commits:  make([]phase, len(p.Outputs)),
		grain:    time.Microsecond,
	}
}

// BeginVertex notes that a vertex runs. If it has run before, its phase goes on.
func (t *Timeline) BeginVertex(id model.VertexID) {
	if t != nil {
		t.vertices[id].begin(t.now())
	}
}

// EndVertex notes how a vertex has ended, even if it never began.
func (t *Timeline) EndVertex(id model.VertexID, outcome model.End, why model.Termination) {
	if t != nil {
		t.vertices[id].finish(t.now(), outcome, why)
	}
}

// BeginCommit notes that the commit of an output has begun.
func (t *Timeline) BeginCommit(id model.OutputID) {
	if t != nil {
		t.commits[id].begin(t.now())
	}
}

// EndCommit notes the result of that commit.
func (t *Timeline) EndCommit(id model.OutputID, err error) {
	if t == nil {
		return
	}
	outcome := model.Succeeded
	if err != nil {
		outcome = model.Failed
	}
	t.commits[id].finish(t.now(), outcome, model.Termination{Err: err})
}

func (p *phase) begin(now time.Duration) {
	if !p.hasBegun {
		p.hasBegun = true
		p.start = now
	}
	p.outcome = 0
}

func (p *phase) finish(now time.Duration, outcome model.End, why model.Termination) {
	p.begin(now)
	p.end = now
	p.outcome = outcome
	p.reason = reasonOf(why)
}

// maxReason is how many bytes of an error's text are kept.
const maxReason = 1 << 10

// reasonOf returns the start of the error's text, or else the cause's text. It is empty if there is neither.
func reasonOf(why model.Termination) string {
	if why.Err == nil && why.Cause == model.NoCause {
		return ""
	}
	text := failure.Reason(why.Cause, why.Err)
	if len(text) > maxReason {
		return strings.ToValidUTF8(text[:maxReason], "") + "…"
	}
	return text
}

// Snapshot is a timeline at one moment. It shares nothing that changes with the run, so any goroutine may write it.
type Snapshot struct {
	plan              *plan.Plan
	takenAt           time.Duration
	vertices, commits []phase
	lanes             []lane
}

// Snapshot copies the timeline.
func (t *Timeline) Snapshot() *Snapshot {
	s := &Snapshot{plan: t.plan, takenAt: t.now(), vertices: slices.Clone(t.vertices), commits: slices.Clone(t.commits)}
	for _, l := range t.lanes {
		l.spans = slices.Clone(l.spans)
		s.lanes = append(s.lanes, l)
	}
	return s
}
