package contract

import (
	"context"
	"time"
)

// Current is satisfied by machines that were generated for this version of the contract.
// If the compiler says that its method is missing, run go generate.
//
// The compiler reports only the first missing method, in alphabetical order, so this name
// must sort before every other. It reports one only for a constraint, so a generic function
// should take its machine as a type parameter, M Dispatchable[E]. With a plain parameter of
// that interface type, the message would only say that E cannot be inferred.
type Current interface {
	// AbsentAfterUpgradingFsmgenRunGoGenerateV3 does nothing. Only its name matters.
	AbsentAfterUpgradingFsmgenRunGoGenerateV3()
}

// Dispatchable is a machine that a dispatcher or the simulator can run. E is its Event type.
type Dispatchable[E any] interface {
	Current
	Stepper[E]
	Starter[E]
	Asker[E]
	TimerRunner[E]
	Attachable
	Inspector
	Observable[E]
}

// Storable is a machine that a store can rebuild for one step and then save.
// S is its State type, and E its Event type.
//
// Each one is also either a [VisitTracker] or a [Statechart], which tell a store what a step has left.
type Storable[S, E any] interface {
	Current
	Stepper[E]
	Starter[E]
	Asker[E]
	ActionLister
	TimerResumer[E]
	Inspector
	Observable[E]
	// State returns the current state.
	State() S
}

// Stepper handles events, one at a time.
type Stepper[E any] interface {
	// Fire handles ev and then the steps that follow from it. An error is a [StepError] or a
	// [RaisedError], or joins several of those. A hook's panic reaches the caller.
	Fire(ctx context.Context, ev E) error
	// PanicTookEffect reports, after Fire has panicked, whether its event had taken effect.
	PanicTookEffect() bool
}

// Starter enters a new machine's initial state, which may run hooks and lead to further steps.
// A machine that nothing starts does so at its first Fire.
type Starter[E any] interface {
	// Start enters nothing if the machine has started, or was restored. If a hook refuses,
	// the machine has not started, and the next Start or Fire tries again.
	Start(ctx context.Context) error
	// StartWith is RunTimers and Start in one. The initial state's time-outs start after its
	// enter hooks, even if one of those fails. For a [JobRunner], call RunJobs first.
	StartWith(ctx context.Context, timers Timers[E]) error
}

// LeftoverReporter is an optional interface. A machine has it if it has always rules or defers events.
type LeftoverReporter interface {
	// HasLeftoverSteps reports whether a panic has kept such steps from running. Start takes them.
	HasLeftoverSteps() bool
}

// StartReporter is an optional interface. A machine has it if starting can run a hook or take a step.
type StartReporter interface {
	// HasStarted is false for a machine from New, until it has entered its initial state.
	HasStarted() bool
	// RewindToStart makes a machine that was restored in the initial state as if it came from New.
	// It keeps its observers.
	RewindToStart()
}

// InitialStater is a generated State. Any value of it will do, even zero.
type InitialStater[S any] interface {
	// InitialState returns the state of a machine from New.
	InitialState() S
}

// ActionLister tells which events a user could fire now.
type ActionLister interface {
	// ActionNames returns, in declared order, the stored names of the events that are not internal and can take
	// an arc now. It runs only guards, and returns a guard's error. A guard that asks for the event or its
	// payload is not run, and may have either answer. During a step, the machine refuses as Fire does.
	ActionNames(ctx context.Context) ([]string, error)
}

// Asker tells what an event would do, and what it did.
type Asker[E any] interface {
	// Can returns nil, or the error with which Fire would refuse ev now. It runs only guards.
	Can(ctx context.Context, ev E) error
	// FireNames is Fire, and also describes the step of ev itself, apart from any that follow it.
	// ignored or deferred is set if the event was accepted, but took no arc.
	FireNames(ctx context.Context, ev E) (from, outcome, to string, ignored, deferred bool, err error)
}

// Timers keeps time for a machine, which has no clock. The runtime implements it.
//
// It is an alias of an unnamed type, as is the generated Timers. That makes the two
// identical, so the methods that take them have the same signature.
type Timers[E any] = interface {
	// Start asks for ev to be fired once, after the given time. name identifies the time-out in its machine.
	Start(name string, after time.Duration, ev E)
	// Stop cancels the named time-out, even if it is already due.
	Stop(name string)
}

// DurationRetrier is an optional interface that a [Timers] may implement.
type DurationRetrier[E any] interface {
	// AskAgain is called in place of Start when a time-out's duration hook has panicked.
	// ask calls that hook again.
	AskAgain(name string, ev E, ask func(context.Context) time.Duration)
}

// TimerRunner is for a runtime that keeps a machine in memory.
type TimerRunner[E any] interface {
	TimeoutLister[E]
	// RunTimers hands the machine's time-outs to timers, and starts those of the current state.
	// It first stops the time-outs of an earlier call. With nil, it only stops them.
	RunTimers(ctx context.Context, timers Timers[E]) error
}

