package engine

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/model"
	"github.com/fsmgen/fsmgen/runtime/vm"
)

// past is what earlier runs have left for the DAG as a whole.
type past struct {
	// restarts counts those runs.
	restarts int32
	// ending is the last entry that says how the DAG ends. Its End is 0 if there is none.
	ending  Entry
	cleared bool
	// tempDirs lists the folders in which they have made their own for intermediate data.
	tempDirs []string
}

// vertexPast is what they have left for a vertex.
type vertexPast struct {
	splits map[string][][]byte
	// tasks has each task's attempts, by number. A task's are dropped once they have been replayed.
	tasks [][]pastAttempt
	// failing has, while history is being read, the number of the last failed attempt of each task that has no winner.
	failing map[int]int
	// tolerated has the same for the tasks that the vertex has succeeded without.
	tolerated map[int]int
	// lastMessages has those of each task's last winner, if the vertex has several outputs.
	lastMessages map[int][]model.Message
}

// isTolerated reports whether an attempt was the last of a task that is to stay failed.
func (p *vertexPast) isTolerated(id model.AttemptID) bool {
	last, isListed := p.tolerated[int(id.Task.Index)]
	return isListed && last == int(id.Number)
}

// pastAttempt is an attempt that had been made. One that had not ended is to be killed, and that recorded.
type pastAttempt struct {
	restart int32
	// ending is its AttemptFinished, or nil.
	ending *Entry
	// dataIsMissing is set for a winner whose intermediate files are not all there.
	dataIsMissing bool
}

func (p pastAttempt) hasWon() bool { return p.ending != nil && p.ending.End == model.Succeeded }

// openHistory takes in what earlier runs have done, if they were of this DAG and input, and records that there is one more.
func (r *Run) openHistory(tempDir string) error {
	if r.history == nil {
		return nil
	}
	r.recorder.history = r.history
	entries, err := r.history.Past()
	if err != nil {
		return historyError(err)
	}
	opened := Entry{Kind: RunOpened, Name: r.graph.name}
	if len(entries) == 0 {
		opened.Outline = r.outline()
	} else if err := r.checkOutline(entries[0].Outline); err != nil {
		return historyError(err)
	}
	if err := r.takePast(entries); err != nil || r.past.cleared {
		return historyError(err)
	}
	// Files and folders are named after the id, so a restart must find it, whenever that comes.
	opened.Text = r.id
	opened.Part = tempDir
	if err := r.recorder.append(opened); err != nil {
		return err
	}
	if r.abandoning {
		if err := r.recordAbandonment(); err != nil {
			return err
		}
	}
	return r.recorder.sync(r.lasting)
}

var isRunID = regexp.MustCompile(`^[A-Z2-7]{26,}$`).MatchString

// takePast lets each entry, in order, overrule those before it.
func (r *Run) takePast(entries []Entry) error {
	owners := map[string]*outputOwner{}
	for _, o := range r.outputs {
		owners[o.owner.name] = o.owner
	}
	for i := range entries {
		if e := &entries[i]; !r.takeEntry(e, owners[e.Name]) {
			return fmt.Errorf("entry %d, of the kind %q, does not fit the DAG", i+1, e.Kind)
		}
	}
	return nil
}

func (r *Run) takeEntry(e *Entry, owner *outputOwner) (fits bool) {
	switch e.Kind {
	case RunOpened:
		r.id = e.Text
		r.past.restarts++
		if e.Part != "" && !slices.Contains(r.past.tempDirs, e.Part) {
			r.past.tempDirs = append(r.past.tempDirs, e.Part)
		}
		return isRunID(r.id)
	case RunCleared:
		r.past.cleared = true
	case DAGStarted:
	case DAGEnding, DAGFinished:
		r.past.ending = *e
		return isEnd(e.End)
	case DAGCommitStarted:
		for _, o := range r.outputs {
			o.begunEarlier = true
		}
	case VertexCommitStarted, GroupCommitStarted, VertexCommitFinished, GroupCommitFinished:
		for i := 0; owner != nil && i < len(owner.runs); i++ {
			o := owner.runs[i]
			o.landed = o.landed || e.Kind == VertexCommitFinished || e.Kind == GroupCommitFinished
			o.begunEarlier = !o.landed
		}
		if v := r.byName[e.Name]; v != nil && e.Kind == VertexCommitStarted {
			v.takeSuccess()
		}
		return owner != nil
	case CommitWithdrawn:
		return owner != nil && owner.takeWithdrawal(e.Part)
	case AttemptStarted, AttemptFinished:
		id := e.Attempt.Task.Vertex
		return id >= 0 && int(id) < len(r.vertices) && r.vertices[id].takeAttempt(e)
	default:
		return r.byName[e.Name] != nil && r.byName[e.Name].takeEntry(e)
	}
	return true
}

