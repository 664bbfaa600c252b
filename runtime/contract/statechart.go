package contract

import "context"

// The interfaces in this file are optional. A machine has one only if it uses the
// feature, so a runtime asks for them by type assertion.

// Always is how the zero event prints in a machine with always rules, whose arcs and steps have that event.
const Always = "always"

// ArcVisitor is called with the stored names of an arc. to is "" for an outcome that rejects the event.
type ArcVisitor = func(from, event, outcome, to string, toFinal bool)

// Statechart is a machine that is not plain: it has regions, history, guards, always rules,
// deferred events, jobs, before hooks, or hooks that see their step.
//
// In its ArcNames, from is the arc's source, which is a leaf or a parallel state. The outcome
// of a guarded rule includes its conditions, as in "if Ready, not in Busy" or "if Ready: ok".
// to is where the arc leads if there is no history, and the other regions are as at the start.
type Statechart interface {
	// StatechartFeatures names the features that it uses, for a message. It may be called on a nil machine.
	StatechartFeatures() string
	// StepArcNames visits the arcs of the current step, as ArcNames names them. With regions there
	// can be several. Outside an observer it visits nothing.
	StepArcNames(visit ArcVisitor)
	// HasFinalStates reports whether any leaf is final. With regions, no single arc need show that.
	HasFinalStates() bool
	// LeafNames visits the active leaves, in written order.
	LeafNames(visit func(name string, final bool))
	// VisitOf describes the leaf, parent or machine whose current stored name is state. running is set if its
	// time-outs would run now. left is set, in an observer, if the current step has left it, even if the step
	// has entered it again. If there is no such state, all three are false.
	VisitOf(state string) (running, left, known bool)
}

// Rememberer is a machine that remembers more than its state: it has history, deferred events or jobs.
type Rememberer interface {
	// Snapshot returns all that the machine remembers, as JSON.
	Snapshot() ([]byte, error)
	// SaveMemory returns the machine's snapshot, or nil if that holds nothing but the state.
	SaveMemory() ([]byte, error)
	// LoadMemory gives a machine that is fresh from Restore what SaveMemory has returned. The machine keeps its
	// observers. An error wraps the generated ErrBadSnapshot, and the machine must not be used after it.
	//
	// If the snapshot is of another state, even an unknown one, the machine's own state stands. History and
	// deferred events are kept, and the snapshot's jobs are dropped. Start offers the deferred events
	// if the state does not defer them all.
	LoadMemory(data []byte) error
}

// ArcRejection is the [StepError] of a [Statechart] whose hooks have outcomes.
type ArcRejection interface {
	// RejectingArcNames visits the arc whose outcome has rejected the event, if one has.
	RejectingArcNames(visit ArcVisitor)
}

// Deferrer is a machine that defers events. E is its Event type.
type Deferrer[E any] interface {
	DeferralInspector
	// Deferred returns a copy of the events that are held, oldest first.
	Deferred() []E
	// WrapOffers makes each offer of a deferred event go through wrap, whose error counts as that of the offer.
	// wrap calls offer at most once. Unless it is held again, the event is dropped, whatever wrap returns.
	// WrapOffers replaces the function of an earlier call, and nil removes it.
	WrapOffers(wrap func(ev E, offer func() (heldAgain bool, err error)) error)
	// PostponeLeftoverSteps lets the next event go ahead of the steps that [LeftoverReporter] tells of.
	// The machine keeps its deferred events, and offers them when it next leaves a state.
	PostponeLeftoverSteps()
}

// DeferralInspector is the part of a [Deferrer] that does not depend on the event type.
type DeferralInspector interface {
	// DeferredNames visits the events that are held, oldest first.
	DeferredNames(visit func(event string))
	// StepWasDeferred reports, in an observer, whether the step's event had been deferred.
	StepWasDeferred() bool
}

// Jobs runs jobs for a machine, which starts no goroutine. The runtime implements it.
// Like [Timers], it is an alias of an unnamed type.
type Jobs[E any] = interface {
	// StartJob calls work on another goroutine, and then fires the event that it returns, even after
	// cancel. If work panics or cannot run, it fires failed(err) instead. ctx is that of the step: the
	// job sees its values, but outlives it. name identifies the job in its machine.
	//
	// cancel ends the context of work, and must not wait. The machine calls it once: when the
	// job's visit ends, or when its result takes effect.
	StartJob(ctx context.Context, name string, work func(context.Context) E, failed func(error) E) (cancel func())
}

// ResultDeferrer is a [JobRunner] that defers events. Its SaveMemory keeps a deferred result, if JSON can hold that.
type ResultDeferrer interface {
	// DefersResultOf reports whether the result of the named job is among the deferred events.
	DefersResultOf(job string) bool
}

// ResultRetrier is an optional interface that a [Jobs] may implement.
type ResultRetrier[E any] interface {
	// FireAgain takes over a deferred result whose step has failed, and fires it again later.
	FireAgain(job string, result E)
}

// JobRunner is a machine whose states run jobs. It refuses events until it is given a [Jobs].
//
// Fire discards a result whose job has been cancelled, even while the machine refuses other events.
// If an observer of that panics, PanicTookEffect reports true. A result whose step fails can be fired again.
type JobRunner[E any] interface {
	// RunJobs hands the machine's jobs to jobs, and starts the unfinished ones of the current state.
	// It first cancels the jobs of an earlier call. With nil, it only cancels them.
	RunJobs(ctx context.Context, jobs Jobs[E]) error
	// WatchDiscards sets the runtime's observer of discarded results, which runs before the
	// program's own. It replaces that of an earlier call, and nil removes it.
	WatchDiscards(observer func(E))
	// JobName returns the current name of a job that was stored under this name or an earlier one.
	// It returns an unknown name unchanged.
	JobName(stored string) string
	// AdoptResult makes what the named job has returned in another machine value count as the result of this
	// machine's own job. If that job is not running here, Fire discards the event.
	AdoptResult(job string, result E) E
}
