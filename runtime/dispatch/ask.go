package dispatch

import (
	"context"
	"errors"
	"sync/atomic"
)

// Result says what one event did, by stored names, apart from any steps that followed it.
type Result struct {
	// From and To are the state before and after the event's own step.
	From, To string
	// Outcome is the hook's choice, or "" on a single arc. With regions, several are joined by +.
	Outcome string
	// One of these is set if the event was accepted, but took no arc.
	Ignored, Deferred bool
}

// CallWithResult is Call, and also says what ev itself did. The Result is zero if the event
// was not accepted, if a hook panicked, or if the caller stopped waiting before it was known.
func (r *Ref[E]) CallWithResult(ctx context.Context, ev E) (Result, error) {
	w := &resultEvent[E]{envelope: envelope[E]{r, ev}}
	err := r.d.callWork(ctx, &r.member, w, true)
	if !w.done.Load() {
		return Result{}, err
	}
	return w.result, err
}

// resultEvent is the work of CallWithResult.
type resultEvent[E Event] struct {
	envelope[E]
	result Result
	// done is set after result, which a caller that has stopped waiting must not read too early.
	done atomic.Bool
}

func (e *resultEvent[E]) run(ctx context.Context, _ uint64) error {
	e.announce()
	from, outcome, to, ignored, deferred, err := e.ref.machine.FireNames(ctx, e.ev)
	e.result = Result{From: from, To: to, Outcome: outcome, Ignored: ignored, Deferred: deferred}
	e.done.Store(true)
	return err
}

func (e *resultEvent[E]) names(uint64) (machine, event string) { return e.ref.Name(), e.ev.String() }

func (e *resultEvent[E]) panicTookEffect(uint64) bool { return e.ref.machine.PanicTookEffect() }

// Can returns nil, or the error with which the machine would refuse ev. It runs only guards. It
// takes its turn in the queue and waits as Call does, so a hook must use the machine's own Can.
// By the time that it returns, other events may have changed the answer.
func (r *Ref[E]) Can(ctx context.Context, ev E) error {
	// A refusal is no failure, so it must not reach the error handler if the caller has gone.
	var answer error
	ask := func(ctx context.Context) error {
		answer = r.machine.Can(ctx, ev)
		return nil
	}
	err := r.d.callWork(ctx, &r.member, &funcEvent{machine: r.Name(), name: "Can " + ev.String(), f: ask}, false)
	switch {
	case err == nil:
		return answer
	case errors.Is(err, ErrAbandoned) && ctx.Err() != nil:
		return ctx.Err() // No event was accepted.
	}
	return err
}
