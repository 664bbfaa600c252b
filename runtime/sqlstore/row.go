package sqlstore

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/contract"
	"github.com/fsmgen/fsmgen/runtime/sqlstore/driver"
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

// row is a locked row together with its machine. It lasts for one step.
type row[K comparable, S Name, E fmt.Stringer] struct {
	loader  *loader[K, S, E]
	step    *step
	stored  lockedRow[K]
	machine Machine[S, E]
	// storedState is the state in which the row was read.
	storedState S
	// timeouts is nil if the table has no columns for time-outs.
	timeouts *schedule
	jobs     *jobSet[E]

	// origin is that of the event which the machine is handling, and entries has the log's entries so far.
	origin  origin
	entries []logRecord
	// arcsTaken counts the machine's arcs, and dropped the deferred events that failed in the latest call of the machine.
	arcsTaken, dropped int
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
	r.jobs, err = loadMemory(r.machine, stored.memory, l.definition.names)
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

// observe is called after each arc.
func (r *row[K, S, E]) observe(from string, ev E, outcome, to string) {
	r.arcsTaken++
	r.note(transition{from, ev.String(), EffectTaken, outcome, to}, ev)
	if r.timeouts != nil && len(r.timeouts.foreign) > 0 {
		taken := arc{From: from, Event: ev.String(), Outcome: outcome}
		r.timeouts.followArc(func(state string) (stays, known bool) { return staysIn(r.machine, taken, state) }, taken)
	}
	deferrer, ok := r.machine.(contract.ResultDeferrer)
	if ok && r.jobs.hasWaiting() && (from != to || hasReentered(r.machine.(contract.Statechart))) {
		r.jobs.wakeWaiting(deferrer)
	}
}

// hasReentered reports, in an observer, whether the step has left a leaf that is active again.
func hasReentered(chart contract.Statechart) bool {
	reentered := false
	chart.LeafNames(func(leaf string, _ bool) {
		_, left, _ := chart.VisitOf(leaf)
		reentered = reentered || left
	})
	return reentered
}

// note adds an entry to the log, if one is kept. ev may be nil.
func (r *row[K, S, E]) note(did transition, ev fmt.Stringer) {
	if r.loader.log != nil {
		r.entries = append(r.entries, r.loader.log.record(did, r.origin, ev))
	}
}

// noteNoArc is note for an event that has left the state as it is.
func (r *row[K, S, E]) noteNoArc(ev E, effect Effect) transition {
	state := r.machine.State().String()
	did := transition{from: state, event: ev.String(), effect: effect, to: state}
	r.note(did, ev)
	return did
}

// run calls steps, which may run the machine's hooks. A row allows one such call.
// Any steps that a change to the machine or the row has left over come first.
func (r *row[K, S, E]) run(ctx context.Context, from origin, steps func(context.Context) error) error {
	r.origin = from
	return r.step.runHooks(ctx, func(ctx context.Context) error {
		if deferrer, ok := r.machine.(contract.Deferrer[E]); ok {
			deferrer.WrapOffers(func(ev E, offer func() (bool, error)) error { return r.offerDeferred(ctx, ev, offer) })
		}
		if leftovers, ok := r.machine.(contract.LeftoverReporter); ok && leftovers.HasLeftoverSteps() {
			if err := r.judge(r.machine.Start(ctx)); err != nil {
				return err
			}
		}
		r.origin = from // A deferred event among the leftovers has replaced it.
		return steps(ctx)
	})
}

// judge returns nil for a machine's error that only tells of dropped events. Any other error fails the whole step.
func (r *row[K, S, E]) judge(err error) error {
	dropped := r.dropped
	r.dropped = 0
	if raised, ok := err.(contract.RaisedError); ok && len(raised.Unwrap()) == dropped { //nolint:errorlint // Only Fire's own error counts.
		return nil
	}
	return replaceRaisedError(err)
}

// offerDeferred lets a deferred event fail on its own. If it failed the step
// that released it, as a raised event does, the row could never leave its state.
func (r *row[K, S, E]) offerDeferred(ctx context.Context, ev E, offer func() (heldAgain bool, err error)) error {
	// The origin stays, since deferred events come last, and so any further step follows from one of them.
	r.origin = origin{cause: CauseDeferred}

	arcsBefore := r.arcsTaken
	withoutArc := EffectIgnored
	if runner, ok := r.machine.(contract.JobRunner[E]); ok {
		runner.WatchDiscards(func(E) { withoutArc = EffectDiscarded })
	}
	heldAgain := false
	err := r.step.undoable(func() (err error) {
		heldAgain, err = offer()
		return err
	})
	tookArc := r.arcsTaken > arcsBefore
	if err == nil {
		if !heldAgain && !tookArc {
			r.noteNoArc(ev, withoutArc)
		}
		return nil
	}
	if tookArc || staysDue(ctx, err) || r.step.transaction.ended.Load() {
		return err // The event is not to blame, so the whole step fails and the row keeps it.
	}
	r.dropped++
	r.noteNoArc(ev, EffectDropped)
	dropped := r.loader.table.rowError(r.stored.key, &DroppedError{Event: ev, Err: err})
	r.step.queue(func(context.Context) { scope{reporting: r.step.reporting}.report(r.loader.onError, dropped) })
	return err
}

// fire handles one event and the steps that follow it, inside run.
func (r *row[K, S, E]) fire(ctx context.Context, ev E) (transition, error) {
	from, outcome, to, ignored, deferred, err := r.machine.FireNames(ctx, ev)
	err = r.judge(err)
	switch {
	case err != nil:
		return transition{}, err
	case ignored:
		return r.noteNoArc(ev, EffectIgnored), nil
	case deferred:
		return r.noteNoArc(ev, EffectDeferred), nil
	}
	return transition{from, ev.String(), EffectTaken, outcome, to}, nil
}

// fireForCaller is run and fire in one. id is the sender's name for the event, or "".
func (r *row[K, S, E]) fireForCaller(ctx context.Context, ev E, id string) (did transition, err error) {
	err = r.run(ctx, origin{cause: CauseCaller, actor: actorOf(ctx), eventID: id}, func(ctx context.Context) error {
		did, err = r.fire(ctx, ev)
		return err
	})
	return did, err
}

// start makes the machine of a new row enter its initial state. The row comes from build.
func (r *row[K, S, E]) start(ctx context.Context) (err error) {
	if starter, ok := r.machine.(contract.StartReporter); ok {
		starter.RewindToStart()
	}
	r.jobs, err = loadMemory(r.machine, r.stored.memory, r.loader.definition.names)
	if err != nil {
		return err
	}
	var timeouts contract.Timers[E]
	if r.loader.table.timed() {
		r.timeouts = &schedule{clock: r.stored.clock, names: r.loader.definition.names, dueBy: r.stored.dueBy, changed: true}
		timeouts = timers[E]{r.timeouts}
	}
	return r.run(ctx, origin{cause: CauseCaller, actor: actorOf(ctx)}, func(ctx context.Context) error {
		r.note(transition{effect: EffectStarted, to: r.storedState.String()}, nil)
		if err := r.judge(r.machine.StartWith(ctx, timeouts)); err != nil {
			return err
		}
		return r.machine.Start(ctx) // This only fails if the machine has time-outs, and the table has no place for them.
	})
}

// fireFirstTimeout fires the time-out that is due first.
func (r *row[K, S, E]) fireFirstTimeout(ctx context.Context) error {
	return r.run(ctx, origin{cause: CauseTimeout}, func(ctx context.Context) error {
		if r.arcsTaken > 0 {
			return nil // Leftover steps have gone first, and may have stopped the time-out.
		}
		first := r.timeouts.takeFirst()
		var event E
		r.machine.TimeoutNames(func(name string, ev E, _ time.Duration, _ func(context.Context) time.Duration) {
			if name == first {
				event = ev
			}
		})
		_, err := r.fire(ctx, event)
		return err
	})
}

// fireResult fires a job's result, unless the row no longer has the job.
func (r *row[K, S, E]) fireResult(ctx context.Context, jobKey string, result E) (accepted bool, err error) {
	err = r.run(ctx, origin{cause: CauseJob, eventID: jobKey}, func(ctx context.Context) error {
		finished := r.jobs.find(jobKey)
		if finished == nil {
			r.jobs.forget(jobKey)
			r.noteNoArc(result, EffectDiscarded)
			return nil
		}
		did, err := r.fire(ctx, r.machine.(contract.JobRunner[E]).AdoptResult(finished.Name, result))
		finished.Waiting = did.effect == EffectDeferred
		accepted = !finished.Waiting || canStore(result)
		return err
	})
	return accepted, err
}

// canStore reports whether a row can hold a deferred event.
func canStore(ev fmt.Stringer) bool {
	_, err := json.Marshal(ev)
	return err == nil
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
	memory, err := encodeMemory(r.machine, r.jobs.unfinished())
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
