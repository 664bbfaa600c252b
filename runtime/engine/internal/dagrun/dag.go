// Package dagrun runs the DAG machine. It holds the hooks of machines/dag.fsm, which are all in hooks.go.
//
// The DAG starts the root vertices, counts vertices as they end, and commits the outputs that no vertex
// commits itself. It also decides whether the end of this run is the end of the DAG, or a later run may go on.
package dagrun

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/attemptrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/completion"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/env"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/failure"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/output"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/supervisor"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/updates"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/vertexrun"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// ErrEndedEarlier is wrapped by the error of a run whose history says that the DAG has ended for good without success.
var ErrEndedEarlier = errors.New("an earlier run ended so")

// DAG is the DAG of one run.
type DAG struct {
	supervisor.Driver[dag.Event]
	machine  *dag.Machine
	env      *env.Env
	vertices []*vertexrun.Vertex
	outputs  *output.Set
	// pastEnding is history's entry for how the DAG has ended. Its End is 0 if there is none.
	pastEnding history.Entry

	// ends holds how each vertex has ended, as far as the DAG has heard.
	ends completion.Tracker
	// staleTasks counts the tasks, in all vertices, that must run again although their vertex may have succeeded.
	staleTasks int
	commits    output.Commits

	// why is the first reason to end early, and end is how the DAG has ended.
	why      model.Termination
	end      model.End
	finality finality
	// hasFaulted says that a step has failed, and INTERNAL_ERROR has been sent.
	hasFaulted  bool
	diagnostics []string
	tally       model.Tally
	// These times are of this run.
	startedAt, endedAt time.Time
}

// finality says whether a later run with the same history would go on.
type finality uint8

const (
	// open has no ending in history.
	open finality = iota
	// final has succeeded or been killed in this run.
	final
	// replayed has ended in an earlier run, and this one only says how.
	replayed
)

// New returns the DAG of a run, with its vertices. The caller must make it the DAG of e.
func New(e *env.Env, recovered *history.Recovered, outputs *output.Set, log *updates.Log) *DAG {
	d := &DAG{env: e, outputs: outputs, pastEnding: recovered.Ending, ends: completion.NewTracker(len(e.Plan.Vertices))}
	d.startedAt = e.Supervisor.Now()
	d.machine = dag.New(hooks{d})
	d.vertices = vertexrun.NewAll(e, recovered, outputs, log)
	d.commits = outputs.NewCommits(func(id model.OutputID, err error) { d.Send(dag.EventDagCommitCompleted(id, err)) })
	return d
}

// AttachAll puts the machines of the DAG and its vertices on the dispatcher.
func (d *DAG) AttachAll() {
	d.Attach(d.env.Supervisor, "dag "+d.env.Plan.Name, d.machine, hooks{d})
	for _, v := range d.vertices {
		v.AttachMachine()
	}
}

// DetachAll takes the DAG's machine, and all those below it, off the dispatcher.
func (d *DAG) DetachAll() {
	d.Detach()
	for _, v := range d.vertices {
		v.DetachAll()
	}
}

// Open sends the first events. It fails if the dispatcher is closed.
func (d *DAG) Open() error {
	if d.env.Restarts > 0 {
		return d.TrySend(dag.EventDagRecover())
	}
	return d.begin()
}

func (d *DAG) begin() error {
	if err := d.TrySend(dag.EventDagInit()); err != nil {
		return err
	}
	return d.TrySend(dag.EventDagStart())
}

// Terminate ends the DAG early. It is safe on any goroutine.
func (d *DAG) Terminate(cause model.Cause, err error) {
	d.Send(dag.EventDagTerminate(model.Termination{Cause: cause, Err: err}))
}

// FailInternally implements env.DAG. It acts once, since the step that it causes could fail too.
func (d *DAG) FailInternally(where string, err error) {
	if !d.hasFaulted {
		d.hasFaulted = true
		d.Send(dag.EventInternalError(fmt.Errorf("internal error in %s: %w", where, err)))
	}
}

// CountStaleTasks implements env.DAG.
func (d *DAG) CountStaleTasks(delta int) { d.staleTasks += delta }

// Vertices returns the DAG's vertices, by id.
func (d *DAG) Vertices() []*vertexrun.Vertex { return d.vertices }

// Attempt returns an attempt of any vertex.
func (d *DAG) Attempt(id model.AttemptID) *attemptrun.Attempt {
	return d.vertices[id.Task.Vertex].Tasks().Attempt(id)
}

// State returns the state of the DAG's machine.
func (d *DAG) State() dag.State { return d.machine.State() }

// Times returns when this run started, and when the DAG ended. The latter is zero until it has.
func (d *DAG) Times() (started, ended time.Time) { return d.startedAt, d.endedAt }

// Tally counts the attempts that have failed, been killed or been speculative.
func (d *DAG) Tally() model.Tally { return d.tally }

// Diagnostics returns the warnings so far.
func (d *DAG) Diagnostics() []string { return slices.Clone(d.diagnostics) }

// IsReplayed reports whether history had the DAG's end, so that this run runs nothing.
func (d *DAG) IsReplayed() bool { return d.finality == replayed }

// IsResumable reports, once the DAG has ended, whether a later run can go on from it.
func (d *DAG) IsResumable() bool { return d.env.Log.IsKept() && d.finality == open }

// Result returns nil if the DAG has succeeded, and otherwise a *failure.DAGError.
func (d *DAG) Result() error {
	if d.end == model.Succeeded {
		return nil
	}
	return &failure.DAGError{DAG: d.env.Plan.Name, End: d.end, Cause: d.why.Cause, Err: d.why.Err, Resumable: d.IsResumable()}
}

func (d *DAG) record(kind history.EntryKind) {
	d.env.Log.Record(history.Entry{Kind: kind, Name: d.env.Plan.Name})
}
