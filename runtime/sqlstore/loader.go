package sqlstore

import (
	"context"
	"fmt"
	"time"
)

// loader turns locked rows into machines that can be stepped and saved. A Store has one.
type loader[K comparable, S Name, E fmt.Stringer] struct {
	table      *rowTable[K]
	definition *definition[S, E]
	// Each of these is nil if the Table does not name it.
	log      *logTable[K]
	eventIDs *eventIDTable[K]
	jobs     *jobTable[K]
	// signals tells this process's workers about the jobs that a committed step has started or ended.
	signals *jobSignals
	onError func(error)
}

// locker returns a function that locks a row for a caller's step.
func (l *loader[K, S, E]) locker(ctx context.Context, key K) func(*step) (lockedRow[K], error) {
	return func(st *step) (lockedRow[K], error) { return l.table.lockForCaller(ctx, st, key) }
}

// restore builds the machine of a locked row. It runs no hook.
func (l *loader[K, S, E]) restore(st *step, stored lockedRow[K]) (*row[K, S, E], error) {
	r, err := l.build(st, stored)
	if err != nil {
		return nil, err
	}
	r.jobs, err = l.definition.loadMemory(r.machine, stored.memory)
	if err != nil {
		return nil, err
	}
	if !l.table.timed() {
		return r, nil
	}
	r.timeouts, err = l.definition.schedule(stored.record, stored.clock, stored.dueBy)
	if err != nil {
		return nil, err
	}
	r.machine.ResumeTimers(timers[E]{r.timeouts})
	r.timeouts.setLeftovers(hasLeftovers(r.machine))
	return r, nil
}

// build makes a machine in a row's state, which knows nothing else of the row yet.
func (l *loader[K, S, E]) build(st *step, stored lockedRow[K]) (*row[K, S, E], error) {
	state, err := l.definition.state(stored.record)
	if err != nil {
		return nil, err
	}
	machine, err := l.definition.restore(state)
	if err != nil {
		return nil, err
	}
	st.row = l.table.rowID(stored.record)
	st.key = stored.key
	st.clock = stored.clock
	r := &row[K, S, E]{loader: l, step: st, stored: stored, machine: machine, storedState: state}
	machine.ObserveNames(r.observe)
	return r, nil
}

// timers implements contract.Timers. It lets a machine start and stop the time-outs of a schedule.
type timers[E fmt.Stringer] struct{ schedule *schedule }

func (t timers[E]) Start(name string, after time.Duration, ev E) {
	t.schedule.start(declaration{name: name, event: ev.String()}, after)
}

func (t timers[E]) Stop(name string) { t.schedule.stop(name) }
