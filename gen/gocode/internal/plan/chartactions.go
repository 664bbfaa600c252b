package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/machine"
)

// ChartAction is a case of a statechart's Fire that takes one arc, and calls its hooks directly.
// All the arcs that make the same calls share one.
type ChartAction struct {
	Name string
	// Refusing has the calls that can refuse the step: the arc's own hook, and then the before hooks.
	Refusing []HookCall
	// Recalls is set if the target depends on a history.
	Recalls bool
	// Records has the remembered parents that are left.
	Records       []Record
	Exits, Enters []HookCall
}

// Record keeps the history of the remembered parent with this Index, under the condition When, which may be "".
type Record struct {
	Index int
	When  string
}

const (
	// fixedChartActions counts the actions that templates declare.
	fixedChartActions = 8
	// maxChartActions and maxActionSize bound the code of Fire. Arcs past them are taken in the general way.
	maxChartActions = 128
	maxActionSize   = 16
)

// Work says what the general way to take an arc has to do, besides calling the arc's hook and setting the state.
type Work struct{ Leaving, Entering, Timing bool }

// passage is what an arc does in the states that it leaves, or in those that it enters.
type passage struct {
	before, hooks []HookCall
	records       []Record
	// size counts the three lists. If it is too large for an action, they are incomplete.
	size int
	// timing is set if time-outs or jobs may stop or start.
	timing bool
	// Only the entering side has a destination.
	destination Destination
}

// passageKey has all that a passage depends on.
type passageKey struct {
	end, within *machine.State
	// target is set only where the end is no leaf, and so does not say everything.
	target *machine.Target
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

// chartActionSet finds or creates the action for each arc of a statechart.
type chartActionSet struct {
	names   *namer
	tree    *treeBuilder
	calls   *callBuilder
	history *historyBuilder

	list              []*ChartAction
	byKey             map[string]*ChartAction
	nameCounts        actionNames
	leaving, entering map[passageKey]*passage
	each              map[*machine.State]*passage
}

func newChartActionSet(n *namer, tree *treeBuilder, calls *callBuilder, history *historyBuilder) *chartActionSet {
	return &chartActionSet{
		names: n, tree: tree, calls: calls, history: history,
		byKey:      map[string]*ChartAction{},
		nameCounts: actionNames{},
		leaving:    map[passageKey]*passage{},
		entering:   map[passageKey]*passage{},
		each:       map[*machine.State]*passage{},
	}
}

// noPassage is both passages of an arc that leaves no state.
var noPassage = &passage{}

// crossing describes an arc that does not refuse its event. target is what the rule says.
func (s *chartActionSet) crossing(arc machine.Arc, target *machine.Target) crossing {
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
		key.target = target
	}
	if s.entering[key] == nil {
		s.entering[key] = s.enter(arc)
	}
	c.entering = s.entering[key]
	return c
}

func (s *chartActionSet) around(source *machine.State) *passage {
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

func (s *chartActionSet) leave(arc machine.Arc) *passage {
	p := &passage{}
	for _, state := range slices.Backward(arc.Leaving()) {
		when := ""
		if !state.Contains(arc.From) {
			when = s.tree.isIn("from", state)
		}
		p.before = s.addCalls(p, p.before, state.BeforeExit, when)
		p.hooks = s.addCalls(p, p.hooks, state.Exit, when)
		if slot := s.history.slots[state]; slot > 0 {
			p.records = append(p.records, Record{slot - 1, when})
			p.size++
		}
		p.timing = p.timing || affectsTiming(state)
	}
	return p
}

func (s *chartActionSet) enter(arc machine.Arc) *passage {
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
func (s *chartActionSet) addCalls(p *passage, list []HookCall, uses []*machine.HookUse, when string) []HookCall {
	p.size += len(uses)
	if p.size > maxActionSize {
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

// actionFor returns the name of the action that takes an arc. own is its hook, or nil.
func (s *chartActionSet) actionFor(own *HookCall, c crossing) string {
	size := c.leaving.size + c.entering.size + c.each.size
	recalls := c.entering.destination.Recall != 0
	switch {
	case c.work().Timing || size > maxActionSize:
		return s.names.fixed("fsmCross")
	case size == 0 && own == nil && !recalls:
		return s.names.fixed("fsmMove")
	}
	action := &ChartAction{Recalls: recalls, Records: c.leaving.records, Exits: c.leaving.hooks, Enters: c.entering.hooks}
	if own != nil {
		action.Refusing = []HookCall{*own}
	}
	action.Refusing = slices.Concat(action.Refusing, c.leaving.before, c.entering.before, c.each.before)
	key := action.key()
	if known, ok := s.byKey[key]; ok {
		return known.Name
	}
	if len(s.list) == maxChartActions {
		return s.names.fixed("fsmCross")
	}
	action.Name = s.names.Internal(s.nameCounts.claim(action.methods()))
	s.byKey[key] = action
	s.list = append(s.list, action)
	return action.Name
}

func (a *ChartAction) key() string {
	var key strings.Builder
	fmt.Fprint(&key, a.Recalls, a.Records)
	for _, calls := range [][]HookCall{a.Refusing, a.Exits, a.Enters} {
		key.WriteString("|")
		for _, call := range calls {
			key.WriteString(call.key())
		}
	}
	return key.String()
}

// methods lists what the action is named after.
func (a *ChartAction) methods() []string {
	var methods []string
	for _, call := range slices.Concat(a.Refusing, a.Exits, a.Enters) {
		methods = append(methods, call.Method)
	}
	if methods == nil {
		return []string{"History"}
	}
	return methods
}
