package engine

import (
	"context"
	"iter"
	"time"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/dagrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/env"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/exchange"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/failure"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/updates"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/vertexrun"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Status is a run at one moment.
type Status struct {
	// Name is that of the DAG.
	Name  string
	State dag.State
	// Started is when this run started. Ended is when the DAG ended, before the cleaning up, and is zero until then.
	Started, Ended time.Time
	// Progress, from 0 to 1, is the mean of the vertices'.
	Progress float64
	// Vertices are in the order that they were added.
	Vertices []VertexStatus
	// Edges are in the order that they were connected. A connection from a group has one for each member.
	Edges    []EdgeStatus
	Attempts model.Tally
	// Replayed says that history had the DAG's end, so that this run has run nothing.
	Replayed bool
	// WaitingFor names the jobs at work other than attempts, such as a commit or an initializer.
	WaitingFor []string
	// Diagnostics tell of faults that did not end the run, such as a tolerated task.
	Diagnostics []string
}

// VertexStatus is a vertex at one moment.
type VertexStatus struct {
	Name  string
	State vertex.State
	// Tasks may be Deferred. The next three count the tasks that have ended so.
	Tasks, Succeeded, Failed, Killed int
	// Recovered counts the tasks whose success has come from history.
	Recovered int
	// Initialized and Started are the times that it first became INITED and RUNNING, in any run of its history.
	Initialized, Started time.Time
	// Ended is when it ended in this run. It is zero until then, while it runs a task again, and if the run is Replayed.
	Ended time.Time
	// Running counts the attempts that are under way.
	Running  int
	Progress float64
	Attempts model.Tally
	// Failures holds the first 10 and the last 10 attempts that have failed, oldest first. OmittedFailures counts those between.
	Failures        []AttemptFailure
	OmittedFailures int
	// WaitingFor says what keeps the vertex from going on, other than tasks at work.
	WaitingFor []string
	// Cause is why it is ending early, or has.
	Cause model.Cause
}

// AttemptFailure is a failed attempt, whether or not its task went on to succeed. It has the
// index of the Task, the number of the Attempt, and an Err that wraps the function's own error.
type AttemptFailure = failure.AttemptFailure

// EdgeStatus is an edge at one moment.
type EdgeStatus struct {
	// From and To name the vertices.
	From, To string
	// Kind is as it was declared.
	Kind edge.Kind
	// Records and Bytes are what the source's tasks have written, however many tasks read it. Each task counts
	// once, with its latest winner. Bytes includes each record's length, which takes one byte if it is below 128.
	Records, Bytes int64
	// Uncounted is the number of source tasks that are in Bytes but not in Records, because they have come from history.
	Uncounted int
}

// Status returns the run's status. It waits for at most one step, and works after the run is done too.
// A router or History.Append runs inside a step, and so must not call it.
func (r *Run) Status() Status {
	var s Status
	r.inner().Inspect(func(d *dagrun.DAG, e *env.Env) {
		s = Status{
			Name:        e.Plan.Name,
			State:       d.State(),
			Attempts:    d.Tally(),
			Replayed:    d.IsReplayed(),
			WaitingFor:  e.Supervisor.PendingJobs(),
			Diagnostics: d.Diagnostics(),
		}
		s.Started, s.Ended = d.Times()
		for _, v := range d.Vertices() {
			s.Vertices = append(s.Vertices, statusOf(v))
		}
		for _, planned := range e.Plan.Edges {
			s.Edges = append(s.Edges, edgeStatusOf(d.Vertices()[planned.From.ID].Target(planned.TargetIndex)))
		}
	})
	for _, v := range s.Vertices {
		s.Progress += v.Progress
	}
	s.Progress /= float64(len(s.Vertices))
	return s
}

func statusOf(v *vertexrun.Vertex) VertexStatus {
	tasks := v.Tasks()
	initialized, started := v.Times()
	return VertexStatus{
		Name:            v.Plan().Name,
		State:           v.State(),
		Tasks:           tasks.Len(),
		Succeeded:       tasks.Ends().Count(model.Succeeded),
		Failed:          tasks.Ends().Count(model.Failed),
		Killed:          tasks.Ends().Count(model.Killed),
		Recovered:       tasks.Recovered(),
		Initialized:     initialized,
		Started:         started,
		Ended:           v.EndedAt(),
		Running:         len(tasks.Group().Launched()),
		Progress:        v.Progress(),
		Attempts:        tasks.Group().Tally(),
		Failures:        tasks.Group().Failures().Kept(),
		OmittedFailures: tasks.Group().Failures().Omitted(),
		WaitingFor:      v.WaitingFor(),
		Cause:           v.Why().Cause,
	}
}

func edgeStatusOf(e *exchange.Edge) EdgeStatus {
	planned := e.Plan()
	volume, uncounted := e.Volume()
	return EdgeStatus{
		From:      planned.From.Name,
		To:        planned.To.Name,
		Kind:      planned.Kind,
		Records:   volume.Records,
		Bytes:     volume.Bytes,
		Uncounted: uncounted,
	}
}

// Update is a change in a vertex. It has the name of the Vertex, the sort of Change, and the vertex's State and number of Tasks after that.
type Update = updates.Update

// Change is a sort of Update.
type Change = updates.Change

// The sorts of Update. Configured means that the task count is final.
const (
	StateChanged = updates.StateChanged
	TasksChanged = updates.TasksChanged
	Configured   = updates.Configured
)

// Updates yields every change in any vertex, in order and from the start of the run, until the
// run is done or ctx ends. A slow reader misses none, and does not hold the run up.
func (r *Run) Updates(ctx context.Context) iter.Seq[Update] { return r.inner().Updates(ctx) }
