package engine

import (
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// A task that runs again may write other records than before. Work that was made from the old
// records is then stale: mixed with work made from the new ones, it would give a wrong result.
// So stale attempts are killed, winners too, and their tasks run again. History hears of that
// before it hears of the new records, so a crash in between cannot bring stale work back.

// replaceEarlierWork lets a success take the place of any earlier one of its task, or else returns why it cannot.
func (a *attemptRun) replaceEarlierWork(messages []model.Message) error {
	if a.endIsRecorded {
		return nil // It replays the very work that history has.
	}
	v := a.task.vertex
	if err := v.checkPublishedFiles(a.id, messages); err != nil {
		return err
	}
	return v.replaceRecords(int(a.id.Task.Index), messages)
}

// replaceRecords makes the records in messages those that count for a task, and discards the work that is stale
// by then. If some of that work cannot be taken back, it changes nothing and returns why.
func (v *vertexRun) replaceRecords(index int, messages []model.Message) error {
	if v.targets == nil {
		return nil
	}
	versions := v.versionsOf(messages)
	var changed []*edgeRun
	for i, e := range v.targets {
		if e.versions.wouldChange(index, versions[i]) {
			changed = append(changed, e)
		}
	}
	if changed != nil {
		work, err := findStaleWork(changed, index)
		if err != nil {
			return fmt.Errorf("its records for vertex %q differ from those that it wrote before, and %w", changed[0].to.name, err)
		}
		work.discard()
		v.recordsVary = true
	}
	v.setVersions(index, versions)
	return nil
}

// staleWork is all that has been made from one task's old records, directly or through other tasks.
type staleWork struct {
	attempts []*attemptRun
	// tasks may have finished work without an attempt to show for it, and records that others have read.
	tasks   []taskRef
	visited map[taskRef]bool
}

type taskRef struct {
	vertex *vertexRun
	index  int
}

// findStaleWork follows edges on which a source task's records change, and all that is downstream of their readers.
func findStaleWork(changed []*edgeRun, source int) (*staleWork, error) {
	// The source's outputs must agree with the records that it sends on.
	if err := changed[0].from.checkUnpublished(); err != nil {
		return nil, err
	}
	w := &staleWork{visited: map[taskRef]bool{}}
	for _, e := range changed {
		if err := w.addReaders(e, source); err != nil {
			return nil, err
		}
	}
	// The list grows as it is walked.
	for i := 0; i < len(w.tasks); i++ {
		stale := w.tasks[i]
		for _, e := range stale.vertex.targets {
			if !e.versions.wouldChange(stale.index, unknownRecords) {
				continue
			}
			if err := w.addReaders(e, stale.index); err != nil {
				return nil, err
			}
		}
	}
	return w, nil
}

func (w *staleWork) addReaders(e *edgeRun, source int) error {
	readers := e.readersOf(source)
	if len(readers) == 0 {
		return nil
	}
	if err := e.to.checkUnpublished(); err != nil {
		return err
	}
	for _, index := range readers {
		reader := taskRef{e.to, index}
		attempts := reader.attemptsThatHaveRead(e, source)
		if reader.pastWinnerWasGranted() || slices.ContainsFunc(attempts, func(a *attemptRun) bool { return a.granted }) {
			return fmt.Errorf("task %d of vertex %q has already got past AwaitCommit with the old ones", index, e.to.name)
		}
		w.attempts = append(w.attempts, attempts...)
		if !w.visited[reader] {
			w.visited[reader] = true
			w.tasks = append(w.tasks, reader)
		}
	}
	return nil
}

func (v *vertexRun) checkUnpublished() error {
	for _, o := range v.outputs {
		if o.landed || o.commitHasBegun() {
			return fmt.Errorf("%s is already committed with the old ones", o.describe())
		}
	}
	return nil
}

// attemptsThatHaveRead returns those that count or may yet count. One that has returned success is taken to have read all its input.
func (r taskRef) attemptsThatHaveRead(e *edgeRun, source int) (attempts []*attemptRun) {
	t := r.vertex.tasks[r.index]
	if t == nil {
		return nil
	}
	for _, a := range t.attempts {
		hasRead := a.hasResult || a.container != nil && a.hasFetched(e, source)
		if hasRead && !a.stale && (a == t.winner || !a.heard) {
			attempts = append(attempts, a)
		}
	}
	return attempts
}

// pastWinner returns the task's winner of an earlier run if that has yet to be replayed, and otherwise nil.
func (r taskRef) pastWinner() *pastAttempt {
	if r.vertex.past.tasks == nil {
		return nil
	}
	attempts := r.vertex.past.tasks[r.index]
	if i := slices.IndexFunc(attempts, pastAttempt.hasWon); i >= 0 {
		return &attempts[i]
	}
	return nil
}

func (r taskRef) pastWinnerWasGranted() bool {
	p := r.pastWinner()
	return p != nil && p.ending.Granted
}

func (w *staleWork) discard() {
	for _, a := range w.attempts {
		a.discardAsStale()
	}
	for _, stale := range w.tasks {
		v := stale.vertex
		if p := stale.pastWinner(); p != nil {
			v.takeBackPastSuccess(p, model.InputChanged)
		}
		if v.tasks[stale.index] == nil && v.ledger.ends[stale.index] == model.Succeeded {
			v.rerunForgotten(stale.index)
		}
		// No work is left that was made from its records.
		for _, e := range v.targets {
			e.versions.set(stale.index, unwritten)
		}
	}
}

func (a *attemptRun) discardAsStale() {
	if a.stale {
		return
	}
	a.stale = true
	if a == a.task.winner {
		a.task.markStale()
	}
	if a.hasResult {
		a.run.record(killedEntry(a.id, model.InputChanged))
	}
	a.askToStop(model.InputChanged)
}

// rerunForgotten makes a task's machine anew, with a first attempt that replays as killed.
func (v *vertexRun) rerunForgotten(index int) {
	t := v.task(index)
	t.markStale()
	ending := killedEntry(model.AttemptID{Task: t.id, Restart: v.run.past.restarts}, model.InputChanged)
	v.run.record(ending)
	if v.past.tasks == nil {
		v.past.tasks = make([][]pastAttempt, v.count)
	}
	v.past.tasks[index] = []pastAttempt{{restart: ending.Attempt.Restart, ending: &ending}}
	v.send(vertex.EventVTaskRescheduled(t.id))
	v.manager.fed++
	t.send(task.EventTSchedule())
}

// markStale holds back the success and the commits of the vertex and the DAG until the task has
// ended again. They hear that it runs again only some events later, which could be too late.
func (t *taskRun) markStale() {
	if !t.stale {
		t.stale = true
		t.vertex.staleTasks++
		t.run.staleTasks++
	}
}

func (t *taskRun) clearStale() {
	if t.stale {
		t.stale = false
		t.vertex.staleTasks--
		t.run.staleTasks--
	}
}
