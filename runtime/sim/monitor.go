package sim

import "github.com/fsmgen/fsmgen/runtime/dispatch"

// monitor is the dispatch.Monitor of a world. It keeps track of the
// machines, and records their steps in the trace and the coverage.
type monitor struct {
	trace    *trace
	coverage *coverage

	// machines is in the order of attachment.
	machines []*machine
	byMember map[dispatch.Member]*machine
	// current is the machine that got the latest event.
	current *machine
	// steps counts the events and time-outs that machines have handled.
	steps int
}

// machine is a machine that has been attached.
type machine struct {
	member dispatch.Member
	// inspector is nil once the machine is detached.
	inspector dispatch.Inspector
	coverage  *machineCoverage
}

// state returns the stored name of an attached machine's state.
func (m *machine) state() string {
	_, state, _ := m.inspector.Status()
	return state
}

func (mon *monitor) Attached(member dispatch.Member, inspector dispatch.Inspector) {
	m := &machine{member: member, inspector: inspector, coverage: mon.coverage.of(inspector)}
	mon.byMember[member] = m
	mon.machines = append(mon.machines, m)
}

func (mon *monitor) Handling(member dispatch.Member, ev dispatch.Event, timeout bool) {
	mon.steps++
	mon.current = mon.byMember[member]
	state := mon.current.state()
	mon.current.coverage.markReached(state, ev.String())
	kind := eventHandled
	if timeout {
		kind = timeoutHandled
	}
	mon.trace.add(line{kind: kind, machine: member, ev: ev, from: state})
}

func (mon *monitor) Stepped(member dispatch.Member, t dispatch.Transition) {
	mon.byMember[member].coverage.markTaken(t.From, t.Event.String(), t.Outcome)
	mon.trace.addArc(member, t)
}

func (mon *monitor) Detached(member dispatch.Member) { mon.byMember[member].inspector = nil }
