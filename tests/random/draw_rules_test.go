package random

import (
	"fmt"
	"slices"
)

func (d *drawer) drawRules(s *state) {
	// Regions that name fewer events disagree less, and parents that name fewer leave more to otherwise.
	share := 30
	switch {
	case s.isLeaf() && !s.parent.parallel:
		share = 60
	case !s.isLeaf():
		share = pick(d, []int{0, 0, 20, 50})
	}
	var named []*event
	for _, e := range d.events {
		if d.chance(share) {
			named = append(named, e)
		}
	}
	for len(named) > 0 {
		count := 1
		if d.chance(20) {
			count = d.between(1, len(named))
		}
		d.addRule(s, named[:count], false)
		named = named[count:]
	}
	// The guarded rules of a parallel state compete with those of its regions, which is rare enough to need more of them.
	more := 55
	if s.parallel {
		more = 80
	}
	for d.uses(withGuards, more) {
		first := d.between(0, len(d.events)-1)
		d.addRule(s, d.events[first:min(len(d.events), first+d.between(1, 2))], true)
	}
	for d.features[withGuards] && d.uses(withAlways, 20) {
		d.addRule(s, []*event{always}, true)
	}
	if s.isLeaf() && !s.parent.parallel && d.uses(withAlways, 30) {
		d.addUnguardedAlways(s)
	}
}

// addRule draws a rule, and writes it anywhere among those of s.
func (d *drawer) addRule(s *state, events []*event, guarded bool) *rule {
	r := &rule{verb: "on", holder: s, events: events, reversed: d.chance(50)}
	s.rules = slices.Insert(s.rules, d.between(0, len(s.rules)), r)
	if len(events) > 1 && d.chance(50) {
		d.groups++
		r.group = fmt.Sprint("G", d.groups)
	}
	for guarded && (r.conditions == nil || d.chance(30)) {
		r.conditions = append(r.conditions, d.drawCondition(r))
	}
	switch {
	case events[0] == always:
	case !s.final && d.uses(withDefer, 22):
		r.verb = "defer"
	case d.chance(12):
		r.verb = "ignore"
	case d.chance(14) && !slices.ContainsFunc(events, func(e *event) bool { return e.welcome }):
		r.verb = "reject"
		r.reason = d.drawReason()
	}
	if r.verb == "on" {
		d.drawArcs(r)
	}
	return r
}

func (d *drawer) drawReason() string {
	if !d.uses(withReasons, 70) {
		return ""
	}
	return fmt.Sprint("no ", d.between(0, 9), pick(d, awkwardTexts))
}

func (d *drawer) drawCondition(r *rule) condition {
	// An always rule that tested only states would often apply for ever.
	needsGuard := r.events[0] == always && r.conditions == nil
	if !needsGuard && d.chance(30) {
		return condition{not: d.chance(40), in: pick(d, d.states[1:])}
	}
	c := condition{not: d.chance(30), guard: d.drawRuleCall(guardHook, r.events)}
	if r.events[0] == always {
		// If always rules tested a guard both ways, one of them might apply for ever.
		c.not = slices.Index(d.hooks, c.guard.hook)%3 == 0
	}
	return c
}

func (d *drawer) drawArcs(r *rule) {
	if d.chance(60) {
		r.call = d.drawRuleCall(arcHook, r.events)
	}
	if r.call == nil || r.call.outcomes == nil {
		r.targets = []target{d.drawTarget(r.holder)}
		return
	}
	for range r.call.outcomes {
		t := d.drawTarget(r.holder)
		if r.events[0] != always && d.chance(10) {
			t = target{keyword: "reject"}
		}
		r.targets = append(r.targets, t)
	}
}

// addUnguardedAlways leads only to later leaves beside s, so that such rules form no cycle.
func (d *drawer) addUnguardedAlways(s *state) {
	siblings := s.parent.children
	later := slices.Clone(siblings[slices.Index(siblings, s)+1:])
	later = slices.DeleteFunc(later, func(sibling *state) bool { return !sibling.isLeaf() })
	if len(later) == 0 {
		return
	}
	r := d.addRule(s, []*event{always}, false)
	r.targets[0] = target{places: []place{{state: pick(d, later)}}}
}

func (d *drawer) drawTarget(holder *state) target {
	if d.chance(16) {
		return target{keyword: pick(d, []string{"stay", "reenter"})}
	}
	candidates := d.states[1:]
	// Arcs of several regions are taken together only if they keep to their regions.
	if region := regionOf(holder); region != nil && !region.isLeaf() && d.chance(70) {
		candidates = region.subtree()[1:]
	}
	first := pick(d, candidates)
	if first.isLeaf() && first.parent != d.root && d.uses(withHistory, 35) {
		first = first.parent
	}
	t := target{keyword: when(d.uses(withReenterTo, 35), "reenter"), places: []place{d.drawPlace(first)}}
	for range 2 {
		others := slices.DeleteFunc(slices.Clone(candidates), func(s *state) bool {
			return slices.ContainsFunc(t.places, func(p place) bool { return s.holds(p.state) || p.state.holds(s) || !s.coexists(p.state) })
		})
		if len(others) > 0 && d.chance(40) {
			t.places = append(t.places, d.drawPlace(pick(d, others)))
		}
	}
	return t
}

// regionOf returns the innermost region that holds s, or nil.
func regionOf(s *state) *state {
	for ; s.parent != nil; s = s.parent {
		if s.parent.parallel {
			return s
		}
	}
	return nil
}

// decideTheRest leaves no pair undecided. A new rule can make its region take part in an event, so it takes several rounds.
func (d *drawer) decideTheRest() {
	for done := false; !done; {
		done = true
		for _, leaf := range d.leaves() {
			for _, e := range d.events {
				if leaf.needsRule(e) {
					d.decide(leaf, e)
					done = false
				}
			}
		}
	}
}

func (s *state) needsRule(e *event) bool {
	_, decided := s.inheritedRules(e)
	if decided || s.otherwise != nil && (s.otherwise.verb == "ignore" || !e.welcome) {
		return false
	}
	return !slices.ContainsFunc(s.lineage()[1:], func(outer *state) bool { return outer.parent.parallel && !outer.isAsked(e) })
}

func (d *drawer) decide(leaf *state, e *event) {
	switch {
	case leaf.otherwise != nil || d.chance(15):
		d.addRule(pick(d, append(leaf.inherited(), leaf, leaf)), []*event{e}, false)
	case d.chance(40):
		leaf.otherwise = &rule{verb: "ignore", holder: leaf}
	default:
		leaf.otherwise = &rule{verb: "reject", holder: leaf, reason: d.drawReason()}
	}
}

// avoidSelfTargets rewrites the rules of s that name s, which is an error if s does anything when it is entered or left.
func (d *drawer) avoidSelfTargets(s *state) {
	for _, r := range s.rules {
		for i, t := range r.targets {
			if t.keyword == "" && slices.Contains(t.places, place{state: s}) {
				r.targets[i] = target{keyword: pick(d, []string{"stay", "reenter"})}
			}
		}
	}
}
