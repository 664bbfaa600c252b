package sim

import (
	"strings"

	"github.com/fsmgen/fsmgen/runtime/contract"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// monitor is the dispatch.Monitor of a world. It
// records the steps of machines in the trace and the coverage.
type monitor struct {
	trace    *trace
	coverage *coverage
	members  *members

	// current is the machine that was last started, or given an event.
	current *member
	// sentBy is who has queued the event of the dispatcher's current step.
	sentBy actor
	// eventLine is the trace's line for the event of the dispatcher's current step, counted from 1, or else 0.
	eventLine int
	// steps counts the events and time-outs that machines have handled.
	steps int
}

func (mon *monitor) Attached(ref dispatch.Member, inspector dispatch.Inspector) {
	if wrapper, ok := inspector.(machineWrapper); ok {
		inspector = wrapper.unwrap()
	}
	m := mon.members.of(ref)
	m.inspector = inspector
	m.coverage = mon.coverage.of(inspector)
	m.chart, _ = inspector.(contract.Statechart)
	m.deferrer, _ = inspector.(contract.DeferralInspector)
	m.tracedDeferred = len(m.deferred())
	mon.current = m
}

func (mon *monitor) Handling(ref dispatch.Member, ev dispatch.Event, timeout bool) {
	mon.steps++
	m := mon.members.of(ref)
	mon.current = m
	state := m.state()
	if m.chart == nil {
		m.coverage.markReached(state, ev.String())
	} else {
		m.chart.LeafNames(func(leaf string, _ bool) { m.coverage.markReached(leaf, ev.String()) })
	}
	kind := eventHandled
	if timeout {
		kind = timeoutHandled
		mon.trace.omitQueuing(ref)
	}
	mon.trace.add(line{kind: kind, by: mon.sentBy, machine: ref, ev: ev, from: state})
	mon.eventLine = len(mon.trace.lines)
}

func (mon *monitor) Stepped(ref dispatch.Member, t dispatch.Transition) {
	m := mon.members.of(ref)
	if m.chart == nil {
		m.coverage.markTaken(t.From, t.Event.String(), t.Outcome)
	} else {
		m.chart.StepArcNames(m.coverage.markArc)
	}
	kind := raisedHandled
	switch {
	case m.deferrer != nil && m.deferrer.StepWasDeferred():
		kind = deferredHandled
		m.tracedDeferred--
	case m.chart != nil && t.Event.String() == contract.Always:
		kind = alwaysTaken
	}
	// The event from the queue has a line already, which its arc completes.
	if own := mon.undecidedEvent(); kind == raisedHandled && own != nil && own.machine == ref {
		own.outcome = t.Outcome
		own.to = t.To
		return
	}
	mon.trace.add(line{kind: kind, machine: ref, ev: t.Event, from: t.From, outcome: t.Outcome, to: t.To})
}

// Discarded implements dispatch.DiscardMonitor.
func (mon *monitor) Discarded(ref dispatch.Member, result dispatch.Event) {
	if own := mon.undecidedEvent(); own != nil {
		own.fate = fateDiscarded
		return
	}
	mon.trace.add(line{kind: resultDiscarded, machine: ref, ev: result})
}

func (mon *monitor) Detached(ref dispatch.Member) {
	m := mon.members.of(ref)
	m.detached = m.inspector
	m.inspector = nil
	m.chart = nil
	m.deferrer = nil
}

// undecidedEvent returns the line of the current step's event, unless the trace already says what became of it.
func (mon *monitor) undecidedEvent() *line {
	if mon.eventLine == 0 {
		return nil
	}
	own := &mon.trace.lines[mon.eventLine-1]
	if !own.lacksArc() || own.fate != fateIgnored {
		return nil
	}
	return own
}

// afterStep is called after each step of the dispatcher.
func (mon *monitor) afterStep() {
	if mon.current != nil && mon.current.deferrer != nil {
		mon.traceDeferred(mon.current)
	}
	mon.eventLine = 0
	mon.sentBy = byScenario
}

// traceDeferred records the changes to a machine's deferred events that no observer sees:
// that the step's event has joined them, or that some have gone without taking an arc.
func (mon *monitor) traceDeferred(m *member) {
	held := m.deferred()
	own := mon.undecidedEvent()
	switch {
	case len(held) > m.tracedDeferred && own != nil:
		own.fate = fateDeferred
	case len(held) != m.tracedDeferred:
		mon.trace.add(line{kind: deferredChanged, machine: m.ref, label: strings.Join(held, ", ")})
	}
	m.tracedDeferred = len(held)
}
