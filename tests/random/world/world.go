// Package world is the seeded outside of a machine under test: it picks the
// events, decides what each hook does, and writes down all that happens. Two
// machines that behave alike leave the same log.
package world

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// ErrHook is what a failing hook returns.
var ErrHook = errors.New("hook failed")

// Event is an event's index, and the number that its payload is made from:
// parameter i is Seed+i, in its own type.
type Event struct{ Kind, Seed int }

// Subject is a generated machine or the interpreter.
type Subject struct {
	// Fire describes its result: "ok", "rejected", "hook", "outcome", or "raised" and a list of those.
	Fire  func(Event) string
	Raise func(Event)
	State func() string
}

// World is one run.
type World struct {
	Subject
	random *rand.Rand
	kinds  int
	step   int
	timers map[string]string
	log    strings.Builder
}

// New returns a world for a machine with so many kinds of event.
func New(seed uint64, kinds int) *World {
	return &World{random: rand.New(rand.NewPCG(seed, 0)), kinds: kinds, timers: map[string]string{}}
}

// Run fires events and returns the log.
func (w *World) Run(steps int) string {
	for w.step = 1; w.step <= steps; w.step++ {
		ev := w.event()
		w.Note("fire %d", ev.Kind)
		result := w.fire(ev)
		var timers []string
		for _, timer := range w.timers {
			timers = append(timers, timer)
		}
		slices.Sort(timers)
		w.Note("= %s in %s with %v", result, w.State(), timers)
	}
	return w.log.String()
}

func (w *World) fire(ev Event) (result string) {
	defer func() {
		cause := recover()
		if cause != nil {
			result = fmt.Sprint("panic: ", cause)
		}
	}()
	return w.Fire(ev)
}

func (w *World) event() Event { return Event{w.random.IntN(w.kinds), 1 + w.random.IntN(900)} }

// Note adds a line to the log.
func (w *World) Note(format string, args ...any) { fmt.Fprintf(&w.log, format+"\n", args...) }

// Visit is the body of an enter hook, exit hook or observer. It may raise events or panic.
func (w *World) Visit(name string) {
	w.Note("%s in %s", name, w.State())
	for w.random.IntN(8) == 0 {
		w.Raise(w.event())
	}
	if w.random.IntN(40) == 0 {
		panic(name)
	}
}

// Hook is the body of an arc's hook. It may also fail, or choose no outcome.
func (w *World) Hook(name string, outcomes int, args ...any) (outcome int, err error) {
	for _, arg := range args {
		name += " " + strings.Trim(fmt.Sprint(arg), "[]ns")
	}
	w.Visit(name)
	switch w.random.IntN(20) {
	case 0:
		return 1, ErrHook
	case 1:
		return w.random.IntN(2) * (outcomes + 1), nil
	}
	return 1 + w.random.IntN(max(1, outcomes)), nil
}

// Ask is the body of a duration hook.
func (w *World) Ask(name string) time.Duration {
	w.Note("%s in %s", name, w.State())
	return time.Duration(w.random.IntN(100)) * time.Minute
}

// Start notes a running timer, and in which step it started.
func (w *World) Start(name string, after time.Duration, event string) {
	if _, running := w.timers[name]; running {
		w.Note("timer started twice")
	}
	w.timers[name] = fmt.Sprintf("%s/%v/%d", event, after, w.step)
}

// Stop forgets a timer.
func (w *World) Stop(name string) { delete(w.timers, name) }
