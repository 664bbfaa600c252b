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

// Arc is one transition: an outcome of an event in a state, by stored names.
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

// bracket formats an outcome to follow its event.
func bracket(outcome string) string {
	if outcome == "" {
		return ""
	}
	return " [" + outcome + "]"
}

// Pair is a state of a machine and an event that it got there, by stored names.
type Pair struct{ Machine, State, Event string }

// coverage records what all the runs together have exercised.
type coverage struct {
	// machines has one element for each type of machine, in the order of first attachment.
	machines []*machineCoverage
	byType   map[reflect.Type]*machineCoverage
}

// machineCoverage is the coverage of one type of machine.
type machineCoverage struct {
	name string
	arcs []Arc
	// hasFinal is set if any arc leads to a final state.
	hasFinal bool
	taken    map[arcKey]bool
	reached  map[Pair]bool
}

// arcKey identifies an arc within its machine.
type arcKey struct{ from, event, outcome string }

func newCoverage() *coverage { return &coverage{byType: map[reflect.Type]*machineCoverage{}} }

// of returns the coverage of a machine's type, and adds that type if it is new.
func (c *coverage) of(machine dispatch.Inspector) *machineCoverage {
	key := reflect.TypeOf(machine)
	if m, ok := c.byType[key]; ok {
		return m
	}
	name, _, _ := machine.Status()
	m := &machineCoverage{name: name, taken: map[arcKey]bool{}, reached: map[Pair]bool{}}
	machine.ArcNames(func(from, event, outcome, to string, toFinal bool) {
		m.arcs = append(m.arcs, Arc{name, from, event, outcome, to})
		m.hasFinal = m.hasFinal || toFinal
	})
	c.byType[key] = m
	c.machines = append(c.machines, m)
	return m
}

func (m *machineCoverage) markTaken(from, event, outcome string) {
	m.taken[arcKey{from, event, outcome}] = true
}

func (m *machineCoverage) markReached(state, event string) {
	m.reached[Pair{m.name, state, event}] = true
}

// hasState reports whether any arc of any machine leaves or enters a state of that name.
func (c *coverage) hasState(name string) bool {
	return slices.ContainsFunc(c.machines, func(m *machineCoverage) bool {
		return slices.ContainsFunc(m.arcs, func(arc Arc) bool { return arc.From == name || arc.To == name })
	})
}

func (c *coverage) untaken() []Arc {
	var untaken []Arc
	for _, m := range c.machines {
		for _, arc := range m.arcs {
			if !m.taken[arcKey{arc.From, arc.Event, arc.Outcome}] {
				untaken = append(untaken, arc)
			}
		}
	}
	return untaken
}

func (c *coverage) reached() map[Pair]bool {
	all := map[Pair]bool{}
	for _, m := range c.machines {
		maps.Copy(all, m.reached)
	}
	return all
}

// save appends the arcs that were taken to a file, as lines of JSON. It uses
// one write, because the tests of other packages may be appending theirs.
func (c *coverage) save(path string) error {
	var lines []byte
	for _, m := range c.machines {
		for arc := range m.taken {
			// Marshal cannot fail on a map of strings.
			line, _ := json.Marshal(map[string]string{"machine": m.name, "from": arc.from, "event": arc.event, "outcome": arc.outcome})
			lines = append(lines, line...)
			lines = append(lines, '\n')
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, writeErr := file.Write(lines)
	closeErr := file.Close()
	return errors.Join(writeErr, closeErr)
}

// describeUntaken returns the end of the line that Run logs.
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
