package sqlstore

import (
	"context"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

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

// observe is called after each arc.
func (r *row[K, S, E]) observe(from string, ev E, outcome, to string) {
	r.arcsTaken++
	r.note(transition{from, ev.String(), EffectTaken, outcome, to}, ev)
	if r.timeouts != nil && len(r.timeouts.foreign) > 0 {
		taken := arc{From: from, Event: ev.String(), Outcome: outcome}
		r.timeouts.followArc(func(state string) (stays, known bool) { return staysIn(r.machine, taken, state) }, taken)
	}
	r.jobs.finished = r.jobs.finished.followArc(r.machine, to)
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

// run is runMachine for any steps but the leftover ones, which never share a step of the row with others.
func (r *row[K, S, E]) run(ctx context.Context, from origin, steps func(context.Context) error) error {
	r.postponeLeftovers()
	return r.runMachine(ctx, from, steps)
}

// runMachine calls steps, which may run the machine's hooks. A row allows one such call.
func (r *row[K, S, E]) runMachine(ctx context.Context, from origin, steps func(context.Context) error) error {
	r.origin = from
	return r.step.runHooks(ctx, func(ctx context.Context) error {
		if deferrer, ok := r.machine.(contract.Deferrer[E]); ok {
			deferrer.WrapOffers(func(ev E, offer func() (bool, error)) error { return r.offerDeferred(ctx, ev, offer) })
		}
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
	if tookArc || staysDue(ctx, err) || isLockWait(err) || r.step.transaction.ended.Load() {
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
