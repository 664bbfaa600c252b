package taskrun

import (
	"time"

	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/attemptrun"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Speculate starts a second attempt of the task for which a restart would save the most time, if there is one.
func (s *Set) Speculate(now time.Duration) {
	settings := s.plan.Speculation
	if settings == nil || now < s.nextSpeculation {
		return
	}
	var slowest *Task
	mostSaved := 0.0
	duplicated := map[*Task]bool{}
	launched := s.group.Launched()
	for _, a := range launched {
		t := s.tasks[a.ID().Task.Index]
		if t.live > 1 {
			duplicated[t] = true
			continue
		}
		saved := s.secondsSavedByRestart(t, a, now)
		if saved > mostSaved {
			slowest = t
			mostSaved = saved
		}
	}
	// As in Tez, the limit is ten tasks, 1% of all tasks, or 10% of the running attempts, whichever is most.
	limit := max(10, s.count/100, len(launched)/10)
	if slowest == nil || len(duplicated) >= limit {
		s.nextSpeculation = now + settings.Interval
		return
	}
	s.nextSpeculation = now + settings.Pause
	slowest.Send(task.EventTAddSpecAttempt())
}

// secondsSavedByRestart estimates how much sooner a fresh attempt of the mean duration would end than this one.
func (s *Set) secondsSavedByRestart(t *Task, a *attemptrun.Attempt, now time.Duration) float64 {
	if a.IsStopping() || a.IsWaiting() || t.grantIsHeld() {
		return 0
	}
	elapsed := a.Elapsed(now).Seconds()
	if limit := s.plan.Speculation.LoneTaskLimit; s.count == 1 && limit > 0 {
		return elapsed - limit.Seconds()
	}
	// The mean says too little until 5% of the tasks have ended.
	ended := s.ends.Count(model.Succeeded) + s.ends.Count(model.Failed)
	mean, isKnown := s.group.MeanSeconds()
	if !isKnown || ended == 0 || ended*20 < s.count || elapsed <= mean {
		return 0
	}
	// The upper bound is for an attempt that reports all its work as done, and then hangs.
	progress := min(max(a.Progress(), 0.0001), 0.9)
	return elapsed/progress - elapsed - mean
}
