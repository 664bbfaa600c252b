package diagram

import "github.com/fsmgen/fsmgen/dsl/machine"

// vertex is something that an arrow can point to: a state, or a pseudostate. A pseudostate is a history mark or a fork.
type vertex struct {
	// state is the state itself, the parent of a history mark, or the parallel state whose regions a fork enters.
	state *machine.State
	// target spells a pseudostate as the language does, and is empty for a state. Targets that are spelled alike
	// share one pseudostate.
	target  string
	history machine.HistoryKind
}

// branch is a line from a fork to one of its places, or from a history mark to its else.
type branch struct{ from, to vertex }

func vertexOf(places machine.Places) vertex {
	first := places[0]
	if len(places) > 1 {
		return vertex{state: places.Ancestor(), target: places.String()}
	}
	if first.History != machine.NoHistory {
		return vertex{state: first.State, target: first.String(), history: first.History}
	}
	return vertex{state: first.State}
}

func (v vertex) isPseudostate() bool { return v.target != "" }

func (v vertex) isFork() bool { return v.isPseudostate() && v.history == machine.NoHistory }

// isBox reports whether the vertex is a parent state.
func (v vertex) isBox() bool { return !v.isPseudostate() && !v.state.IsLeaf() }

// symbol returns the text of a history mark.
func (v vertex) symbol() string {
	if v.history == machine.Deep {
		return "H*"
	}
	return "H"
}

// showPlaces draws the vertex of the places, and whatever its branches lead to.
func (p *Picture) showPlaces(places machine.Places) {
	v := vertexOf(places)
	p.show(v.state)
	if !v.isPseudostate() || p.isDrawn[v] {
		return
	}
	p.isDrawn[v] = true
	p.pseudostates[v.state] = append(p.pseudostates[v.state], v)
	if !v.isFork() {
		p.addBranch(v, places[0].Else)
		return
	}
	for i := range places {
		p.addBranch(v, places[i:i+1])
	}
}

func (p *Picture) addBranch(from vertex, to machine.Places) {
	if p.view.hidesAll(to) {
		return
	}
	p.showPlaces(to)
	p.branches = append(p.branches, branch{from: from, to: vertexOf(to)})
}
