package analysis

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/internal/bitset"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// usage says which parts of a machine its table of rules makes use of. Where it cannot tell, it counts
// a part as used. Its lists are indexed by State.Order, and its sets of events hold Event.Index.
type usage struct {
	// rules has those that can apply to at least one pair.
	rules map[*machine.Rule]bool
	// preempted has, for a guarded rule that earlier ones keep from applying in some source, the last of those.
	preempted map[*machine.Rule]*machine.Rule
	// overridden has, for a rule in the row of a parallel state, a region that keeps it from being tried.
	overridden map[*machine.Rule]*machine.State

	// moves has the arcs of each source that leave some state.
	moves [][]move
	// hasArc is set for the sources that have any arc.
	hasArc []bool
	// taken has the events for which each source has an arc, and deferred those that it defers.
	taken, deferred []bitset.Set
	// takenAnywhere and deferredAnywhere are the unions of those.
	takenAnywhere, deferredAnywhere bitset.Set

	// reachable says whether arcs lead to a state from the initial ones.
	reachable []bool
	// future says where the machine can go from each reachable leaf.
	future *future
}

// move is one of a rule's targets, as seen from one source.
type move struct {
	rule   *machine.Rule
	target int
}

func (mv move) arc(source *machine.State) machine.Arc { return mv.rule.Arc(source, mv.target) }

func measureUsage(p *pass) *usage {
	rules := 0
	for _, s := range p.m.Scopes() {
		rules += len(s.OwnRules)
	}
	n := len(p.m.States) + 1
	u := &usage{
		rules:      make(map[*machine.Rule]bool, rules),
		preempted:  map[*machine.Rule]*machine.Rule{},
		overridden: map[*machine.Rule]*machine.State{},
		moves:      make([][]move, n),
		hasArc:     make([]bool, n),
		taken:      make([]bitset.Set, n),
		deferred:   make([]bitset.Set, n),
	}
	r := &rowReader{pass: p, usage: u, listed: map[*machine.Rule]bool{}}
	for _, source := range p.m.Sources {
		r.read(source)
		u.takenAnywhere.AddAll(u.taken[source.Order])
		u.deferredAnywhere.AddAll(u.deferred[source.Order])
	}
	u.reachable = findReachable(p.m, u.moves)
	u.future = newFuture(p.m, u.moves, u.reachable)
	return u
}

// rowReader adds the rows of the table to a usage.
type rowReader struct {
	pass   *pass
	usage  *usage
	source *machine.State
	// listed has the rules for several events whose moves have been listed for this source.
	listed map[*machine.Rule]bool
}

func (r *rowReader) read(source *machine.State) {
	r.source = source
	clear(r.listed)
	for _, e := range r.pass.m.Events {
		if source.Parallel || source.Guarded != nil {
			r.readChain(e)
		} else if rule := source.Rules[e.Index]; rule != nil {
			r.use(rule, e)
		}
	}
	r.readChain(nil)
}

func (r *rowReader) readChain(e *machine.Event) {
	chain := r.source.Chain(e)
	if len(chain) == 0 {
		return
	}
	if region := r.pass.answers.overridingRegion(r.source, e); region != nil {
		for _, rule := range chain {
			r.usage.overridden[rule] = region
		}
		return
	}
	var conditions [][]literal
	for i, rule := range chain {
		// The language asks for an unguarded rule even where the guards leave it nothing to decide.
		if rule.If == nil || r.usage.rules[rule] {
			r.use(rule, e)
			continue
		}
		if conditions == nil {
			conditions = r.pass.facts.compile(chain)
		}
		if r.canApply(chain[:i+1], conditions) {
			r.use(rule, e)
		}
	}
}

// canApply reports whether the last of some rules can apply. If an earlier one is the reason why not, it notes that.
func (r *rowReader) canApply(chain []*machine.Rule, conditions [][]literal) bool {
	last := len(chain) - 1
	f := r.pass.facts
	f.reset(r.source)
	f.assumeAll(conditions[last])
	if f.impossible {
		return false
	}
	// The rule that came first in another source usually does so here too, which saves testing the rest.
	if known := slices.Index(chain, r.usage.preempted[chain[last]]); known >= 0 {
		f.assumeOneFails(conditions[known])
		if f.impossible {
			return false
		}
	}
	earlier := f.assumeNoneApplies(conditions[:last])
	if earlier >= 0 {
		r.usage.preempted[chain[last]] = chain[earlier]
	}
	return earlier < 0
}

func (r *rowReader) use(rule *machine.Rule, e *machine.Event) {
	u := r.usage
	at := r.source.Order
	u.rules[rule] = true
	if rule.Kind == machine.Defer {
		u.deferred[at].Add(e.Index)
	}
	if len(rule.Targets) == 0 {
		return
	}
	u.hasArc[at] = true
	if e != nil {
		u.taken[at].Add(e.Index)
	}
	if len(rule.Events) > 1 {
		if r.listed[rule] {
			return
		}
		r.listed[rule] = true
	}
	for i := range rule.Targets {
		if !rule.Arc(r.source, i).Keeps() {
			u.moves[at] = append(u.moves[at], move{rule, i})
		}
	}
}

// statesAt returns the sources among some nodes of a graph. A source's node is its Order.
func statesAt(m *machine.Machine, nodes []int) (states []*machine.State) {
	for _, node := range nodes {
		if node > 0 && node <= len(m.States) && m.States[node-1].IsSource() {
			states = append(states, m.States[node-1])
		}
	}
	return states
}

func ordersOf(states []*machine.State) []int {
	orders := make([]int, len(states))
	for i, s := range states {
		orders[i] = s.Order
	}
	return orders
}

func onlyLeaves(states []*machine.State) []*machine.State {
	return slices.DeleteFunc(states, func(s *machine.State) bool { return !s.IsLeaf() })
}
