package sim

import (
	"fmt"
	"slices"
	"strings"
)

// This file decides whether a run may end where it is.

// MayRestIn allows a run to end with machines in these non-final states, given by their stored names.
// It also allows the `run` jobs of such a machine to be still waiting.
//
// With regions, each active leaf must be final or allowed. A name such as "Known+Idle"
// allows those leaves only while all of them are active, and may list them in any order.
func (w *World) MayRestIn(states ...string) {
	w.checker.mayRestIn = append(w.checker.mayRestIn, states...)
}

// MayStayDeferred allows a run to end while machines still hold these events, given by their stored names.
func (w *World) MayStayDeferred(events ...string) {
	w.checker.mayStayDeferred = append(w.checker.mayStayDeferred, events...)
}

// isAllowed reports whether each active leaf of an attached machine is final, or allowed by MayRestIn.
func (c *checker) isAllowed(m *machine) bool {
	_, state, final := m.inspector.Status()
	if final || slices.Contains(c.mayRestIn, state) {
		return true
	}
	if m.chart == nil {
		return false
	}
	var active, unfinished []string
	m.chart.LeafNames(func(leaf string, final bool) {
		active = append(active, leaf)
		if !final {
			unfinished = append(unfinished, leaf)
		}
	})
	isInactive := func(leaf string) bool { return !slices.Contains(active, leaf) }
	for _, name := range c.mayRestIn {
		leaves := strings.Split(name, "+")
		if !slices.ContainsFunc(leaves, isInactive) {
			unfinished = slices.DeleteFunc(unfinished, func(leaf string) bool { return slices.Contains(leaves, leaf) })
		}
	}
	return len(unfinished) == 0
}

// unfinishedMachine returns an attached machine that may not stay in its state, or nil.
// A machine that has no final state may stay in any.
func (c *checker) unfinishedMachine() *machine {
	for _, m := range c.monitor.machines {
		if m.inspector != nil && m.coverage.hasFinal && !c.isAllowed(m) {
			return m
		}
	}
	return nil
}

// checkRest checks a run in which nothing more can happen. paused has the jobs that
// are still waiting, and promises counts the results that the dispatcher still expects.
func (c *checker) checkRest(paused []*job, promises int) {
	if m := c.unfinishedMachine(); m != nil {
		name, state, _ := m.inspector.Status()
		c.fail(NeverRests, name+" "+state, "%s is left in state %s, which is not final, and nothing more can happen; %s",
			m.member.Name(), state, c.restAdvice(state))
	}
	for _, j := range paused {
		c.checkWaitingJob(j)
	}
	if outside := promises - len(paused); outside > 0 {
		c.fail(Unrepeatable, "", "%d results are awaited from outside the simulator; give hooks the World's Pool", outside)
	}
	for _, m := range c.monitor.machines {
		c.checkDeferred(m)
	}
	c.runChecks(c.atRest)
}

// checkWaitingJob looks at a job that is still waiting at the end of a run.
func (c *checker) checkWaitingJob(j *job) {
	const stillWaits = "%s still waits, and nothing more can happen"
	if !j.isDeclared() || j.cancelled() {
		c.fail(NeverRests, "job", stillWaits, j.describe())
		return
	}
	// A `run` job may last as long as its state does.
	if m := c.monitor.byMember[j.Owner()]; !c.isAllowed(m) {
		c.fail(NeverRests, "job", stillWaits+"; %s", j.describe(), c.restAdvice(m.state()))
	}
}

// checkDeferred looks at the events that a machine still holds at the end of a run.
// Their senders were told that all is well, so each is a fault unless it is allowed.
func (c *checker) checkDeferred(m *machine) {
	if event := c.heldEvent(m); event != "" {
		c.fail(NeverRests, "deferred "+event, "%s still defers %s in state %s, and nothing more can happen; if it may, call MayStayDeferred(%q)",
			m.member.Name(), event, m.state(), event)
	}
}

// holdsEvents reports whether any machine defers an event that may not stay deferred.
func (c *checker) holdsEvents() bool {
	return slices.ContainsFunc(c.monitor.machines, func(m *machine) bool { return c.heldEvent(m) != "" })
}

// heldEvent returns the first event that a machine defers and may not go on deferring, or "".
func (c *checker) heldEvent(m *machine) string {
	for _, event := range m.deferred() {
		if !slices.Contains(c.mayStayDeferred, event) {
			return event
		}
	}
	return ""
}

// failStillBusy fails a run that has reached its limit of steps or moves.
func (c *checker) failStillBusy() {
	var where, advice string
	if m := c.unfinishedMachine(); m != nil {
		where = fmt.Sprintf(", with %s in state %s", m.member.Name(), m.state())
		advice = c.restAdvice(m.state()) + "; "
	}
	for _, m := range c.monitor.machines {
		if event := c.heldEvent(m); event != "" && where == "" {
			where = fmt.Sprintf(", with %s still deferring %s", m.member.Name(), event)
			advice = fmt.Sprintf("if it may, call MayStayDeferred(%q); ", event)
		}
	}
	c.fail(NeverRests, "", "still busy after %d steps%s; %sif it is only a long run, raise MaxSteps", c.monitor.steps, where, advice)
}

// restAdvice says how to allow a run to end in a state. It also points
// out any name given to MayRestIn that matches no state.
func (c *checker) restAdvice(state string) string {
	advice := fmt.Sprintf("if it may stay there, call MayRestIn(%q)", state)
	isUnknown := func(leaf string) bool { return !c.monitor.coverage.hasState(leaf) }
	for _, name := range c.mayRestIn {
		if isUnknown(name) && slices.ContainsFunc(strings.Split(name, "+"), isUnknown) {
			advice += fmt.Sprintf(" (%q is not the stored name of a leaf)", name)
		}
	}
	return advice
}
