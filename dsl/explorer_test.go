package dsl_test

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// The checker never lists the combinations of regions. The explorer in this file does, for small
// machines, with every answer of their guards and every outcome. So it knows what the checker has to estimate.

// config is all that a machine remembers, apart from deferred events.
type config struct {
	// active is sorted by Order, and so is each list in history.
	active  []*machine.State
	history map[*machine.State][]*machine.State
}

func (c *config) has(s *machine.State) bool { return slices.Contains(c.active, s) }

func (c *config) key(m *machine.Machine) string {
	key := fmt.Sprint(machine.Names(c.active))
	for _, parent := range m.Remembered() {
		key += fmt.Sprint(machine.Names(c.history[parent]))
	}
	return key
}

// choice is a rule that a source has found.
type choice struct {
	source *machine.State
	rule   *machine.Rule
}

// trial is one event, or nil for the always rules, in one config with one set of the guards' answers.
type trial struct {
	from    *node
	event   *machine.Event
	choices []choice
	// steps has one entry for each outcome, unless the event is rejected or has no arc.
	steps []step
}

func (t trial) chose(kind machine.RuleKind) bool {
	return slices.ContainsFunc(t.choices, func(c choice) bool { return c.rule.Kind == kind })
}

type step struct {
	to                     *node
	left, entered, sources []*machine.State
	hasConflict            bool
}

type node struct {
	config
	trials []trial
}

type explorer struct {
	m     *machine.Machine
	nodes []*node
	byKey map[string]*node
}

// explore lists the configs that a machine can reach. It offers events even where an always rule would come first.
func explore(m *machine.Machine) []*node {
	x := &explorer{m: m, byKey: map[string]*node{}}
	x.nodeOf(config{active: m.InitialEntry().States, history: map[*machine.State][]*machine.State{}})
	for i := 0; i < len(x.nodes); i++ {
		n := x.nodes[i]
		for _, e := range append([]*machine.Event{nil}, m.Events...) {
			for answers := range 4 {
				n.trials = append(n.trials, x.try(n, e, map[string]bool{"G": answers&1 != 0, "H": answers&2 != 0}))
			}
		}
	}
	return x.nodes
}

func (x *explorer) nodeOf(c config) *node {
	key := c.key(x.m)
	if x.byKey[key] == nil {
		x.byKey[key] = &node{config: c}
		x.nodes = append(x.nodes, x.byKey[key])
	}
	return x.byKey[key]
}

func (x *explorer) try(n *node, e *machine.Event, guards map[string]bool) trial {
	t := trial{from: n, event: e}
	t.choices, _ = n.choose(x.m.Root, e, guards)
	if t.chose(machine.Reject) {
		return t
	}
	combinations := [][]machine.Arc{nil}
	for _, c := range t.choices {
		var longer [][]machine.Arc
		for _, arc := range c.rule.Arcs(c.source) {
			for _, arcs := range combinations {
				longer = append(longer, append(slices.Clone(arcs), arc))
			}
		}
		if longer != nil {
			combinations = longer
		}
	}
	for _, arcs := range combinations {
		if arcs != nil {
			t.steps = append(t.steps, x.take(n, arcs))
		}
	}
	return t
}

// choose returns the rules that the active sources in s find, and whether one of them is more than an `otherwise`.
func (c *config) choose(s *machine.State, e *machine.Event, guards map[string]bool) (choices []choice, answered bool) {
	for _, child := range s.Children {
		if c.has(child) {
			inner, innerAnswered := c.choose(child, e, guards)
			choices = append(choices, inner...)
			answered = answered || innerAnswered
		}
	}
	if answered || !s.IsSource() {
		return choices, answered
	}
	fails := func(cond machine.Condition) bool {
		if cond.In != nil {
			return c.has(cond.In) == cond.Not
		}
		return guards[cond.Hook.Name] == cond.Not
	}
	for _, rule := range s.Chain(e) {
		if !slices.ContainsFunc(rule.If, fails) {
			return []choice{{s, rule}}, !rule.Otherwise
		}
	}
	return choices, false
}

func (x *explorer) take(from *node, arcs []machine.Arc) (s step) {
	next := config{history: maps.Clone(from.history)}
	var taken []machine.Arc
	for _, arc := range arcs {
		if slices.ContainsFunc(taken, arc.ConflictsWith) {
			s.hasConflict = true
			continue
		}
		taken = append(taken, arc)
		s.sources = append(s.sources, arc.From)
		s.left = append(s.left, filter(arc.Leaving(), from.has)...)
	}
	for _, parent := range s.left {
		next.history[parent] = filter(parent.Subtree()[1:], from.has)
	}
	for _, arc := range taken {
		s.entered = append(s.entered, next.resolve(arc.Entry())...)
	}
	next.active = filter(x.m.Scopes(), func(state *machine.State) bool {
		return slices.Contains(s.entered, state) || from.has(state) && !slices.Contains(s.left, state)
	})
	s.to = x.nodeOf(next)
	return s
}

// resolve returns the states of an entry, with those that its histories stand for.
func (c *config) resolve(entry machine.Entry) []*machine.State {
	states := slices.Clone(entry.States)
	for _, h := range entry.Histories {
		last := c.history[h.State]
		switch {
		case last == nil:
			states = append(states, c.resolve(h.Fallback())[1:]...)
		case h.History == machine.Deep:
			states = append(states, last...)
		default:
			for _, child := range filter(last, func(s *machine.State) bool { return s.Parent == h.State }) {
				states = append(states, c.resolve(child.Enters(nil))...)
			}
		}
	}
	return states
}

// after returns the nodes that the given trials lead to from n, and n itself.
func (n *node) after(follows func(trial) bool) []*node {
	nodes := []*node{n}
	seen := map[*node]bool{n: true}
	for i := 0; i < len(nodes); i++ {
		for _, t := range filter(nodes[i].trials, follows) {
			for _, s := range t.steps {
				if !seen[s.to] {
					seen[s.to] = true
					nodes = append(nodes, s.to)
				}
			}
		}
	}
	return nodes
}

func filter[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}
