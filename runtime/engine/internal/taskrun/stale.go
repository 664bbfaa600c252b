package taskrun

import (
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/plan"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Work is stale when the records that it was made from have been replaced. The vertex finds
// such work by following edges, and the methods here find and discard it within one task.

// HasStale reports whether any task must run again although Ends may have it as succeeded.
func (s *Set) HasStale() bool { return s.stale > 0 }

// AttemptsThatRead returns the attempts of a task that may have read the records of a source task, and that count or may yet count.
// canDiscard is false if one of those, or the winner of an earlier run, has got earlier AwaitCommit.
func (s *Set) AttemptsThatRead(index int, e *plan.Edge, source int) (ids []model.AttemptID, canDiscard bool) {
	if earlier := s.recovered.Winner(index); earlier != nil && earlier.Ending.Granted {
		return nil, false
	}
	t := s.tasks[index]
	if t == nil {
		return nil, true
	}
	for _, a := range t.attempts {
		mayCount := a == t.winner || !a.hasEnded
		if !mayCount || a.IsStale() || !a.MayHaveRead(e, source) {
			continue
		}
		if a.wasGranted {
			return nil, false
		}
		ids = append(ids, a.ID())
	}
	return ids, true
}

// DiscardAttempt kills an attempt as stale, even after its success.
func (s *Set) DiscardAttempt(id model.AttemptID) {
	t := s.tasks[id.Task.Index]
	a := t.attempts[id.Number]
	if a.IsStale() {
		return
	}
	if a == t.winner {
		t.setStale(true)
	}
	if a.HasResult() {
		s.env.Log.Record(history.Killed(id, model.InputChanged))
	}
	a.DismissAsStale()
}

// DiscardUnattachedWork does the same for a task's success that has no attempt on the
// dispatcher: one of an earlier run that has yet to be replayed, or one of a forgotten task.
func (s *Set) DiscardUnattachedWork(index int) {
	if earlier := s.recovered.Winner(index); earlier != nil {
		earlier.TakeBack(s.env.Log, model.InputChanged)
	}
	if s.tasks[index] != nil || s.ends.Of(index) != model.Succeeded {
		return
	}
	// The task gets a new machine, whose first attempt replays as killed.
	t := s.Task(index)
	t.setStale(true)
	s.recovered.AddKilled(s.env.Log, model.AttemptID{Task: t.id, Restart: s.env.Restarts}, model.InputChanged, s.count)
	s.vertex.Send(vertex.EventVTaskRescheduled(t.id))
	s.start(t)
}

// setStale holds back, or lets go, the success and the commits of the vertex and the DAG.
// They hear that the task runs again only some events later, which could be too late.
func (t *Task) setStale(isStale bool) {
	if t.isStale == isStale {
		return
	}
	t.isStale = isStale
	delta := -1
	if isStale {
		delta = 1
	}
	t.set.stale += delta
	t.set.env.DAG.CountStaleTasks(delta)
}
