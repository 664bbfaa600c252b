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
func (c *checker) isAllowed(m *member) bool {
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

// isUnfinished reports whether a machine is attached, and may not stay in its state. One that has no final state may stay in any.
func (c *checker) isUnfinished(m *member) bool {
	return m.inspector != nil && m.coverage.hasFinal && !c.isAllowed(m)
}

// mayRest reports whether a machine may stay as it is, with the events that it defers.
func (c *checker) mayRest(m *member) bool { return !c.isUnfinished(m) && c.heldEvent(m) == "" }

func (c *checker) mayAllRest() bool {
	return !slices.ContainsFunc(c.monitor.members.all, func(m *member) bool { return !c.mayRest(m) })
}

// unfinishedMachine returns the first machine that is unfinished, or nil.
func (c *checker) unfinishedMachine() *member {
	for _, m := range c.monitor.members.all {
		if c.isUnfinished(m) {
			return m
		}
	}
	return nil
}

// checkRest checks a run in which nothing more can happen.
func (w *World) checkRest() {
	if len(w.members.all) == 0 {
		w.checker.checkInvariants() // There has been no step to check them after.
	}
	promises := 0
	for _, m := range w.members.all {
		promises += w.controls.Promises(m.ref)
	}
	w.checker.checkRest(w.jobs.paused(), promises)
}

// checkRest does the work of the World's method. paused has the jobs that
// are still waiting, and promises counts the results that the dispatcher still expects.
func (c *checker) checkRest(paused []*job, promises int) {
	if m := c.unfinishedMachine(); m != nil {
		name, state, _ := m.inspector.Status()
		c.fail(NeverRests, name+" "+state, "%s is left in state %s, which is not final, and nothing more can happen%s; %s",
			m.ref.Name(), state, c.describeOthers(m), c.restAdvice(state))
	}
	for _, j := range paused {
		c.checkWaitingJob(j)
	}
	if outside := promises - len(paused); outside > 0 {
		c.fail(Unrepeatable, "", "%d results are awaited from outside the simulator; give hooks the World's Pool", outside)
	}
	for _, m := range c.monitor.members.all {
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
	if m := c.monitor.members.of(j.Owner()); !c.isAllowed(m) {
		c.fail(NeverRests, "job", stillWaits+"; %s", j.describe(), c.restAdvice(m.state()))
	}
}

// checkDeferred looks at the events that a machine still holds at the end of a run.
// Their senders were told that all is well, so each is a fault unless it is allowed.
func (c *checker) checkDeferred(m *member) {
	if event := c.heldEvent(m); event != "" {
		c.fail(NeverRests, "deferred "+event, "%s still defers %s in state %s, and nothing more can happen; if it may, call MayStayDeferred(%q)",
			m.ref.Name(), event, m.state(), event)
	}
}

// heldEvent returns the first event that a machine defers and may not go on deferring, or "".
func (c *checker) heldEvent(m *member) string {
	for _, event := range m.deferred() {
		if !slices.Contains(c.mayStayDeferred, event) {
			return event
		}
	}
	return ""
}

// failStillBusy fails a run that has reached its limit of steps or moves.
func (c *checker) failStillBusy(owed uint32) {
	c.failOwed(owed, fmt.Sprintf("the run has taken %d steps; if it is only a long run, raise MaxSteps", c.monitor.steps))
	where, advice := c.describeUnrest()
	c.fail(NeverRests, "", "still busy after %d steps%s; %sif it is only a long run, raise MaxSteps", c.monitor.steps, where, advice)
}

// failLivelock fails a run that has gone round a cycle.
func (c *checker) failLivelock() {
	where, advice := c.describeUnrest()
	if advice != "" {
		advice = "; end the cycle, or " + strings.TrimSuffix(advice, "; ")
	}
	c.fail(NeverRests, "", "the run can go on for ever although everyone gets a turn%s%s", where, advice)
}

// describeUnrest names a machine that may not stay as it is, if there is one. Both results are parts of a message.
func (c *checker) describeUnrest() (where, advice string) {
	if m := c.unfinishedMachine(); m != nil {
		where = fmt.Sprintf(", with %s in state %s%s", m.ref.Name(), m.state(), c.describeOthers(m))
		advice = c.restAdvice(m.state()) + "; "
	}
	for _, m := range c.monitor.members.all {
		if event := c.heldEvent(m); event != "" && where == "" {
			where = fmt.Sprintf(", with %s still deferring %s", m.ref.Name(), event)
			advice = fmt.Sprintf("if it may, call MayStayDeferred(%q); ", event)
		}
	}
	return where, advice
}

// describeOthers names a few more machines that are unfinished, since they may be waiting for each other.
func (c *checker) describeOthers(first *member) string {
	const most = 4
	var others []string
	for _, m := range c.monitor.members.all {
		if m != first && c.isUnfinished(m) && len(others) < most {
			others = append(others, m.ref.Name()+" is in "+m.state())
		}
	}
	if others == nil {
		return ""
	}
	return " (" + strings.Join(others, ", ") + ")"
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
