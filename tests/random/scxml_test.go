package random

import (
	"maps"
	"slices"
)

// This file says which states an arc leaves and enters. It follows appendix D of the W3C's SCXML 1.0,
// apart from the differences that docs/statecharts.md gives.

// stateSet is a set of states. A configuration is the set of all that are active, with the root.
type stateSet map[*state]bool

// histories has, for each parent that has been left, the configuration just before that.
type histories map[*state]stateSet

// ordered lists a set in written order, which is the order of entry.
func (s *spec) ordered(set stateSet) []*state {
	return slices.DeleteFunc(slices.Clone(s.states), func(st *state) bool { return !set[st] })
}

// nameOf returns the name of the State that stands for a configuration.
func (s *spec) nameOf(active stateSet) string {
	leaves := slices.DeleteFunc(s.ordered(active), func(st *state) bool { return !st.isLeaf() })
	return join(leaves, "+", func(leaf *state) string { return leaf.stored })
}

// configurationAt returns the configuration that has st active, and is otherwise as at the start.
func (s *spec) configurationAt(st *state) stateSet {
	return transition{places: []place{{state: st}}}.entrySet(histories{}.recall)
}

// sourceBelow returns where the arcs of holder's rules start: the active leaf, or the first parallel state on the way there.
func (active stateSet) sourceBelow(holder *state) *state {
	if holder.isLeaf() || holder.parallel {
		return holder
	}
	return active.sourceBelow(active.childOf(holder))
}

func (active stateSet) childOf(parent *state) *state {
	return parent.children[slices.IndexFunc(parent.children, func(child *state) bool { return active[child] })]
}

// transition is an arc's way through the tree. It stays if it has no places.
type transition struct {
	// domain is the state inside which everything is left. It is nil if the root is left too.
	domain *state
	places []place
}

// transitionOf works out the way to a target of a rule that holder holds.
func transitionOf(holder, source *state, t target) transition {
	switch {
	case t.keyword == "reenter" && t.places == nil:
		return transitionBetween(holder, []place{{state: holder}})
	case t.keyword == "reenter":
		return transitionBetween(holder, t.places)
	}
	var ends []place
	for _, p := range t.places {
		for p.history == "" && !p.state.isLeaf() && !p.state.parallel {
			p = p.state.initial
		}
		ends = append(ends, p)
	}
	if ends == nil || source.isLeaf() && slices.Equal(ends, []place{{state: source}}) {
		return transition{}
	}
	if source.parent == nil {
		return transition{domain: source, places: ends}
	}
	return transitionBetween(source, ends)
}

// transitionBetween returns SCXML's external transition. Its domain is the nearest state around the
// source that is not parallel, or else is the root, and that has all the places inside it.
func transitionBetween(source *state, places []place) transition {
	for domain := source.parent; domain != nil; domain = domain.parent {
		outside := func(p place) bool { return !domain.holds(p.container()) }
		if domain.parent == nil || !domain.parallel && !slices.ContainsFunc(places, outside) {
			return transition{domain, places}
		}
	}
	return transition{places: places}
}

// container is the parent of a place. A history counts as a child of its state.
func (p place) container() *state {
	if p.history != "" {
		return p.state
	}
	return p.state.parent
}

func (t transition) leaves(s *state) bool {
	return t.places != nil && s != t.domain && t.domain.holds(s)
}

func (t transition) exitSet(active stateSet) stateSet {
	left := maps.Clone(active)
	maps.DeleteFunc(left, func(s *state, _ bool) bool { return !t.leaves(s) })
	return left
}

// entrySet returns the states that t enters. recall gives the places that a history stands for.
func (t transition) entrySet(recall func(place) []place) stateSet {
	e := entry{entered: stateSet{}, recall: recall}
	e.addAll(t.places, t.domain)
	return e.entered
}

// entry is an entry set in the making.
type entry struct {
	entered stateSet
	recall  func(place) []place
}

// addAll enters the places, and the states between them and top.
func (e entry) addAll(places []place, top *state) {
	for _, p := range places {
		e.addDescendants(p)
	}
	for _, p := range places {
		for s := p.container(); s != top; s = s.parent {
			e.entered[s] = true
			e.addRegions(s)
		}
	}
	if places != nil && top != nil {
		e.addRegions(top)
	}
}

func (e entry) addDescendants(p place) {
	if p.history != "" {
		e.addAll(e.recall(p), p.state)
		return
	}
	e.entered[p.state] = true
	e.addAll(p.state.defaults(), p.state)
}

// addRegions enters those regions of s, if it has any, that no place has led into.
func (e entry) addRegions(s *state) {
	for _, region := range s.children {
		if s.parallel && !slices.ContainsFunc(region.subtree(), func(inner *state) bool { return e.entered[inner] }) {
			e.addDescendants(place{state: region})
		}
	}
}

// defaults returns the places at which s starts.
func (s *state) defaults() (places []place) {
	if s.initial.state != nil {
		return []place{s.initial}
	}
	for _, region := range s.children {
		places = append(places, place{state: region})
	}
	return places
}

func (h histories) recall(p place) (places []place) {
	last := h[p.state]
	switch {
	case last == nil && p.fallback != nil:
		return []place{{state: p.fallback}}
	case last == nil:
		return p.state.defaults()
	}
	for _, s := range p.state.subtree() {
		if last[s] && (p.history == "history" && s.parent == p.state || p.history == "deep history" && s.isLeaf()) {
			places = append(places, place{state: s})
		}
	}
	return places
}

// change is what the transitions of one step do together.
type change struct {
	left, entered, next stateSet
	history             histories
}

// changeOf works out a step without taking it. History is recorded before it is read, as in SCXML.
func changeOf(transitions []transition, active stateSet, history histories) change {
	c := change{left: stateSet{}, entered: stateSet{}, next: maps.Clone(active), history: maps.Clone(history)}
	for _, t := range transitions {
		maps.Copy(c.left, t.exitSet(active))
	}
	for s := range c.left {
		c.history[s] = active
		delete(c.next, s)
	}
	for _, t := range transitions {
		maps.Copy(c.entered, t.entrySet(c.history.recall))
	}
	maps.Copy(c.next, c.entered)
	return c
}
