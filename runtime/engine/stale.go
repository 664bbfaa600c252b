package engine

import (
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/generated/task"
	"github.com/fsmgen/fsmgen/generated/vertex"
	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// A task that runs again may write other records than before. Work that was made from the old
// records is then stale: mixed with work made from the new ones, it would give a wrong result.
// So stale attempts are killed, winners too, and their tasks run again. History hears of that
// before it hears of the new records, so a crash in between cannot bring stale work back.

// replaceRecords makes the records in messages those that count for a task, and discards the work that is stale
// by then. If such work may have been published, it changes nothing and returns why.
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
	for _, e := range changed {
		if err := e.checkUnpublished(); err != nil {
			return err
		}
	}
	for _, e := range changed {
		for _, reader := range e.readersOf(index) {
			e.to.discardStale(reader, e, index)
		}
	}
	v.setVersions(index, versions)
	return nil
}

// checkUnpublished looks at the source's outputs too, which must agree with the records that it sends on.
func (e *edgeRun) checkUnpublished() error {
	for _, o := range slices.Concat(e.to.outputs, e.from.outputs) {
		if o.landed || o.commitHasBegun() {
			return fmt.Errorf("its records for vertex %q differ from those that it wrote before, and %s is already committed with the old ones", e.to.name, o.describe())
		}
	}
	return nil
}

// readersOf returns the target tasks that read from a source task, or all of them if the router cannot say.
func (e *edgeRun) readersOf(source int) []int {
	if e.router == edge.Router(edge.OneToOne) && source < e.to.count {
		return []int{source}
	}
	shape := edge.Shape{Sources: e.from.count, Targets: e.to.count, Partitions: e.partitions}
	// Until a manager has scheduled a task, it may still replace the router.
	routerIsFinal := e.to.manager.scheduled > 0
	var readers []int
	for target := range e.to.count {
		if !routerIsFinal || e.mayRead(shape, target, source) {
			readers = append(readers, target)
		}
	}
	return readers
}

func (e *edgeRun) mayRead(shape edge.Shape, target, source int) bool {
	reads := true
	// A router that panics fails the vertex when a task reads.
	_ = e.consult(func() error {
		sources := e.router.Sources(shape, target)
		if source < sources.First || source >= sources.End {
			reads = false
			return nil
		}
		partitions := e.router.Reads(shape, target, source)
		reads = partitions.First != partitions.End
		return nil
	})
	return reads
}

// discardStale discards what one of the vertex's tasks has made from the old records of a source task.
func (v *vertexRun) discardStale(index int, e *edgeRun, source int) {
	v.discardPastWinner(index)
	t := v.tasks[index]
	if t == nil {
		if v.ledger.ends[index] == model.Succeeded {
			v.rerunForgotten(index)
		}
		return
	}
	for _, a := range t.attempts {
		switch {
		case a.stale:
		case a == t.winner:
			t.markStale()
			a.discardAsStale()
		case !a.heard && (a.hasResult || a.container != nil && a.hasFetched(e, source)):
			a.discardAsStale()
		}
	}
}

func (a *attemptRun) discardAsStale() {
	a.stale = true
	if a.hasResult {
		a.run.record(staleEnding(a.id))
	}
	a.askToStop(model.InputChanged)
}

func staleEnding(id model.AttemptID) Entry {
	return Entry{Kind: AttemptFinished, Attempt: id, End: model.Killed, Cause: model.InputChanged}
}

// discardPastWinner is for a task whose success in an earlier run has yet to be replayed.
func (v *vertexRun) discardPastWinner(index int) {
	if v.past.tasks == nil {
		return
	}
	for i := range v.past.tasks[index] {
		if p := &v.past.tasks[index][i]; p.hasWon() {
			ending := staleEnding(p.ending.Attempt)
			p.ending = &ending
			v.run.record(ending)
		}
	}
}

// rerunForgotten makes a task's machine anew, with a first attempt that replays as killed.
func (v *vertexRun) rerunForgotten(index int) {
	t := v.task(index)
	t.markStale()
	ending := staleEnding(model.AttemptID{Task: t.id, Restart: v.run.past.restarts})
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
