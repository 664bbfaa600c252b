package sqlstore

import (
	"context"

	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
)

// writes is all that a step has to save.
type writes[K comparable] struct {
	// row is nil if the row itself has not changed.
	row *rowUpdate[K]
	// others write to the side tables.
	others []driver.Statement
}

// collectWrites ends the machine's part in the step. It queues the signals for the jobs that have changed.
func (r *row[K, S, E]) collectWrites() (writes[K], error) {
	var w writes[K]
	memory, err := encodeMemory(r.machine, r.jobs.unfinished(), r.jobs.finished)
	if err != nil {
		return w, err
	}
	if len(memory.String) > max(maxMemory, len(r.stored.memory.String)) {
		return w, ErrMemoryLimit
	}
	state := r.machine.State()
	timeoutsChanged := r.timeouts != nil && r.timeouts.outOfDate(r.stored.deadline)
	if state != r.storedState || timeoutsChanged || memory != r.stored.memory {
		update := newRowUpdate(r.stored.key, state.String(), r.timeouts, memory)
		w.row = &update
	}

	if r.jobs.changed() {
		changes := r.jobs.changes()
		w.others = r.loader.jobs.write(r.stored.ownKey, changes, r.stored.clock.now())
		r.step.queueFirst(func(context.Context) { r.loader.signals.send(changes) })
	}
	for _, entry := range r.entries {
		w.others = append(w.others, r.loader.log.write(r.stored.ownKey, entry, r.stored.clock.now()))
	}
	return w, nil
}

// save writes whatever has changed, together with any further statements. It must be the last thing that a step does.
func (r *row[K, S, E]) save(ctx context.Context, further ...driver.Statement) error {
	w, err := r.collectWrites()
	if err != nil {
		return err
	}
	w.others = append(w.others, further...)
	return r.loader.table.saveAll(ctx, r.step.transaction, w)
}
