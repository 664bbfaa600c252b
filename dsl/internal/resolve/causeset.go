package resolve

import (
	"github.com/fsmgen/fsmgen/dsl/internal/bitset"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// cause is one way in which a state's hook can be set off. An always rule has
// no event, and the start of the machine has neither an event nor a rule.
type cause struct {
	event *machine.Event
	rule  *machine.Rule
}

// firstEventNumber leaves room for the numbers of the start and of the always rules.
const firstEventNumber = 2

func eventNumbered(m *machine.Machine, number int) *machine.Event {
	return m.Events[number-firstEventNumber]
}

// number is the same for all causes with one event.
func (c cause) number() int {
	switch {
	case c.event != nil:
		return firstEventNumber + c.event.Index
	case c.rule != nil:
		return 1
	}
	return 0
}

// causeSet is a set of causes by their numbers, with enough to find one example of each for a message.
type causeSet struct {
	numbers bitset.Set
	// direct and merged have only what added a number to the set.
	direct []cause
	merged []*causeSet
}

func (s *causeSet) add(c cause) {
	if !s.numbers.Has(c.number()) {
		s.numbers.Add(c.number())
		s.direct = append(s.direct, c)
	}
}

func (s *causeSet) addDecision(d machine.Decision) {
	if d.Rule.Always {
		s.add(cause{rule: d.Rule})
	}
	for _, e := range d.Events {
		s.add(cause{e, d.Rule})
	}
}

// merge adds the causes of other, which must be complete.
func (s *causeSet) merge(other *causeSet) {
	if other.numbers.FirstOutside(s.numbers) >= 0 {
		s.numbers.AddAll(other.numbers)
		s.merged = append(s.merged, other)
	}
}

func (s *causeSet) without(numbers bitset.Set) *causeSet {
	return &causeSet{numbers: s.numbers.Without(numbers), merged: []*causeSet{s}}
}

// example returns a cause for a number that the set has.
func (s *causeSet) example(number int) cause {
	for _, c := range s.direct {
		if c.number() == number {
			return c
		}
	}
	for _, other := range s.merged {
		if other.numbers.Has(number) {
			return other.example(number)
		}
	}
	return cause{}
}
