package random

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/tests/random/world"
)

// interpreter runs a spec straight from docs/language.md, docs/statecharts.md and docs/api.md, with no table.
// This file has its API and the order of steps. It describes results in the words that the harness uses.
type interpreter struct {
	*spec
	w *world.World
	// seen counts what the walk has exercised.
	seen    coverage
	active  stateSet
	history histories
	started bool
	runs    []*jobRun

	raised []message
	// deferred has the events that are held, and due those of them that are yet to be offered.
	deferred, due []*message
	// alwaysDue is set from an arc until the always rules have been tried.
	alwaysDue bool
	// failures are those of the steps that came with the current call, other than its own.
	failures []*failure
	// arcsTaken counts the steps that have taken an arc, and tookEffect is whether the caller's own event did.
	arcsTaken  int
	tookEffect bool
	// budget is how many more steps the current call may take.
	budget int
}

// message is an event with its payload.
type message struct {
	*event
	// values has the number that each parameter was made from.
	values []string
	// run is the job that this is the result of, or nil.
	run *jobRun
}

func (m message) String() string { return m.name + "(" + strings.Join(m.values, " ") + ")" }

func newMessage(e *event, seed int) message {
	m := message{event: e}
	for i, p := range e.params {
		value := fmt.Sprint(seed + i)
		if p.goType == "error" {
			value = world.Show(world.Error(seed + i))
		}
		m.values = append(m.values, value)
	}
	return m
}

func (in *interpreter) message(ev world.Event) message {
	return newMessage(in.events[ev.Kind], ev.Seed)
}

// failure is a StepError.
type failure struct{ cause, state, kind, hook, outcome, reason string }

func (f *failure) String() string {
	return fmt.Sprintf("%s%q", f.cause, []string{f.state, f.kind, f.hook, f.outcome, f.reason})
}

func (in *interpreter) Begin(from string) {
	in.history = histories{}
	in.active = in.configurationAt(in.root)
	in.started = from != ""
	for _, leaf := range in.leaves() {
		if at := in.configurationAt(leaf); in.nameOf(at) == from {
			in.active = at
		}
	}
	in.startTimers(in.live(), noStep)
	if in.started {
		in.addJobs(in.active, stepInfo{message: message{event: always}, to: from, restored: true})
		in.startJobs()
	}
}

func (in *interpreter) State() string { return in.nameOf(in.active) }

func (in *interpreter) Raise(ev world.Event) { in.raised = append(in.raised, in.message(ev)) }

func (in *interpreter) PanicTookEffect() bool { return in.tookEffect }

func (in *interpreter) Start() string {
	in.seen.noteIf(!in.started, "Start")
	return in.result(in.catchUp())
}

func (in *interpreter) TryAlways() string {
	if !in.root.names(always) {
		return "no such method"
	}
	in.alwaysDue = in.started
	return in.result(in.catchUp())
}

func (in *interpreter) Fire(ev world.Event) string {
	_, failed := in.fire(in.message(ev))
	return in.result(failed)
}

func (in *interpreter) FireWithResult(ev world.Event) string {
	return in.fireWithResult(in.message(ev))
}

func (in *interpreter) fireWithResult(m message) string {
	did, failed := in.fire(m)
	if failed != nil {
		return in.result(failed)
	}
	return fmt.Sprintf("%s: %q to %q by %s, outcome %q, ignored %t, deferred %t",
		in.result(nil), did.from, did.to, in.describeArcs(did.arcs, m.event), outcomeOf(did.arcs), did.verb == "ignore", did.verb == "defer")
}

func (in *interpreter) Can(ev world.Event) string {
	in.failures = nil
	_, failed := in.decide(stepInfo{message: in.message(ev), from: in.State()})
	in.seen.noteIf(failed != nil, "Can refuses")
	return in.result(failed)
}

func (in *interpreter) result(own *failure) string {
	switch {
	case own != nil && in.failures != nil:
		return own.String() + " after " + join(in.failures, " ", (*failure).String)
	case own != nil:
		return own.String()
	case in.failures != nil:
		in.seen.note("RaisedError")
		return "raised " + join(in.failures, " ", (*failure).String)
	}
	return "ok"
}

