package history

import (
	"github.com/fsmgen/fsmgen/runtime/model"
)

// Attempt is an attempt that an earlier run has made. This run replays it through the ordinary machines.
type Attempt struct {
	// Restart is that of its id.
	Restart int32
	// Ending is its AttemptFinished. It is nil for one that had not ended, which replays as killed.
	Ending *Entry

	dataIsMissing bool
}

// MarkDataMissing notes that a winner's intermediate files are not all there.
func (a *Attempt) MarkDataMissing() { a.dataIsMissing = true }

// DataIsMissing reports whether MarkDataMissing has been called.
func (a *Attempt) DataIsMissing() bool { return a.dataIsMissing }

// HasWon reports whether the attempt's success still counts.
func (a *Attempt) HasWon() bool { return a.Ending != nil && a.Ending.End == model.Succeeded }

// TakeBack has a winner replay as killed, in this run and in every later one, so that its task runs again.
func (a *Attempt) TakeBack(log *Log, cause model.Cause) {
	ending := Killed(a.Ending.Attempt, cause)
	a.Ending = &ending
	log.Record(ending)
}

// Killed returns the entry of an attempt that was killed.
func Killed(id model.AttemptID, cause model.Cause) Entry {
	return Entry{Kind: AttemptFinished, Attempt: id, End: model.Killed, Cause: cause}
}

// TakesBackSuccess reports whether an attempt that had won can end for this cause.
// Its vertex may then record a success before it hears of that.
func TakesBackSuccess(cause model.Cause) bool {
	return cause == model.OutputLost || cause == model.OutputReleased || cause == model.InputChanged || cause == model.TerminatedAtRecovery
}

// Attempts holds the earlier attempts of one vertex. The zero value has none.
type Attempts struct {
	// tasks is by index, and nil until there is an attempt.
	tasks []pastTask
	// failing has, for each task without a winner, the number of its last failed attempt. Only replay needs it.
	failing map[int]int
	// tolerated has the same for the tasks that the vertex has succeeded without.
	tolerated map[int]int
}

type pastTask struct {
	// attempts is by number. It is dropped once the winner has been replayed.
	attempts []Attempt
	// hasWon says that some attempt has won, and lastMessages are those of the last that did, even if its success was taken back later.
	hasWon       bool
	lastMessages []model.Message
	// isLeftOut says that the vertex has since succeeded without the task.
	isLeftOut bool
}

// maxUnrecorded bounds the attempts in a row that can have been made and never launched, as happens to those that wait for a slot.
const maxUnrecorded = 1 << 16

// apply takes in an AttemptStarted or AttemptFinished of a vertex of so many tasks.
func (a *Attempts) apply(e *Entry, tasks int) error {
	a.allocate(tasks)
	index := int(e.Attempt.Task.Index)
	number := int(e.Attempt.Number)
	task := &a.tasks[index]
	if number < 0 || number > len(task.attempts)+maxUnrecorded {
		return errMisfit
	}
	for len(task.attempts) <= number {
		task.attempts = append(task.attempts, Attempt{Restart: e.Attempt.Restart})
	}
	task.attempts[number] = Attempt{Restart: e.Attempt.Restart}
	if e.Kind == AttemptStarted {
		delete(a.tolerated, index)
		return nil
	}
	task.attempts[number].Ending = e
	if e.End == model.Succeeded {
		delete(a.failing, index)
		task.hasWon = true
		task.lastMessages = e.Messages
		task.isLeftOut = false
	} else if !TakesBackSuccess(e.Cause) {
		a.failing[index] = number
	}
	return nil
}

func (a *Attempts) allocate(tasks int) {
	if a.tasks == nil {
		*a = Attempts{tasks: make([]pastTask, tasks), failing: map[int]int{}, tolerated: map[int]int{}}
	}
}

// tolerateFailing notes that the vertex has gone on without the tasks that were failing.
// Those are not tried again, unless this run allows fewer failures.
func (a *Attempts) tolerateFailing(allows func(failed int) bool) {
	for index, number := range a.failing {
		a.tolerated[index] = number
		a.tasks[index].isLeftOut = true
	}
	clear(a.failing)
	if !allows(len(a.tolerated)) {
		clear(a.tolerated)
	}
}

// IsEmpty reports whether the vertex has no earlier attempts.
func (a *Attempts) IsEmpty() bool { return a.tasks == nil }

// Find returns the attempt of a task by its number. It returns nil if no earlier run made it, or if the task's winner has been replayed.
func (a *Attempts) Find(task, number int) *Attempt {
	if task >= len(a.tasks) || number >= len(a.tasks[task].attempts) {
		return nil
	}
	return &a.tasks[task].attempts[number]
}

// Winner returns the task's winner if that has yet to be replayed, and otherwise nil.
func (a *Attempts) Winner(task int) *Attempt {
	for number := 0; ; number++ {
		attempt := a.Find(task, number)
		if attempt == nil || attempt.HasWon() {
			return attempt
		}
	}
}

// Winners lists the attempts whose success still counts.
func (a *Attempts) Winners() []*Attempt {
	winners := make([]*Attempt, 0, len(a.tasks))
	for _, task := range a.tasks {
		for i := range task.attempts {
			if task.attempts[i].HasWon() {
				winners = append(winners, &task.attempts[i])
			}
		}
	}
	return winners
}

// FirstUnfinished returns the first task that has no winner and is not tolerated, if there is one.
func (a *Attempts) FirstUnfinished() (task int, exists bool) {
	for task := range a.tasks {
		_, isTolerated := a.tolerated[task]
		if !isTolerated && a.Winner(task) == nil {
			return task, true
		}
	}
	return 0, false
}

// EndsToleratedTask reports whether an attempt was the last of a task that is to stay failed.
func (a *Attempts) EndsToleratedTask(id model.AttemptID) bool {
	last, isTolerated := a.tolerated[int(id.Task.Index)]
	return isTolerated && last == int(id.Number)
}

// LastFiles returns the Wrote messages of the task's last winner, even if its success was taken back. It is for use after TakePublished.
func (a *Attempts) LastFiles(task int) (wrote []model.Message, hasWon bool) {
	if task >= len(a.tasks) {
		return nil, false
	}
	return a.tasks[task].lastMessages, a.tasks[task].hasWon
}

// TakePublished visits each task whose consumers may have read from it, with the messages that they last saw. Those are nil
// for a task that the vertex has succeeded without. It then lets go of the records in them, which may be large.
func (a *Attempts) TakePublished(visit func(task int, messages []model.Message)) {
	for index := range a.tasks {
		task := &a.tasks[index]
		if task.isLeftOut {
			visit(index, nil)
		} else if task.hasWon {
			visit(index, task.lastMessages)
		}
		var wrote []model.Message
		for _, m := range task.lastMessages {
			if m.Kind == model.Wrote {
				wrote = append(wrote, m)
			}
		}
		task.lastMessages = wrote
	}
}

// Drop lets go of a task's attempts, once its winner has been replayed. Any later one was a duplicate that lost.
func (a *Attempts) Drop(task int) { a.tasks[task].attempts = nil }

// AddKilled records that a task's only attempt is killed, and has it replay so. The vertex has so many tasks.
func (a *Attempts) AddKilled(log *Log, id model.AttemptID, cause model.Cause, tasks int) {
	a.allocate(tasks)
	ending := Killed(id, cause)
	a.tasks[id.Task.Index].attempts = []Attempt{{Restart: id.Restart, Ending: &ending}}
	log.Record(ending)
}
