package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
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
// What runs inside a step must not call it: a router or History.Append.
func (r *Run) Status() Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := Status{State: r.dag.machine.State(), Attempts: r.dag.tally, Replayed: r.dag.replayed, Diagnostics: slices.Clone(r.dag.diagnostics)}
	s.WaitingFor = slices.Sorted(maps.Keys(r.shift.doing))
	for _, v := range r.vertices {
		counts := v.ledger.counts
		s.Vertices = append(s.Vertices, VertexStatus{
			Name: v.name, State: v.machine.State(), Tasks: v.count,
			Succeeded: counts[model.Succeeded], Failed: counts[model.Failed], Killed: counts[model.Killed],
			Recovered: v.recovered, Initialized: v.initializedAt, Started: v.startedAt,
			Running: len(v.launched), Progress: v.progress(), Attempts: v.tally, WaitingFor: v.waitingFor(), Cause: v.why.Cause,
		})
		s.Progress += s.Vertices[v.id].Progress
	}
	s.Progress /= float64(len(r.vertices))
	return s
}

func (v *vertexRun) progress() float64 {
	if state := v.machine.State(); state == vertex.StateSucceeded || state == vertex.StateCommitting {
		return 1
	}
	furthest := map[*taskRun]float32{}
	for _, a := range v.launched {
		if !a.stopped && v.ledger.ends[a.id.Task.Index] == 0 {
			furthest[a.task] = max(furthest[a.task], a.progress)
		}
	}
	done := float64(v.ledger.counts[model.Succeeded])
	for _, progress := range furthest {
		done += float64(progress)
	}
	return done / float64(max(v.count, 1))
}

func (v *vertexRun) waitingFor() (waits []string) {
	add := func(format string, args ...any) { waits = append(waits, fmt.Sprintf(format, args...)) }
	switch v.machine.State() {
	case vertex.StateNew, vertex.StateInited:
		for _, e := range v.sources {
			if state := e.from.machine.State(); state == vertex.StateNew || state == vertex.StateInitializing || state == vertex.StateInited {
				add("vertex %q to start", e.from.name)
			}
		}
	case vertex.StateInitializing:
		v.listInitWaits(add)
	case vertex.StateRunning:
		if !v.configured {
			add("its manager to settle the task count")
		} else if n := v.count - v.manager.scheduled; n > 0 {
			add("its manager to schedule %s", plural(n, "task"))
		}
		v.listPrerequisites(add, (*edgeRun).holdsTasks)
		if v.pausing > 0 {
			add("the pause before a retry of %s", plural(v.pausing, "task"))
		}
	case vertex.StateTerminating:
		if n := v.ledger.unfinished(); n > 0 {
			add("%s to stop", plural(n, "task"))
		}
	}
	for _, o := range v.commits {
		add("the commit of output %q", o.name)
	}
	if stopping := slices.DeleteFunc(slices.Clone(v.launched), func(a *attemptRun) bool { return !a.stopped }); len(stopping) > 0 {
		add("%s to return, such as that of task %d", plural(len(stopping), "stopped attempt"), stopping[0].id.Task.Index)
	}
	return waits
}

func (v *vertexRun) listPrerequisites(add func(format string, args ...any), holds func(*edgeRun) bool) {
	for _, e := range v.sources {
		if holds(e) && !e.sourceHasSucceeded {
			add("vertex %q to succeed", e.from.name)
		}
	}
}

func (v *vertexRun) listInitWaits(add func(format string, args ...any)) {
	if v.count == Deferred {
		add("its task count")
	}
	if v.inputs != nil {
		v.listPrerequisites(add, func(e *edgeRun) bool { return e.kind == edge.After })
	}
	for _, in := range v.inputs {
		if _, has := v.splits[in.name]; !has {
			add("the initializer of input %q", in.name)
		}
	}
	for _, e := range slices.Concat(v.sources, v.targets) {
		if e.partitions < 0 && (e.router == edge.Router(edge.Custom) || e.to.planned != Deferred) {
			add("the router of %s", e.describe())
		} else if e.partitions < 0 && e.to != v {
			add("the task count of vertex %q", e.to.name)
		}
	}
	for _, o := range v.outputs {
		if !o.isSetUp {
			add("the set-up of output %q", o.name)
		}
	}
	if v.pastCheck == beingChecked {
		add("the check of an earlier run's work")
	}
}

// stallError explains a run that can go no further. It wraps the errors of tolerated tasks,
// since a manager may be waiting for word from such a task.
func (r *Run) stallError() error {
	const most = 10
	var texts []string
	var failures []error
	for _, v := range r.vertices {
		if waits := v.waitingFor(); waits != nil && len(texts) < most {
			texts = append(texts, fmt.Sprintf("vertex %q waits for %s", v.name, strings.Join(waits, " and ")))
		}
		for i, end := range v.ledger.ends {
			if end == model.Failed && len(failures) < most {
				failures = append(failures, &VertexError{v.name, model.OwnTaskFailure, v.task(i).failure()})
			}
		}
	}
	stalled := "nothing more can happen: " + strings.Join(texts, "; ")
	if failures == nil {
		return errors.New(stalled)
	}
	return fmt.Errorf("%s; before that, a tolerated task failed: %w", stalled, errors.Join(failures...))
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
