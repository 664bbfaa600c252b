package sqlstore

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// row is a locked row together with its machine. It lasts for one step.
type row[K comparable, S Name, E fmt.Stringer] struct {
	table   *rowTable[K]
	step    *step
	stored  lockedRow[K]
	machine plainMachine[S, E]
	// storedState is the state in which the row was read.
	storedState S
	// timeouts is nil if the table has no columns for time-outs.
	timeouts *schedule
}

// restoreRow builds the machine of a locked row. It runs no hook.
func restoreRow[K comparable, S Name, E fmt.Stringer](table *rowTable[K], def *definition[S, E], st *step, stored lockedRow[K]) (*row[K, S, E], error) {
	state, err := def.state(stored.record)
	if err != nil {
		return nil, err
	}
	machine, err := def.restore(state)
	if err != nil {
		return nil, err
	}
	st.row = rowID{table.db.pool, &table.Table, stored.id.String}
	st.key = stored.key
	r := &row[K, S, E]{table: table, step: st, stored: stored, machine: machine, storedState: state}
	if !table.timed() {
		return r, nil
	}
	r.timeouts, err = def.schedule(stored.record, stored.clock, stored.dueBy)
	if err != nil {
		return nil, err
	}
	machine.ResumeTimers(timers[E]{r.timeouts})
	if len(r.timeouts.foreign) > 0 {
		machine.ObserveNames(r.followArc)
	}
	return r, nil
}

// timers implements contract.Timers. It lets a machine start and stop the time-outs of a schedule.
type timers[E fmt.Stringer] struct{ schedule *schedule }

func (t timers[E]) Start(name string, after time.Duration, ev E) {
	t.schedule.start(declaration{name: name, event: ev.String()}, after)
}

func (t timers[E]) Stop(name string) { t.schedule.stop(name) }

// followArc observes the machine, so that the schedule can stop the foreign time-outs of the states that it leaves.
func (r *row[K, S, E]) followArc(from string, ev E, outcome, _ string) {
	r.timeouts.followArc(r.machine, arc{From: from, Event: ev.String(), Outcome: outcome})
}

func (r *row[K, S, E]) fire(ctx context.Context, ev E) error {
	return r.step.runHooks(ctx, func(ctx context.Context) error { return replaceRaisedError(r.machine.Fire(ctx, ev)) })
}

// fireFirstTimeout fires the time-out that is due first.
func (r *row[K, S, E]) fireFirstTimeout(ctx context.Context) error {
	first := r.timeouts.takeFirst()
	var event E
	r.machine.TimeoutNames(func(name string, ev E, _ time.Duration, _ func(context.Context) time.Duration) {
		if name == first {
			event = ev
		}
	})
	return r.fire(ctx, event)
}

// startNextTimeout calls the first duration hook that is due. Each hook gets a step of its own,
// so that one which fails does not undo the start of another's time-out.
func (r *row[K, S, E]) startNextTimeout(ctx context.Context) error {
	return r.startTimeouts(ctx, *r.timeouts.nextToAsk())
}

// startTimeouts calls the duration hooks of some unstarted time-outs, and starts those.
func (r *row[K, S, E]) startTimeouts(ctx context.Context, unstarted ...unstartedTimeout) error {
	return r.step.runHooks(ctx, func(ctx context.Context) error {
		r.machine.TimeoutNames(func(name string, _ E, _ time.Duration, ask func(context.Context) time.Duration) {
			i := slices.IndexFunc(unstarted, func(t unstartedTimeout) bool { return t.name == name })
			if i >= 0 {
				r.timeouts.startAsked(unstarted[i].declaration, ask(ctx))
			}
		})
		return nil
	})
}

// startAllTimeouts calls the duration hook of every unstarted time-out, even one that is backed off.
func (r *row[K, S, E]) startAllTimeouts(ctx context.Context) error {
	return r.startTimeouts(ctx, slices.Clone(r.timeouts.unstarted)...)
}

// save writes the row, unless nothing has changed.
func (r *row[K, S, E]) save(ctx context.Context) error {
	state := r.machine.State()
	timeoutsChanged := r.timeouts != nil && r.timeouts.outOfDate(r.stored.deadline)
	if state == r.storedState && !timeoutsChanged {
		return nil
	}
	return r.table.save(ctx, r.step.transaction, r.stored.key, state.String(), r.timeouts)
}
