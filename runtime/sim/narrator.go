package sim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/runtime/sim/story"
)

// narrator turns the lines of a failed run into steps. It numbers the participants in the order in which they appear.
type narrator struct {
	lines   []line
	members *members

	participants []story.Participant
	indexes      map[identity]int
}

// identity tells participants apart. Machines may share a name, so it has the member of a machine, or of a job's owner.
type identity struct {
	role   story.Role
	name   string
	member *member
}

func newNarrator(w *World) *narrator {
	return &narrator{lines: w.trace.lines, members: &w.members, indexes: map[identity]int{}}
}

// narrate returns a step for each line. texts has the text of each.
func (n *narrator) narrate(texts []string) []story.Step {
	steps := make([]story.Step, len(n.lines))
	for i := range n.lines {
		l := &n.lines[i]
		from, to := n.ends(i)
		steps[i] = story.Step{From: from, To: to, Text: strings.TrimLeft(texts[i], " "), Fault: l.fault()}
		if l.ev != nil {
			steps[i].Event = l.ev.String()
		}
	}
	n.addStates(steps)
	return steps
}

// ends returns who acts in a line, and on whom.
func (n *narrator) ends(i int) (from, to int) {
	l := &n.lines[i]
	switch l.kind {
	case eventHandled:
		// Anyone but a machine has a line of their own for queuing the event.
		if l.by.isMachine() {
			return n.actor(i), n.machine(l)
		}
		return alone(n.machine(l))
	case timeoutHandled:
		return n.clock(), n.machine(l)
	case eventSent, eventSentEarlier, sendRefused:
		return n.sender(l.label), n.machine(l)
	case eventTransmitted:
		return n.actor(i), n.sender(networkName)
	case eventLost:
		return n.sender(networkName), n.machine(l)
	case eventDuplicated:
		return alone(n.sender(networkName))
	case senderActed:
		return alone(n.sender(l.from))
	case jobPaused, jobBlocked, jobFinished:
		return alone(n.job(l))
	case jobDelivered:
		return n.job(l), n.machine(l)
	case timePassed, timeoutQueued:
		return alone(n.clock())
	case stepFailed, numberChosen:
		return alone(n.actor(i))
	default: // A machine's own step.
		return alone(n.machine(l))
	}
}

func alone(participant int) (from, to int) { return participant, participant }

// actor returns the participant that a line's by field stands for.
func (n *narrator) actor(i int) int {
	switch by := n.lines[i].by; {
	case by.isMachine():
		return n.member(n.members.all[by.machine()])
	case by == byJob:
		// A job's line follows its work.
		for j := i; j < len(n.lines); j++ {
			if l := &n.lines[j]; l.kind == jobPaused || l.kind == jobBlocked || l.kind == jobFinished {
				return n.job(l)
			}
		}
	case by == byDo:
		// A sender's line comes before its call.
		for j := i; j >= 0; j-- {
			if l := &n.lines[j]; l.kind == senderActed {
				return n.sender(l.from)
			}
		}
	}
	return n.scenario()
}

// addStates fills in the state after each step of a machine, and each machine's first state.
//
// A run spends no time on noting these. Where a line does not name the state that it leads to, that is the
// one in which the machine's next line finds it, or else its state now. So this goes through the lines backwards.
func (n *narrator) addStates(steps []story.Step) {
	for _, m := range n.members.all {
		index := n.member(m) // This adds a machine to which nothing has happened.
		n.participants[index].State = m.lastState()
	}
	for i := range slices.Backward(steps) {
		l, subject := &n.lines[i], &n.participants[steps[i].To]
		switch {
		case subject.Role != story.Machine:
		case l.kind == machineCrashed:
			steps[i].State = subject.State
			subject.State = l.from
		case l.from != "":
			steps[i].State = cmp.Or(l.to, l.from)
			subject.State = l.from
		case l.kind == stepFailed || l.kind == resultDiscarded || l.kind == deferredChanged:
			steps[i].State = subject.State
		}
	}
}

func (n *narrator) machine(l *line) int { return n.member(n.members.of(l.machine)) }

func (n *narrator) member(m *member) int {
	return n.index(identity{story.Machine, m.ref.Name(), m})
}

// job gives the jobs of one name and machine a single participant, so that retries do not widen a diagram.
func (n *narrator) job(l *line) int {
	name := "jobs of " + l.machine.Name()
	if l.label != "" {
		name = l.label + " of " + l.machine.Name()
	}
	return n.index(identity{story.Job, name, n.members.of(l.machine)})
}

func (n *narrator) sender(name string) int {
	if name == networkName {
		return n.index(identity{role: story.Network, name: name})
	}
	return n.index(identity{role: story.Sender, name: name})
}

func (n *narrator) clock() int { return n.index(identity{role: story.Clock, name: "the clock"}) }

func (n *narrator) scenario() int {
	return n.index(identity{role: story.Scenario, name: "the scenario"})
}

// index returns a participant's index, and adds the participant if it is new.
func (n *narrator) index(who identity) int {
	index, known := n.indexes[who]
	if !known {
		index = len(n.participants)
		n.indexes[who] = index
		n.participants = append(n.participants, story.Participant{Role: who.role, Name: who.name})
	}
	return index
}

func (l *line) fault() story.Fault {
	switch {
	case l.kind == eventLost || l.kind == sendRefused:
		return story.Lost
	case l.kind == stepFailed || l.kind == machineCrashed || l.kind == jobBlocked || l.kind == jobFinished && l.err != nil:
		return story.Failed
	}
	return ""
}
