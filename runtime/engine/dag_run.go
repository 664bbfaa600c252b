package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/shift"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// dagRun is the hooks of the DAG machine.
type dagRun struct {
	driven[dag.Event]
	machine *dag.Machine
	// replayed says that an earlier run has ended, and this one only says how.
	replayed bool
	// final says that history has an ending, so that no later run will go on.
	final bool

	vertices    ledger
	commits     commits
	why         model.Termination
	end         model.End
	faulted     bool
	diagnostics []string
	tally       model.Tally
}

func (d *dagRun) attach(r *Run) {
	d.machine = dag.New(d)
	d.vertices.resize(len(r.vertices))
	d.drive(r, "dag "+r.graph.name, d.machine, d)
}

// open sends the first events.
func (d *dagRun) open() error {
	if d.run.past.restarts > 0 {
		return d.ref.Send(dag.EventDagRecover())
	}
	return d.begin()
}

func (d *dagRun) begin() error {
	if err := d.ref.Send(dag.EventDagInit()); err != nil {
		return err
	}
	return d.ref.Send(dag.EventDagStart())
}

func (d *dagRun) stepped(err error) { d.stepFailed("the DAG", err) }

// stepFailed acts once, since the step that it causes could fail too.
func (d *dagRun) stepFailed(where string, err error) {
	if err != nil && !d.faulted {
		d.faulted = true
		d.send(dag.EventInternalError(fmt.Errorf("internal error in %s: %w", where, err)))
	}
}

func (d *dagRun) terminate(cause model.Cause, err error) {
	d.send(dag.EventDagTerminate(model.Termination{Cause: cause, Err: err}))
}

func (d *dagRun) record(kind EntryKind) { d.run.record(Entry{Kind: kind, Name: d.run.graph.name}) }

// isResumable reports, once the DAG has ended, whether a later run can go on from it.
func (d *dagRun) isResumable() bool { return d.run.history != nil && !d.final }

// recordEnd makes sure that a restart would end the same way after a success or a kill.
// Any other end is left out of history, so the next run goes on as it would after a crash.
func (d *dagRun) recordEnd(kind EntryKind, end model.End) {
	r := d.run
	if end == model.Succeeded || d.why.Cause == model.DAGKill || d.replayed {
		d.final = true
	}
	if r.history == nil || !d.final || d.replayed {
		return
	}
	e := Entry{Kind: kind, Name: r.graph.name, End: end, Cause: d.why.Cause}
	if end != model.Succeeded {
		e.Text = reason(d.why.Cause, d.why.Err)
	}
	r.record(e)
	r.shift.submit(r.lasting, "sync history", r.recorder.sync, func(err error) {
		// The entry may be there all the same, so taking a success back could make a restart lie.
		if err != nil && kind == DAGFinished {
			d.send(dag.EventDagDiagnosticUpdate(err.Error()))
		}
	})
}

// recordLateKill is for a Kill that came after a stop or failure had decided how the run ends.
func (d *dagRun) recordLateKill() {
	d.final = true
	d.recordEnd(DAGEnding, d.end)
}

func (d *dagRun) Init(context.Context) error {
	d.record(DAGStarted)
	d.run.askAboutCommits(d.run.working)
	return nil
}

func (d *dagRun) StartRoots(context.Context) error {
	for _, ev := range []vertex.Event{vertex.EventVInit(), vertex.EventVStart()} {
		for _, v := range d.run.vertices {
			if v.sources == nil {
				v.send(ev)
			}
		}
	}
	return nil
}

func (d *dagRun) ScheduleAttempt(_ context.Context, id model.AttemptID) error {
	a := d.run.attempt(id)
	a.send(attempt.EventTaSchedule(a.retry))
	return nil
}

func (d *dagRun) AddDiagnostic(_ context.Context, text string) error {
	d.diagnostics = append(d.diagnostics, text)
	return nil
}

func (d *dagRun) AddCounters(_ context.Context, increments model.Tally) error {
	d.tally.Add(increments)
	return nil
}

func (d *dagRun) EndUnstarted(_ context.Context, why model.Termination) (dag.EndUnstartedOutcome, error) {
	d.kill(why, model.DAGTerminated)
	if why.Cause.End() == model.Killed {
		d.finish(model.Killed)
		return dag.EndUnstartedKilled, nil
	}
	d.finish(model.Failed)
	return dag.EndUnstartedFailed, nil
}

func (d *dagRun) KillVertices(_ context.Context, why model.Termination) error {
	d.kill(why, model.DAGTerminated)
	return nil
}

func (d *dagRun) CancelCommits(ctx context.Context, why model.Termination) error {
	return d.KillVertices(ctx, why)
}

func (d *dagRun) KillRerun(_ context.Context, id model.VertexID) error {
	d.vertices.set(int(id), 0)
	d.run.vertices[id].send(vertex.EventVTerminate(model.DAGTerminated))
	return nil
}

func (d *dagRun) Break(_ context.Context, err error) error {
	earlier := d.why.Err
	d.kill(model.Termination{Cause: model.InternalError}, model.InternalError)
	d.why.Err = errors.Join(err, earlier)
	d.finish(model.Errored)
	return nil
}

// kill acts only on the first cause.
func (d *dagRun) kill(why model.Termination, forVertices model.Cause) {
	if d.why.Cause != model.NoCause {
		return
	}
	d.why = why
	d.recordEnd(DAGEnding, why.Cause.End())
	d.commits.cancel()
	for i, v := range d.run.vertices {
		if d.vertices.ends[i] == 0 {
			v.send(vertex.EventVTerminate(forVertices))
		}
	}
}

func (d *dagRun) finish(end model.End) {
	d.end = end
	d.recordEnd(DAGFinished, end)
	d.run.shift.send(shift.EventDAGEnded())
}

func (d *dagRun) result() error {
	if d.end == model.Succeeded {
		return nil
	}
	return &DAGError{DAG: d.run.graph.name, End: d.end, Cause: d.why.Cause, Err: d.why.Err, Resumable: d.isResumable()}
}
