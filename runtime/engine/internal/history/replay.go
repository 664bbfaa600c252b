package history

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/workdir"
	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// Recovered is the state that earlier runs have left. A first run has one too, with nothing in it.
type Recovered struct {
	// RunID is the same for all the runs of a history.
	RunID string
	// Restarts counts the earlier runs.
	Restarts int32
	// Ending is the last entry that says how the DAG ends. Its End is 0 if there is none.
	Ending Entry
	// IsCleanedUp says that the DAG has ended for good, and that nothing of it is left to remove.
	IsCleanedUp bool
	// TempDirs lists the folders in which earlier runs have made their own for intermediate data.
	TempDirs []string

	// These are in the order of the plan's vertices, edges and outputs.
	Vertices []Vertex
	Edges    []Edge
	Commits  []Commit
}

// Vertex is the recovered state of a vertex.
type Vertex struct {
	// IsConfigured says that Tasks and Splits are final. Otherwise Tasks is as declared.
	IsConfigured bool
	Tasks        int
	Splits       map[string][][]byte
	// PlannedTasks is the count that sources partition their data for, or vm.Deferred.
	PlannedTasks int
	// These times are of the first run that got so far.
	InitializedAt, StartedAt time.Time
	Attempts                 Attempts
}

// Edge is what earlier runs have recorded of a router. Zero values mean that they have not.
type Edge struct {
	Partitions int
	// Digest stands for a sample of the router's answers.
	Digest string
}

// Commit is how far an output's commit has got in earlier runs.
type Commit uint8

// The stages of a commit.
const (
	CommitNotBegun Commit = iota
	// CommitInDoubt has begun, and may have landed.
	CommitInDoubt
	// CommitTakenBack has begun, and was then aborted or suspended.
	CommitTakenBack
	CommitLanded
)

func newRecovered(p *plan.Plan) *Recovered {
	r := &Recovered{
		RunID:    workdir.NewRunID(),
		Vertices: make([]Vertex, len(p.Vertices)),
		Edges:    make([]Edge, len(p.Edges)),
		Commits:  make([]Commit, len(p.Outputs)),
	}
	for i, v := range p.Vertices {
		r.Vertices[i] = Vertex{Tasks: v.Tasks, PlannedTasks: v.PlannedTasks}
	}
	return r
}

// errMisfit is for an entry that no run of this DAG can have written.
var errMisfit = errors.New("does not fit the DAG")

// replayer applies entries to a recovered state.
type replayer struct {
	*Recovered
	plan   *plan.Plan
	owners map[string]*plan.Owner
}

// replay lets each entry, in order, overrule those before it.
func replay(p *plan.Plan, entries []Entry) (*Recovered, error) {
	r := replayer{Recovered: newRecovered(p), plan: p, owners: map[string]*plan.Owner{}}
	for _, owner := range p.Owners {
		r.owners[owner.Name] = owner
	}
	for i := range entries {
		if err := r.apply(&entries[i]); err != nil {
			return nil, fmt.Errorf("entry %d, of the kind %q, %w", i+1, entries[i].Kind, err)
		}
	}
	return r.Recovered, nil
}

func (r replayer) apply(e *Entry) error {
	switch e.Kind {
	case RunOpened:
		return r.applyOpening(e)
	case RunCleared:
		r.IsCleanedUp = true
	case DAGStarted:
	case DAGEnding, DAGFinished:
		if !isEnd(e.End) {
			return errMisfit
		}
		r.Ending = *e
	case DAGCommitStarted:
		r.setCommits(r.plan.Outputs, CommitInDoubt)
	case VertexCommitStarted, GroupCommitStarted, VertexCommitFinished, GroupCommitFinished, CommitWithdrawn:
		return r.applyToOwner(e)
	case AttemptStarted, AttemptFinished:
		return r.applyToAttempt(e)
	default:
		return r.applyToVertex(e)
	}
	return nil
}

func isEnd(end model.End) bool { return end >= model.Succeeded && end <= model.Errored }

func (r replayer) applyOpening(e *Entry) error {
	if !workdir.IsRunID(e.Text) {
		return errMisfit
	}
	r.RunID = e.Text
	r.Restarts++
	if e.Part != "" && !slices.Contains(r.TempDirs, e.Part) {
		r.TempDirs = append(r.TempDirs, e.Part)
	}
	return nil
}

func (r replayer) applyToOwner(e *Entry) error {
	owner := r.owners[e.Name]
	if owner == nil {
		return errMisfit
	}
	switch e.Kind {
	case VertexCommitFinished, GroupCommitFinished:
		r.setCommits(owner.Outputs, CommitLanded)
	case CommitWithdrawn:
		i := slices.IndexFunc(owner.Outputs, func(o *plan.Output) bool { return o.Name == e.Part })
		if i < 0 {
			return errMisfit
		}
		if id := owner.Outputs[i].ID; r.Commits[id] == CommitInDoubt {
			r.Commits[id] = CommitTakenBack
		}
	default:
		r.setCommits(owner.Outputs, CommitInDoubt)
		if !owner.IsGroup {
			r.noteSuccess(owner.Members[0])
		}
	}
	return nil
}

// setCommits leaves out the commits that have landed, since nothing undoes those.
func (r replayer) setCommits(outputs []*plan.Output, stage Commit) {
	for _, o := range outputs {
		if r.Commits[o.ID] != CommitLanded {
			r.Commits[o.ID] = stage
		}
	}
}

func (r replayer) applyToVertex(e *Entry) error {
	planned := r.plan.Vertex(e.Name)
	if planned == nil || e.Count < 0 || e.Count > vm.MaxTasks {
		return errMisfit
	}
	v := &r.Vertices[planned.ID]
	switch e.Kind {
	case InputInitialized:
		if v.Splits == nil {
			v.Splits = map[string][][]byte{}
		}
		v.Splits[e.Part] = e.Splits
	case VertexPlanned:
		v.PlannedTasks = e.Count
	case VertexConfigured:
		v.IsConfigured = true
		v.Tasks = e.Count
	case VertexInitialized:
		v.InitializedAt = e.Time
	case VertexStarted:
		v.StartedAt = e.Time
	case VertexFinished:
		if e.End == model.Succeeded {
			r.noteSuccess(planned)
		}
	case EdgeDefined, EdgeRouted:
		return r.applyToEdge(e)
	default:
		return errMisfit
	}
	return nil
}

// noteSuccess follows an entry which shows that the vertex has gone on without its failed tasks.
func (r replayer) noteSuccess(planned *plan.Vertex) {
	v := &r.Vertices[planned.ID]
	v.Attempts.tolerateFailing(func(failed int) bool { return planned.Tolerates(failed, v.Tasks) })
}

func (r replayer) applyToEdge(e *Entry) error {
	source := r.plan.Vertex(e.Part)
	if source == nil {
		return errMisfit
	}
	planned := r.plan.EdgeTo(source, e.Name)
	switch {
	case planned == nil:
		return errMisfit
	case e.Kind == EdgeDefined:
		r.Edges[planned.ID].Partitions = e.Count
	default:
		r.Edges[planned.ID].Digest = e.Text
	}
	return nil
}

func (r replayer) applyToAttempt(e *Entry) error {
	id := e.Attempt.Task
	if id.Vertex < 0 || int(id.Vertex) >= len(r.Vertices) {
		return errMisfit
	}
	v := &r.Vertices[id.Vertex]
	if !v.IsConfigured || id.Index < 0 || int(id.Index) >= v.Tasks || e.Kind == AttemptFinished && !isEnd(e.End) {
		return errMisfit
	}
	return v.Attempts.apply(e, v.Tasks)
}
