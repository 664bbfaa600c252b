package taskrun

import (
	"errors"

	"github.com/fsmgen/fsmgen/runtime/engine/internal/history"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// The task records and replays the ends of its attempts, since only it knows which has won.

// Replay implements attemptrun.Task.
func (t *Task) Replay(id model.AttemptID) bool {
	earlier := t.set.recovered.Find(t.Index(), int(id.Number))
	if earlier == nil {
		return false
	}
	t.NoteLaunch(id)
	a := t.attempts[id.Number]
	ending := earlier.Ending
	a.endIsRecorded = ending != nil
	switch {
	case ending == nil:
		a.ReplayEnd(model.Killed, model.Termination{Cause: model.TerminatedAtRecovery})
	case ending.End == model.Succeeded:
		t.set.recovered.Drop(t.Index())
		t.set.recoveredCount++
		a.wasGranted = ending.Granted
		a.ReplaySuccess(ending.Messages, earlier.DataIsMissing())
	default:
		why := model.Termination{Cause: ending.Cause, Fatal: t.set.recovered.EndsToleratedTask(id)}
		if ending.Text != "" {
			why.Err = errors.New(ending.Text)
		}
		a.ReplayEnd(ending.End, why)
	}
	return true
}

// noteEndForHistory reports whether history lacks the end that an attempt has just had.
// After this call any later end counts as new, as when a replayed success is taken back.
func (t *Task) noteEndForHistory(a *trackedAttempt) (isNew bool) {
	isNew = !a.endIsRecorded && t.set.env.Log.IsKept()
	a.endIsRecorded = false
	return isNew
}

// recordEnd records a failure or a kill.
func (t *Task) recordEnd(a *trackedAttempt, end model.End, why model.Termination) {
	isNew := t.noteEndForHistory(a)
	if !isNew {
		return
	}
	entry := history.Entry{Kind: history.AttemptFinished, Attempt: a.ID(), End: end, Cause: why.Cause, Fatal: why.Fatal}
	if why.Err != nil {
		entry.Text = why.Err.Error()
	}
	t.set.env.Log.Record(entry)
}

func (t *Task) recordSuccess(a *trackedAttempt, messages []model.Message) {
	isNew := t.noteEndForHistory(a)
	if !isNew {
		return
	}
	entry := history.Entry{Kind: history.AttemptFinished, Attempt: a.ID(), End: model.Succeeded, Granted: a.wasGranted}
	for _, m := range messages {
		m.From = model.AttemptID{} // The entry names the attempt once.
		m.Records = 0              // The count is no part of the format of journals.
		// Every partition's size would make history as large as the product of two vertices, and the built-in managers need only the sum.
		if m.Kind == model.Data && len(m.Sizes) > 0 && t.set.env.Plan.Vertex(m.To).HasBuiltInManager() {
			m.Sizes = sumSizes(m.Sizes)
		}
		entry.Messages = append(entry.Messages, m)
	}
	t.set.env.Log.Record(entry)
}

// sumSizes gives all the bytes to the first partition.
func sumSizes(sizes []model.PartitionSize) []model.PartitionSize {
	total := model.PartitionSize{Partition: sizes[0].Partition}
	for _, size := range sizes {
		total.Bytes += size.Bytes
	}
	return []model.PartitionSize{total}
}

// recordLeftOut makes sure that history shows the task as failed when its vertex succeeds without it.
// An entry that only takes back a success does not show that, since the task usually runs again after one.
func (t *Task) recordLeftOut() {
	last := t.errors[len(t.errors)-1]
	if history.TakesBackSuccess(last.Cause) {
		t.recordEnd(t.attempts[last.Attempt], model.Failed, model.Termination{Cause: model.OwnTaskFailure, Err: last.Err})
	}
}