func (in *interpreter) fire(m message) (stepResult, *failure) {
	in.tookEffect = false
	in.seen.noteIf(!in.started, "start by Fire")
	if failed := in.catchUp(); failed != nil {
		return stepResult{}, failed
	}
	did, failed := in.ownStep(m)
	if failed != nil {
		return did, failed
	}
	in.tookEffect = true
	in.settle()
	return did, nil
}

// ownStep handles the caller's event, which takes effect even if a hook panics after the point of no return.
func (in *interpreter) ownStep(m message) (stepResult, *failure) {
	before := in.arcsTaken
	defer func() { in.tookEffect = in.arcsTaken > before }()
	return in.handle(m)
}

// catchUp begins a call. It starts the machine if need be, and takes the steps that a panic has left waiting.
func (in *interpreter) catchUp() *failure {
	in.raised = nil
	in.failures = nil
	in.budget = stepBudget
	if !in.started {
		if failed := in.start(); failed != nil {
			return failed
		}
	}
	in.settle()
	return nil
}

// complete runs the part of a step that cannot be refused. If that panics, the always rules and all
// deferred events get their turn before the next event.
func (in *interpreter) complete(do func()) {
	returned := false
	defer func() {
		if !returned {
			in.unsettle()
		}
	}()
	do()
	returned = true
}

func (in *interpreter) unsettle() {
	in.alwaysDue = true
	in.due = slices.Clone(in.deferred)
}

// stepBudget is far below the generated code's limit, which would take too long to reach.
const stepBudget = 200

// endless is what the interpreter panics with when its budget is spent.
const endless = "the steps do not end"

// settle takes the steps that follow an event: always rules, then raised events, then deferred events.
func (in *interpreter) settle() {
	for {
		in.budget--
		if in.budget < 0 {
			panic(endless)
		}
		var failed *failure
		switch {
		case in.alwaysDue:
			failed = in.tryAlways()
		case len(in.raised) > 0:
			next := in.raised[0]
			in.raised = in.raised[1:]
			_, failed = in.handle(next)
		case len(in.due) > 0:
			failed = in.offer()
		default:
			return
		}
		if failed != nil {
			in.failures = append(in.failures, failed)
		}
	}
}

func (in *interpreter) tryAlways() *failure {
	in.alwaysDue = false
	_, failed := in.step(message{event: always})
	in.seen.noteIf(failed != nil, "always fails")
	return failed
}

// handle takes the step of an event that is not held yet.
func (in *interpreter) handle(m message) (stepResult, *failure) {
	did, failed := in.step(m)
	if did.verb == "defer" {
		in.seen.noteIf(m.run != nil, "job's result deferred")
		in.deferred = append(in.deferred, &m)
	}
	return did, failed
}

// offer takes the step of the next deferred event, which keeps its place if it is deferred again.
func (in *interpreter) offer() *failure {
	m := in.due[0]
	in.due = in.due[1:]
	i := slices.Index(in.deferred, m)
	in.deferred = slices.Delete(in.deferred, i, i+1)
	var did stepResult
	defer func() {
		// A job's result also keeps its place if its step fails, or panics before it takes effect.
		if did.verb == "defer" || m.run != nil && !m.run.finished && !m.run.ended {
			in.deferred = slices.Insert(in.deferred, i, m)
		}
	}()
	did, failed := in.step(*m)
	in.seen.noteIf(failed == nil, "deferred, then "+did.verb)
	in.seen.noteIf(failed != nil, "deferred, then fails")
	return failed
}

func (in *interpreter) View() string {
	final := true
	var inside, accepted, actions []string
	for _, s := range in.ordered(in.active) {
		final = final && (s.final || !s.isLeaf())
		if in.hasInMethod(s) {
			inside = append(inside, s.name)
		}
	}
	for _, e := range in.events {
		verbs := in.possibleVerbs(in.active, e)
		if verbs["on"] || verbs["ignore"] || verbs["defer"] {
			accepted = append(accepted, e.name)
		}
		if verbs["on"] && !e.internal {
			actions = append(actions, e.name)
		}
		in.seen.noteIf(verbs["on"] && e.internal, "internal event")
	}
	return fmt.Sprintf("final %t, in %v, accepts %v, actions %v, deferred %v", final, inside, accepted, actions, in.deferred)
}
