// Package walk is copied into the program that the tests build. It takes walks through machines of any make, and answers
// their hooks and callbacks alike.
package walk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"slices"
	"strings"

	"github.com/looplab/fsm"
	"github.com/qmuntal/stateless"
)

// Walk is a list of events for one machine.
type Walk struct {
	Machine string
	Events  []string
	// Fallible has the names of the hooks that sometimes fail.
	Fallible []string
	Seed     int
}

// Step is what came of starting a machine, or of one event.
type Step struct {
	State     string
	IsRefused bool
	// Hooks are those that ran, guards apart.
	Hooks []string
}

// World answers the hooks of one walk. An answer depends only on the hook's name and on the step.
type World struct {
	walk  Walk
	step  int
	hooks []string
}

// Pick returns a number below n.
func (w *World) Pick(name string, n int) int {
	hash := fnv.New32a()
	_, _ = fmt.Fprint(hash, w.walk.Seed, name, w.step, ".") // A hash takes any input.
	return int(hash.Sum32()>>8) % n
}

// Holds answers a guard. NotX is the opposite of X.
func (w *World) Holds(name string) bool {
	name, isDenied := strings.CutPrefix(name, "Not")
	return (w.Pick(name, 2) == 0) != isDenied
}

// Run notes that a hook has run, and returns its error. A hook named XAndY stands for X and then Y.
func (w *World) Run(name string) error {
	for part := range strings.SplitSeq(name, "And") {
		// The importer adds these endings where one callback becomes two hooks.
		part = strings.TrimSuffix(strings.TrimSuffix(part, "InState"), "Action")
		w.hooks = append(w.hooks, part)
		if slices.Contains(w.walk.Fallible, part) && w.Pick(part, 4) == 0 {
			return errors.New(part + " has failed")
		}
	}
	return nil
}

// Subject is a machine that has been started.
type Subject struct {
	Fire  func(event string) error
	State func() string
}

// Looplab adapts a machine of looplab/fsm, which returns an error for a transition to the same state although it takes it.
func Looplab(m *fsm.FSM) Subject {
	return Subject{State: m.Current, Fire: func(event string) error {
		err := m.Event(context.Background(), event)
		if _, stays := errors.AsType[fsm.NoTransitionError](err); stays {
			return nil
		}
		return err
	}}
}

// Stateless adapts a machine of qmuntal/stateless, whose triggers print as their names.
func Stateless(m *stateless.StateMachine, triggers ...stateless.Trigger) Subject {
	return Subject{State: func() string { return fmt.Sprint(m.MustState()) }, Fire: func(event string) error {
		return m.Fire(triggers[slices.IndexFunc(triggers, func(t stateless.Trigger) bool { return fmt.Sprint(t) == event })])
	}}
}

// Main reads walks as JSON, and writes their steps.
func Main(machines map[string]func(*World) Subject) error {
	var walks []Walk
	if err := json.NewDecoder(os.Stdin).Decode(&walks); err != nil {
		return err
	}
	logs := make([][]Step, len(walks))
	for i, walk := range walks {
		w := &World{walk: walk}
		subject := machines[walk.Machine](w)
		logs[i] = []Step{{State: subject.State()}}
		for _, event := range walk.Events {
			w.step++
			w.hooks = nil
			err := subject.Fire(event)
			logs[i] = append(logs[i], Step{subject.State(), err != nil, w.hooks})
		}
	}
	return json.NewEncoder(os.Stdout).Encode(logs)
}
