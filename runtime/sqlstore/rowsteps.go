package sqlstore

// This file has the kinds of step that a row can take. Each runs the machine's hooks once.

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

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
	r.jobs, err = r.loader.definition.loadMemory(r.machine, r.stored.memory)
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
