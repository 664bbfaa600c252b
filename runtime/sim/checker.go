package sim

import (
	"errors"
	"fmt"

	"github.com/fsmgen/fsmgen/runtime/contract"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// Kind is a way for a run to go wrong.
type Kind string

// The kinds of failure.
const (
	// Rejected is an event that reached a reject rule. An outcome that rejects is an arc like any other.
	Rejected Kind = "reached a reject"
	// Misstep is an error from Fire that no hook returned, such as an undeclared outcome
	// or endless raised events. It is also a second Attach of one machine, and a step
	// that an [Environment] undoes after it has taken effect.
	Misstep Kind = "a step went wrong"
	// Panicked is a panic in a hook, a job or a check.
	Panicked Kind = "panicked"
	// BrokenInvariant is an error from a check given to Invariant or AtRest.
	BrokenInvariant Kind = "broke an invariant"
	// NeverRests is a run that passed MaxSteps or can go round a cycle for ever, or that
	// ended with a machine or job unfinished, or with an event still deferred.
	NeverRests Kind = "never came to rest"
	// NeverHappens is a run in which something given to Eventually or LeadsTo does not happen.
	NeverHappens Kind = "missed a goal"
	// Blocked is a job that passed JobLimit, as one does that waits other than through commit.Wait.
	Blocked Kind = "a job blocked"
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

// checker decides whether a run has gone wrong.
type checker struct {
	trace   *trace
	monitor *monitor

	invariants      []check
	atRest          []check
	mayRestIn       []string
	mayStayDeferred []string
	goals           []goal
	// owedAtStart has a bit for each goal from Eventually.
	owedAtStart uint32
	// raised and met are from noteGoals.
	raised, met uint32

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
	c.catchPanic(func() {
		for _, each := range checks {
			if err := each.holds(); err != nil {
				c.fail(BrokenInvariant, each.name, "%s: %v", each.name, err)
			}
		}
	})
}

// catchPanic calls a function of the scenario's, and fails the run if that panics.
func (c *checker) catchPanic(f func()) {
	defer func() {
		value := recover()
		if value != nil {
			c.checkForPanic(dispatch.Recovered(value))
		}
	}()
	f()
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

// checkForBlocking fails the run if a job has blocked.
func (c *checker) checkForBlocking(dog *watchdog) {
	if j := dog.blocked(); j != nil {
		c.fail(Blocked, "", "%s did not return within %v; %s", j.describe(), dog.limit, blockedAdvice)
	}
}

// maxResultAttempts is how often one result of a job may fail before its machine counts as stuck.
const maxResultAttempts = 20

// checkFailure looks at a failure that the dispatcher has reported.
// An error that a hook returned is no fault, and only goes into the trace.
func (c *checker) checkFailure(f *dispatch.Failure, mayBeRejected bool) {
	if errors.Is(f.Err, dispatch.ErrAttached) {
		c.fail(Misstep, "attached twice", "%v", f)
	}
	if f.Retry && f.Attempts >= maxResultAttempts {
		c.fail(NeverRests, "result "+f.Event, "%s has failed to take a job's result %s %d times in a row, and would retry for ever: %v; let the hook choose an outcome for it",
			f.Machine, f.Event, f.Attempts, f.Err)
	}
	if undone, ok := errors.AsType[*undoneError](f.Err); ok {
		// The machine's own error comes first, since a reject says more about the cause.
		if undone.own != nil {
			c.checkFireError(undone.own, mayBeRejected)
		}
		c.trace.addError("undone", undone.cause)
		c.fail(Misstep, "undone "+f.Event, "%s: %v", f.Machine, undone)
		return
	}
	c.checkFireError(f.Err, mayBeRejected)
}

// checkFireError looks at each of the failed steps that an error stands for.
func (c *checker) checkFireError(fireErr error, mayBeRejected bool) {
	errs := []error{fireErr}
	if raised, ok := fireErr.(contract.RaisedError); ok { //nolint:errorlint // Only Fire's own error counts.
		// The sender's event took effect. These errors are about the steps that followed it.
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
		if rejection, ok := err.(contract.ArcRejection); ok {
			rejection.RejectingArcNames(m.coverage.markArc)
		} else {
			m.coverage.markTaken(state, event, outcome)
		}
		label = "a hook refuses"
	case !rejected:
		c.fail(Misstep, err.Error(), "%v", err)
	case !mayBeRejected:
		c.fail(Rejected, err.Error(), "%s got %s in state %s", m.ref.Name(), event, state)
	}
	c.trace.addError(label, err)
}
