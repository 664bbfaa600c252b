package analysis

import (
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/dsl/internal/route"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// claim is a statement that the always rules can come to rest from some point. It holds if all
// of its inputs do, or if any one does. The claims that cannot be proved are those of endless cycles.
type claim struct {
	inputs, outputs []*claim
	// lacks counts the inputs that have yet to be proved. The claim holds once it is 0 or less.
	lacks int
	// source is set if the point is that this source is active.
	source *machine.State
}

func (c *claim) holds() bool { return c.lacks <= 0 }

// orElse adds an input that is enough by itself, to a claim that needs only one.
func (c *claim) orElse(input *claim) {
	c.inputs = append(c.inputs, input)
	if input.holds() {
		c.prove()
	} else {
		input.outputs = append(input.outputs, c)
	}
}

// prove notes that one more input holds.
func (c *claim) prove() {
	c.lacks--
	if c.lacks != 0 {
		return
	}
	for _, output := range c.outputs {
		output.prove()
	}
}

func anyOf(inputs ...*claim) *claim {
	c := &claim{lacks: 1}
	for _, input := range inputs {
		c.orElse(input)
	}
	return c
}

func allOf(inputs ...*claim) *claim {
	c := &claim{inputs: slices.DeleteFunc(inputs, (*claim).holds)}
	c.lacks = len(c.inputs)
	for _, input := range c.inputs {
		input.outputs = append(input.outputs, c)
	}
	return c
}

// restProof holds the claims about one machine. Its lists are indexed by State.Order.
type restProof struct {
	// The always rules can come to rest while a state is active, whichever states inside it are
	// (active); after it is entered at its initial states (initial); after it is entered in some way (somehow);
	// or after an always rule inside it has left the parallel state around it (leaving).
	active, initial, somehow, leaving []*claim
	routes                            map[route.Key]*claim
}

// alwaysCycles finds the always rules that would go on for ever.
func alwaysCycles(p *pass) {
	if !slices.ContainsFunc(p.m.Sources, func(s *machine.State) bool { return len(s.Always) > 0 }) {
		return
	}
	proof := proveRest(p)
	reported := map[*machine.Rule]bool{}
	walked := map[*claim]bool{}
	for _, source := range p.m.Sources {
		cycle := cycleFrom(proof.active[source.Order], walked)
		if cycle != nil && !slices.ContainsFunc(cycle, func(s *machine.State) bool { return reported[lastAlways(s)] }) {
			reportCycle(p, cycle)
		}
		for _, s := range cycle {
			reported[lastAlways(s)] = true
		}
	}
	stuckAlwaysRules(p, proof, reported)
}

func lastAlways(source *machine.State) *machine.Rule { return source.Always[len(source.Always)-1] }

func proveRest(p *pass) *restProof {
	n := len(p.m.States) + 1
	r := &restProof{
		active:  make([]*claim, n),
		somehow: make([]*claim, n),
		initial: make([]*claim, n),
		leaving: make([]*claim, n),
		routes:  map[route.Key]*claim{},
	}
	for _, s := range slices.Backward(p.m.Scopes()) {
		r.addState(s, p.facts.someApplies(s.Always, s))
	}
	for _, source := range p.m.Sources {
		r.addArcs(source)
	}
	// An always rule in another region can end a cycle by leaving the parallel state.
	rescued := make([]*claim, n)
	rescued[0] = anyOf()
	for _, s := range p.m.States {
		rescued[s.Order] = anyOf(rescued[s.Parent.Order])
		for _, region := range s.OtherRegions() {
			rescued[s.Order].orElse(r.leaving[region.Order])
		}
	}
	for _, source := range p.m.Sources {
		r.active[source.Order].orElse(rescued[source.Order])
		for _, region := range source.Children {
			r.active[source.Order].orElse(r.leaving[region.Order])
		}
	}
	return r
}

// addState makes the claims about s, once those of the states inside it exist. neverRests is set if one of its always rules is sure to apply.
func (r *restProof) addState(s *machine.State, neverRests bool) {
	r.active[s.Order] = allOf()
	if neverRests {
		r.active[s.Order] = &claim{lacks: 1, source: s}
	}
	var children []*claim
	for _, child := range s.Children {
		children = append(children, r.somehow[child.Order])
	}
	if s.IsSource() {
		r.somehow[s.Order] = allOf(append(children, r.active[s.Order])...)
	} else {
		r.somehow[s.Order] = anyOf(children...)
	}
	r.initial[s.Order] = r.after(route.Initial(s))
	r.leaving[s.Order] = anyOf()
}

// after returns the claim that the always rules can come to rest after an entry.
func (r *restProof) after(entry route.Route) *claim {
	var parts []*claim
	for _, s := range entry.States {
		parts = append(parts, r.active[s.Order])
	}
	for _, s := range entry.Initials {
		parts = append(parts, r.initial[s.Order])
	}
	for _, h := range entry.Histories {
		parts = append(parts, r.somehow[h.State.Order])
	}
	return allOf(slices.Clone(slices.DeleteFunc(parts, (*claim).holds))...)
}

// addArcs adds the source's always arcs as ways to come to rest. The last rule goes first, so that a message follows that one.
func (r *restProof) addArcs(source *machine.State) {
	own := r.active[source.Order]
	for _, rule := range slices.Backward(source.Always) {
		for i, arc := range rule.Arcs(source) {
			if arc.Keeps() {
				// An arc that stays proves nothing, but it is the way to follow when the cycle is reported.
				own.orElse(own)
				continue
			}
			key := route.KeyOf(arc, &rule.Targets[i])
			if r.routes[key] == nil {
				r.routes[key] = r.after(route.Of(arc))
			}
			own.orElse(r.routes[key])
			for s := source; s.Parent != nil && s.Depth >= arc.OutermostLeft(); s = s.Parent {
				if s.IsRegion() {
					r.leaving[s.Order].orElse(r.routes[key])
				}
			}
		}
	}
}

// cycleFrom follows claims that do not hold, and returns the sources of the cycle that it runs into.
// It returns nil if it meets the path of an earlier call first.
func cycleFrom(c *claim, walked map[*claim]bool) (cycle []*machine.State) {
	var path []*claim
	for !c.holds() && !walked[c] {
		walked[c] = true
		path = append(path, c)
		next := slices.IndexFunc(c.inputs, func(input *claim) bool { return !input.holds() })
		c = c.inputs[next]
	}
	start := slices.Index(path, c)
	if start < 0 {
		return nil
	}
	for _, step := range path[start:] {
		if step.source != nil {
			cycle = append(cycle, step.source)
		}
	}
	return cycle
}

func reportCycle(p *pass, cycle []*machine.State) {
	const mostShown = 12
	names := machine.Names(cycle[:min(len(cycle), mostShown)])
	if len(cycle) > mostShown {
		names = append(names, "...")
	}
	first := cycle[0]
	rule := lastAlways(first)
	d := p.found.Add(diag.AlwaysCycle, rule.Span, "the always rules never come to rest: %s -> %s", strings.Join(names, " -> "), first.Name).
		Suggest("give this rule a guard, as in `always if Guard -> State`, or let it wait for an event")
	if rule.Holder != first {
		d.Fix += "; " + first.Name + " inherits it from " + rule.Holder.Describe()
	}
	if last := lastAlways(cycle[len(cycle)-1]); last != rule {
		d.See(last.Span, "this leads back")
	}
}

// stuckAlwaysRules finds the rules such as `always if in Paid -> stay`, which change
// nothing that their conditions depend on. Only another always rule can stop such a one.
func stuckAlwaysRules(p *pass, proof *restProof, reported map[*machine.Rule]bool) {
	leaves := func(rule *machine.Rule, source *machine.State) bool {
		return slices.ContainsFunc(rule.Arcs(source), func(arc machine.Arc) bool { return !arc.Keeps() })
	}
	movers := slices.DeleteFunc(slices.Clone(p.m.Sources), func(source *machine.State) bool {
		return !slices.ContainsFunc(source.Always, func(rule *machine.Rule) bool { return leaves(rule, source) })
	})
	hasMover := func(r orderRange) bool {
		return len(inRange(movers, r, func(s *machine.State) *machine.State { return s })) > 0
	}
	for _, source := range p.m.Sources {
		inside := orderRange{source.Order + 1, rangeOf(source).end}
		if !proof.active[source.Order].holds() || hasMover(inside) || slices.ContainsFunc(rangesBeside(source, 0), hasMover) {
			continue
		}
		for _, rule := range source.Always {
			if leaves(rule, source) {
				break
			}
			if reported[rule] || callsGuard(rule) {
				continue
			}
			p.facts.reset(source)
			p.facts.assumeAll(p.facts.conditionsOf(rule))
			if p.facts.impossible || rule.If == nil {
				continue
			}
			reported[rule] = true
			p.found.Add(diag.AlwaysCycle, rule.Span, "this always rule changes no state, so once it applies it repeats for ever").
				Suggest("give it a target in which its conditions do not hold, or add a guard that its hook makes false")
		}
	}
}

// eventsNamedAlways finds an event that traces and logs could not tell from the step of an always rule.
func eventsNamedAlways(p *pass) {
	if !slices.ContainsFunc(p.m.Rules(), func(rule *machine.Rule) bool { return rule.Always }) {
		return
	}
	for _, e := range p.m.Events {
		if e.As == "always" {
			p.found.Add(diag.StoredNameClash, e.Span, "event %s has the stored name \"always\", which stands for the always rules in logs and traces", e.Name).
				Suggest("change it with `as`, and keep the old one with `was`")
		}
	}
}
