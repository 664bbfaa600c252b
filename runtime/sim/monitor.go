package sim

import "github.com/fsmgen/fsmgen/runtime/dispatch"

// watched is an attached machine.
type watched struct {
	member dispatch.Member
	// inspector is nil once it is detached.
	inspector dispatch.Inspector
	arcs      *arcs
}

// monitor is a World as its dispatcher sees it.
type monitor World

func (m *monitor) Attached(member dispatch.Member, machine dispatch.Inspector) {
	m.byMember[member] = &watched{member, machine, m.coverage.of(machine)}
	m.machines = append(m.machines, m.byMember[member])
}

func (m *monitor) Handling(member dispatch.Member, ev dispatch.Event, timeout bool) {
	m.steps++
	m.firing = m.byMember[member]
	_, state, _ := m.firing.inspector.Status()
	m.firing.arcs.reach(state, ev.String())
	l := line{kind: handles, to: member, ev: ev, from: state}
	if timeout {
		l.kind = timesOut
	}
	(*World)(m).note(l)
}

func (m *monitor) Stepped(member dispatch.Member, t dispatch.Transition) {
	m.byMember[member].arcs.take(t.From, t.Event.String(), t.Outcome)
	w := (*World)(m)
	// The first arc belongs to the line of its event. Any others are of raised events.
	if last := len(w.trace) - 1; last < 0 || w.trace[last].kind > timesOut || w.trace[last].reached != "" || w.trace[last].to != member {
		w.note(line{kind: raises, to: member, ev: t.Event, from: t.From})
	}
	last := &w.trace[len(w.trace)-1]
	last.outcome, last.reached = t.Outcome, t.To
}

func (m *monitor) Detached(member dispatch.Member) { m.byMember[member].inspector = nil }
