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

// Coverage is the arcs of one machine that tests have taken.
type Coverage struct {
	name    string
	leaves  map[string]*machine.State
	events  map[string]*machine.Event
	taken   map[arcKey]bool
	unknown int
}

type arcKey struct {
	from    *machine.State
	event   *machine.Event
	outcome string
}

// NewCoverage starts with no arc taken.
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

// Read adds the lines that runtime/sim and the test driver write. It passes over those of other machines.
func (c *Coverage) Read(r io.Reader) error {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	for number := 1; lines.Scan(); number++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		var line struct{ Machine, From, Event, Outcome string }
		if err := json.Unmarshal(lines.Bytes(), &line); err != nil || line.Machine == "" {
			return fmt.Errorf("line %d is not an arc as tests write them to FSMGEN_COVERAGE", number)
		}
		if key := (arcKey{c.leaves[line.From], c.events[line.Event], line.Outcome}); line.Machine == c.name && key.exists() {
			c.taken[key] = true
		} else if line.Machine == c.name {
			c.unknown++
		}
	}
	return lines.Err()
}

func (k arcKey) exists() bool {
	return k.from != nil && k.event != nil &&
		slices.ContainsFunc(k.from.Rules[k.event.Index].Arcs(k.from), func(a machine.Arc) bool { return a.Outcome == k.outcome })
}

// Taken counts the arcs.
func (c *Coverage) Taken() int { return len(c.taken) }

// Unknown counts the lines about this machine that fit none of its arcs.
func (c *Coverage) Unknown() int { return c.unknown }
