// Package world is the seeded outside of a machine under test: it picks what to
// ask of the machine, decides what each hook does, runs the timers and jobs, and
// writes down all that happens. Two machines that behave alike leave the same log.
package world

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// Event is an event's index, and the number that its payload is made from:
// parameter i is Seed+i, in its own type.
type Event struct{ Kind, Seed int }

// Subject is a generated machine or the interpreter. Its methods stand for those of
// the generated API, and describe their results in words.
type Subject interface {
	// Begin makes the machine, with Restore or, if state is "", with New.
	Begin(state string)
	Start() string
	Fire(Event) string
	FireWithResult(Event) string
	Can(Event) string
	TryAlways() string
	Raise(Event)
	PanicTookEffect() bool
	// Reload replaces the machine with one that is restored from its snapshot.
	Reload() string
	// State is the name of the state, and View is all else that can be asked between steps.
	State() string
	View() string
}

// Walk says how to exercise one machine.
type Walk struct {
	// Machine is the machine's number, and Kinds is how many events it has.
	Machine, Kinds int
	Seed           uint64
	// From is the argument of Begin.
	From string
	// Observed is whether the machine gets observers.
	Observed bool
	Moves    int
	// IsCalm makes it a walk that a reader could take in the page's stepper. See calm.go.
	IsCalm bool
}

// World is one walk in progress.
type World struct {
	Walk
	subject Subject
	random  *rand.Rand
	// clock counts the moves, and the hooks that may have effects. Guards answer by it.
	clock int
	// lines is the log of the current move.
	lines []string
	// timers describes each running timer, and starts counts how often a timer or job has started.
	timers map[string]string
	starts map[string]int
	jobs   []*job
	// discards are the results that the machine has thrown away in the current move.
	discards []string
	// ran has the hooks of the current move of a calm walk.
	ran []string
}

// New returns a world that is ready for Run.
func New(walk Walk) *World {
	return &World{Walk: walk, random: rand.New(rand.NewPCG(walk.Seed, 0)), timers: map[string]string{}, starts: map[string]int{}}
}

// Run takes the walk, and returns a log for the making of the machine and one for each move.
func (w *World) Run(subject Subject) []string {
	w.subject = subject
	subject.Begin(w.From)
	if w.IsCalm {
		return w.runCalmly()
	}
	logs := []string{w.endMove("made")}
	for range w.Moves {
		w.clock++
		logs = append(logs, w.endMove(w.move()))
	}
	return logs
}

// move asks one thing of the machine, and describes the answer.
func (w *World) move() (result string) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case hookPanic:
			result = "panic in " + string(cause)
		default:
			result = fmt.Sprint("crash: ", cause)
		}
	}()
	ev := w.event()
	choice := w.random.IntN(100)
	switch {
	case choice < 3 || w.clock == 1 && choice >= 70:
		w.Note("Start")
		return w.subject.Start()
	case choice < 6:
		w.Note("TryAlways")
		return w.subject.TryAlways()
	case choice < 10 || w.clock == 1 && choice >= 55:
		w.Note("Reload")
		return w.subject.Reload()
	case choice < 20:
		w.Note("Can %d", ev.Kind)
		return w.subject.Can(ev)
	case choice < 40 && len(w.jobs) > 0:
		return w.finishJob()
	case choice < 65:
		w.Note("FireWithResult %d", ev.Kind)
		return w.fire(func() string { return w.subject.FireWithResult(ev) })
	default:
		w.Note("Fire %d", ev.Kind)
		return w.fire(func() string { return w.subject.Fire(ev) })
	}
}

// fire sends an event, and notes whether it took effect if a hook panics.
func (w *World) fire(send func() string) (result string) {
	defer func() {
		if result == "" {
			w.Note("took effect: %t", w.subject.PanicTookEffect())
		}
	}()
	return send()
}

func (w *World) endMove(result string) string {
	// Once a refusal is certain, a machine is free to run more guards or not. A panic may hide a refusal.
	if strings.Contains(result, "rejected") || strings.HasPrefix(result, "panic") {
		w.lines = slices.DeleteFunc(w.lines, func(line string) bool { return strings.HasPrefix(line, guardPrefix) })
	}
	var timers []string
	for _, timer := range w.timers {
		timers = append(timers, timer)
	}
	slices.Sort(timers)
	slices.Sort(w.discards)
	w.Note("= %s", result)
	w.Note("now in %q: %s", w.subject.State(), w.subject.View())
	w.Note("timers %q, jobs %v, discards %v", timers, w.jobs, w.discards)
	log := strings.Join(w.lines, "\n")
	w.lines = nil
	w.discards = nil
	return log
}

func (w *World) event() Event { return Event{w.random.IntN(w.Kinds), w.seed()} }

func (w *World) seed() int { return 1 + w.random.IntN(900) }

// Note adds a line to the log.
func (w *World) Note(format string, args ...any) {
	w.lines = append(w.lines, fmt.Sprintf(format, args...))
}

// StartTimer notes a running timer. The count of its starts tells a restart from a timer that runs on.
func (w *World) StartTimer(name string, after time.Duration, event string) {
	if _, running := w.timers[name]; running {
		w.Note("timer %q started twice", name)
	}
	w.starts[name]++
	w.timers[name] = fmt.Sprintf("%s fires %s after %v, start %d", name, event, after, w.starts[name])
}

// StopTimer forgets a timer.
func (w *World) StopTimer(name string) { delete(w.timers, name) }