// TimerResumer is for a runtime whose time-outs outlive the machine value, as in a database.
type TimerResumer[E any] interface {
	TimeoutLister[E]
	// ResumeTimers hands the machine's time-outs to timers, which already runs those of
	// the current state. It starts none, and runs no hook.
	ResumeTimers(timers Timers[E])
}

// TimeoutLister tells which time-outs a machine needs in its current state.
type TimeoutLister[E any] interface {
	// TimeoutNames visits the current state's time-outs, in the order in which they start.
	// ask is nil if the length is fixed, and otherwise calls the duration hook.
	TimeoutNames(visit func(name string, ev E, after time.Duration, ask func(context.Context) time.Duration))
}

// Attachable keeps two dispatchers from running one machine. Its methods are safe on any
// goroutine, even while a dispatcher runs the machine.
type Attachable interface {
	// MachineName returns the name in the .fsm file.
	MachineName() string
	// MarkAttached claims the machine, and returns false if it is already claimed.
	MarkAttached() bool
	// MarkDetached ends the claim.
	MarkDetached()
}

// Inspector describes a machine by stored names.
type Inspector interface {
	// Status returns the machine's name, its current state, and whether that state is final.
	// With regions, the state's name is those of its leaves, joined by +.
	Status() (machine, state string, final bool)
	// ArcNames calls visit for each arc and outcome. to is "" for an outcome that rejects the event.
	// [Statechart] says what the names mean for such a machine.
	ArcNames(visit func(from, event, outcome, to string, toFinal bool))
}

// Observable reports the arcs that a machine takes.
type Observable[E any] interface {
	// ObserveNames sets the runtime's observer, which runs after each arc and before the
	// program's own observers. It replaces that of an earlier call, and nil removes it.
	// The step of an always rule has the zero event.
	ObserveNames(observer func(from string, ev E, outcome, to string))
}

// VisitTracker lets a store decide which of its saved time-outs survive a step.
// Every machine has it but a [Statechart].
type VisitTracker interface {
	// StaysIn reports whether the machine remains in state, without leaving it, through the arc
	// that from, event and outcome identify. state names a leaf, a parent or the machine itself.
	// The arguments may come from another version of the machine, so the answer is not always
	// known. from and event may be earlier names, but state must be a current one.
	//
	// The first of these rules that applies gives the answer:
	//
	//  1. If this version has no such arc, or the arc rejects the event, the answer is unknown.
	//  2. An arc that leaves no state stays in every state, even one that this version lacks.
	//     An ignored event counts as such an arc, and a reenter arc does not.
	//  3. Any other arc leaves the leaf from.
	//  4. An arc into or out of a final state stays in no state, since it stops all time-outs.
	//  5. If state is neither the machine nor a parent of from, the answer is unknown.
	//  6. A reenter arc stays in the states outside the one that it enters again. Any other
	//     arc stays in the states that contain its target.
	//
	// If nested parents share a name, the innermost is meant. When known is false, so is stays.
	StaysIn(from, event, outcome, state string) (stays, known bool)
}

// Event is a generated event, with its payload.
type Event interface {
	// String returns the stored name, and never the payload.
	String() string
	// Payload returns each parameter's name and then its value, as log/slog takes them.
	Payload() []any
}

// KindedEvent is an [Event] together with its machine's Kind type.
type KindedEvent[Kind Name] interface {
	Event
	// Kind returns which of the machine's events this is.
	Kind() Kind
}

// Name is a generated State or Kind.
type Name interface {
	comparable
	// String returns the stored name.
	String() string
}

// NameParser is a pointer to a [Name].
type NameParser[N Name] interface {
	*N
	// UnmarshalText reads a stored name, or an earlier one that is declared with `was`.
	UnmarshalText(text []byte) error
}

// EffectReporter is an error that knows whether the event that led to it took effect.
// Generated errors implement it, and so may the runtime's own. The generated function
// TookEffect asks the outermost one in a chain of wrapped errors.
type EffectReporter interface {
	error
	TookEffect() bool
}

// StepError is the error for an event that had no effect. Machines share the errors for rejected
// events, so a runtime cannot tell two rejections apart by comparing their errors.
type StepError interface {
	EffectReporter
	// Explain returns the stored names of the state and event, and the outcome if one refused the
	// event. It also reports whether the event was rejected, and whether the cause is a hook's own error.
	Explain() (state, event, outcome string, rejected, fromHook bool)
}

// RaisedError is the error for an event that took effect, when steps that followed it did not.
type RaisedError interface {
	EffectReporter
	// Unwrap returns a [StepError] for each of those steps.
	Unwrap() []error
}