func isEnd(end model.End) bool { return end >= model.Succeeded && end <= model.Errored }

func (v *vertexRun) takeEntry(e *Entry) (fits bool) {
	if e.Count < 0 || e.Count > vm.MaxTasks {
		return false
	}
	switch e.Kind {
	case InputInitialized:
		if v.past.splits == nil {
			v.past.splits = map[string][][]byte{}
		}
		v.past.splits[e.Part] = e.Splits
	case VertexPlanned:
		v.planned = e.Count
	case VertexConfigured:
		v.declared.Tasks, v.declared.Restored = e.Count, true
		v.setCount(e.Count)
	case VertexFinished:
		if e.End == model.Succeeded {
			v.takeSuccess()
		}
	case VertexInitialized:
		v.initializedAt = e.Time
	case VertexStarted:
		v.startedAt = e.Time
	case EdgeDefined, EdgeRouted:
		source := v.run.byName[e.Part]
		if source == nil || v.bySource[source.id] == nil {
			return false
		}
		if e.Kind == EdgeDefined {
			v.bySource[source.id].pastPartitions = e.Count
		} else {
			v.bySource[source.id].pastDigest = e.Text
		}
	default:
		return false
	}
	return true
}

// maxUnrecorded bounds the attempts in a row that can have been made and never launched, as twins that waited for a slot are.
const maxUnrecorded = 1 << 16

func (v *vertexRun) takeAttempt(e *Entry) (fits bool) {
	index, number := int(e.Attempt.Task.Index), int(e.Attempt.Number)
	if !v.declared.Restored || index < 0 || index >= v.count || e.Kind == AttemptFinished && !isEnd(e.End) {
		return false
	}
	if v.past.tasks == nil {
		v.past.tasks = make([][]pastAttempt, v.count)
		v.past.failing = map[int]int{}
		v.past.tolerated = map[int]int{}
		v.past.lastMessages = map[int][]model.Message{}
	}
	attempts := &v.past.tasks[index]
	if number < 0 || number > len(*attempts)+maxUnrecorded {
		return false
	}
	for len(*attempts) <= number {
		*attempts = append(*attempts, pastAttempt{restart: e.Attempt.Restart})
	}
	(*attempts)[number] = pastAttempt{restart: e.Attempt.Restart}
	if e.Kind == AttemptFinished {
		(*attempts)[number].ending = e
		v.takeEnding(e)
	} else {
		delete(v.past.tolerated, index)
	}
	return true
}

func (v *vertexRun) takeEnding(e *Entry) {
	index := int(e.Attempt.Task.Index)
	switch {
	case e.End == model.Succeeded:
		delete(v.past.failing, index)
		v.setVersions(index, v.versionsOf(e.Messages))
		if len(v.outputs) > 1 {
			v.past.lastMessages[index] = e.Messages
		}
	case !takesBackSuccess(e.Cause):
		v.past.failing[index] = int(e.Attempt.Number)
	}
}

// takesBackSuccess reports whether an attempt that had won can end for this cause.
// Its vertex may then record a success before it hears of that.
func takesBackSuccess(cause model.Cause) bool {
	return cause == model.OutputLost || cause == model.OutputReleased || cause == model.InputChanged || cause == model.TerminatedAtRecovery
}

// takeSuccess notes that the vertex has gone on without the tasks that were failing.
// Those are not tried again, unless this run tolerates fewer failures.
func (v *vertexRun) takeSuccess() {
	for index, number := range v.past.failing {
		v.past.tolerated[index] = number
		v.setVersions(index, v.versionsOf(nil))
	}
	clear(v.past.failing)
	if !v.tolerates(len(v.past.tolerated)) {
		clear(v.past.tolerated)
	}
}

// takeWithdrawal notes that an output's commit was taken back. A Verifier is still asked, in case that had no effect.
func (owner *outputOwner) takeWithdrawal(name string) (fits bool) {
	for _, o := range owner.runs {
		if o.name == name {
			_, canTell := o.committer.(Verifier)
			o.begunEarlier = o.begunEarlier && canTell
			return true
		}
	}
	return false
}
