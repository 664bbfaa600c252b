package sim

import (
	"strings"

	"github.com/fsmgen/fsmgen/runtime/contract"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// monitor is the dispatch.Monitor of a world. It keeps track of the
// machines, and records their steps in the trace and the coverage.
type monitor struct {
	trace    *trace
	coverage *coverage

	// machines is in the order of attachment.
	machines []*machine
	byMember map[dispatch.Member]*machine
	// current is the machine that was last started, or given an event.
	current *machine
	// eventLine is the trace's line for the event of the dispatcher's current step, counted from 1, or else 0.
	eventLine int
	// steps counts the events and time-outs that machines have handled.
	steps int
}

// machine is a machine that has been attached.
type machine struct {
	member dispatch.Member
	// inspector is nil once the machine is detached.
	inspector dispatch.Inspector
	// chart and deferrer are the same machine, or nil if it does not have those features.
	chart    contract.Statechart
	deferrer contract.DeferralInspector
	coverage *machineCoverage
	// held is how many deferred events the trace has accounted for.
	held int
}

// state returns the stored name of an attached machine's state.
func (m *machine) state() string {
	_, state, _ := m.inspector.Status()
	return state
}

// deferred returns the names of the events that the machine holds.
func (m *machine) deferred() []string {
	if m.deferrer == nil {
		return nil
	}
	var names []string
	m.deferrer.DeferredNames(func(event string) { names = append(names, event) })
	return names
}

func (mon *monitor) Attached(member dispatch.Member, inspector dispatch.Inspector) {
	if wrapper, ok := inspector.(machineWrapper); ok {
		inspector = wrapper.unwrap()
	}
	m := &machine{member: member, inspector: inspector, coverage: mon.coverage.of(inspector)}
	m.chart, _ = inspector.(contract.Statechart)
	m.deferrer, _ = inspector.(contract.DeferralInspector)
	m.held = len(m.deferred())
	mon.byMember[member] = m
	mon.machines = append(mon.machines, m)
	mon.current = m
}

func (mon *monitor) Handling(member dispatch.Member, ev dispatch.Event, timeout bool) {
	mon.steps++
	m := mon.byMember[member]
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
	}
	mon.trace.add(line{kind: kind, machine: member, ev: ev, from: state})
	mon.eventLine = len(mon.trace.lines)
}

func (mon *monitor) Stepped(member dispatch.Member, t dispatch.Transition) {
	m := mon.byMember[member]
	if m.chart == nil {
		m.coverage.markTaken(t.From, t.Event.String(), t.Outcome)
	} else {
		m.chart.StepArcNames(m.coverage.markArc)
	}
	kind := raisedHandled
	switch {
	case m.deferrer != nil && m.deferrer.StepWasDeferred():
		kind = deferredHandled
		m.held--
	case m.chart != nil && t.Event.String() == contract.Always:
		kind = alwaysTaken
	}
	// The event from the queue has a line already, which its arc completes.
	if own := mon.undecidedEvent(); kind == raisedHandled && own != nil && own.machine == member {
		own.outcome = t.Outcome
		own.to = t.To
		return
	}
	mon.trace.add(line{kind: kind, machine: member, ev: t.Event, from: t.From, outcome: t.Outcome, to: t.To})
}

// Discarded implements dispatch.DiscardMonitor.
func (mon *monitor) Discarded(member dispatch.Member, result dispatch.Event) {
	if own := mon.undecidedEvent(); own != nil {
		own.fate = fateDiscarded
		return
	}
	mon.trace.add(line{kind: resultDiscarded, machine: member, ev: result})
}

func (mon *monitor) Detached(member dispatch.Member) {
	m := mon.byMember[member]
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
}

// traceDeferred records the changes to a machine's deferred events that no observer sees:
// that the step's event has joined them, or that some have gone without taking an arc.
func (mon *monitor) traceDeferred(m *machine) {
	held := m.deferred()
	own := mon.undecidedEvent()
	switch {
	case len(held) > m.held && own != nil:
		own.fate = fateDeferred
	case len(held) != m.held:
		mon.trace.add(line{kind: deferredChanged, machine: m.member, label: strings.Join(held, ", ")})
	}
	m.held = len(held)
}
