package sim

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
	"github.com/fsmgen/fsmgen/runtime/sim/internal/order"
)

// trace is what has happened in a run. Most runs pass, so it becomes text only on demand.
type trace struct {
	lines []line
	// snapshots makes add turn each event's payload into text at once.
	snapshots bool
	// cycle is for a Failure's Cycle.
	cycle int
	// actor is whoever performs the present action.
	actor actor
}

// line is one thing that happened. Its kind decides which of the other fields are set.
type line struct {
	kind lineKind
	// fate is what became of an event from the queue, if it neither took an arc nor failed.
	fate fate
	// by is who has sent an event from the queue or over a link, has called Choose, or has met an error.
	by actor
	// label is the name of a sender or job, a list of deferred events, or what an error is introduced with.
	label   string
	machine dispatch.Member
	ev      dispatch.Event
	// from is the state in which the event arrived, or the bare name of the sender of a Do. outcome and to are set if an event took an arc.
	from, outcome, to string
	// number is that of a job, or what World.Choose has returned.
	number int
	wait   time.Duration
	err    error
}

type lineKind uint8

const (
	eventHandled lineKind = iota
	timeoutHandled
	raisedHandled
	deferredHandled
	alwaysTaken
	resultDiscarded
	deferredChanged
	stepFailed
	eventSent
	eventSentEarlier
	eventTransmitted
	eventDuplicated
	eventLost
	machineCrashed
	sendRefused
	senderActed
	jobPaused
	jobBlocked
	jobFinished
	jobDelivered
	timePassed
	timeoutQueued
	numberChosen
)

type fate uint8

const (
	fateIgnored fate = iota
	fateDeferred
	fateDiscarded
)

// snapshot is an event together with its text at the time when it was traced.
type snapshot struct {
	dispatch.Event
	text string
}

func (t *trace) add(l line) {
	if t.snapshots && l.ev != nil {
		l.ev = snapshot{l.ev, describeEvent(l.ev)}
	}
	t.lines = append(t.lines, l)
}

func (t *trace) addError(label string, err error) {
	t.add(line{kind: stepFailed, by: t.actor, label: label, err: err})
}

// addWait adds time that has passed.
func (t *trace) addWait(wait time.Duration) {
	if last := len(t.lines) - 1; last >= 0 && t.lines[last].kind == timePassed {
		t.lines[last].wait = order.Sum(t.lines[last].wait, wait)
	} else {
		t.add(line{kind: timePassed, wait: wait})
	}
}

// omitQueuing is called before a time-out's step. That the time-out has fallen due goes without saying if nothing has happened since.
func (t *trace) omitQueuing(machine dispatch.Member) {
	last := len(t.lines) - 1
	if last > 0 && t.lines[last].kind == timeoutQueued && t.lines[last].machine == machine && t.lines[last-1].kind == timePassed {
		t.lines = t.lines[:last]
	}
}

// lacksArc reports whether the line is of an event from the queue that has taken no arc.
func (l *line) lacksArc() bool {
	return (l.kind == eventHandled || l.kind == timeoutHandled) && l.to == ""
}

// describe returns the text of each line.
func (t *trace) describe() []string {
	var texts []string
	for i := range t.lines {
		l := &t.lines[i]
		text := l.describe()
		next := i + 1
		for next < len(t.lines) && (t.lines[next].kind == eventTransmitted || t.lines[next].kind == numberChosen) {
			next++
		}
		failed := next < len(t.lines) && t.lines[next].kind == stepFailed
		switch {
		case l.fate == fateDiscarded:
			text += ": discarded"
		case l.fate == fateDeferred:
			text += ": deferred"
		case l.lacksArc() && !failed:
			text += ": ignored"
		}
		texts = append(texts, text)
	}
	return texts
}

