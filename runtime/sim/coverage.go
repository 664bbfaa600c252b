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

	"github.com/fsmgen/fsmgen/runtime/contract"
	"github.com/fsmgen/fsmgen/runtime/dispatch"
)

// Arc is one transition: an outcome of an event in a state, by stored names.
type Arc struct {
	// In a statechart, From is the leaf or parallel state that the arc starts from, and Event may be "always".
	Machine, From, Event string
	// Outcome is "" on a single arc, and To is "" for an outcome that rejects.
	// The outcome of a guarded rule includes its conditions, as in "if Ready" or "if Ready: ok".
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
	name         string
	arcs         []Arc
	isStatechart bool
	// hasFinal is set if the machine can be in a final state.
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
	if chart, ok := machine.(contract.Statechart); ok {
		m.isStatechart = true
		m.hasFinal = chart.HasFinalStates()
	}
	c.byType[key] = m
	c.machines = append(c.machines, m)
	return m
}

func (m *machineCoverage) markTaken(from, event, outcome string) {
	m.taken[arcKey{from, event, outcome}] = true
}

// markArc is markTaken as a contract.ArcVisitor.
func (m *machineCoverage) markArc(from, event, outcome, _ string, _ bool) {
	m.markTaken(from, event, outcome)
}

func (m *machineCoverage) markReached(state, event string) {
	m.reached[Pair{m.name, state, event}] = true
}

// hasState reports whether any arc of any machine leaves or enters a state or leaf of that name.
func (c *coverage) hasState(name string) bool {
	return slices.ContainsFunc(c.machines, func(m *machineCoverage) bool {
		return slices.ContainsFunc(m.arcs, func(arc Arc) bool {
			return arc.From == name || arc.To == name || slices.Contains(strings.Split(arc.To, "+"), name)
		})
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

// saveIfAsked saves the coverage if the environment names a file for it.
func (c *coverage) saveIfAsked() error {
	path := os.Getenv(coverageVariable)
	if path == "" {
		return nil
	}
	if err := c.save(path); err != nil {
		return fmt.Errorf("sim: %s: %w", coverageVariable, err)
	}
	return nil
}

// save appends the arcs that were taken to a file, as lines of JSON. It uses
// one write, because the tests of other packages may be appending theirs.
func (c *coverage) save(path string) error {
	var lines []byte
	for _, m := range c.machines {
		for arc := range m.taken {
			// Marshal cannot fail on a map of strings.
			line, _ := json.Marshal(m.fileFields(arc))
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

// fileFields returns an arc as a coverage file has it: with any guard apart from the outcome, and no event for an always rule.
func (m *machineCoverage) fileFields(arc arcKey) map[string]string {
	fields := map[string]string{"machine": m.name, "from": arc.from, "event": arc.event, "outcome": arc.outcome}
	if m.isStatechart && arc.event == contract.Always {
		fields["event"] = ""
	}
	if guarded, ok := strings.CutPrefix(arc.outcome, "if "); ok {
		fields["guard"], fields["outcome"], _ = strings.Cut(guarded, ": ")
	}
	return fields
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
