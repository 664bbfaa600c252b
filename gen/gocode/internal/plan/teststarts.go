package plan

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// This file chooses the state in which a test row starts, so that the row's rule is taken when the
// hooks are stubs. In general that is as hard as any satisfiability problem, so the search is
// greedy, and a row for which it fails is skipped.

// maxTrials bounds the configurations that are tried for one rule, so that the cost grows only with the arcs.
const maxTrials = 300

// goal is a rule that a source should take for an event, which is nil for an always rule.
type goal struct {
	machine.Answer
	event *machine.Event
}

// trial is what stands in the way of a goal in one configuration.
type trial struct {
	goal
	from   machine.Configuration
	rivals []machine.Answer
	// obstacles starts with those of the source's own chain, of which there are ownObstacles.
	obstacles    []obstacle
	ownObstacles int
}

// obstacle is one of three things: an `in` condition of the rule that does not hold,
// an earlier rule of the same source that applies, or a rival that hinders it.
type obstacle struct {
	unmet     machine.Condition
	earlier   *machine.Rule
	rival     *machine.State
	hindrance machine.Hindrance
}

func (g goal) try(from machine.Configuration) trial {
	t := trial{goal: g, from: from, rivals: from.Rivals(g.Source, g.event)}
	for _, condition := range g.Rule.If {
		if condition.In != nil && !from.Holds(condition) {
			t.obstacles = append(t.obstacles, obstacle{unmet: condition})
		}
	}
	chain := g.Source.Chain(g.event)
	for _, earlier := range chain[:slices.Index(chain, g.Rule)] {
		if from.Applies(earlier) {
			t.obstacles = append(t.obstacles, obstacle{earlier: earlier})
		}
	}
	t.ownObstacles = len(t.obstacles)
	for _, rival := range t.rivals {
		if hindrance := rival.Hinders(g.Answer); hindrance != machine.NoHindrance {
			t.obstacles = append(t.obstacles, obstacle{rival: rival.Source, hindrance: hindrance})
		}
	}
	return t
}

// beats reports whether t is nearer to the goal than other is. The source's own conditions count most.
func (t trial) beats(other trial) bool {
	if t.ownObstacles != other.ownObstacles {
		return t.ownObstacles < other.ownObstacles
	}
	return len(t.obstacles) < len(other.obstacles)
}

// end returns the configuration after one of the rule's arcs, or nil if another arc or a history has a say in it.
func (t trial) end(arc machine.Arc) machine.Configuration {
	movesToo := func(rival machine.Answer) bool {
		// An arc inside the source is never taken in the same step as the source's own.
		if t.Source.Contains(rival.Source) {
			return false
		}
		return slices.ContainsFunc(rival.Rule.Arcs(rival.Source), func(other machine.Arc) bool {
			return !other.Keeps() && !other.ConflictsWith(arc)
		})
	}
	if slices.ContainsFunc(t.rivals, movesToo) {
		return nil
	}
	return t.from.After(arc)
}

// suspects returns the states that an obstacle depends on.
func (o obstacle) suspects() []*machine.State {
	switch {
	case o.unmet.In != nil:
		return []*machine.State{o.unmet.In}
	case o.rival != nil:
		return []*machine.State{o.rival}
	}
	var states []*machine.State
	for _, condition := range o.earlier.If {
		if condition.In != nil {
			states = append(states, condition.In)
		}
	}
	return states
}

// startFinder searches for the configurations of one machine's rows.
type startFinder struct {
	initial machine.Configuration
	// leaves caches State.Leaves.
	leaves map[*machine.State][]*machine.State
	// trialsLeft counts down from maxTrials for each goal.
	trialsLeft int
}

func newStartFinder(m *machine.Machine) *startFinder {
	return &startFinder{initial: m.InitialEntry().States, leaves: map[*machine.State][]*machine.State{}}
}

// find changes one region of a configuration at a time, for as long as that brings the goal nearer.
func (f *startFinder) find(g goal, from machine.Configuration) trial {
	f.trialsLeft = maxTrials
	best := g.try(from)
	for {
		next := f.improve(best)
		if !next.beats(best) {
			return best
		}
		best = next
	}
}

// improve returns the first trial that beats t by making one other leaf active, or else t.
func (f *startFinder) improve(t trial) trial {
	for _, o := range t.obstacles {
		for _, leaf := range f.remedies(t, o) {
			if f.trialsLeft == 0 {
				return t
			}
			f.trialsLeft--
			if next := t.try(t.from.With(leaf)); next.beats(t) {
				return next
			}
		}
	}
	return t
}

// remedies lists leaves whose being active may remove an obstacle. None of them displaces the goal's source.
func (f *startFinder) remedies(t trial, o obstacle) []*machine.State {
	var leaves []*machine.State
	for _, suspect := range o.suspects() {
		for _, leaf := range f.leavesToMove(t, suspect) {
			hindersToo := o.rival != nil && t.from.AnswerOf(leaf, t.event).Hinders(t.Answer) != machine.NoHindrance
			if !hindersToo && !t.from.Has(leaf) && leaf.CanBeActiveWith(t.Source) {
				leaves = append(leaves, leaf)
			}
			// A few are enough to choose from, and a region can have thousands.
			if len(leaves) == maxTrials/10 {
				return leaves
			}
		}
	}
	return leaves
}

// leavesToMove returns the leaves that could make s active if it is not, or else make it inactive.
func (f *startFinder) leavesToMove(t trial, s *machine.State) []*machine.State {
	if s.Contains(t.Source) {
		return nil
	}
	if t.from.Has(s) {
		for !s.Parent.Contains(t.Source) {
			s = s.Parent
		}
	}
	if f.leaves[s] == nil {
		f.leaves[s] = s.Leaves()
	}
	return f.leaves[s]
}
