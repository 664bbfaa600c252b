package engine

import (
	"iter"

	"github.com/fsmgen/fsmgen/generated/dag"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// vertexRun is the hooks of a vertex machine.
type vertexRun struct {
	driven[vertex.Event]
	vertexPlan
	machine *vertex.Machine
	id      model.VertexID
	name    string
	inputs  []input

	sources, targets []*edgeRun
	bySource         map[model.VertexID]*edgeRun
	// outputs holds its own, which own has too, and those of its groups.
	outputs []*outputRun
	own     *outputOwner
	groups  []*outputOwner

	opening
	prerequisites prerequisites
	past          vertexPast
	// recovered counts the tasks whose success has come from history.
	recovered int
	manager   manager
	splits    map[string][][]byte
	stage     *Stage

	// count is the number of tasks, or Deferred, and configured says that it is final.
	count      int
	configured bool
	// tasks has nil for each that has had no event, or is forgotten.
	tasks  []*taskRun
	ledger ledger
	// staleTasks counts those that the ledger may have as succeeded, and that must run again.
	staleTasks int
	// recordsVary says that one of its tasks has written other records when it ran again.
	recordsVary bool
	lane        lane
	// pausing counts the attempts that wait out a pause before they ask for a slot.
	pausing int
	// launched holds the attempts whose jobs have not returned.
	launched []*attemptRun
	// winners is kept, as of the vertex's last success, if it has outputs.
	winners []*attemptRun
	// checking says that a job looks for its intermediate files. unreadBy is the last of targets seen not to have succeeded.
	checking bool
	unreadBy int
	timing   timing
	tally    model.Tally

	commits commits
	why     model.Termination
	// completionSent says that it has no tasks, and has sent itself V_COMPLETED.
	completionSent bool
	faulted        bool
	announced      vertex.State
}

func newVertexRun(r *Run, declared *Vertex, p vertexPlan) *vertexRun {
	v := &vertexRun{
		vertexPlan: p, id: model.VertexID(declared.id), name: declared.name, inputs: declared.inputs,
		bySource: map[model.VertexID]*edgeRun{}, splits: map[string][][]byte{}, announced: vertex.StateNew,
	}
	v.run, v.machine, v.lane = r, vertex.New(v), lane{vertex: v, limit: r.slots}
	if p.concurrency > 0 {
		v.lane.limit = min(p.concurrency, r.slots)
	}
	v.setCount(declared.tasks)
	return v
}

func (v *vertexRun) attach() { v.drive(v.run, "vertex "+v.name, v.machine, v) }

func (v *vertexRun) setCount(n int) {
	v.count, v.tasks = n, make([]*taskRun, max(n, 0))
	v.ledger.resize(max(n, 0))
}

func (v *vertexRun) stepped(err error) {
	if state := v.machine.State(); state != v.announced {
		v.announced = state
		v.announce(StateChanged)
	}
	if err != nil && !v.faulted {
		v.faulted = true
		v.send(vertex.EventVInternalError(err))
	} else if err != nil {
		v.run.dag.send(dag.EventInternalError(&VertexError{v.name, model.InternalError, err}))
	}
}

// task makes a task's machine when it is first needed.
func (v *vertexRun) task(index int) *taskRun {
	if v.tasks[index] == nil {
		v.tasks[index] = newTaskRun(v, index)
	}
	return v.tasks[index]
}

// forgetIfSettled lets go of a task that has succeeded at its first attempt, if it has left no data or files and has committed nothing.
func (v *vertexRun) forgetIfSettled(index int) {
	if t := v.tasks[index]; v.targets == nil && v.outputs == nil && len(t.attempts) == 1 && !t.stale && !t.attempts[0].granted {
		t.detach()
		v.tasks[index] = nil
	}
}

func (v *vertexRun) madeTasks() iter.Seq[*taskRun] {
	return func(yield func(*taskRun) bool) {
		for _, t := range v.tasks {
			if t != nil && !yield(t) {
				return
			}
		}
	}
}

func (v *vertexRun) sendToTargets(ev vertex.Event) {
	for _, e := range v.targets {
		e.to.send(ev)
	}
}

func (v *vertexRun) record(e Entry) {
	e.Name = v.name
	v.run.record(e)
}

func (v *vertexRun) addToTally(increments model.Tally) {
	v.tally.Add(increments)
	v.run.dag.send(dag.EventDagCounterUpdate(increments))
}

// spec returns what an attempt is to do. By now the vertex and its edges cannot change.
func (v *vertexRun) spec(id model.AttemptID) Spec {
	if v.stage == nil {
		v.stage = v.newStage()
	}
	spec := Spec{Attempt: id, Stage: v.stage}
	if len(v.splits) > 0 {
		spec.Splits = make(map[string][][]byte, len(v.splits))
	}
	for name, splits := range v.splits {
		var share [][]byte
		for i := int(id.Task.Index); i < len(splits); i += v.count {
			// Another attempt must not see what this one does to its split.
			share = append(share, append([]byte{}, splits[i]...))
		}
		spec.Splits[name] = share
	}
	return spec
}

func (v *vertexRun) newStage() *Stage {
	s := &Stage{DAG: v.run.graph.name, Vertex: v.name, Tasks: v.count, WorkDir: v.run.workDir.path, Durable: v.run.history != nil, Places: map[string]string{}}
	for _, e := range v.sources {
		s.Sources = append(s.Sources, Source{Vertex: e.from.name, Via: e.via, NoRecords: e.kind == edge.After})
	}
	for _, e := range v.targets {
		if e.kind != edge.After {
			s.Targets = append(s.Targets, Target{e.to.name, e.to.id, e.partitions})
		}
	}
	for _, o := range v.outputs {
		s.Places[o.name] = o.place
	}
	return s
}
