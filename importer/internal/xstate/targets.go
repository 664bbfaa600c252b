package xstate

import (
	"strings"

	"github.com/fsmgen/fsmgen/dsl/diag"
	"github.com/fsmgen/fsmgen/importer/internal/chart"
)

// descend follows a dotted path of keys down from n. A key may itself hold dots. It returns nil if there is no such node.
func (n *node) descend(path string) *node {
	if n == nil || path == "" {
		return n
	}
	if len(path) > chart.MaxName {
		return nil
	}
	for key, rest := range splits(path) {
		if child := n.children[strings.ReplaceAll(key, `\.`, ".")]; child != nil {
			if found := child.descend(rest); found != nil {
				return found
			}
		}
	}
	return nil
}

// splits yields the text before and after each dot, and then the whole path.
func splits(path string) func(yield func(before, after string) bool) {
	return func(yield func(before, after string) bool) {
		for i := range len(path) {
			if path[i] == '.' && !yield(path[:i], path[i+1:]) {
				return
			}
		}
		yield(path, "")
	}
}

// find returns the node that a target names: "#id.child", ".child" or "sibling.child". It returns nil if there is none.
func (r *reader) find(from *node, target string) *node {
	if len(target) > chart.MaxName {
		return nil
	}
	if path, isID := strings.CutPrefix(target, "#"); isID {
		for id, rest := range splits(path) {
			if found := r.byID[id].descend(rest); found != nil {
				return found
			}
		}
		return nil
	}
	if path, isChild := strings.CutPrefix(target, "."); isChild {
		return from.descend(path)
	}
	if sibling := from.parent.descend(target); sibling != nil {
		return sibling
	}
	// Version 4 lets the machine name its children without a dot, and earlier ones let any state do so.
	return from.descend(target)
}

// places resolves the targets of a transition of from.
func (r *reader) places(from *node, targets *value) (places []chart.Place, err error) {
	for _, target := range targets.list() {
		if target.String() == "" {
			continue
		}
		place, err := r.place(r.find(from, target.text), target)
		if err != nil {
			return nil, err
		}
		places = append(places, place)
	}
	return places, nil
}

// place returns the place of a node that target has named. n is nil if it named none.
func (r *reader) place(n *node, target *value) (chart.Place, error) {
	if len(target.text) > chart.MaxName {
		return chart.Place{}, chart.NameTooLong(target.at)
	}
	if n == nil {
		return chart.Place{}, chart.Errorf(diag.UnknownName, target.at, "the target %q names no state that can be reached by that path from here", target.text)
	}
	if n.state != nil {
		return chart.Place{State: n.state}, nil
	}
	place := chart.Place{State: n.parent.state, History: chart.Shallow}
	if n.config.get("history").String() == "deep" {
		place.History = chart.Deep
	}
	for _, fallback := range n.config.get("target").list() {
		found := r.find(n, fallback.text)
		if found == nil {
			return r.place(nil, fallback)
		}
		if found.state == nil {
			found = found.parent
		}
		place.Else = append(place.Else, found.state)
	}
	return place, nil
}

// findByValue returns the states that a guard's state value names: "#id", "a.b" or {"a": "b"}. ok is false if it names
// one that is not there.
func (r *reader) findByValue(from *node, v *value) (states []*chart.State, ok bool) {
	if v != nil && v.kind == scalar {
		// Version 5 starts at the machine, and version 4 at the grandparent.
		found := r.nodes[0].descend(v.text)
		for around := from; found == nil && around != nil; around = around.parent {
			found = r.find(around, v.text)
		}
		if found == nil || found.state == nil || found.parent == nil {
			return nil, false
		}
		return []*chart.State{found.state}, true
	}
	for _, member := range v.members() {
		for _, path := range pathsOf(member) {
			found, ok := r.findByValue(from, &value{kind: scalar, text: path})
			if !ok {
				return nil, false
			}
			states = append(states, found...)
		}
	}
	return states, states != nil
}

// pathsOf returns the dotted paths that a member of a state value stands for.
func pathsOf(member *value) (paths []string) {
	if member.items == nil {
		return []string{strings.TrimSuffix(member.key+"."+member.text, ".")}
	}
	for _, inner := range member.members() {
		for _, path := range pathsOf(inner) {
			paths = append(paths, member.key+"."+path)
		}
	}
	return paths
}
