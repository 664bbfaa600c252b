package plan

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// Record keeps the history of the remembered parent with this Index, under the condition When, which may be "".
type Record struct {
	Index int
	When  string
}

// maxCrossingSize bounds the calls that Fire's switch spells out for one arc.
const maxCrossingSize = 16

// Work says what the general way to take an arc has to do, besides calling the arc's hook and setting the state.
type Work struct{ Leaving, Entering, Timing bool }

// passage is what an arc does in the states that it leaves, or in those that it enters.
type passage struct {
	before, hooks []HookCall
	records       []Record
	// size counts the three lists. If it is above maxCrossingSize, they are incomplete.
	size int
	// timing is set if time-outs or jobs may stop or start.
	timing bool
	// Only the entering side has a destination.
	destination Destination
}

// passageKey has all that a passage depends on.
type passageKey struct {
	end, within *machine.State
	// places is set only where the end is no leaf, and so does not say everything.
	places string
}

// crossing is all that an arc does from one source, apart from its own hook.
type crossing struct {
	leaving, entering *passage
	// each has the `before each` hooks around the source.
	each *passage
}

func (c crossing) work() Work {
	timing := c.leaving.timing || c.entering.timing
	return Work{Leaving: timing || c.leaving.size > 0, Entering: timing || c.entering.size > 0, Timing: timing}
}

// isSmall reports whether Fire's switch can take the arc.
func (c crossing) isSmall() bool {
	return !c.work().Timing && c.leaving.size+c.entering.size+c.each.size <= maxCrossingSize
}

// isEmpty reports whether the arc only sets a known state.
func (c crossing) isEmpty() bool {
	return c.work() == Work{} && c.each.size == 0 && c.entering.destination.Recall == 0
}

// crossingSet works out the crossing of each arc of a statechart. Many arcs share a passage.
type crossingSet struct {
	tree    *treeBuilder
	calls   *callBuilder
	history *historyBuilder

	leaving, entering map[passageKey]*passage
	each              map[*machine.State]*passage
	// regions has what it may take to leave a whole region, whichever of its states are active.
	regions map[*machine.State]*passage
}

func newCrossingSet(tree *treeBuilder, calls *callBuilder, history *historyBuilder) *crossingSet {
	return &crossingSet{
		tree: tree, calls: calls, history: history,
		leaving:  map[passageKey]*passage{},
		entering: map[passageKey]*passage{},
		each:     map[*machine.State]*passage{},
		regions:  map[*machine.State]*passage{},
	}
}

// noPassage is both passages of an arc that leaves no state.
var noPassage = &passage{}

// of describes an arc that does not refuse its event.
func (s *crossingSet) of(arc machine.Arc) crossing {
	c := crossing{leaving: noPassage, entering: noPassage, each: s.around(arc.From)}
	if arc.Keeps() {
		return c
	}
	key := passageKey{end: arc.From, within: arc.Within}
	if s.leaving[key] == nil {
		s.leaving[key] = s.leave(arc)
	}
	c.leaving = s.leaving[key]

	key.end = arc.To
	if !arc.To.IsLeaf() {
		key.places = arc.Places().String()
	}
	if s.entering[key] == nil {
		s.entering[key] = s.enter(arc)
	}
	c.entering = s.entering[key]
	return c
}

// around returns the `before each` hooks of a state and of its parents.
func (s *crossingSet) around(source *machine.State) *passage {
	if source == nil {
		return noPassage
	}
	if s.each[source] == nil {
		outer := s.around(source.Parent)
		p := &passage{before: slices.Clip(outer.before), size: outer.size}
		p.before = s.addCalls(p, p.before, source.BeforeEach, "")
		s.each[source] = p
	}
	return s.each[source]
}

// leave goes through the states that the arc may leave, last first. The other regions of a
// parallel state come either before or after the source's own, by their place in the file.
func (s *crossingSet) leave(arc machine.Arc) *passage {
	p := &passage{}
	s.addRegions(p, arc.From.Children)
	for state := arc.From; state != arc.Within; state = state.Parent {
		s.addLeft(p, state, "")
		if state.Parent == nil || !state.IsRegion() {
			continue
		}
		regions := state.Parent.Children
		own := slices.Index(regions, state)
		whole := &passage{}
		s.addRegions(whole, regions[own+1:])
		whole.add(p)
		s.addRegions(whole, regions[:own])
		p = whole
	}
	return p
}

func (s *crossingSet) addRegions(p *passage, regions []*machine.State) {
	for _, region := range slices.Backward(regions) {
		if s.regions[region] == nil {
			s.regions[region] = &passage{}
			for _, state := range slices.Backward(region.Subtree()) {
				s.addLeft(s.regions[region], state, s.tree.isIn("from", state))
			}
		}
		p.add(s.regions[region])
	}
}

// addLeft adds one state that is left under the condition when, which may be "".
func (s *crossingSet) addLeft(p *passage, state *machine.State, when string) {
	p.before = s.addCalls(p, p.before, state.BeforeExit, when)
	p.hooks = s.addCalls(p, p.hooks, state.Exit, when)
	if slot := s.history.slots[state]; slot > 0 {
		p.records = append(p.records, Record{slot - 1, when})
		p.size++
	}
	p.timing = p.timing || affectsTiming(state)
}

// add appends what another passage does.
func (p *passage) add(other *passage) {
	p.size += other.size
	p.timing = p.timing || other.timing
	if p.size <= maxCrossingSize {
		p.before = append(p.before, other.before...)
		p.hooks = append(p.hooks, other.hooks...)
		p.records = append(p.records, other.records...)
	}
}

func (s *crossingSet) enter(arc machine.Arc) *passage {
	entry := arc.Entry()
	p := &passage{destination: s.history.destination(entry)}
	for _, state := range entry.Possible() {
		when := ""
		if _, isKnown := slices.BinarySearchFunc(entry.States, state, func(a, b *machine.State) int { return a.Order - b.Order }); !isKnown {
			when = s.tree.isIn("to", state)
		}
		p.before = s.addCalls(p, p.before, state.BeforeEnter, when)
		p.hooks = s.addCalls(p, p.hooks, state.Enter, when)
		p.timing = p.timing || affectsTiming(state)
	}
	return p
}

// addCalls appends a state's hooks to one of a passage's lists.
func (s *crossingSet) addCalls(p *passage, list []HookCall, uses []*machine.HookUse, when string) []HookCall {
	p.size += len(uses)
	if p.size > maxCrossingSize {
		return list
	}
	for _, call := range s.calls.ofState(uses) {
		call.When = when
		list = append(list, call)
	}
	return list
}

// affectsTiming reports whether entering or leaving a state can start or stop a time-out or job.
// A final state affects those of its parents.
func affectsTiming(s *machine.State) bool {
	for owner := s; ; owner = owner.Parent {
		if len(owner.Timeouts)+len(owner.Jobs) > 0 {
			return true
		}
		if !s.Final || owner.IsRegion() {
			return false
		}
	}
}
