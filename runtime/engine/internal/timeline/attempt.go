package timeline

import (
	"time"

	"github.com/fsmgen/fsmgen/runtime/model"
)

// Attempt records one launched attempt. It is nil if the run keeps no timeline, and its methods then do nothing.
type Attempt struct {
	timeline *Timeline
	id       model.AttemptID
	// lane is the index of its lane, or noLane while it has no slot.
	lane int
	// outcome is 0 until SetOutcome is called.
	outcome model.End
	why     model.Termination
}

const noLane = -1

// Launch begins the first span of an attempt.
func (t *Timeline) Launch(id model.AttemptID) *Attempt {
	if t == nil {
		return nil
	}
	a := &Attempt{timeline: t, id: id, lane: noLane}
	a.Resume()
	return a
}

// Pause ends the attempt's span, because it lends its slot out.
func (a *Attempt) Pause() {
	if a != nil && a.lane != noLane {
		a.leaveLane(endings{}, "")
	}
}

// Resume begins another span, unless one is open.
func (a *Attempt) Resume() {
	if a == nil || a.lane != noLane {
		return
	}
	t := a.timeline
	a.lane = t.takeFreeLane()
	l := &t.lanes[a.lane]
	l.isBusy = true
	l.holder = a.id
	l.since = t.now()
}

// SetOutcome says how the attempt ends. Only the first call counts: one that has timed out has failed, whatever its code then returns.
func (a *Attempt) SetOutcome(outcome model.End, why model.Termination) {
	if a != nil && a.outcome == 0 {
		a.outcome = outcome
		a.why = why
	}
}

// Exit ends the attempt's last span. If it has no outcome by then, it counts as killed.
func (a *Attempt) Exit() {
	if a == nil {
		return
	}
	a.Resume()
	t := a.timeline
	var ends endings
	var isKept bool
	switch a.outcome {
	case model.Succeeded:
		ends.succeeded = 1
	case model.Failed:
		ends.failed = 1
		t.failed++
		isKept = t.failed <= maxKept
	default:
		ends.killed = 1
		t.killed++
		isKept = t.killed <= maxKept
	}
	reason := ""
	if isKept {
		reason = reasonOf(a.why)
	}
	a.leaveLane(ends, reason)
}

// leaveLane turns the time since Resume into a span.
func (a *Attempt) leaveLane(ends endings, reason string) {
	t := a.timeline
	l := &t.lanes[a.lane]
	s := l.spanUntil(t.now())
	s.endings = ends
	s.reason = reason
	l.spans = append(l.spans, s)
	l.isBusy = false
	t.freeLanes = append(t.freeLanes, a.lane)
	a.lane = noLane
	t.spans++
	t.mergeIfFull()
}

// takeFreeLane adds a lane only if all are busy, so there are as many as slots were ever in use at once.
func (t *Timeline) takeFreeLane() int {
	if len(t.freeLanes) == 0 {
		t.lanes = append(t.lanes, lane{})
		return len(t.lanes) - 1
	}
	index := t.freeLanes[len(t.freeLanes)-1]
	t.freeLanes = t.freeLanes[:len(t.freeLanes)-1]
	return index
}

// spanUntil returns the span of a busy lane's holder so far.
func (l *lane) spanUntil(end time.Duration) span {
	id := l.holder
	return span{start: l.since, end: end, busy: end - l.since, vertex: id.Task.Vertex, task: id.Task.Index, attempt: id.Number}
}
