package taskrun

import (
	"iter"
	"time"

	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/attemptrun"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/completion"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/env"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/output"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Vertex is the vertex that a set of tasks belongs to.
type Vertex interface {
	attemptrun.Vertex
	Send(ev vertex.Event)
	// MayStartTasks reports whether tasks that the manager has scheduled may go.
	MayStartTasks() bool
	// ReplaceWork lets a success take the place of any earlier one of its task, or else returns why it cannot.
	ReplaceWork(task int, messages []model.Message) error
	// Publish hands a winner's messages to the vertices that they are for, and Unpublish takes its records back.
	Publish(from model.AttemptID, messages []model.Message)
	Unpublish(from model.AttemptID)
}

// Set holds the tasks of one vertex, and how each has ended as far as the vertex has heard.
type Set struct {
	env       *env.Env
	plan      *plan.Vertex
	vertex    Vertex
	group     *attemptrun.Group
	recovered *history.Attempts

	// count is the number of tasks, or vm.Deferred.
	count int
	// tasks has nil for each that has had no event, or is forgotten.
	tasks []*Task
	ends  completion.Tracker
	// spares holds forgotten tasks whose machines are still attached.
	spares []*Task
	// stale counts the tasks that ends may have as succeeded, and that must run again.
	stale int
	// recoveredCount counts the tasks whose success has come from history.
	recoveredCount int

	// due holds the tasks that the manager has scheduled, and that have yet to be told so.
	due []int
	// starting counts those that have been told, and whose first attempt is not yet under way.
	starting int
	// nextSpeculation is the earliest time to look for a slow attempt.
	nextSpeculation time.Duration
}

// NewSet returns the tasks of a vertex, as many as it has in its recovered state.
func NewSet(e *env.Env, planned *plan.Vertex, v Vertex, recovered *history.Vertex) *Set {
	s := &Set{env: e, plan: planned, vertex: v, group: attemptrun.NewGroup(e, planned, v), recovered: &recovered.Attempts}
	s.Resize(recovered.Tasks)
	return s
}

// Resize sets the number of tasks, which may be vm.Deferred. No task has had an event yet.
func (s *Set) Resize(count int) {
	s.count = count
	s.tasks = make([]*Task, max(count, 0))
	s.ends = completion.NewTracker(max(count, 0))
}

// Len returns the number of tasks, or vm.Deferred.
func (s *Set) Len() int { return s.count }

// CountEnd notes that the vertex has heard of a task's end. Unfinished means that the task runs again.
func (s *Set) CountEnd(index int, end model.End) { s.ends.Set(index, end) }

// SetDistance gives the vertex's distance from a root, by which its attempts get slots.
func (s *Set) SetDistance(distance int32) { s.group.Queue().SetDistance(distance) }

// Ends returns how each task has ended, for reading.
func (s *Set) Ends() *completion.Tracker { return &s.ends }

// Group returns the group of the tasks' attempts.
func (s *Set) Group() *attemptrun.Group { return s.group }

// Recovered counts the tasks whose success has come from history.
func (s *Set) Recovered() int { return s.recoveredCount }

// Task returns a task, and makes its machine if this is the first need of it.
func (s *Set) Task(index int) *Task {
	if s.tasks[index] == nil {
		s.tasks[index] = s.takeSpare()
		s.tasks[index].init(s, index)
	}
	return s.tasks[index]
}

// takeSpare returns the memory for a new task.
func (s *Set) takeSpare() *Task {
	if len(s.spares) == 0 {
		return &Task{}
	}
	t := s.spares[len(s.spares)-1]
	s.spares = s.spares[:len(s.spares)-1]
	return t
}

// Made yields the tasks that have a machine.
func (s *Set) Made() iter.Seq[*Task] {
	return func(yield func(*Task) bool) {
		for _, t := range s.tasks {
			if t != nil && !yield(t) {
				return
			}
		}
	}
}

// Attempt returns an attempt of one of the tasks.
func (s *Set) Attempt(id model.AttemptID) *attemptrun.Attempt {
	return &s.tasks[id.Task.Index].attempts[id.Number].Attempt
}

// HasEndedAttempt reports whether an id, which may be any, names an attempt whose task has heard of its end.
func (s *Set) HasEndedAttempt(id model.AttemptID) bool {
	if id.Task.Index < 0 || int(id.Task.Index) >= len(s.tasks) {
		return false
	}
	t := s.tasks[id.Task.Index]
	return t != nil && id.Number >= 0 && int(id.Number) < len(t.attempts) && t.attempts[id.Number].hasEnded
}

// Enqueue lets tasks run, once Feed comes to them.
func (s *Set) Enqueue(indexes []int) { s.due = append(s.due, indexes...) }

// ClearQueue takes back Enqueue for the tasks that have not been told.
func (s *Set) ClearQueue() { s.due = nil }

// feedAhead is how many more tasks are told to run than can. Telling all at once would flood the queue and the caches.
const feedAhead = 32

// Feed sends T_SCHEDULE to the next tasks that are due. It does so in batches, since events of one type in a row are cheaper.
func (s *Set) Feed() {
	queue := s.group.Queue()
	if s.starting > queue.Capacity() || !s.vertex.MayStartTasks() {
		return
	}
	for len(s.due) > 0 && s.starting-feedAhead < queue.Limit() {
		s.start(s.Task(s.due[0]))
		s.due = s.due[1:]
	}
}

func (s *Set) start(t *Task) {
	s.starting++
	t.Send(task.EventTSchedule())
}

func (s *Set) noteTaskUnderWay() {
	s.starting--
	s.Feed()
}

// ForgetIfSettled lets go of a task that has succeeded at its first attempt, if it has left no data or files and has committed nothing.
// So a vertex of millions of such tasks takes little memory.
func (s *Set) ForgetIfSettled(index int) {
	t := s.tasks[index]
	leavesNothing := len(s.plan.Targets) == 0 && len(s.plan.Outputs) == 0
	if !leavesNothing || len(t.attempts) > 1 || t.isStale || t.attempts[0].wasGranted {
		return
	}
	s.tasks[index] = nil
	// The machines can serve a later task, since every event for them was queued before the one that the vertex
	// has just handled. That saves allocating and attaching two. A monitor, though, knows each by its name.
	if s.env.Supervisor.IsWatched() || len(s.due) == 0 {
		t.detach()
		return
	}
	t.first = t.attempts[0]
	t.first.hasEnded = false
	s.spares = append(s.spares, t)
}

// Kill ends one task early.
func (s *Set) Kill(index int) {
	s.Task(index).Send(task.EventTTerminate(model.Termination{Cause: model.VertexTerminated}))
}

// KillUnfinished ends every task that has not ended. One without a machine just counts as killed,
// unless it is the first: the vertex needs the answer of at least one to see that it has drained.
func (s *Set) KillUnfinished() {
	isFirst := true
	for index := range s.ends.With(completion.Unfinished) {
		if isFirst || s.tasks[index] != nil {
			s.Kill(index)
		} else {
			s.ends.Set(index, model.Killed)
		}
		isFirst = false
	}
}

// LeaveOut notes that the vertex goes on without a failed task. It returns the attempt that stands for the task's lack of records.
func (s *Set) LeaveOut(index int) model.AttemptID {
	t := s.tasks[index]
	t.recordLeftOut()
	last := t.attempts[len(t.attempts)-1]
	last.ClearStale()
	return last.ID()
}

// Winners returns the work of each task that has succeeded. None may have been forgotten.
func (s *Set) Winners() []output.Work {
	winners := make([]output.Work, 0, s.ends.Count(model.Succeeded))
	for index := range s.ends.With(model.Succeeded) {
		winners = append(winners, s.tasks[index].LastWinner().Work())
	}
	return winners
}

// Progress returns the share of the tasks' work that is done, from 0 to 1.
func (s *Set) Progress() float64 {
	furthest := map[int]float64{}
	for _, a := range s.group.Launched() {
		index := int(a.ID().Task.Index)
		if !a.IsStopping() && s.ends.Of(index) == completion.Unfinished {
			furthest[index] = max(furthest[index], a.Progress())
		}
	}
	done := float64(s.ends.Count(model.Succeeded))
	for _, progress := range furthest {
		done += progress
	}
	return done / float64(max(s.count, 1))
}

// Detach takes every task and attempt off the dispatcher.
func (s *Set) Detach() {
	for t := range s.Made() {
		t.detach()
	}
	for _, t := range s.spares {
		t.detach()
	}
}
