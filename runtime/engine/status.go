package engine

import (
	"context"
	"iter"
	"time"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/dagrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/env"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/updates"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/vertexrun"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Status is a run at one moment.
type Status struct {
	State dag.State
	// Progress, from 0 to 1, is the mean of the vertices'.
	Progress float64
	// Vertices are in the order that they were added.
	Vertices []VertexStatus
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
	// Running counts the attempts that are under way.
	Running  int
	Progress float64
	Attempts model.Tally
	// WaitingFor says what keeps the vertex from going on, other than tasks at work.
	WaitingFor []string
	// Cause is why it is ending early, or has.
	Cause model.Cause
}

// Status returns the run's status. It waits for at most one step, and works after the run is done too.
// A router or History.Append runs inside a step, and so must not call it.
func (r *Run) Status() Status {
	var s Status
	r.inner().Inspect(func(d *dagrun.DAG, e *env.Env) {
		s = Status{
			State:       d.State(),
			Attempts:    d.Tally(),
			Replayed:    d.IsReplayed(),
			WaitingFor:  e.Supervisor.PendingJobs(),
			Diagnostics: d.Diagnostics(),
		}
		for _, v := range d.Vertices() {
			s.Vertices = append(s.Vertices, statusOf(v))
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
		Name:        v.Plan().Name,
		State:       v.State(),
		Tasks:       tasks.Len(),
		Succeeded:   tasks.Ends().Count(model.Succeeded),
		Failed:      tasks.Ends().Count(model.Failed),
		Killed:      tasks.Ends().Count(model.Killed),
		Recovered:   tasks.Recovered(),
		Initialized: initialized,
		Started:     started,
		Running:     len(tasks.Group().Launched()),
		Progress:    v.Progress(),
		Attempts:    tasks.Group().Tally(),
		WaitingFor:  v.WaitingFor(),
		Cause:       v.Why().Cause,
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
