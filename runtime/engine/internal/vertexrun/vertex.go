// Package vertexrun runs the vertices of a DAG. It holds the hooks of machines/vertex.fsm, which are all in hooks.go.
//
// A vertex joins parts that each keep their own data: its tasks (package taskrun), its manager, its
// edges (package exchange) and its outputs. The hooks say what happens on each arc, and call these files for the details:
//
//   - startup.go takes the vertex from NEW to RUNNING, and recovery.go checks an earlier run's work on the way.
//   - decisions.go carries out what the manager decides.
//   - edges.go moves records to the targets, and drops them when they have been read.
//   - stale.go discards work whose input has changed.
//   - ending.go commits, succeeds or drains.
//   - status.go describes the vertex to the user.
package vertexrun

import (
	"time"

	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/attemptrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/env"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/manager"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/output"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/protocol"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/supervisor"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/taskrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/updates"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Vertex is one stage of a running DAG.
type Vertex struct {
	supervisor.Driver[vertex.Event]
	machine   *vertex.Machine
	env       *env.Env
	plan      *plan.Vertex
	recovered *history.Vertex
	// all holds every vertex of the run, by id.
	all     []*Vertex
	updates *updates.Log

	tasks            *taskrun.Set
	manager          *manager.Manager
	sources, targets []*connection
	outputs          *output.Writer
	allOutputs       *output.Set
	commits          output.Commits

	startup startup
	size    size
	data    intermediateData
	// splits holds those of each input, once the manager has settled them.
	splits map[string][][]byte
	// stage is nil until the first attempt is launched.
	stage *protocol.Stage

	// why is the first reason to end early.
	why model.Termination
	// endedAt is when it last ended in this run. It is zero while it runs again.
	endedAt time.Time
	// hasFaulted says that a step has failed, and V_INTERNAL_ERROR has been sent.
	hasFaulted bool
	// announced is the last state that updates has.
	announced vertex.State
}

// NewAll returns the vertices of a run, by id, with their edges connected and their machines not yet attached.
func NewAll(e *env.Env, recovered *history.Recovered, outputs *output.Set, log *updates.Log) []*Vertex {
	all := make([]*Vertex, len(e.Plan.Vertices))
	for id, planned := range e.Plan.Vertices {
		v := &Vertex{
			env:        e,
			plan:       planned,
			recovered:  &recovered.Vertices[id],
			all:        all,
			updates:    log,
			outputs:    outputs.Writer(planned.ID),
			allOutputs: outputs,
			announced:  vertex.StateNew,
		}
		v.machine = vertex.New(hooks{v})
		v.tasks = taskrun.NewSet(e, planned, callbacks{v}, v.recovered)
		v.manager = manager.New(e.Supervisor, planned.Name, callbacks{v})
		v.commits = outputs.NewCommits(func(id model.OutputID, err error) { v.Send(vertex.EventVCommitCompleted(id, err)) })
		v.outputs.OnSetUp(v.noteOutputSetUp)
		v.size.planned = v.recovered.PlannedTasks
		v.startup = startup{initializedAt: v.recovered.InitializedAt, startedAt: v.recovered.StartedAt}
		all[id] = v
	}
	for _, planned := range e.Plan.Edges {
		connect(all[planned.From.ID], all[planned.To.ID], planned, recovered.Edges[planned.ID])
	}
	for _, v := range all {
		v.recoverVersions()
	}
	return all
}

// callbacks is a vertex as its tasks, attempts and manager see it. Its methods are beside the code that they call.
type callbacks struct{ *Vertex }

// AttachMachine puts the vertex's machine on the dispatcher.
func (v *Vertex) AttachMachine() {
	v.Attach(v.env.Supervisor, "vertex "+v.plan.Name, v.machine, hooks{v})
}

// DetachAll takes the vertex, its tasks and their attempts off the dispatcher.
func (v *Vertex) DetachAll() {
	v.Detach()
	v.tasks.Detach()
}

// Plan returns the vertex as it was declared.
func (v *Vertex) Plan() *plan.Vertex { return v.plan }

// State returns the state of its machine.
func (v *Vertex) State() vertex.State { return v.machine.State() }

// Why returns the first reason for the vertex to end early. Its Cause is NoCause if there is none.
func (v *Vertex) Why() model.Termination { return v.why }

// Tasks returns the vertex's tasks.
func (v *Vertex) Tasks() *taskrun.Set { return v.tasks }

// Sweep looks for attempts that are silent or slow.
func (v *Vertex) Sweep(now time.Duration) {
	v.tasks.Group().CheckHeartbeats(now)
	if v.State() == vertex.StateRunning {
		v.tasks.Speculate(now)
	}
}

func (v *Vertex) record(e history.Entry) {
	e.Name = v.plan.Name
	v.env.Log.Record(e)
}

func (v *Vertex) announce(change updates.Change) {
	v.updates.Add(updates.Update{Vertex: v.plan.Name, Change: change, State: v.State(), Tasks: v.tasks.Len()})
}

// FindAttempt implements attemptrun.Vertex.
func (v callbacks) FindAttempt(id model.AttemptID) *attemptrun.Attempt {
	return v.all[id.Task.Vertex].tasks.Attempt(id)
}

// Spec implements attemptrun.Vertex. Of n tasks, task i gets splits i, i+n and so on.
func (v callbacks) Spec(id model.AttemptID) protocol.Spec {
	if v.stage == nil {
		v.stage = v.newStage()
	}
	spec := protocol.Spec{Attempt: id, Stage: v.stage}
	if len(v.splits) == 0 {
		return spec
	}
	spec.Splits = make(map[string][][]byte, len(v.splits))
	for input, splits := range v.splits {
		var share [][]byte
		for i := int(id.Task.Index); i < len(splits); i += v.tasks.Len() {
			// This is a copy, since another attempt must not see what this one does to its split.
			share = append(share, append([]byte{}, splits[i]...))
		}
		spec.Splits[input] = share
	}
	return spec
}

// newStage describes the vertex to its attempts. By the first launch, the vertex and its edges cannot change.
func (v *Vertex) newStage() *protocol.Stage {
	stage := &protocol.Stage{
		DAG:     v.env.Plan.Name,
		Vertex:  v.plan.Name,
		Tasks:   v.tasks.Len(),
		WorkDir: v.env.WorkDir.Path(),
		Durable: v.env.Log.IsKept(),
		Places:  v.outputs.Places(),
	}
	for _, e := range v.plan.Sources {
		stage.Sources = append(stage.Sources, protocol.Source{Vertex: e.From.Name, Via: e.Via, NoRecords: e.Kind == edge.After})
	}
	for _, c := range v.targets {
		if c.plan.Kind != edge.After {
			stage.Targets = append(stage.Targets, protocol.Target{Vertex: c.plan.To.Name, ID: c.plan.To.ID, Partitions: c.Partitions()})
		}
	}
	return stage
}
