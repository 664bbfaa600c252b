package resolve

import (
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// occasion says when a state's hook runs.
type occasion uint8

const (
	onEntering occasion = iota
	onLeaving
	onEachArc
)

// describe ends a sentence about an arc or an event.
func (o occasion) describe(s *machine.State) string {
	return [...]string{onEntering: "can enter ", onLeaving: "can leave ", onEachArc: "can take a step in "}[o] + s.Name
}

// visit is an occasion in one state.
type visit struct {
	state *machine.State
	when  occasion
}

// cause is one way in which an occasion can come about. An always rule has
// no event, and the start of the machine has neither an event nor a rule.
type cause struct {
	event *machine.Event
	rule  *machine.Rule
}

// causeSet has at most one cause for each event, in the order in which they were found.
type causeSet struct {
	list []cause
	seen map[*machine.Event]bool
}

func (s *causeSet) add(c cause) {
	if s.seen[c.event] {
		return
	}
	if s.seen == nil {
		s.seen = map[*machine.Event]bool{}
	}
	s.seen[c.event] = true
	s.list = append(s.list, c)
}

// arcGroup is some arcs that reach the same states on one occasion. A table can have
// a million arcs, and working out those states once for each group keeps the search quick.
type arcGroup struct {
	when   occasion
	arc    machine.Arc
	causes causeSet
}

// arcGroupKey has all that the states of a group depend on. Only the fields that matter for the occasion are set.
type arcGroupKey struct {
	when             occasion
	from, within, to *machine.State
	target           *machine.Target
}

// findCauses returns the causes of each wanted visit.
func findCauses(m *machine.Machine, wanted map[visit]bool) map[visit][]cause {
	sets := make(map[visit]*causeSet, len(wanted))
	for v := range wanted {
		sets[v] = &causeSet{}
	}
	for _, s := range m.InitialEntry().States {
		if set := sets[visit{s, onEntering}]; set != nil {
			set.add(cause{})
		}
	}
	for _, group := range groupArcs(m) {
		for _, s := range group.states() {
			set := sets[visit{s, group.when}]
			if set == nil {
				continue
			}
			for _, c := range group.causes.list {
				if group.when != onLeaving || !overrides(s, group.arc.From, c.event) {
					set.add(c)
				}
			}
		}
	}
	causes := make(map[visit][]cause, len(sets))
	for v, set := range sets {
		causes[v] = set.list
	}
	return causes
}

// overrides reports whether s lies inside a parallel source and decides the event itself, so that the source never gets it.
func overrides(s, source *machine.State, e *machine.Event) bool {
	if e == nil || s == source || !s.IsSource() || !source.Contains(s) {
		return false
	}
	rule := s.Rules[e.Index]
	return rule != nil && !rule.Otherwise
}

func groupArcs(m *machine.Machine) []*arcGroup {
	var groups []*arcGroup
	byKey := map[arcGroupKey]*arcGroup{}
	add := func(key arcGroupKey, arc machine.Arc, d machine.Decision) {
		group := byKey[key]
		if group == nil {
			group = &arcGroup{when: key.when, arc: arc}
			byKey[key] = group
			groups = append(groups, group)
		}
		if d.Rule.Always {
			group.causes.add(cause{rule: d.Rule})
		}
		for _, e := range d.Events {
			group.causes.add(cause{e, d.Rule})
		}
	}
	for _, source := range m.Sources {
		for _, d := range m.Decisions(source) {
			if d.Rule == nil {
				continue
			}
			for i, arc := range d.Rule.Arcs(source) {
				if arc.To == nil {
					continue
				}
				add(arcGroupKey{when: onEachArc, from: source}, arc, d)
				if arc.Keeps() {
					continue
				}
				add(arcGroupKey{when: onLeaving, from: source, within: arc.Within}, arc, d)
				entering := arcGroupKey{when: onEntering, within: arc.Within, to: arc.To}
				if !arc.To.IsLeaf() {
					entering.target = &d.Rule.Targets[i]
				}
				add(entering, arc, d)
			}
		}
	}
	return groups
}

// states returns the states in which the group's arcs can bring its occasion about.
func (g *arcGroup) states() []*machine.State {
	switch g.when {
	case onEntering:
		return g.arc.Entry().Possible()
	case onLeaving:
		return g.arc.Leaving()
	default:
		var around []*machine.State
		for s := g.arc.From; s != nil; s = s.Parent {
			around = append(around, s)
		}
		return around
	}
}
