package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// Arc is one outcome of one pair, by stored names.
type Arc struct {
	Machine, From, Event string
	// Outcome is "" on a single arc, and To is "" for an outcome that rejects.
	Outcome, To string
}

func (a Arc) String() string {
	to := a.To
	if to == "" {
		to = "reject"
	}
	return fmt.Sprintf("%s: %s on %s%s -> %s", a.Machine, a.From, a.Event, bracket(a.Outcome), to)
}

func bracket(outcome string) string {
	if outcome == "" {
		return ""
	}
	return " [" + outcome + "]"
}

// Pair is an event that has come to a machine in a state, by stored names.
type Pair struct{ Machine, State, Event string }

// coverage counts over all runs, for each type of machine.
type coverage struct {
	types  []*arcs
	byType map[reflect.Type]*arcs
}

type arcs struct {
	machine  string
	reached  map[Pair]bool
	all      []Arc
	taken    map[arcKey]bool
	hasFinal bool
}

type arcKey struct{ from, event, outcome string }

func newCoverage() *coverage { return &coverage{byType: map[reflect.Type]*arcs{}} }

func (c *coverage) of(machine dispatch.Inspector) *arcs {
	a := c.byType[reflect.TypeOf(machine)]
	if a == nil {
		name, _, _ := machine.Status()
		a = &arcs{machine: name, reached: map[Pair]bool{}, taken: map[arcKey]bool{}}
		machine.ArcNames(func(from, event, outcome, to string, toFinal bool) {
			a.all, a.hasFinal = append(a.all, Arc{name, from, event, outcome, to}), a.hasFinal || toFinal
		})
		c.byType[reflect.TypeOf(machine)], c.types = a, append(c.types, a)
	}
	return a
}

func (c *coverage) hasState(name string) bool {
	return slices.ContainsFunc(c.types, func(a *arcs) bool {
		return slices.ContainsFunc(a.all, func(arc Arc) bool { return arc.From == name || arc.To == name })
	})
}

func (a *arcs) take(from, event, outcome string) { a.taken[arcKey{from, event, outcome}] = true }

func (c *coverage) untaken() (untaken []Arc) {
	for _, a := range c.types {
		for _, arc := range a.all {
			if !a.taken[arcKey{arc.From, arc.Event, arc.Outcome}] {
				untaken = append(untaken, arc)
			}
		}
	}
	return untaken
}

// save adds the arcs that were taken to a file, in one write, since other packages' tests may be adding theirs.
func (c *coverage) save(path string) error {
	var lines []byte
	for _, a := range c.types {
		for arc := range a.taken {
			line, _ := json.Marshal(map[string]string{"machine": a.machine, "from": arc.from, "event": arc.event, "outcome": arc.outcome})
			lines = append(append(lines, line...), '\n')
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}

func (a *arcs) reach(state, event string) { a.reached[Pair{a.machine, state, event}] = true }

func (c *coverage) reached() map[Pair]bool {
	all := map[Pair]bool{}
	for _, a := range c.types {
		maps.Copy(all, a.reached)
	}
	return all
}

func describeUntaken(untaken []Arc) string {
	if untaken == nil {
		return "; every arc was taken"
	}
	var text strings.Builder
	text.WriteString("; never taken:")
	for _, arc := range untaken {
		text.WriteString("\n  " + arc.String())
	}
	return text.String()
}
