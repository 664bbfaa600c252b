package vertexrun

import (
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/edge"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/exchange"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// A task that runs again may write other records than before. Work that was made from the old
// records is then stale: mixed with work made from the new ones, it would give a wrong result.
// So stale attempts are killed, winners too, and their tasks run again. History hears of that
// before it hears of the new records, so a crash in between cannot bring stale work back.

// ReplaceWork implements taskrun.Vertex.
func (v callbacks) ReplaceWork(task int, messages []model.Message) error {
	if earlier, hasWon := v.recovered.Attempts.LastFiles(task); hasWon {
		if err := v.outputs.CheckSameFiles(earlier, messages); err != nil {
			return err
		}
	}
	return v.replaceRecords(task, messages)
}

// replaceRecords makes the records in messages those that count for a task, and discards the work
// that is stale by then. If some of that work cannot be taken back, it changes nothing and returns why.
func (v *Vertex) replaceRecords(task int, messages []model.Message) error {
	if len(v.targets) == 0 {
		return nil
	}
	versions := v.versionsOf(messages)
	var changed []*connection
	for i, c := range v.targets {
		if c.WouldChange(task, versions[i]) {
			changed = append(changed, c)
		}
	}
	if len(changed) > 0 {
		work, err := v.findStaleWork(changed, task)
		if err != nil {
			return fmt.Errorf("its records for vertex %q differ from those that it wrote before, and %w", changed[0].plan.To.Name, err)
		}
		work.discard()
		v.data.varies = true
	}
	v.setVersions(task, versions)
	return nil
}

// versionsOf returns the version of an attempt's records for each of the vertex's targets.
func (v *Vertex) versionsOf(messages []model.Message) []exchange.Version {
	versions := slices.Repeat([]exchange.Version{exchange.NoRecords}, len(v.targets))
	for _, m := range messages {
		// Messages from history have not been checked yet, so the edge may be missing.
		if e := v.env.Plan.EdgeTo(v.plan, m.To); e != nil && m.Kind == model.Data {
			versions[e.TargetIndex] = exchange.VersionOf(m)
		}
	}
	return versions
}

func (v *Vertex) setVersions(task int, versions []exchange.Version) {
	for i, c := range v.targets {
		c.SetVersion(task, versions[i])
	}
}

// staleWork is all that has been made from one task's old records, directly or through other tasks.
type staleWork struct {
	attempts []staleAttempt
	// tasks may have finished work without an attempt to show for it, and records that others have read.
	tasks    []staleTask
	isListed map[staleTask]bool
}

type staleAttempt struct {
	vertex *Vertex
	id     model.AttemptID
}

type staleTask struct {
	vertex *Vertex
	index  int
}

// findStaleWork follows the edges on which a task's records change, and all that is downstream of their readers.
func (v *Vertex) findStaleWork(changed []*connection, task int) (*staleWork, error) {
	// The vertex's own outputs must agree with the records that it sends on.
	if err := v.outputs.CheckUnpublished(); err != nil {
		return nil, err
	}
	w := &staleWork{isListed: map[staleTask]bool{}}
	for _, c := range changed {
		if err := w.addReaders(c, task); err != nil {
			return nil, err
		}
	}
	// The list grows as it is walked.
	for i := 0; i < len(w.tasks); i++ {
		stale := w.tasks[i]
		for _, c := range stale.vertex.targets {
			if !c.WouldChange(stale.index, exchange.UnknownRecords) {
				continue
			}
			if err := w.addReaders(c, stale.index); err != nil {
				return nil, err
			}
		}
	}
	return w, nil
}

func (w *staleWork) addReaders(c *connection, source int) error {
	readers := c.readersOf(source)
	if len(readers) == 0 {
		return nil
	}
	if err := c.to.outputs.CheckUnpublished(); err != nil {
		return err
	}
	for _, index := range readers {
		ids, canDiscard := c.to.tasks.AttemptsThatRead(index, c.plan, source)
		if !canDiscard {
			return fmt.Errorf("task %d of vertex %q has already got past AwaitCommit with the old ones", index, c.plan.To.Name)
		}
		for _, id := range ids {
			w.attempts = append(w.attempts, staleAttempt{vertex: c.to, id: id})
		}
		reader := staleTask{vertex: c.to, index: index}
		if !w.isListed[reader] {
			w.isListed[reader] = true
			w.tasks = append(w.tasks, reader)
		}
	}
	return nil
}

// readersOf returns the target tasks that read from a source task, or all of them if the router cannot say.
func (c *connection) readersOf(source int) []int {
	target := c.to
	// While its count is open, no task of the target has run.
	if c.plan.Kind == edge.After || !target.size.isFinal && !target.recovered.IsConfigured {
		return nil
	}
	// Until it has scheduled a task, a user's manager may still replace the router.
	routerIsFinal := target.size.scheduled > 0 || target.plan.HasBuiltInManager()
	if routerIsFinal && c.IsDefined() {
		if readers, err := c.Readers(source); err == nil {
			return readers
		}
	}
	var all []int
	for index := range target.tasks.Len() {
		all = append(all, index)
	}
	return all
}

func (w *staleWork) discard() {
	for _, a := range w.attempts {
		a.vertex.tasks.DiscardAttempt(a.id)
	}
	for _, t := range w.tasks {
		t.vertex.tasks.DiscardUnattachedWork(t.index)
		// No work is left that was made from this task's records.
		for _, c := range t.vertex.targets {
			c.SetVersion(t.index, exchange.Unread)
		}
	}
}
