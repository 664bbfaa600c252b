package engine

import (
	"errors"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// pastAttempt returns nil for an attempt that no earlier run made.
func (t *taskRun) pastAttempt(number int) *pastAttempt {
	if tasks := t.vertex.past.tasks; tasks != nil && number < len(tasks[t.id.Index]) {
		return &tasks[t.id.Index][number]
	}
	return nil
}

// replay sends the attempt the ending that history has for it.
func (a *attemptRun) replay(p *pastAttempt) {
	v, e := a.task.vertex, p.ending
	a.exited, a.endIsRecorded = true, e != nil
	a.leaveFeed()
	if e == nil {
		a.send(attempt.EventTaKilled(model.Termination{Cause: model.TerminatedAtRecovery}))
		return
	}
	why := model.Termination{Cause: e.Cause, Fatal: v.past.isTolerated(a.id)}
	if e.Text != "" {
		why.Err = errors.New(e.Text)
	}
	switch e.End {
	case model.Succeeded:
		if e.Messages != nil {
			files, _ := v.admit(a.id, e.Messages) // The vertex has checked them.
			a.product = &product{files: files}
			a.keep(e.Messages)
		}
		// Any later attempt was a twin that lost.
		v.past.tasks[a.id.Task.Index], a.released = nil, p.dataIsMissing
		v.recovered++
		a.hasResult = true
		a.granted = e.Granted
		a.send(attempt.EventTaDone())
	case model.Failed:
		a.send(attempt.EventTaFailed(why))
	default:
		a.send(attempt.EventTaKilled(why))
	}
}

// recordEnd is for the task to call, since only it knows which attempt has won.
func (a *attemptRun) recordEnd(end model.End, why model.Termination) {
	if a.endIsRecorded || a.run.history == nil {
		a.endIsRecorded = false // A success may yet be taken back.
		return
	}
	e := Entry{Kind: AttemptFinished, Attempt: a.id, End: end, Cause: why.Cause, Fatal: why.Fatal, Text: errorText(why.Err)}
	e.Granted = a.granted && end == model.Succeeded
	for i := 0; end == model.Succeeded && a.product != nil && i < len(a.messages); i++ {
		m := a.messages[i]
		// Every partition's size would make history as large as the product of two vertices, and Shuffle needs only the sum.
		if m.From = (model.AttemptID{}); m.Sizes != nil && isBuiltIn(a.run.byName[m.To].plugin) {
			total := model.PartitionSize{Partition: m.Sizes[0].Partition}
			for _, size := range m.Sizes {
				total.Bytes += size.Bytes
			}
			m.Sizes = []model.PartitionSize{total}
		}
		e.Messages = append(e.Messages, m)
	}
	a.run.record(e)
}

// takeBackPastSuccess has the winner of an earlier run replay as killed, in this run and in every later one.
func (v *vertexRun) takeBackPastSuccess(p *pastAttempt, cause model.Cause) {
	ending := killedEntry(p.ending.Attempt, cause)
	p.ending = &ending
	v.run.record(ending)
}

func killedEntry(id model.AttemptID, cause model.Cause) Entry {
	return Entry{Kind: AttemptFinished, Attempt: id, End: model.Killed, Cause: cause}
}

// recordTolerated makes sure that history shows the task as failed when its vertex succeeds without it.
// An entry that only takes back a success does not show that, since the task usually runs again after one.
func (t *taskRun) recordTolerated() {
	if last := t.errors[len(t.errors)-1]; takesBackSuccess(last.Cause) {
		t.attempts[last.Attempt].recordEnd(model.Failed, model.Termination{Cause: model.OwnTaskFailure, Err: last.Err})
	}
}
