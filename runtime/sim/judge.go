package sim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/dispatch"

	"github.com/fsmgen/fsmgen/runtime/contract"
)

// Kind is a way for a run to go wrong.
type Kind string

// The kinds of failure.
const (
	// Rejected is an event that reached a reject rule. A guard's refusal is an arc like any other.
	Rejected Kind = "reached a reject"
	// Misstep is an error from Fire that no hook returned: no declared outcome, or endless raises.
	// It is also a second Attach of one machine.
	Misstep         Kind = "a step went wrong"
	Panicked        Kind = "panicked"
	BrokenInvariant Kind = "broke an invariant"
	NeverRests      Kind = "never came to rest"
	// Unrepeatable is a seed that gave two different runs.
	Unrepeatable Kind = "did not repeat"
)

// problem is what ended a run. Two with one key are the same fault.
type problem struct {
	kind         Kind
	key, message string
}

func (w *World) fail(kind Kind, key, format string, args ...any) {
	if w.problem == nil {
		w.problem = &problem{kind, string(kind) + key, fmt.Sprintf(format, args...)}
	}
}

func (w *World) run(checks []check) {
	if len(checks) == 0 {
		return
	}
	defer func() {
		if value := recover(); value != nil {
			w.checkForPanic(dispatch.Recovered(value))
		}
	}()
	for _, c := range checks {
		if err := c.holds(); err != nil {
			w.fail(BrokenInvariant, c.name, "%s: %v", c.name, err)
		}
	}
}

func (w *World) checkForPanic(err error) {
	var panicked *dispatch.PanicError
	if errors.As(err, &panicked) {
		w.fail(Panicked, panicked.Error(), "%v", panicked)
		w.stack = panicked.Stack
	}
}

// takenIsTolerant reports whether the event being handled may be rejected.
func (w *World) takenIsTolerant() bool { return len(w.tolerant) > 0 && w.tolerant[0] == w.taken }

// failed is the dispatcher's error handler. A hook's own error is part of life, and only noted.
func (w *World) failed(f *dispatch.Failure) {
	if errors.Is(f.Err, dispatch.ErrAttached) {
		w.fail(Misstep, "attached twice", "%v", f)
	}
	failures := []error{f.Err}
	tolerant := w.takenIsTolerant()
	if raised, ok := f.Err.(contract.RaisedError); ok { //nolint:errorlint // Only Fire's own error counts.
		failures, tolerant = raised.Unwrap(), false
	}
	for _, err := range failures {
		w.note(line{kind: fails, who: "error", err: err})
		if step, ok := err.(contract.StepError); ok && w.firing != nil { //nolint:errorlint // Only Fire's own error counts, not one that a hook has wrapped.
			w.judge(step, tolerant)
		} else {
			w.checkForPanic(err)
		}
	}
}

func (w *World) judge(err contract.StepError, tolerant bool) {
	switch state, event, outcome, rejected, fromHook := err.Explain(); {
	case fromHook:
	case outcome != "":
		w.firing.arcs.take(state, event, outcome)
		w.trace[len(w.trace)-1].who = "a guard refuses"
	case !rejected:
		w.fail(Misstep, err.Error(), "%v", err)
	case !tolerant:
		w.fail(Rejected, err.Error(), "%s got %s in state %s", w.firing.member.Name(), event, state)
	}
}

// restless returns a machine that should not stay as it is, or nil.
func (w *World) restless() *watched {
	for _, m := range w.machines {
		if m.inspector == nil || !m.arcs.hasFinal {
			continue
		}
		if _, state, final := m.inspector.Status(); !final && !slices.Contains(w.mayRestIn, state) {
			return m
		}
	}
	return nil
}

func (w *World) checkRest() {
	if m := w.restless(); m != nil {
		machine, state, _ := m.inspector.Status()
		w.fail(NeverRests, machine+" "+state, "%s is left in state %s, which is not final, and nothing more can happen; %s", m.member.Name(), state, w.adviseRest(m))
	} else if i := slices.IndexFunc(w.pools, func(p *pool) bool { return len(p.paused) > 0 }); i >= 0 {
		j := w.pools[i].paused[0]
		w.fail(NeverRests, "job", "job %d of %s still waits, and nothing more can happen", j.id, j.Owner().Name())
	} else if jobs := w.d.Stats().Jobs; jobs > 0 {
		w.fail(Unrepeatable, "", "%d results are awaited from outside the simulator; give hooks the World's Pool", jobs)
	}
	w.run(w.atRest)
}

func (w *World) neverRests() {
	waiting, advice := "", ""
	if m := w.restless(); m != nil {
		_, state, _ := m.inspector.Status()
		waiting, advice = fmt.Sprintf(", with %s in state %s", m.member.Name(), state), w.adviseRest(m)+"; "
	}
	w.fail(NeverRests, "", "still busy after %d steps%s; %sif it is only a long run, raise MaxSteps", w.steps, waiting, advice)
}

// adviseRest also points out a name that can have no effect.
func (w *World) adviseRest(m *watched) string {
	_, state, _ := m.inspector.Status()
	advice := fmt.Sprintf("if it may stay there, call MayRestIn(%q)", state)
	for _, name := range w.mayRestIn {
		if !w.coverage.hasState(name) {
			advice += fmt.Sprintf(" (%q is not the stored name of a leaf)", name)
		}
	}
	return advice
}
