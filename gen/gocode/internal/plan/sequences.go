package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Sequences describes the method that runs the exit hooks, or the enter hooks, of those arcs whose
// action does not. Each distinct list of hooks has a number, from 1, which the table refers to.
//
// A sequence is a case of a switch, which is quickest, or else a pair of two shorter sequences.
// Without pairs, the code would grow with the number of leaves times the depth of nesting.
type Sequences struct {
	// Method is exit or enter, and Type is an integer type that holds every number.
	Method, Type string
	Cases        []SequenceCase
	Pairs        []SequencePair
	// PairTable is the name of the array of pairs.
	PairTable string
}

// SequenceCase is a sequence that calls its hooks directly.
type SequenceCase struct {
	Number int
	Hooks  []string
}

// SequencePair is a sequence that runs two others.
type SequencePair struct{ Number, First, Second int }

const (
	// maxJoinedHooks limits the hooks of several states that are spelled out in one place.
	maxJoinedHooks = 8
	// maxJoinedCases limits the cases that spell out the hooks of several states.
	maxJoinedCases = 256
)

// direction tells the two sets of sequences apart. Its value is the name of the generated method.
type direction string

const (
	exiting  direction = "exit"
	entering direction = "enter"
)

// sequence is a list of hooks. Equal lists are usually the same pointer, and nil is the empty list.
type sequence struct {
	// hooks is nil if the sequence is joined from parts and is too long to spell out.
	hooks []string
	// parts is zero for the hooks of a single state.
	parts [2]*sequence
	// number is 0 until the table refers to the sequence.
	number int
}

func (q *sequence) isShort() bool {
	return q == nil || q.hooks != nil && len(q.hooks) <= maxJoinedHooks
}

// methods returns the hooks of a short sequence.
func (q *sequence) methods() []string {
	if q == nil {
		return nil
	}
	return q.hooks
}

// sequenceSet builds the Sequences of one direction.
type sequenceSet struct {
	plan      Sequences
	names     *namer
	direction direction

	byStates    map[[2]*machine.State]*sequence
	byHooks     map[string]*sequence
	byParts     map[[2]*sequence]*sequence
	joinedCases int
}

func newSequenceSet(n *namer, d direction) *sequenceSet {
	return &sequenceSet{
		plan:      Sequences{Method: string(d), PairTable: n.Internal(string(d) + "Pairs")},
		names:     n,
		direction: d,
		byStates:  map[[2]*machine.State]*sequence{},
		byHooks:   map[string]*sequence{},
		byParts:   map[[2]*sequence]*sequence{},
	}
}

// between returns the hooks of state and of its parents up to, but not including, within.
func (s *sequenceSet) between(state, within *machine.State) *sequence {
	if state == within {
		return nil
	}
	key := [2]*machine.State{state, within}
	if q, ok := s.byStates[key]; ok {
		return q
	}
	outer := s.between(state.Parent, within)
	if s.direction == exiting {
		s.byStates[key] = s.join(s.own(state.Exit), outer)
	} else {
		s.byStates[key] = s.join(outer, s.own(state.Enter))
	}
	return s.byStates[key]
}

// own returns the sequence of one state's hooks.
func (s *sequenceSet) own(uses []*machine.HookUse) *sequence {
	if len(uses) == 0 {
		return nil
	}
	var hooks []string
	for _, use := range uses {
		hooks = append(hooks, s.names.Hook(use.Hook))
	}
	key := strings.Join(hooks, " ")
	if s.byHooks[key] == nil {
		s.byHooks[key] = &sequence{hooks: hooks}
	}
	return s.byHooks[key]
}

func (s *sequenceSet) join(first, second *sequence) *sequence {
	if first == nil || second == nil {
		return cmp.Or(first, second)
	}
	parts := [2]*sequence{first, second}
	if q, ok := s.byParts[parts]; ok {
		return q
	}
	q := &sequence{parts: parts}
	if first.isShort() && second.isShort() && len(first.hooks)+len(second.hooks) <= maxJoinedHooks {
		q.hooks = slices.Concat(first.hooks, second.hooks)
	}
	s.byParts[parts] = q
	return q
}

// number returns a sequence's number, or 0 for nil. The first call for a sequence adds it to the plan.
func (s *sequenceSet) number(q *sequence) int {
	switch {
	case q == nil:
		return 0
	case q.number > 0:
	case q.parts[0] == nil:
		s.addCase(q)
	case q.isShort() && s.joinedCases < maxJoinedCases:
		s.joinedCases++
		s.addCase(q)
	default:
		s.addPair(q)
	}
	return q.number
}

func (s *sequenceSet) addCase(q *sequence) {
	q.number = s.count() + 1
	s.plan.Cases = append(s.plan.Cases, SequenceCase{q.number, q.hooks})
}

func (s *sequenceSet) addPair(q *sequence) {
	first := s.number(q.parts[0])
	second := s.number(q.parts[1])
	q.number = s.count() + 1
	s.plan.Pairs = append(s.plan.Pairs, SequencePair{q.number, first, second})
}

func (s *sequenceSet) count() int { return len(s.plan.Cases) + len(s.plan.Pairs) }

func (s *sequenceSet) finish() Sequences {
	s.plan.Type = uintFor(s.count())
	return s.plan
}