func (l *line) describe() string {
	switch l.kind {
	case eventHandled:
		return l.describeStep("gets")
	case timeoutHandled:
		return l.describeStep("times out with")
	case raisedHandled:
		return l.describeStep("gets the raised")
	case deferredHandled:
		return l.describeStep("gets the deferred")
	case alwaysTaken:
		return l.describeStep("takes")
	case resultDiscarded:
		return fmt.Sprintf("%s discards %s", l.machine.Name(), describeEvent(l.ev))
	case deferredChanged:
		return fmt.Sprintf("%s now holds %s", l.machine.Name(), cmp.Or(l.label, "no deferred event"))
	case stepFailed:
		return "  " + l.label + ": " + l.err.Error()
	case eventSent:
		return fmt.Sprintf("%s queues %s for %s", l.label, describeEvent(l.ev), l.machine.Name())
	case eventSentEarlier:
		return fmt.Sprintf("%s had queued %s for %s, ahead of what is now waiting", l.label, describeEvent(l.ev), l.machine.Name())
	case eventTransmitted:
		return fmt.Sprintf("  %s is sent to %s", describeEvent(l.ev), l.machine.Name())
	case eventDuplicated:
		return fmt.Sprintf("%s duplicates %s for %s", networkName, describeEvent(l.ev), l.machine.Name())
	case eventLost:
		return fmt.Sprintf("%s loses %s for %s", networkName, describeEvent(l.ev), l.machine.Name())
	case machineCrashed:
		return fmt.Sprintf("%s crashes in %s, and is restarted", l.machine.Name(), l.from)
	case sendRefused:
		return fmt.Sprintf("%s cannot queue %s for %s: %v", l.label, describeEvent(l.ev), l.machine.Name(), l.err)
	case jobPaused:
		return fmt.Sprintf("%s of %s works, and then waits", l.job(), l.machine.Name())
	case jobBlocked:
		return fmt.Sprintf("%s of %s blocks", l.job(), l.machine.Name())
	case jobFinished:
		if l.err != nil {
			return fmt.Sprintf("%s of %s fails: %v", l.job(), l.machine.Name(), l.err)
		}
		return fmt.Sprintf("%s of %s does its work", l.job(), l.machine.Name())
	case jobDelivered:
		return fmt.Sprintf("%s queues its result for %s", l.job(), l.machine.Name())
	case timeoutQueued:
		return fmt.Sprintf("the time-out %s of %s falls due", l.label, l.machine.Name())
	case numberChosen:
		return fmt.Sprintf("  Choose returns %d", l.number)
	case timePassed:
		return fmt.Sprintf("%v passes", l.wait)
	default: // senderActed
		return l.label
	}
}

func (l *line) job() string { return describeJob(l.number, l.label) }

func (l *line) describeStep(verb string) string {
	text := fmt.Sprintf("%s in %s %s %s", l.machine.Name(), l.from, verb, describeEvent(l.ev))
	if l.to != "" {
		text += bracket(l.outcome) + " -> " + l.to
	}
	return text
}

// describeEvent returns an event's name and its payload, with long values cut short.
func describeEvent(ev dispatch.Event) string {
	if s, ok := ev.(snapshot); ok {
		return s.text
	}
	var params []string
	for pair := range slices.Chunk(ev.Payload(), 2) {
		params = append(params, fmt.Sprintf("%v: %.60s", pair[0], describeValue(pair[1])))
	}
	if params == nil {
		return ev.String()
	}
	return ev.String() + "(" + strings.Join(params, ", ") + ")"
}

func describeValue(value any) string {
	if ref, ok := value.(dispatch.Member); ok && reflect.ValueOf(ref).Kind() == reflect.Pointer && !reflect.ValueOf(ref).IsNil() {
		return ref.Name()
	}
	return cmp.Or(fmt.Sprint(value), `""`)
}

// commonPrefix returns the number of lines for which two traces agree.
func (t *trace) commonPrefix(other *trace) int {
	n := 0
	for n < len(t.lines) && n < len(other.lines) && t.lines[n].matches(&other.lines[n]) {
		n++
	}
	return n
}

// matches reports whether two lines from different runs record the same thing. It ignores
// payloads and the text of errors, which may hold addresses or temporary paths.
func (l *line) matches(other *line) bool {
	return l.kind == other.kind && l.fate == other.fate &&
		l.number == other.number &&
		l.wait == other.wait &&
		(l.err == nil) == (other.err == nil) &&
		l.from == other.from && l.outcome == other.outcome && l.to == other.to &&
		(l.machine == nil || l.machine.Name() == other.machine.Name()) &&
		(l.ev == nil || l.ev.String() == other.ev.String())
}
