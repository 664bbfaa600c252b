package sim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fsmgen/fsmgen/runtime/contract"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// Kind is a way for a run to go wrong.
type Kind string

// The kinds of failure.
const (
	// Rejected is an event that reached a reject rule. A guard's refusal is an arc like any other.
	Rejected Kind = "reached a reject"
	// Misstep is an error from Fire that no hook returned, such as an undeclared outcome
	// or endless raised events. It is also a second Attach of one machine.
	Misstep Kind = "a step went wrong"
	// Panicked is a panic in a hook, a job or a check.
	Panicked Kind = "panicked"
	// BrokenInvariant is an error from a check given to Invariant or AtRest.
	BrokenInvariant Kind = "broke an invariant"
	// NeverRests is a run that passed MaxSteps, or that ended with a machine or job unfinished.
	NeverRests Kind = "never came to rest"
	// Unrepeatable is a seed that gave two different runs.
	Unrepeatable Kind = "did not repeat"
)

// Invariant adds a check that must hold after every step.
func (w *World) Invariant(name string, holds func() error) {
	w.checker.invariants = append(w.checker.invariants, check{name, holds})
}

// AtRest adds a check that must hold when a run has ended.
func (w *World) AtRest(name string, holds func() error) {
	w.checker.atRest = append(w.checker.atRest, check{name, holds})
}

// MayRestIn allows a run to end with machines in these non-final states, given by their stored names.
func (w *World) MayRestIn(states ...string) {
	w.checker.mayRestIn = append(w.checker.mayRestIn, states...)
}

// checker decides whether a run has gone wrong.
type checker struct {
	trace   *trace
	monitor *monitor

	invariants []check
	atRest     []check
	mayRestIn  []string

	// problem is the first thing that went wrong, or nil.
	problem *problem
	// panicStack is the stack of the latest panic.
	panicStack []byte
}

// check is one of the scenario's own conditions.
type check struct {
	name  string
	holds func() error
}

// problem is what ended a run.
type problem struct {
	kind Kind
	// key tells problems of one kind apart. Shrinking treats two with the same kind and key as the same fault.
	key     string
	message string
}

func (p *problem) sameFault(other *problem) bool { return p.kind == other.kind && p.key == other.key }

// fail records a problem, unless the run already has one.
func (c *checker) fail(kind Kind, key, format string, args ...any) {
	if c.problem == nil {
		c.problem = &problem{kind: kind, key: key, message: fmt.Sprintf(format, args...)}
	}
}

func (c *checker) checkInvariants() { c.runChecks(c.invariants) }

func (c *checker) runChecks(checks []check) {
	if len(checks) == 0 {
		return
	}
	defer func() {
		value := recover()
		if value != nil {
			c.checkForPanic(dispatch.Recovered(value))
		}
	}()
	for _, each := range checks {
		if err := each.holds(); err != nil {
			c.fail(BrokenInvariant, each.name, "%s: %v", each.name, err)
		}
	}
}

// checkForPanic fails the run if err comes from a panic.
func (c *checker) checkForPanic(err error) {
	if err == nil {
		return
	}
	var panicked *dispatch.PanicError
	if errors.As(err, &panicked) {
		c.fail(Panicked, panicked.Error(), "%v", panicked)
		c.panicStack = panicked.Stack
	}
}

// checkFailure looks at a failure that the dispatcher has reported.
// An error that a hook returned is no fault, and only goes into the trace.
func (c *checker) checkFailure(f *dispatch.Failure, mayBeRejected bool) {
	if errors.Is(f.Err, dispatch.ErrAttached) {
		c.fail(Misstep, "attached twice", "%v", f)
	}
	errs := []error{f.Err}
	if raised, ok := f.Err.(contract.RaisedError); ok { //nolint:errorlint // Only Fire's own error counts.
		// The sender's event took effect. These errors are about events that hooks raised.
		errs = raised.Unwrap()
		mayBeRejected = false
	}
	for _, err := range errs {
		stepErr, ok := err.(contract.StepError) //nolint:errorlint // Only Fire's own error counts, not one that a hook has wrapped.
		if ok && c.monitor.current != nil {
			c.checkStepError(stepErr, mayBeRejected)
		} else {
			c.trace.addError("error", err)
			c.checkForPanic(err)
		}
	}
}

// checkStepError looks at the reason why an event had no effect on the current machine.
func (c *checker) checkStepError(err contract.StepError, mayBeRejected bool) {
	m := c.monitor.current
	state, event, outcome, rejected, fromHook := err.Explain()
	label := "error"
	switch {
	case fromHook:
	case outcome != "":
		m.coverage.markTaken(state, event, outcome)
		label = "a guard refuses"
	case !rejected:
		c.fail(Misstep, err.Error(), "%v", err)
	case !mayBeRejected:
		c.fail(Rejected, err.Error(), "%s got %s in state %s", m.member.Name(), event, state)
	}
	c.trace.addError(label, err)
}

// unfinishedMachine returns an attached machine that may not stay in its state, or nil.
// A machine that has no final state may stay in any.
func (c *checker) unfinishedMachine() *machine {
	for _, m := range c.monitor.machines {
		if m.inspector == nil || !m.coverage.hasFinal {
			continue
		}
		_, state, final := m.inspector.Status()
		if !final && !slices.Contains(c.mayRestIn, state) {
			return m
		}
	}
	return nil
}

// checkRest checks a run in which nothing more can happen. paused is a job that is
// still waiting, or nil, and promises counts the results that the dispatcher still expects.
func (c *checker) checkRest(paused *job, promises int) {
	m := c.unfinishedMachine()
	switch {
	case m != nil:
		name, state, _ := m.inspector.Status()
		c.fail(NeverRests, name+" "+state, "%s is left in state %s, which is not final, and nothing more can happen; %s",
			m.member.Name(), state, c.restAdvice(state))
	case paused != nil:
		c.fail(NeverRests, "job", "job %d of %s still waits, and nothing more can happen", paused.id, paused.Owner().Name())
	case promises > 0:
		c.fail(Unrepeatable, "", "%d results are awaited from outside the simulator; give hooks the World's Pool", promises)
	}
	c.runChecks(c.atRest)
}

// failStillBusy fails a run that has reached its limit of steps or moves.
func (c *checker) failStillBusy() {
	var where, advice string
	if m := c.unfinishedMachine(); m != nil {
		where = fmt.Sprintf(", with %s in state %s", m.member.Name(), m.state())
		advice = c.restAdvice(m.state()) + "; "
	}
	c.fail(NeverRests, "", "still busy after %d steps%s; %sif it is only a long run, raise MaxSteps", c.monitor.steps, where, advice)
}

// restAdvice says how to allow a run to end in a state. It also points
// out any name given to MayRestIn that matches no state.
func (c *checker) restAdvice(state string) string {
	advice := fmt.Sprintf("if it may stay there, call MayRestIn(%q)", state)
	for _, name := range c.mayRestIn {
		if !c.monitor.coverage.hasState(name) {
			advice += fmt.Sprintf(" (%q is not the stored name of a leaf)", name)
		}
	}
	return advice
}
