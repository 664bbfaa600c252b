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
	// leaves and events are keyed by stored name, which is what coverage files use.
	leaves  map[string]*machine.State
	events  map[string]*machine.Event
	taken   map[arcKey]bool
	unknown int
}

// arcKey identifies an arc. outcome is empty unless a hook chooses the target.
type arcKey struct {
	from    *machine.State
	event   *machine.Event
	outcome string
}

// NewCoverage returns a Coverage in which no arc has been taken.
func NewCoverage(m *machine.Machine) *Coverage {
	c := &Coverage{name: m.Name, leaves: map[string]*machine.State{}, events: map[string]*machine.Event{}, taken: map[arcKey]bool{}}
	for _, leaf := range m.Leaves {
		c.leaves[leaf.As] = leaf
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
		var line struct{ Machine, From, Event, Outcome string }
		err := json.Unmarshal(lines.Bytes(), &line)
		if err != nil || line.Machine == "" {
			return fmt.Errorf("line %d is not an arc as tests write them to FSMGEN_COVERAGE", number)
		}
		if line.Machine != c.name {
			continue
		}
		key := arcKey{from: c.leaves[line.From], event: c.events[line.Event], outcome: line.Outcome}
		if key.exists() {
			c.taken[key] = true
		} else {
			c.unknown++
		}
	}
	return lines.Err()
}

func (k arcKey) exists() bool {
	return k.from != nil && k.event != nil &&
		slices.ContainsFunc(k.from.Rules[k.event.Index].Arcs(k.from), func(a machine.Arc) bool { return a.Outcome == k.outcome })
}

// Taken returns the number of distinct arcs that were taken.
func (c *Coverage) Taken() int { return len(c.taken) }

// Unknown returns the number of lines that name this machine but match none of its arcs.
func (c *Coverage) Unknown() int { return c.unknown }
