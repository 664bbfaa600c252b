package resolve

import (
	"slices"

	"github.com/fsmgen/fsmgen/dsl/internal/bitset"
	"github.com/fsmgen/fsmgen/dsl/internal/route"
	"github.com/fsmgen/fsmgen/dsl/machine"
)

// This file finds the events that can set off each state's hooks. It notes an arc only at the
// outermost states that the arc touches, and then passes the notes through the tree of states once.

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

// findCauses returns the causes of an occasion in each state, by State.Order.
func findCauses(m *machine.Machine, when occasion) []causeSet {
	switch when {
	case onEntering:
		return causesOfEntering(m)
	case onLeaving:
		return causesOfLeaving(m)
	default:
		return causesOfArcs(m)
	}
}

// arcDecisions returns the decisions of a source that have arcs.
func arcDecisions(m *machine.Machine, source *machine.State) []machine.Decision {
	return slices.DeleteFunc(m.Decisions(source), func(d machine.Decision) bool { return d.Rule == nil || len(d.Rule.Targets) == 0 })
}

func causesOfArcs(m *machine.Machine) []causeSet {
	sets := make([]causeSet, len(m.States)+1)
	for _, source := range m.Sources {
		for _, d := range arcDecisions(m, source) {
			sets[source.Order].addDecision(d)
		}
	}
	for _, s := range slices.Backward(m.States) {
		sets[s.Parent.Order].merge(&sets[s.Order])
	}
	return sets
}

// entries holds the causes of each way to enter a state, by State.Order. The last
// three are the ways to go on inside it: to its initial states, or by its history.
type entries struct{ entered, initial, shallow, deep []causeSet }

func causesOfEntering(m *machine.Machine) []causeSet {
	n := len(m.States) + 1
	e := entries{make([]causeSet, n), make([]causeSet, n), make([]causeSet, n), make([]causeSet, n)}
	for _, group := range groupByRoute(m) {
		e.follow(route.Of(group.arc), &group.causes)
	}
	for _, s := range m.Scopes() {
		e.follow(route.Initial(s), &e.initial[s.Order])
		for _, child := range s.Children {
			e.follow(route.Into(child), &e.shallow[s.Order])
			e.entered[child.Order].merge(&e.deep[s.Order])
			e.deep[child.Order].merge(&e.deep[s.Order])
		}
	}
	for _, s := range m.InitialEntry().States {
		e.entered[s.Order].add(cause{})
	}
	return e.entered
}

func (e entries) follow(r route.Route, causes *causeSet) {
	for _, s := range r.States {
		e.entered[s.Order].merge(causes)
	}
	for _, s := range r.Initials {
		e.initial[s.Order].merge(causes)
	}
	for _, h := range r.Histories {
		if h.History == machine.Deep {
			e.deep[h.State.Order].merge(causes)
		} else {
			e.shallow[h.State.Order].merge(causes)
		}
		e.follow(route.Fallback(h), causes)
	}
}

// routeGroup has the causes of all the arcs that enter the same states as one arc.
type routeGroup struct {
	arc    machine.Arc
	causes causeSet
}

func groupByRoute(m *machine.Machine) []*routeGroup {
	var groups []*routeGroup
	byKey := map[route.Key]*routeGroup{}
	for _, source := range m.Sources {
		for _, d := range arcDecisions(m, source) {
			for i, arc := range d.Rule.Arcs(source) {
				if arc.Keeps() {
					continue
				}
				key := route.KeyOf(arc, &d.Rule.Targets[i])
				if byKey[key] == nil {
					byKey[key] = &routeGroup{arc: arc}
					groups = append(groups, byKey[key])
				}
				byKey[key].causes.addDecision(d)
			}
		}
	}
	return groups
}

func causesOfLeaving(m *machine.Machine) []causeSet {
	n := len(m.States) + 1
	left := make([]causeSet, n)
	// All that is active in a region is left by the arcs of the regions beside it, and by those of the parallel state above it.
	fromBeside := make([]causeSet, n)
	fromAbove := make([]causeSet, n)
	for _, source := range m.Sources {
		leaving := causesOfLeavingFrom(m, source)
		for _, region := range source.Children {
			fromAbove[region.Order].merge(&leaving[region.Depth])
		}
		for s := source; s != nil; s = s.Parent {
			left[s.Order].merge(&leaving[s.Depth])
			for _, region := range s.OtherRegions() {
				fromBeside[region.Order].merge(&leaving[s.Depth])
			}
		}
	}
	decided := decidedInside(m)
	for _, s := range m.States {
		fromBeside[s.Order].merge(&fromBeside[s.Parent.Order])
		left[s.Order].merge(&fromBeside[s.Order])
		fromAbove[s.Order].merge(&fromAbove[s.Parent.Order])
		left[s.Order].merge(fromAbove[s.Order].without(decided[s.Order]))
	}
	return left
}

// causesOfLeavingFrom returns, by State.Depth, the causes of a source's arcs that leave the states around it, itself and its regions.
func causesOfLeavingFrom(m *machine.Machine, source *machine.State) []causeSet {
	byDepth := make([]causeSet, source.Depth+2)
	for _, d := range arcDecisions(m, source) {
		for _, arc := range d.Rule.Arcs(source) {
			if !arc.Keeps() {
				byDepth[arc.OutermostLeft()].addDecision(d)
			}
		}
	}
	for depth := 1; depth < len(byDepth); depth++ {
		byDepth[depth].merge(&byDepth[depth-1])
	}
	return byDepth
}

// decidedInside returns, by State.Order, the causes for which a state always has a rule of its
// own or inside it. While that state is active, no parallel state around it gets those events.
func decidedInside(m *machine.Machine) []bitset.Set {
	decided := make([]bitset.Set, len(m.States)+1)
	for _, s := range slices.Backward(m.States) {
		set := &decided[s.Order]
		for i, child := range s.Children {
			if i == 0 || s.Parallel {
				set.AddAll(decided[child.Order])
			} else {
				*set = set.Within(decided[child.Order])
			}
		}
		for i, rule := range s.Rules {
			if rule != nil && !rule.Otherwise {
				set.Add(cause{event: m.Events[i]}.number())
			}
		}
	}
	return decided
}
