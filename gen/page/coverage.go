package page

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Coverage records which arcs of one machine tests have taken.
type Coverage struct {
	name string
	// sources and events are keyed by stored name, which is what coverage files use. A parallel state can share its
	// name with a leaf. The empty name of an always rule has a nil event.
	sources map[string][]*machine.State
	events  map[string]*machine.Event
	taken   map[arcKey]bool
	unknown int
}

// arcKey identifies an arc. event is nil for an always rule, and guard spells any conditions.
// outcome is empty unless a hook chooses the target.
type arcKey struct {
	from    *machine.State
	event   *machine.Event
	guard   string
	outcome string
}

// NewCoverage returns a Coverage in which no arc has been taken.
func NewCoverage(m *machine.Machine) *Coverage {
	c := &Coverage{name: m.Name, sources: map[string][]*machine.State{}, events: map[string]*machine.Event{"": nil}, taken: map[arcKey]bool{}}
	for _, source := range m.Sources {
		c.sources[source.As] = append(c.sources[source.As], source)
	}
	for _, e := range m.Events {
		c.events[e.As] = e
	}
	return c
}

// Read adds the arcs in a coverage file, which runtime/sim and the generated test driver write. It ignores the
// lines of other machines.
func (c *Coverage) Read(r io.Reader) error {
	// A file that has passed through a Windows tool may have a byte-order mark, or be in UTF-16.
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	for number := 1; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var line coverageLine
		err := json.Unmarshal(lines.Bytes(), &line)
		if err != nil || line.Machine == "" {
			return fmt.Errorf("line %d is not an arc as tests write them to FSMGEN_COVERAGE", number)
		}
		if line.Machine == c.name {
			c.add(line)
		}
	}
	return lines.Err()
}

// coverageLine is one line of a coverage file.
type coverageLine struct{ Machine, From, Event, Guard, Outcome string }

func (c *Coverage) add(line coverageLine) {
	event, isEvent := c.events[line.Event]
	for _, source := range c.sources[line.From] {
		key := arcKey{from: source, event: event, guard: line.Guard, outcome: line.Outcome}
		if isEvent && key.exists() {
			c.taken[key] = true
			return
		}
	}
	c.unknown++
}

func (k arcKey) exists() bool {
	hasOutcome := func(a machine.Arc) bool { return a.Outcome == k.outcome }
	return slices.ContainsFunc(k.from.Chain(k.event), func(rule *machine.Rule) bool {
		return rule.If.String() == k.guard && slices.ContainsFunc(rule.Arcs(k.from), hasOutcome)
	})
}

// Taken returns the number of distinct arcs that were taken.
func (c *Coverage) Taken() int { return len(c.taken) }

// Unknown returns the number of lines that name this machine but match none of its arcs.
func (c *Coverage) Unknown() int { return c.unknown }
