package diagram

import (
	"slices"
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// This file finds where a box starts, and where an arrow leads.

// chooseInitial follows the arrows from the start marks inside a node.
func (c *converter) chooseInitial(n *node) {
	s := c.states[n]
	if s.IsLeaf() || s.Parallel {
		return
	}
	starts := slices.DeleteFunc(slices.Clone(c.children[n]), func(child *node) bool { return child.kind != startNode || child.out == nil })
	if len(starts) == 0 {
		c.guessInitial(n)
		return
	}
	for _, other := range starts[1:] {
		s.InitialComment.Warn(diag.NotImported, other.at, "this start mark is left out, because there is an earlier one")
	}
	start := starts[0]
	if c.states[start] != nil {
		s.Initial = []chart.Place{{State: c.states[start]}}
		s.InitialComment.Warn(diag.Guessed, start.out[1].at, "there are several initial arrows, so they now start from a state of their own")
		return
	}
	for _, a := range start.out {
		s.Initial = append(s.Initial, c.places(a.to, &s.InitialComment)...)
		s.InitialComment.Absorb(a.Comment)
		if l := parseLabel(a.label); l.guard != "" || l.action != "" {
			s.InitialComment.Warn(diag.NotImported, a.at, "the label %s of an initial arrow is left out; an enter hook can run its action", chart.Quote(strings.Join(a.label, " ")))
		} else {
			s.InitialComment.AddDoc(l.trigger)
		}
	}
}

// guessInitial starts a box without a start mark at its first state that no other one there leads to.
func (c *converter) guessInitial(n *node) {
	s := c.states[n]
	first := s.Children[0]
	for _, child := range c.children[n] {
		isFromSibling := func(a *arrow) bool { return a.from != child && a.from != n && n.contains(a.from) }
		if c.states[child] != nil && child.out != nil && !slices.ContainsFunc(child.in, isFromSibling) {
			first = c.states[child]
			break
		}
	}
	s.Initial = []chart.Place{{State: first}}
	if len(s.Children) > 1 {
		s.InitialComment.Warn(diag.Guessed, n.at, "no arrow comes from [*] here, so %s is taken as the initial state", chart.Quote(first.Label))
	}
}

// places returns where an arrow to a node leads. The comment gets those of the arrows that it passes through.
func (c *converter) places(n *node, comment *chart.Comment) (places []chart.Place) {
	if s := c.states[n]; s != nil {
		return []chart.Place{{State: s}}
	}
	for _, onward := range n.out {
		comment.Absorb(onward.Comment)
		if onward.label != nil {
			comment.Warn(diag.NotImported, onward.at, "the label %s after a fork or history mark is left out", chart.Quote(strings.Join(onward.label, " ")))
		}
	}
	for _, target := range partsOf(n) {
		places = append(places, c.placeOf(target))
	}
	return places
}

// placeOf returns the place of a state or history mark. For any other mark, that is the state around it.
func (c *converter) placeOf(n *node) chart.Place {
	owner := n
	for c.states[owner] == nil {
		owner = owner.parent
	}
	place := chart.Place{State: c.states[owner]}
	if !n.isHistory() {
		return place
	}
	place.History = chart.Shallow
	if n.kind == deepHistoryNode {
		place.History = chart.Deep
	}
	place.Else = defaultsOf(n, c.states)
	return place
}

// partsOf returns the targets of a fork, or else the node itself.
func partsOf(n *node) []*node {
	if n.kind == barNode {
		return targetsOf(n)
	}
	return []*node{n}
}

// defaultsOf returns the states that the arrows out of a history mark lead to.
func defaultsOf(history *node, stateOf map[*node]*chart.State) (states []*chart.State) {
	for _, target := range targetsOf(history) {
		for _, part := range partsOf(target) {
			if s := stateOf[part]; s != nil {
				states = append(states, s)
			}
		}
	}
	return states
}
