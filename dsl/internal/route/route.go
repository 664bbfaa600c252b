// Package route says which states an arc enters, one stage at a time.
//
// A [machine.Entry] can hold thousands of states, and a machine can have a million arcs. A [Route] stops
// wherever an initial state or a history takes over. Many arcs share what follows from there,
// so a pass over all arcs has to follow it only once.
package route

import "github.com/fsmgen/fsmgen/dsl/machine"

// Route is the first stage of an entry.
type Route struct {
	// States are entered.
	States []*machine.State
	// Initials are the parents in which the entry goes on to the initial states. [Initial] gives that stage.
	Initials []*machine.State
	// Histories decide what is entered inside their parents. [Fallback] gives the stage that follows if there is none yet.
	Histories machine.Places
}

// Key is equal for arcs that have the same route.
type Key struct {
	within, to *machine.State
	// target is nil where the other two fields tell all.
	target *machine.Target
}

// KeyOf returns the key of the arc that comes from one of a rule's targets.
func KeyOf(arc machine.Arc, target *machine.Target) Key {
	if arc.To.IsLeaf() {
		return Key{within: arc.Within, to: arc.To}
	}
	return Key{arc.Within, arc.To, target}
}

// Of returns the route of an arc that leaves some state.
func Of(arc machine.Arc) Route {
	var r Route
	if arc.Within != nil {
		r.descend(arc.Within, arc.Places())
		return r
	}
	root := arc.From
	for root.Parent != nil {
		root = root.Parent
	}
	r.enter(root, arc.Places())
	return r
}

// Initial returns the route from a parent to its initial states.
func Initial(parent *machine.State) Route {
	var r Route
	if parent.Parallel {
		r.enterRegions(parent, nil)
	} else if parent.Initial != nil {
		r.descend(parent, parent.Initial)
	}
	return r
}

// Fallback returns the route inside a parent whose history is still empty.
func Fallback(history machine.Place) Route {
	var r Route
	r.descend(history.State, history.Else)
	return r
}

// Into returns the route that enters s and goes on to its initial states.
func Into(s *machine.State) Route {
	var r Route
	r.enter(s, nil)
	return r
}

func (r *Route) enter(s *machine.State, places machine.Places) {
	r.States = append(r.States, s)
	r.descend(s, places)
}

// descend adds what is entered inside s on the way to the places.
func (r *Route) descend(s *machine.State, places machine.Places) {
	switch {
	case s.IsLeaf():
	case len(places) == 0 || places[0].State == s && places[0].History == machine.NoHistory:
		r.Initials = append(r.Initials, s)
	case places[0].State == s:
		r.Histories = append(r.Histories, places[0])
	case s.Parallel:
		r.enterRegions(s, places)
	default:
		r.enter(s.ChildToward(places[0].State), places)
	}
}

func (r *Route) enterRegions(parallel *machine.State, places machine.Places) {
	byRegion := map[*machine.State]machine.Places{}
	for _, p := range places {
		region := parallel.ChildToward(p.State)
		byRegion[region] = append(byRegion[region], p)
	}
	for _, region := range parallel.Children {
		r.enter(region, byRegion[region])
	}
}
