package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// Failure is a run that went wrong.
type Failure struct {
	Kind    Kind
	Message string
	// Seed repeats it, through FSMGEN_SIM_SEED or FirstSeed.
	Seed uint64
	// Trace is the simplest run found with the same fault, a line for each thing that happened.
	Trace []string
	// Stack is set for a panic.
	Stack []byte
}

// longestTrace is how much of a trace Error shows: half from its start and half from its end.
const longestTrace = 80

func (f *Failure) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "seed %d %s: %s\n", f.Seed, f.Kind, f.Message)
	for i, line := range f.Trace {
		if hidden := len(f.Trace) - longestTrace; i < longestTrace/2 || i >= longestTrace/2+hidden {
			fmt.Fprintf(&text, "%4d  %s\n", i+1, line)
		} else if i == longestTrace/2 {
			fmt.Fprintf(&text, "      (%d more)\n", hidden)
		}
	}
	fmt.Fprintf(&text, "%sreplay it with %s=%d", f.Stack, seedVariable, f.Seed)
	return text.String()
}

// line is one thing that happened. It becomes text only if the run fails.
type line struct {
	kind                   lineKind
	who                    string
	to                     dispatch.Member
	ev                     dispatch.Event
	from, outcome, reached string
	number                 int
	wait                   time.Duration
	err                    error
}

type lineKind uint8

const (
	handles lineKind = iota
	timesOut
	raises
	fails
	sends
	refused
	acts
	jobWaits
	jobRan
	jobDelivered
	waits
)

func (w *World) note(l line) {
	if w.retelling && l.ev != nil {
		l.ev = told{l.ev, describe(l.ev)}
	}
	w.trace = append(w.trace, l)
}

// told is an event, and its text at the time.
type told struct {
	dispatch.Event
	text string
}

func (w *World) failure(seed uint64) *Failure {
	return &Failure{Kind: w.problem.kind, Message: w.problem.message, Seed: seed, Trace: w.describe(), Stack: w.stack}
}

func (w *World) describe() (texts []string) {
	for i, l := range w.trace {
		failedItself := i+1 < len(w.trace) && w.trace[i+1].kind == fails
		if text := l.String(); l.kind <= timesOut && l.reached == "" && !failedItself {
			texts = append(texts, text+": ignored")
		} else {
			texts = append(texts, text)
		}
	}
	return texts
}

func (l line) String() string {
	switch l.kind {
	case sends:
		return fmt.Sprintf("%s queues %s for %s", l.who, describe(l.ev), l.to.Name())
	case refused:
		return fmt.Sprintf("%s cannot queue %s for %s: %v", l.who, describe(l.ev), l.to.Name(), l.err)
	case acts:
		return l.who
	case jobWaits:
		return fmt.Sprintf("job %d of %s works, and then waits", l.number, l.to.Name())
	case jobRan:
		if l.err != nil {
			return fmt.Sprintf("job %d of %s fails: %v", l.number, l.to.Name(), l.err)
		}
		return fmt.Sprintf("job %d of %s does its work", l.number, l.to.Name())
	case jobDelivered:
		return fmt.Sprintf("job %d queues its result for %s", l.number, l.to.Name())
	case waits:
		return fmt.Sprintf("%v passes", l.wait)
	case fails:
		return "  " + l.who + ": " + l.err.Error()
	}
	text := fmt.Sprintf("%s in %s %s %s", l.to.Name(), l.from, [...]string{"gets", "times out with", "gets the raised"}[l.kind], describe(l.ev))
	if l.reached != "" {
		text += bracket(l.outcome) + " -> " + l.reached
	}
	return text
}

func describe(ev dispatch.Event) string {
	if t, ok := ev.(told); ok {
		return t.text
	}
	var params []string
	for pair := range slices.Chunk(ev.Payload(), 2) {
		params = append(params, fmt.Sprintf("%v: %.60s", pair[0], fmt.Sprint(pair[1])))
	}
	if params == nil {
		return ev.String()
	}
	return ev.String() + "(" + strings.Join(params, ", ") + ")"
}

// same leaves out payloads and the text of errors, which may hold addresses or temporary paths.
func (l line) same(other line) bool {
	return l.kind == other.kind && l.number == other.number && l.wait == other.wait && (l.err == nil) == (other.err == nil) &&
		l.from == other.from && l.outcome == other.outcome && l.reached == other.reached &&
		(l.to == nil || l.to.Name() == other.to.Name()) && (l.ev == nil || l.ev.String() == other.ev.String())
}

// compare reports two runs of one seed that differ.
func compare(seed uint64, first, second *World) *Failure {
	at := 0
	for at < len(first.trace) && at < len(second.trace) && first.trace[at].same(second.trace[at]) {
		at++
	}
	if at == len(first.trace) && at == len(second.trace) && (first.problem == nil) == (second.problem == nil) {
		return nil
	}
	next := func(w *World) string {
		if at < len(w.trace) {
			return w.describe()[at]
		}
		return "the run ends"
	}
	return &Failure{
		Kind: Unrepeatable, Seed: seed,
		Trace: append(first.describe()[:at], "first time:  "+next(first), "second time: "+next(second)),
		Message: "the same seed gave two different runs; look for a goroutine, the wall clock, a map's order, " +
			"or state that outlives a run",
	}
}
